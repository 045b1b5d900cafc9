// Makes the copies of a lenient rule that catch the other spellings of a stricter rule's requests (see
// protect-spellings.ts). For an open `/` and a protected `/admin`, the copy is the rule for `/` with a condition that
// the path is some spelling of `/admin`, and with the checks of `/admin` added. The copies are planned and weighed
// first, and made only if all of them fit.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A "spelling" is
// another way to write a request, such as `/Admin` or `/admin;x` for `/admin`, that a backend may read as the same. An
// `Exposure` is a lenient rule with bit sets of the stricter rules that it could be a way around: `stricter` by a
// spelling, and `aliased` by its own path rewrite. A "weight" is an estimate of what something costs Envoy,
// in bytes of memory.
import { onceEach } from "../../../collection/once-each.ts";
import { Reused } from "../../../collection/reused.ts";
import type { HttpMatch, HttpRule, ValueMatch } from "../../../ir/http.ts";
import { patternWeight } from "../../budget/pattern-weight.ts";
import { CHECK_WEIGHT, ruleWeight } from "../../budget/rule-weight.ts";
import { type HostRule, type PositionedRule, toHttpRules, withConditions } from "../http/host-rule.ts";
import { type HostDefaults, missingRequirements } from "../http/requirements.ts";
import { ComparisonBudget } from "../match/comparisons.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { mayOverlap } from "../match/overlap.ts";
import { NONE, selectionSize } from "../match/selection.ts";
import { type Conditions, waysToBeReadAs, waysToBeReadOutside } from "./ambiguous-requests.ts";
import { needsForeignChecks, withChecksOf } from "./merged-checks.ts";
import { PathSpellings } from "./patterns.ts";
import { aliasMatch } from "./rewritten-paths.ts";
import { type Exposure, StricterRules } from "./stricter-rules.ts";

/** What the copies of one host are made from. */
export interface CopyContext {
  readonly rules: StricterRules;
  readonly host: HostDefaults;
  readonly paths: PathSpellings;
}

/** What one namespace may use for one batch of copies. */
interface CopyLimits {
  /** Limits how many pairs of rules are compared. */
  readonly comparisons: ComparisonBudget;
  readonly maxCopies: number;
  readonly maxWeight: number;
}

/** The copies that one lenient rule needs for one stricter rule. */
interface PlannedCopies {
  readonly stricter: PositionedRule;
  /** Set if the lenient rule reaches the stricter one's paths by a rewrite. It matches the requests that do. */
  readonly alias?: HttpMatch;
  /** The lenient rule comes first, and is meant to take the requests that both rules match as they are sent. */
  readonly isIntendedOverlap?: boolean;
  /** The ways in which a request could be read as the stricter rule's. Each becomes one copy. */
  readonly ways: readonly Conditions[];
}

/**
 * Returns the copies that go before each lenient rule, and their total weight, or undefined if they do not all fit.
 * Copies are made in two batches, and an exposure's `later` has the same lenient rule's stricter rules in the batch
 * that goes after this one. A request that this batch catches never reaches that batch's copies, so these copies must
 * have those rules' checks too.
 */
export function copiesFor(
  exposures: readonly (Exposure & { readonly later?: Exposure })[],
  { comparisons, maxCopies, maxWeight }: CopyLimits,
  context: CopyContext,
): { copies: Map<PositionedRule, HttpRule[]>; weight: number } | undefined {
  // On a large host the copies often do not fit, and counting the pairs is the cheapest way to find that out.
  let pairs = 0;
  for (const { stricter, aliased } of exposures) {
    pairs += selectionSize(stricter) + selectionSize(aliased);
    if (!comparisons.has(pairs)) return undefined;
  }

  const plansByExposure: PlannedCopies[][] = [];
  let count = 0;
  let weight = 0;
  for (const exposure of exposures) {
    const plans: PlannedCopies[] = [];
    for (const plan of planCopies(exposure, comparisons, context)) {
      plans.push(plan);
      count += plan.ways.length;
      for (const way of plan.ways) weight += estimatedWeight(exposure.lenient, plan.stricter, way);
      if (count > maxCopies || weight > maxWeight) return undefined;
    }
    plansByExposure.push(plans);
  }

  const copies = new Map<PositionedRule, HttpRule[]>();
  for (const [position, { lenient, later }] of exposures.entries()) {
    if (comparisons.isSpent) return undefined;
    copies.set(lenient, makeCopies(lenient, plansByExposure[position] as PlannedCopies[], later, comparisons, context));
  }
  return comparisons.isSpent ? undefined : { copies, weight };
}

/**
 * Yields a plan for each stricter rule that needs copies, and ends early if the comparisons run out. The rules that are
 * reached by a rewrite come first, since the lenient rule was never meant to take their requests.
 */
