// Keeps a TrafficPolicy in force on the requests that its "missing target", a deleted or renamed route or listener,
// used to take (see under-missing-targets.ts). It works out which of a rule's requests those are, and protects just
// them. If the missing route matched `/admin`, the rule for `/` is split in two: a copy narrowed to `/admin` that has
// the policy, followed by the rule as it was. If the namespace has used up its budget for comparing matches, or for the
// memory of copies, the whole rule gets the policy. Sets of matches are bit sets, which ../match/selection.ts explains.
import { isDeepStrictEqual } from "node:util";
import { onceEach } from "../../../collection/once-each.ts";
import { Reused } from "../../../collection/reused.ts";
import { MAX_CHECKS } from "../../../ir/access.ts";
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import type { MissingTarget } from "../../policy/traffic/missing-targets.ts";
import { ComparisonBudget, comparisonBudgets } from "../match/comparisons.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { narrowedTo } from "../match/narrowing.ts";
import { covers, mayOverlap } from "../match/overlap.ts";
import { byPrecedence } from "../match/precedence.ts";
import { NONE, type Selection } from "../match/selection.ts";
import { closeUnderPolicies, type MissingTargetContext, withInheritedPolicy } from "./inherited-policy.ts";

const EVERY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };
/** How many pairs of matches a namespace may compare on one host (see ../match/comparisons.ts). */
const COMPARISON_LIMITS = { perOwnRule: 32, perHost: 8000, perHostRule: 0 };
/** Making one copy uses up this many of those comparisons. */
const COMPARISONS_PER_COPY = 16;
/**
 * Copies whose estimated memory is up to this multiple of their rule's are not charged to the budget for added rules.
 */
const FREE_MULTIPLE = 4;
/** A rule that would need more policies than this is not given the rest. It answers 500. */
const MAX_POLICIES_TRIED = 2 * MAX_CHECKS;

/**
 * Limits the copies for targets that had a wildcard hostname. Such a target affects every host under it, and no route's
 * budget covers it. So a rule is split for only so many of its matches: `perGateway` divided by the number of the
 * Gateway's hosts, but no fewer than `least`.
 */
const MAX_WIDER_COPIES = { perGateway: 8192, least: 8 };

/** One match that a missing target used to have. */
interface OldMatch {
  readonly target: MissingTarget;
  readonly match: HttpMatch;
  /** Its position in the index. */
  readonly position: number;
}

/** The matches of a host's missing targets, in order of precedence. */
interface OldMatches {
  readonly index: MatchIndex<OldMatch>;
  readonly byPolicy: (policy: string) => Selection;
  readonly byNamespace: (namespace: string) => Selection;
  /** The matches of targets that were routes. The other targets were listeners, which took every request. */
  readonly ofRoutes: Selection;
  /** The namespace of each match's policy. */
  readonly namespaces: readonly string[];
}

/** The hosts under a wildcard mostly have the same targets, so the index is memoized by the identity of the targets. */
const OLD_MATCHES = new Reused<OldMatches>();

function indexOldMatches(targets: readonly MissingTarget[]): OldMatches {
  return OLD_MATCHES.get(targets[0] as MissingTarget, targets.at(-1) as MissingTarget, targets, () => {
    const matches = targets
      .flatMap((target) => (target.matches ?? [EVERY_REQUEST]).map((match) => ({ target, match })))
      .sort((a, b) => byPrecedence(a.match, b.match))
      .map(({ target, match }, position): OldMatch => ({ target, match, position }));
    const index = new MatchIndex(matches, ({ match }) => matchKeys(match));
    return {
      index,
      byPolicy: index.groupedBy(({ target }) => target.policy),
      byNamespace: index.groupedBy(({ target }) => target.ref.namespace),
      ofRoutes: index.where(({ target }) => target.route),
      namespaces: matches.map(({ target }) => target.ref.namespace),
    };
  });
}

interface SplitRule {
  /** The rules that take the original's place. */
  readonly parts: readonly HttpRule[];
  /** The targets whose policies some of those parts have. */
  readonly appliedTargets: readonly MissingTarget[];
}

