// Gives the requests that a policy's missing target used to take that policy's protection, whichever rule has them now.
// A rule that takes other requests as well is split: a narrowed copy with the protection goes just before it.
import { isDeepStrictEqual } from "node:util";
import type { Read } from "../../collection/derive.ts";
import { MAX_CHECKS } from "../../ir/checkpoint.ts";
import { checksOf, type HttpMatch, type HttpRule } from "../../ir/http.ts";
import type { Allowance } from "../budget/added-rules.ts";
import { ruleWeight } from "../budget/rule-weight.ts";
import type { Host } from "../hosts.ts";
import { type MissingTarget, type MissingTargets, namespaceOf } from "../policy/traffic/missing-targets.ts";
import { type Stack, stacked } from "../policy/traffic/stack.ts";
import { type Comparisons, comparisonsFor } from "./comparisons.ts";
import { followedBy } from "./header-modifier.ts";
import { MatchIndex, NONE, type Selection } from "./match-index.ts";
import { keysOf } from "./match-keys.ts";
import { narrowedTo } from "./narrowing.ts";
import { covers, mayOverlap } from "./overlap.ts";
import { byPrecedence } from "./precedence.ts";
import { Reused } from "./reused.ts";
import { loginRules, underPolicy } from "./under-policy.ts";

const EVERY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };
const COMPARISONS = { perOwnRule: 32, perHost: 8000, perHostRule: 0 };
const COMPARISONS_PER_COPY = 16;
/** Copies up to this multiple of what their rule weighs need no allowance. */
const FREE_MULTIPLE = 4;

/**
 * A target with a wider hostname is on every host, and no budget has weighed it. So a rule is split for only so many of its
 * matches: a share of those for the Gateway, and at least a few.
 */
const WIDER_COPIES = { perGateway: 8192, least: 8 };

/** Of one namespace's missing routes that had a wider hostname than the host. Each host under it compares them all. */
const MAX_WIDER = { targets: 256, matches: 4096 };

/** One match of a missing target. */
interface OldMatch {
  readonly target: MissingTarget;
  readonly match: HttpMatch;
  readonly position: number;
}

export interface MissingContext {
  readonly missing: MissingTargets;
  readonly read: Read;
  readonly host: Host;
  /** The listener's stack. */
  readonly above: Stack | undefined;
  readonly allowance: Allowance;
  /** About how many hosts the Gateway has. */
  readonly hostCount: () => number;
}

/** Takes a host's rules in order, as a list for each of the routes' own hostnames. */
export function underMissingTargets(context: MissingContext, lists: HttpRule[][]): HttpRule[][] {
  const all = context.missing.on(context.read, context.host);
  if (all.length === 0) return lists;
  const excess = excessByNamespace(all, context.host);
  const targets = excess.size > 0 ? all.filter(({ policy, route }) => !route || !excess.has(namespaceOf(policy))) : all;
  const oldMatches = targets.length > 0 ? new OldMatches(targets, lists.flat(), context) : undefined;
  const logins = new Set<string>();

  return lists.map((rules, rank) => {
    const added: HttpRule[] = [];
    const split = rules.flatMap((rule) => {
      const unplaced = excess.get(namespaceOf(rule.origin.object));
      if (unplaced) return closed({ ...rule, inherited: [unplaced] });
      if (!oldMatches) return rule;
      const { parts, protecting } = oldMatches.protect(rule, rank);
      for (const { policy, protection } of protecting) {
        if (!logins.has(policy) && !rule.policies?.includes(policy) && logins.add(policy))
          added.push(
            ...loginRules(rule.origin, stacked(context.above, protection) ?? protection).filter(answersFor(policy)),
          );
      }
      return parts;
    });
    return [...added, ...split];
  });
}

/** The namespaces that are past `MAX_WIDER`, each with one of the policies concerned. All their rules on the host close. */
function excessByNamespace(targets: readonly MissingTarget[], host: Host): Map<string, string> {
  const totals = new Map<string, typeof MAX_WIDER>();
  const excess = new Map<string, string>();
  for (const { policy, route, hostname, matches } of targets) {
    if (!route || hostname === host.hostname) continue;
    const namespace = namespaceOf(policy);
    if (excess.has(namespace)) continue;
    const before = totals.get(namespace) ?? { targets: 0, matches: 0 };
    const total = { targets: before.targets + 1, matches: before.matches + (matches?.length ?? 1) };
    totals.set(namespace, total);
    if (total.targets > MAX_WIDER.targets || total.matches > MAX_WIDER.matches) excess.set(namespace, policy);
  }
  return excess;
}

/** What a rule becomes, and the targets whose protection some part of it has. */
interface Protected {
  readonly parts: readonly HttpRule[];
  readonly protecting: readonly MissingTarget[];
}

/** What depends only on the targets. */
interface Indexed {
  readonly index: MatchIndex<OldMatch>;
  readonly byPolicy: (policy: string) => Selection;
  readonly byNamespace: (namespace: string) => Selection;
  readonly ofRoutes: Selection;
  /** For each match, its policy's. */
  readonly namespaces: readonly string[];
}

