// Searches a finished virtual host for rules that match requests of a later rule with more access control. An open
// `/admin/health` before a protected `/admin` is one: it gets those requests without the checks. That may be meant, or
// not, as when a canary rule is added beside the rule that a policy names, so nothing is changed. bypasses.ts turns
// what is found here into warnings in status. Sets of rules are bit sets, which ../match/selection.ts explains.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A "check" is a
// call that enforces one TrafficPolicy's access rules, such as a login or an IP list.
import { type HttpRule, nameOf, type Origin, type VirtualHost } from "../../../ir/http.ts";
import { titleOf } from "../../../object/ref.ts";
import { ComparisonBudget, comparisonBudgets } from "../match/comparisons.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { mayOverlap } from "../match/overlap.ts";
import { NONE } from "../match/selection.ts";
import {
  missingRequirements,
  noStricterSelector,
  requirementsDiffer,
  ruleRequirements,
  type RuleRequirements,
} from "./requirements.ts";

/**
 * How many comparisons of a namespace's budget one warning uses up. A warning is much more work than a comparison: it
 * goes through two indexes, and into two statuses.
 */
const COMPARISONS_PER_WARNING = 8;

/** A rule that matches requests of a stricter rule which comes after it in precedence. */
export interface Bypass {
  readonly lenient: Origin;
  readonly stricter: Origin;
  /**
   * The key of the policy that the lenient rule lacks. Undefined if it lacks an ExternalAuth filter or a fixed refusal.
   */
  readonly policy?: string;
  /** The stricter rule is another namespace's, and keeps its requests (see takeovers.ts). */
  readonly isPrevented?: boolean;
}

/** A rule that answers 500 on some host, since it would otherwise be a way around a stricter one. */
export interface ClosedRule {
  readonly origin: Origin;
  /**
   * "unguardable": the budget had no room for the rules that keep it from being a way around a stricter rule, such as
   * by `/Admin` for `/admin`. "lost-guard": a protected route is over budget, and this rule would get its requests.
   */
  readonly why: "unguardable" | "lost-guard";
}

/** All that is to be reported about one host. */
export interface HostReport {
  readonly bypasses: readonly Bypass[];
  /**
   * The titles of the routes, and the keys of the policies, that have rules which were not compared with all others.
   */
  readonly unsearched: readonly string[];
  readonly closed: readonly ClosedRule[];
}

/** Returns what is to be reported about a host, or undefined if there is nothing. */
export function searchHost(host: VirtualHost): HostReport | undefined {
  const search = searchForBypasses(host);
  const { unsearched } = search;
  const bypasses = [...preventedTakeovers(host), ...search.bypasses];
  const closed = closedRulesOn(host);
  return bypasses.length + unsearched.length + closed.length > 0 ? { bypasses, unsearched, closed } : undefined;
}

function preventedTakeovers({ rules }: VirtualHost): Bypass[] {
  return rules
    .filter(({ yieldsTo }) => yieldsTo)
    .flatMap(({ origin: lenient, yieldsTo = [] }) =>
      yieldsTo.map(({ origin: stricter, policy }) => ({ lenient, stricter, policy, isPrevented: true })),
    );
}

function closedRulesOn({ rules }: VirtualHost): ClosedRule[] {
  const closed: ClosedRule[] = [];
  for (const { origin, action } of rules) {
    if (action.type === "respond" && (action.why === "unguardable" || action.why === "lost-guard"))
      closed.push({ origin, why: action.why });
  }
  return closed;
}

interface SearchedRule extends RuleRequirements {
  readonly rule: HttpRule;
  readonly position: number;
  /** The names of the other namespaces' older rules that keep their requests from it (see takeovers.ts). */
  readonly yieldsToNames: ReadonlySet<string> | undefined;
}

/**
 * Finds the pairs in which an earlier rule takes requests from a stricter one. Each namespace has a budget of
 * comparisons. The result is only advice, so its search simply ends when that budget is used up.
 */