/** Applies the policies of one host's missing targets to its rules, in one pass. */
export class RuleSplitter {
  readonly #old: OldMatches;
  /**
   * The missing listeners whose policy is in the namespace of the host's listener or of its Gateway. These concern the
   * rules of every namespace. Any other target concerns only the rules of its own.
   */
  readonly #concernAllNamespaces: Selection;
  /** The old matches whose requests no earlier rule has taken completely. */
  #pending: Selection;
  #comparisonBudgets: ((namespace: string) => ComparisonBudget) | undefined;

  constructor(
    targets: readonly MissingTarget[],
    private readonly rules: readonly HttpRule[],
    private readonly context: MissingTargetContext,
  ) {
    this.#old = indexOldMatches(targets);
    const { index, byNamespace, ofRoutes } = this.#old;
    const { origin, gatewayNamespace } = context.host.listener;
    this.#concernAllNamespaces = (byNamespace(origin.namespace) | byNamespace(gatewayNamespace)) & ~ofRoutes;
    this.#pending = index.all;
  }

  /**
   * Returns what a rule becomes. Call it for the host's rules in order. `rank` is the index of its route's hostname
   * among those that cover the host, narrowest first.
   */
  protect(rule: HttpRule, rank: number): SplitRule {
    const candidates = this.#candidatesFor(rule);
    if (candidates === NONE) return { parts: [rule], appliedTargets: [] };

    const comparisons = this.#comparisonBudget(rule.origin.namespace);
    const overlapping = this.#overlapping(rule, rank, candidates, comparisons);
    if (comparisons.isSpent) return this.#protectWhole(rule, candidates);
    if (overlapping.length === 0) return { parts: [rule], appliedTargets: [] };

    const selection = this.#select(overlapping);
    const parts = this.#split(rule, overlapping, selection, comparisons);
    // No later rule gets any requests of an old match that this rule covers.
    const covered = overlapping.filter((old) => old.target.matches && covers(rule.match, old.match, comparisons));
    this.#pending &= ~this.#select(covered);
    if (!parts) return this.#protectWhole(rule, selection);
    return { parts, appliedTargets: overlapping.map(({ target }) => target) };
  }

  /** Selects the old matches that concern the rule's namespace and, going by the index, may share requests with it. */
  #candidatesFor({ origin, match, action }: HttpRule): Selection {
    if (match.preflight) return NONE;
    const { index, byNamespace, ofRoutes } = this.#old;
    let concerned = byNamespace(origin.namespace) | this.#concernAllNamespaces;
    // The paths of a login inherit the policies of missing listeners only.
    if (action.type === "respond" && action.login) concerned &= ~ofRoutes;
    return index.related(matchKeys(match), this.#pending & concerned);
  }