/** The hosts under a wildcard mostly have the same targets. */
const INDEXED = new Reused<Indexed>();

function indexed(targets: readonly MissingTarget[]): Indexed {
  return INDEXED.get(targets[0] as MissingTarget, targets.at(-1) as MissingTarget, targets, () => {
    const all = targets
      .flatMap((target) => (target.matches ?? [EVERY_REQUEST]).map((match) => ({ target, match })))
      .sort((a, b) => byPrecedence(a.match, b.match))
      .map(({ target, match }, position): OldMatch => ({ target, match, position }));
    const index = new MatchIndex(all, ({ match }) => keysOf(match));
    return {
      index,
      byPolicy: index.groupedBy(({ target }) => target.policy),
      byNamespace: index.groupedBy(({ target }) => namespaceOf(target.policy)),
      ofRoutes: index.where(({ target }) => target.route),
      namespaces: all.map(({ target }) => namespaceOf(target.policy)),
    };
  });
}

class OldMatches {
  readonly #index: MatchIndex<OldMatch>;
  readonly #byPolicy: (policy: string) => Selection;
  readonly #byNamespace: (namespace: string) => Selection;
  readonly #ofRoutes: Selection;
  /** Those of listeners, whose policy's namespace has the listener or its Gateway. They concern every namespace's rules. */
  readonly #ofOwners: Selection;
  readonly #namespaces: () => readonly string[];
  #comparisonsOf: ((namespace: string) => Comparisons) | undefined;
  /** Those whose requests no rule has taken whole. */
  #pending: Selection;

  constructor(
    targets: readonly MissingTarget[],
    rules: readonly HttpRule[],
    private readonly context: MissingContext,
  ) {
    const { index, byPolicy, byNamespace, ofRoutes, namespaces } = indexed(targets);
    this.#index = index;
    this.#byPolicy = byPolicy;
    this.#byNamespace = byNamespace;
    this.#ofRoutes = ofRoutes;
    this.#pending = index.all;
    const { origin, gateway } = context.host.listener;
    this.#ofOwners = (byNamespace(namespaceOf(origin.object)) | byNamespace(namespaceOf(gateway))) & ~ofRoutes;
    this.#namespaces = () => namespaces.concat(rules.map((rule) => namespaceOf(rule.origin.object)));
  }

  /** It must be called for the host's rules in order. A rule with no room to be split is protected as a whole. */
  protect(rule: HttpRule, rank: number): Protected {
    const { origin, match, action } = rule;
    const namespace = namespaceOf(origin.object);
    const isLogin = action.type === "respond" && !!action.login;
    const concerned = (this.#byNamespace(namespace) | this.#ofOwners) & (isLogin ? ~this.#ofRoutes : this.#index.all);
    const candidates = match.preflight ? NONE : this.#index.related(keysOf(match), this.#pending & concerned);
    if (candidates === NONE) return { parts: [rule], protecting: [] };

    const comparisons = (this.#comparisonsOf ??= comparisonsFor(this.#namespaces(), COMPARISONS))(namespace);
    const before = this.#before(rule, rank, candidates, comparisons);
    if (comparisons.isSpent) return this.#asWhole(rule, candidates);
    if (before.length === 0) return { parts: [rule], protecting: [] };
    const selection = this.#selectionOf(before);
    const parts = this.#split(rule, before, selection, comparisons);
    // No later rule gets any of these requests.
    const taken = before.filter((old) => old.target.matches && covers(match, old.match, comparisons));
    this.#pending &= ~this.#selectionOf(taken);
    return parts ? { parts, protecting: before.map(({ target }) => target) } : this.#asWhole(rule, selection);
  }

  #selectionOf(some: readonly OldMatch[]): Selection {
    return some.reduce((all, { position }) => all | this.#index.only(position), NONE);
  }

  /** The old matches that would have had some of the rule's requests. */
  #before({ origin, match }: HttpRule, rank: number, candidates: Selection, comparisons: Comparisons): OldMatch[] {
    const { missing, read, host } = this.context;
    const before: OldMatch[] = [];
    for (const old of this.#index.in(candidates)) {
      if (!comparisons.take()) break;
      const overlaps = mayOverlap(old.match, match, comparisons);
      if (overlaps && missing.protects(read, host, old.target, { origin, rank, match }, old.match)) before.push(old);
    }
    return before;
  }

  /** Undefined if there is no room. */
  #split(
    rule: HttpRule,
    before: readonly OldMatch[],
    selection: Selection,
    comparisons: Comparisons,
  ): HttpRule[] | undefined {
    // `within` is a match that all the part's requests meet.
    const protect = (part: HttpRule, within: HttpMatch): HttpRule => {
      let result = part;
      this.#index.scan(this.#index.related(keysOf(within), selection), ({ target, match }) => {
        if (!comparisons.take()) return this.#index.all;
        if (covers(match, within, comparisons) || covers(match, part.match, comparisons))
          result = withProtection(this.context, target, result, rule.match);
        return result.policies?.includes(target.policy) ? this.#byPolicy(target.policy) : undefined;
      });
      return sameAsLast(rule, within, result);
    };
    const { host, hostCount } = this.context;
    const isPartial = (old: OldMatch): boolean => !covers(old.match, rule.match, comparisons);
    const wider = before.filter((old) => old.target.hostname !== host.hostname && isPartial(old)).length;
    if (wider > WIDER_COPIES.least && wider > WIDER_COPIES.perGateway / hostCount()) return undefined;
    const partial = before.filter(isPartial).map((old) => old.match);
    const distinct = [...new Map(partial.map((each) => [JSON.stringify(each), each])).values()];
    if (!comparisons.take(COMPARISONS_PER_COPY * distinct.length)) return undefined;

    const namespace = namespaceOf(rule.origin.object);
    const room = this.context.allowance.left(namespace, "missingTargets");
    const copies: HttpRule[] = [];
    let weight = -FREE_MULTIPLE * ruleWeight(rule);
    for (const each of distinct) {
      const copy = protect(narrowedTo(rule, each, comparisons), each);
      copies.push(copy);
      weight += ruleWeight(copy);
      if (weight > room) return undefined;
    }
    const rest = protect(rule, rule.match);
    if (comparisons.isSpent) return undefined;
    this.context.allowance.take(namespace, "missingTargets", weight);
    return [...copies, rest];
  }

  /** A rule can have only so many policies, and past that it is closed. */
  #asWhole(rule: HttpRule, selection: Selection): Protected {
    const protecting: MissingTarget[] = [];
    this.#index.scan(selection, ({ target }) =>
      protecting.push(target) > 2 * MAX_CHECKS ? this.#index.all : this.#byPolicy(target.policy),
    );
    const whole = protecting.reduce((each, target) => withProtection(this.context, target, each, rule.match), rule);
    return {
      parts: [sameAsLast(rule, rule.match, protecting.length > 2 * MAX_CHECKS ? closed(whole) : whole)],
      protecting,
    };
  }
}

