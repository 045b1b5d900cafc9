// The second half of preventing "takeovers", in which a rule gets requests that another namespace's older rule protects
// with access control (see takeovers.ts). It takes one newer rule (the "newcomer") and the protected rules of other
// namespaces that it might take requests from, and decides which of them it must yield to, and how. If `/admin` is
// protected and the newcomer matches the pattern `.*\.css`, a copy of `/admin` for only those files goes before the
// newcomer, which keeps all other CSS files. A newcomer for `/admin/help` keeps nothing, and goes last.
//
// A `Selection` is a bit set of the host's rules (see ../match/selection.ts). A "weight" is an estimate of what
// something costs Envoy, in bytes of memory. `Reused` memoizes by object identity, so that an unchanged rule stays the
// same object and is not encoded for Envoy again.
import { sumBy } from "es-toolkit";
import { Reused } from "../../../collection/reused.ts";
import { headerConditions } from "../../../ir/header-conditions.ts";
import type { HttpRule, ValueMatch } from "../../../ir/http.ts";
import { AddedRuleBudget } from "../../budget/added-rules.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import { ComparisonBudget, comparisonBudgets } from "../match/comparisons.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { covers, coversPath, mayOverlap } from "../match/overlap.ts";
import { NONE, type Selection } from "../match/selection.ts";
import { pathAsSent } from "../spellings/as-sent.ts";
import { type HostRule, type PositionedRule, withConditions } from "./host-rule.ts";
import { missingRequirements } from "./requirements.ts";
import { answersAcmeChallenges, type ExemptionInputs, isExemptFrom } from "./takeover-exemptions.ts";

/** How many pairs of rules a namespace may compare on one host (see ../match/comparisons.ts). */
const COMPARISON_LIMITS = { perOwnRule: 64, perHost: 4000, perHostRule: 16 };
/** Making one copy uses up this many of those comparisons. */
const COMPARISONS_PER_COPY = 3;
/**
 * A newcomer that overlaps with more protected rules than this goes last instead of having copies,
 * if that costs it no requests.
 */
const FEW_OVERLAPS = 16;
/** How many later rules are tried, in the search for one that covers the newcomer. */
const MAX_COVERS_TRIED = 16;
/** Copies that weigh up to this multiple of the rules concerned are not charged to the budget for added rules. */
const FREE_MULTIPLE = 2;

/** What is needed to prevent takeovers on one host. */
export interface TakeoverContext extends ExemptionInputs {
  readonly ruleBudget: AddedRuleBudget;
}

/** A protected rule that a newcomer must yield to. */
interface Overlap {
  readonly protectedRule: PositionedRule;
  /** A policy that the protected rule has and the newcomer lacks. Left out if the newcomer lacks something else. */
  readonly policy?: string;
}

/** What becomes of one newcomer. */
export interface Resolution {
  /** The newcomer's rule, marked with the rules that it yields to and the checks that it is exempt from. */
  readonly rule: HttpRule;
  /** The copies of protected rules that go just before it. Left out if the newcomer goes last instead. */
  readonly copies?: HostRule[];
  /** A protected rule keeps all the newcomer's requests. */
  readonly isCovered?: boolean;
}

/** Resolves the newcomers of one host. They must be given to it from the last to the first. */
export class TakeoverResolver {
  readonly #comparisonBudget: (namespace: string) => ComparisonBudget;
  readonly #byRestrictions: (restrictionsKey: string) => Selection;
  /** The newcomers so far that yield to some rule. */
  #yielding = NONE;
  /** The yielding newcomers that are moved to the end of the host's rules. */
  #movedLast = NONE;
  /** The protected rules that have been copied, and so have used their part of `FREE_MULTIPLE`. */
  readonly #copied = new Set<PositionedRule>();