  #comparisonBudget(namespace: string): ComparisonBudget {
    this.#comparisonBudgets ??= comparisonBudgets(
      this.#old.namespaces.concat(this.rules.map(({ origin }) => origin.namespace)),
      COMPARISON_LIMITS,
    );
    return this.#comparisonBudgets(namespace);
  }

  #select(matches: readonly OldMatch[]): Selection {
    return matches.reduce((selection, { position }) => selection | this.#old.index.only(position), NONE);
  }

  /** Returns the candidates that would have had some of the rule's requests, if their target were still there. */
  #overlapping(
    { origin, match }: HttpRule,
    rank: number,
    candidates: Selection,
    comparisons: ComparisonBudget,
  ): OldMatch[] {
    const { missing, read, host } = this.context;
    const overlapping: OldMatch[] = [];
    for (const old of this.#old.index.in(candidates)) {
      if (!comparisons.take()) break;
      if (!mayOverlap(old.match, match, comparisons)) continue;
      if (missing.protects(read, host, old.target, { origin, rank, match }, old.match)) overlapping.push(old);
    }
    return overlapping;
  }

  /**
   * Returns a narrowed copy of the rule for each old match that had only some of its requests, followed by the rule
   * itself. `selection` holds the same matches as `overlapping`. Returns undefined if there is no room.
   */
  #split(
    rule: HttpRule,
    overlapping: readonly OldMatch[],
    selection: Selection,
    comparisons: ComparisonBudget,
  ): HttpRule[] | undefined {
    const { host, hostCount, ruleBudget } = this.context;
    const needsCopy = (old: OldMatch): boolean => !covers(old.match, rule.match, comparisons);
    const widerCopies = overlapping.filter((old) => old.target.hostname !== host.hostname && needsCopy(old)).length;
    if (widerCopies > MAX_WIDER_COPIES.least && widerCopies > MAX_WIDER_COPIES.perGateway / hostCount())
      return undefined;

    // Several targets may have had the same match, which needs only one copy.
    const copiedMatches = new Map(overlapping.filter(needsCopy).map(({ match }) => [JSON.stringify(match), match]));
    if (!comparisons.take(COMPARISONS_PER_COPY * copiedMatches.size)) return undefined;

    const { namespace } = rule.origin;
    const room = ruleBudget.remaining(namespace, "missingTargets");
    const copies: HttpRule[] = [];
    let charge = -FREE_MULTIPLE * ruleWeight(rule);
    for (const match of copiedMatches.values()) {
      const copy = this.#protectPart(rule, narrowedTo(rule, match, comparisons), match, selection, comparisons);
      copies.push(copy);
      charge += ruleWeight(copy);
      if (charge > room) return undefined;
    }
    const rest = this.#protectPart(rule, rule, rule.match, selection, comparisons);
    if (comparisons.isSpent) return undefined;
    ruleBudget.trySpend(namespace, "missingTargets", charge);
    return [...copies, rest];
  }

  /**
   * Gives one part of a rule the policy of each selected old match that had all of that part's requests. `within` is a
   * match that all those requests meet.
   */
  #protectPart(
    rule: HttpRule,
    part: HttpRule,
    within: HttpMatch,
    selection: Selection,
    comparisons: ComparisonBudget,
  ): HttpRule {
    const { index, byPolicy } = this.#old;
    let result = part;
    // The callback returns the matches to skip from then on, so `index.all` ends the scan.
    index.scan(index.related(matchKeys(within), selection), ({ target, match }) => {
      if (!comparisons.take()) return index.all;
      if (covers(match, within, comparisons) || covers(match, part.match, comparisons))
        result = withInheritedPolicy(this.context, target, result, rule.match);
      // Once the part has a policy, the policy's other matches can be skipped.
      return result.policies?.includes(target.policy) ? byPolicy(target.policy) : undefined;
    });
    return reuseIfUnchanged(rule, within, result);
  }

  /** The fallback that needs no copies: the whole rule gets the policies of all the selected old matches. */
  #protectWhole(rule: HttpRule, selection: Selection): SplitRule {
    const { index, byPolicy } = this.#old;
    const targets: MissingTarget[] = [];
    index.scan(selection, ({ target }) => {
      targets.push(target);
      return targets.length > MAX_POLICIES_TRIED ? index.all : byPolicy(target.policy);
    });
    let whole = rule;
    for (const target of targets) whole = withInheritedPolicy(this.context, target, whole, rule.match);
    if (targets.length > MAX_POLICIES_TRIED) whole = closeUnderPolicies(whole);
    return { parts: [reuseIfUnchanged(rule, rule.match, whole)], appliedTargets: targets };
  }
}

/** The part that was last made from each rule, for each match that the rule was narrowed to. */
const lastPartsOf = onceEach((_rule: HttpRule) => new WeakMap<HttpMatch, HttpRule>());

/** Returns last time's object if the part equals it. A rule is encoded again whenever it is a new object. */
function reuseIfUnchanged(rule: HttpRule, match: HttpMatch, part: HttpRule): HttpRule {
  const lastParts = lastPartsOf(rule);
  const last = lastParts.get(match);
  if (last && isDeepStrictEqual(last, part)) return last;
  lastParts.set(match, part);
  return part;
}