const LAST_PARTS = new WeakMap<HttpRule, WeakMap<HttpMatch, HttpRule>>();

/** Rules are encoded once for each object, so a host's other changes should leave the same parts. */
function sameAsLast(rule: HttpRule, match: HttpMatch, part: HttpRule): HttpRule {
  const byMatch = LAST_PARTS.get(rule) ?? new WeakMap<HttpMatch, HttpRule>();
  const last = byMatch.get(match);
  if (last && isDeepStrictEqual(last, part)) return last;
  LAST_PARTS.set(rule, byMatch.set(match, part));
  return part;
}

function answersFor(policy: string): (rule: HttpRule) => boolean {
  return ({ action }) => action.type === "respond" && action.login === policy;
}

/** `original` is the rule's match before it was narrowed, which says how much of the path it rewrites. */
function withProtection(
  { missing, read, above }: MissingContext,
  { policy, protection, route }: MissingTarget,
  rule: HttpRule,
  original: HttpMatch,
): HttpRule {
  if (rule.policies?.includes(policy)) return rule;
  const { origin, action, auth } = rule;
  const marked = {
    ...rule,
    policies: [...(rule.policies ?? []), policy],
    inherited: [...(rule.inherited ?? []), policy],
  };
  const stack = stacked(above, protection) ?? protection;
  if (stack.refusal ?? protection.httpRefusal) return closed(marked);

  const all = stack.guards.filter(({ check }) => check.policy === policy);
  const lifted = all.filter((guard) => missing.skips(read, origin, guard));
  const guards = all.filter((guard) => !lifted.includes(guard));
  const own = checksOf(rule, above ?? {});
  const added = underPolicy({ origin, match: original, action, auth }, { ...protection, guards, lifted });
  // After the listener's checks, and before the route's.
  const wider = own.filter(({ name }) => above?.guards.some(({ check }) => check.name === name));
  const checks = [...wider, ...(added.checks ?? []), ...own.filter((check) => !wider.includes(check))];
  if (checks.length > MAX_CHECKS) return closed(marked);

  const vouched = own.flatMap(({ identityHeaders }) => identityHeaders);
  const remove = added.requestHeaders?.remove.filter((name) => !vouched.includes(name)) ?? [];
  const { headers, ...respond } = protection.settings.respond ?? {};
  return {
    ...marked,
    checks: added.checks ? checks : rule.checks,
    lifted: added.lifted ? [...(rule.lifted ?? []), ...added.lifted] : rule.lifted,
    errorPages: route ? rule.errorPages : rule.errorPages?.map((page) => ({ ...page, behindChecks: true })),
    httpsRedirect: rule.httpsRedirect ?? added.httpsRedirect,
    requestHeaders: followedBy(remove.length > 0 ? { set: [], add: [], remove } : undefined, rule.requestHeaders),
    ...("type" in respond && { action: respond, responseHeaders: followedBy(headers, rule.responseHeaders) }),
  };
}

function closed({ origin, match, policies, inherited, checks, httpsRedirect }: HttpRule): HttpRule {
  return { origin, match, policies, inherited, checks, httpsRedirect, action: { type: "respond", status: 500 } };
}