function* planCopies(
  { lenient, stricter, aliased }: Exposure,
  comparisons: ComparisonBudget,
  { rules, paths }: CopyContext,
): Generator<PlannedCopies> {
  const sent = lenient.rule.match;
  for (const other of rules.index.in(aliased)) {
    if (!comparisons.take()) return;
    if (missingRequirements(lenient, other).length === 0) continue;
    const alias = aliasMatch(other.rule, lenient.rule);
    if (alias) yield { stricter: other, alias, ways: waysToBeReadAs(alias, sent, paths) };
  }
  for (const other of rules.index.in(stricter)) {
    if (!comparisons.take()) return;
    if (missingRequirements(lenient, other).length === 0) continue;
    const wanted = other.rule.match;
    // An open `/admin/health` before a protected `/admin` is meant to be open. Only the requests that a backend could
    // read as being outside the open rule need the checks then.
    const isIntendedOverlap = other.position > lenient.position && mayOverlap(sent, wanted, comparisons);
    // `[[]]` is a single way with no conditions.
    const waysOutside = isIntendedOverlap ? waysToBeReadOutside(sent, wanted, paths) : [[]];
    const ways = waysOutside.flatMap((outside) =>
      waysToBeReadAs(wanted, sent, paths).map((way) => [...outside, ...way]),
    );
    if (ways.length > 0) yield { stricter: other, isIntendedOverlap, ways };
  }
}

const conditionWeight = onceEach(({ value }: ValueMatch) => patternWeight(value));

/**
 * Estimates a copy's weight without making it. A copy has about the lenient rule's settings and the stricter one's
 * checks. A redirect to HTTPS doubles that.
 */
function estimatedWeight(lenient: HostRule, stricter: HostRule, way: Conditions): number {
  let weight = ruleWeight(lenient.rule) + CHECK_WEIGHT * stricter.requirements.length;
  for (const condition of way) weight += conditionWeight(condition);
  const hasRedirect = lenient.httpsRedirect ?? stricter.httpsRedirect;
  return hasRedirect ? 2 * weight : weight;
}

/** Returns the match whose spellings a plan's copies catch. */
function wantedMatch({ stricter, alias }: PlannedCopies): HttpMatch {
  return alias ?? stricter.rule.match;
}

/**
 * `Reused` memoizes by object identity, so that an unchanged rule stays the same object and is
 * not encoded for Envoy again.
 */
const COPIES = new Reused<HttpRule[]>();

/** Returns the planned copies of one lenient rule, in the order in which they go before it. */
function makeCopies(
  lenient: PositionedRule,
  plans: readonly PlannedCopies[],
  later: Exposure | undefined,
  comparisons: ComparisonBudget,
  { rules, host, paths }: CopyContext,
): HttpRule[] {
  const { index } = rules;
  const aliasPlans = new MatchIndex(
    plans.filter(({ alias }) => alias),
    (plan) => matchKeys(wantedMatch(plan)),
  );
  let plannedWithoutAlias = NONE;
  for (const { alias, stricter } of plans) if (!alias) plannedWithoutAlias |= index.only(stricter.position);

  /**
   * Returns the other stricter rules that a request of this plan could also be read as. One backend may read
   * `/admin/Users` as under `/admin`, and another as `/admin/users`. The first copy that matches must have the checks
   * of both.
   */
  function alsoReadAs(plan: PlannedCopies): HostRule[] {
    const { stricter, alias } = plan;
    // Another namespace's checks cannot be borrowed, so the request gets 400 whatever else it could be read as.
    if (needsForeignChecks(lenient, stricter)) return [];
    const copiedAfterThis = alias ? plannedWithoutAlias : plannedWithoutAlias & index.after(stricter.position);
    const related = rules.withRelatedPrefix(wantedMatch(plan), copiedAfterThis | (later?.stricter ?? NONE));

    const others: HostRule[] = [];
    for (const other of index.in(related | (later?.aliased ?? NONE))) {
      if (!comparisons.take()) break;
      if (!alias || mayOverlap(alias, other.rule.match, comparisons)) others.push(other);
    }
    if (!alias) return others;
    for (const otherPlan of aliasPlans.in(aliasPlans.related(matchKeys(alias), aliasPlans.all))) {
      if (!comparisons.take()) break;
      if (otherPlan !== plan) others.push(otherPlan.stricter);
    }
    return others;
  }

  return plans.flatMap((plan) => {
    const stricterRules: [HostRule, ...HostRule[]] = [plan.stricter, ...alsoReadAs(plan)];
    const sourceRules = [lenient, ...stricterRules].flatMap(({ rule, httpsRedirect }) => [rule, httpsRedirect]);
    const inputs = [...sourceRules, host.gatewayWide, paths, plan.isIntendedOverlap];
    return COPIES.get(wantedMatch(plan), lenient.rule, inputs, () => {
      const checked = toHttpRules(withChecksOf(lenient, stricterRules, host));
      return plan.ways.flatMap((way) => checked.map((rule) => withConditions(rule, way)));
    });
  });
}