  constructor(
    rules: readonly PositionedRule[],
    private readonly index: MatchIndex<PositionedRule>,
    private readonly context: TakeoverContext,
  ) {
    const namespaces = rules.map(({ route }) => route.namespace);
    this.#comparisonBudget = comparisonBudgets(namespaces, COMPARISON_LIMITS);
    this.#byRestrictions = index.groupedBy(({ restrictionsKey }) => restrictionsKey);
  }

  /**
   * Decides whether the newcomer stays as it is, gets copies of protected rules before it, or goes last. `candidates`
   * are the newcomer's from `takeoverCandidates`.
   */
  resolve(newcomer: PositionedRule, candidates: Selection): Resolution {
    const comparisons = this.#comparisonBudget(newcomer.route.namespace);
    const { overlaps, exemptChecks } = this.#findOverlaps(newcomer, candidates, comparisons);
    // If the comparisons ran out, the newcomer may overlap with any candidate, so it must go last.
    const isUncertain = comparisons.isSpent && !answersAcmeChallenges(newcomer, this.context);
    if (isUncertain && overlaps.length === 0) {
      const protectedRule = this.index.first(candidates) as PositionedRule;
      overlaps.push({ protectedRule, policy: missingRequirements(newcomer, protectedRule)[0]?.policy });
    }
    if (overlaps.length === 0) return { rule: markYielding(newcomer.rule, [], exemptChecks), copies: [] };

    const isCovered =
      !isUncertain &&
      overlaps.some(({ protectedRule }) => covers(protectedRule.rule.match, newcomer.rule.match, comparisons));
    const copies = isUncertain || isCovered ? undefined : this.#makeCopies(newcomer, overlaps, candidates, comparisons);

    const self = this.index.only(newcomer.position);
    this.#yielding |= self;
    if (!copies) this.#movedLast |= self;
    const reported = copies ? overlaps : overlaps.slice(0, FEW_OVERLAPS);
    return { rule: markYielding(newcomer.rule, reported, exemptChecks), copies, isCovered };
  }

  /** Returns the candidates that the newcomer must yield to, and the names of the checks whose policies exempt it. */
  #findOverlaps(
    newcomer: PositionedRule,
    candidates: Selection,
    comparisons: ComparisonBudget,
  ): { overlaps: Overlap[]; exemptChecks: string[] } {
    const { match, skippedChecks } = newcomer.rule;
    const lastReached = this.#positionOfCover(newcomer, comparisons);
    const overlaps: Overlap[] = [];
    const exemptChecks = new Set<string>();
    // The callback returns the rules to skip from then on, so `all` ends the scan.
    this.index.scan(candidates, (protectedRule) => {
      if (!comparisons.take()) return this.index.all;
      const missing = missingRequirements(newcomer, protectedRule).filter(
        (requirement) => requirement.restricts && !skippedChecks?.includes(requirement.id),
      );
      const unmet = missing.find((requirement) => !isExemptFrom(newcomer, requirement, this.context));
      if (!unmet) for (const { id } of missing) exemptChecks.add(id);
      // The same would be found for every later rule with the same restrictions, so those are skipped.
      if (!unmet || protectedRule.position > lastReached) return this.#byRestrictions(protectedRule.restrictionsKey);
      if (mayOverlap(match, protectedRule.rule.match, comparisons))
        overlaps.push({ protectedRule, policy: unmet.policy });
      return undefined;
    });
    return { overlaps, exemptChecks: [...exemptChecks] };
  }

  /**
   * Returns the position of a later rule that matches all the newcomer's requests, or Infinity if none is found. The
   * rules after that one would not get those requests anyway, so the newcomer takes nothing from them.
   */
  #positionOfCover({ rule: { match }, position }: PositionedRule, comparisons: ComparisonBudget): number {
    const laterRules = this.index.related(matchKeys(match), this.index.after(position) & ~this.#yielding);
    let tried = 0;
    for (const later of this.index.in(laterRules)) {
      if (covers(later.rule.match, match, comparisons)) return later.position;
      tried++;
      if (tried === MAX_COVERS_TRIED) break;
    }
    return Infinity;
  }

  /** Returns a narrowed copy of each protected rule, or undefined if the newcomer should go last instead. */
  #makeCopies(
    newcomer: PositionedRule,
    overlaps: readonly Overlap[],
    candidates: Selection,
    comparisons: ComparisonBudget,
  ): HostRule[] | undefined {
    const { rule, route, position } = newcomer;
    const { ruleBudget } = this.context;
    if (overlaps.length > FEW_OVERLAPS) {
      const otherLaterRules = this.index.after(position) & ~candidates & ~this.#movedLast;
      const losesNothingByGoingLast = this.index.related(matchKeys(rule.match), otherLaterRules) === NONE;
      if (losesNothingByGoingLast) return undefined;
    }
    if (!comparisons.take(COMPARISONS_PER_COPY * overlaps.length)) return undefined;

    const room = ruleBudget.remaining(route.namespace, "takeovers");
    const firstCopiedWeight = sumBy(overlaps, ({ protectedRule }) =>
      this.#copied.has(protectedRule) ? 0 : ruleWeight(protectedRule.rule),
    );
    let charge = -FREE_MULTIPLE * (ruleWeight(rule) + firstCopiedWeight);
    const copies: HostRule[] = [];
    for (const { protectedRule } of overlaps) {
      const copy = copyForSharedRequests(protectedRule, newcomer, comparisons);
      copies.push(copy);
      charge += ruleWeight(copy.rule);
      if (charge > room) return undefined;
    }
    ruleBudget.trySpend(route.namespace, "takeovers", charge);
    for (const { protectedRule } of overlaps) this.#copied.add(protectedRule);
    return copies;
  }
}