function searchForBypasses(host: VirtualHost): Pick<HostReport, "bypasses" | "unsearched"> {
  // The rules with `also` are copies that Postern added.
  const forwarding = host.rules.filter(
    ({ action, match }) => action.type === "forward" && !match.preflight && !match.also,
  );
  if (!requirementsDiffer(forwarding, host)) return { bypasses: [], unsearched: [] };

  const rules = forwarding.map((rule, position): SearchedRule => ({
    rule,
    position,
    ...ruleRequirements(rule, host),
    yieldsToNames: rule.yieldsTo && new Set(rule.yieldsTo.map(({ origin }) => nameOf(origin))),
  }));
  const index = new MatchIndex(rules, ({ rule }) => matchKeys(rule.match));
  // The rules that keep some clients out, and have filters or checks beyond those of the whole Gateway.
  const protectedRules = index.where(({ rule, restrictionsKey }) => restrictionsKey && (rule.auth ?? rule.checks));
  const noStricterThan = noStricterSelector(index, ({ restrictionsKey }) => restrictionsKey);
  const byNamespace = index.groupedBy(({ rule }) => rule.origin.namespace);
  const comparisonBudget = comparisonBudgets(forwarding.map(({ origin }) => origin.namespace));

  const bypasses: Bypass[] = [];
  const unsearched = new Set<string>();
  let unsearchedProtected = NONE;
  for (const lenient of rules) {
    const { origin, match } = lenient.rule;
    // The later protected rules that may share requests with this one.
    const related = index.related(matchKeys(match), protectedRules & index.after(lenient.position));
    if (related === NONE) continue;
    const candidates = related & ~noStricterThan(lenient);
    if (candidates === NONE) continue;

    const comparisons = comparisonBudget(origin.namespace);
    if (!comparisons.isSpent)
      for (const bypass of bypassesBy(lenient, index.in(candidates), comparisons)) bypasses.push(bypass);
    if (!comparisons.isSpent) continue;
    // The search was cut short. The lenient rule's route reports that only if a candidate is in its own namespace.
    if ((candidates & byNamespace(origin.namespace)) !== NONE) unsearched.add(titleOf(origin));
    unsearchedProtected |= candidates;
  }
  for (const { requirements } of index.in(unsearchedProtected))
    for (const requirement of requirements)
      if (requirement.policy && requirement.restricts) unsearched.add(requirement.policy);
  return { bypasses, unsearched: [...unsearched] };
}

/** Compares one rule with each candidate, for as long as the comparisons last. */
function bypassesBy(
  lenient: SearchedRule,
  candidates: Iterable<SearchedRule>,
  comparisons: ComparisonBudget,
): Bypass[] {
  const { origin, match, auth, skippedChecks } = lenient.rule;
  const exemptChecks = new Set(skippedChecks);
  const bypasses: Bypass[] = [];
  for (const stricter of candidates) {
    if (!comparisons.take()) break;
    const isPreventedTakeover =
      lenient.yieldsToNames?.has(nameOf(stricter.rule.origin)) || stricter.yieldsToNames?.has(nameOf(origin));
    if (isPreventedTakeover) continue;

    // Each policy that the rule lacks, and `undefined` if it lacks an ExternalAuth filter.
    const missing = missingRequirements(lenient, stricter)
      .filter((requirement) => requirement.restricts && requirement.policy && !exemptChecks.has(requirement.id))
      .map(({ policy }) => policy);
    if (stricter.rule.auth?.length && !auth?.length) missing.push(undefined);
    if (missing.length === 0 || !mayOverlap(match, stricter.rule.match, comparisons) || comparisons.isSpent) continue;

    for (const policy of missing) bypasses.push({ lenient: origin, stricter: stricter.rule.origin, policy });
    comparisons.take(COMPARISONS_PER_WARNING * missing.length);
  }
  return bypasses;
}