const MARKED_RULES = new Reused<HttpRule>();

/** Records on a rule what status and `explain` report: the rules that it yields to, and the checks that it may skip. */
function markYielding(rule: HttpRule, overlaps: readonly Overlap[], exemptChecks: readonly string[]): HttpRule {
  if (overlaps.length === 0 && exemptChecks.length === 0) return rule;
  const inputs = [
    ...overlaps.flatMap(({ protectedRule, policy }) => [protectedRule.rule.origin, policy]),
    ...exemptChecks,
  ];
  return MARKED_RULES.get(rule, rule, inputs, () => ({
    ...rule,
    skippedChecks: exemptChecks.length > 0 ? [...(rule.skippedChecks ?? []), ...exemptChecks] : rule.skippedChecks,
    yieldsTo: overlaps.map(({ protectedRule, policy }) => ({ origin: protectedRule.rule.origin, policy })),
  }));
}

const COPIES = new Reused<HttpRule>();

/**
 * Returns the protected rule, narrowed to the requests that the newcomer matches too. The newcomer's namespace pays.
 */
function copyForSharedRequests(
  // The position is dropped, since the copy is not in the index.
  { position: _, ...protectedRule }: PositionedRule,
  newcomer: HostRule,
  comparisons: ComparisonBudget,
): HostRule {
  const { match } = newcomer.rule;
  const isWithinPath = coversPath(match.path, protectedRule.rule.match.path, comparisons);
  const narrow = (rule: HttpRule): HttpRule =>
    COPIES.get(rule, match, [isWithinPath], () => {
      const onPath: ValueMatch[] = isWithinPath
        ? []
        : [{ name: ":path", type: "regex", value: pathAsSent(match.path) }];
      const narrowed = withConditions(rule, [...onPath, ...headerConditions(match)]).match;
      const queryParams = [...(narrowed.queryParams ?? []), ...(match.queryParams ?? [])];
      return { ...rule, match: { ...narrowed, queryParams, grpc: narrowed.grpc ?? match.grpc } };
    });
  const httpsRedirect = protectedRule.httpsRedirect && narrow(protectedRule.httpsRedirect);
  return { ...protectedRule, rule: narrow(protectedRule.rule), httpsRedirect, chargedTo: newcomer.chargedTo };
}
