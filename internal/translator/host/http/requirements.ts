// Describes the access control of a route rule as a list of requirements, so that two rules can be compared. A rule is
// "stricter" than another if it has a requirement that the other lacks, and the other is then the "lenient" one. If
// `/admin` needs a password and `/` does not, `/admin` is stricter. If `/` also has an IP list that `/admin` lacks,
// each is stricter than the other.
//
// A rule's `checks` enforce the access rules and rate limits of its TrafficPolicies, one for each policy. Its `auth` is
// its ExternalAuth filters. Its match is `insecure` if it is a redirect to HTTPS.
import { type Check, restricts } from "../../../ir/access.ts";
import { checksOf, type HttpRule, type VirtualHost } from "../../../ir/http.ts";
import { isRoute } from "../../../object/ref.ts";
import type { ParentListener } from "../../gateway/listeners.ts";
import { MatchIndex } from "../match/match-index.ts";
import { type Selection, union } from "../match/selection.ts";

/**
 * Something that a request must pass: a policy's access rules and rate limits, an ExternalAuth filter,
 * or a fixed refusal.
 */
export interface Requirement {
  /** Equal for two rules that require the same thing. */
  readonly id: string;
  /** The key of the TrafficPolicy. Left out for an ExternalAuth filter or a fixed refusal. */
  readonly policy?: string;
  /** The namespace of the policy, or else of the rule itself. */
  readonly namespace: string;
  /** Whether it keeps some clients out altogether. Rate limits do not. */
  readonly restricts: boolean;
}

/** All the requirements of one rule. */
export interface RuleRequirements {
  readonly requirements: readonly Requirement[];
  /** Equal for two rules with the same requirements. */
  readonly requirementsKey: string;
  /** Equal for two rules with the same requirements that restrict. Empty if none does. */
  readonly restrictionsKey: string;
}

/** What a host has for all its rules. A rule with no `checks` of its own has the Gateway's checks from here. */
export type HostDefaults = Pick<VirtualHost, "gatewayWide">;

/**
 * Whether a rule requires anything other than what its whole Gateway does. If none does, there is nothing to compare.
 */
export function hasOwnRequirements(rule: HttpRule): boolean {
  const isHttpsRedirect = rule.match.insecure;
  return !isHttpsRedirect && (!!rule.auth || !!rule.checks || isFixedRefusal(rule));
}

/** Whether a policy's `respond` makes the rule answer every request with an error status. */
export function isFixedRefusal({ action }: HttpRule): boolean {
  return action.type === "respond" && action.why === "fixed" && action.status >= 400;
}

/** Whether the route rules among `rules` differ in their requirements. If they do not, none is a way around another. */
export function requirementsDiffer(rules: readonly HttpRule[], host: HostDefaults): boolean {
  if (!rules.some(hasOwnRequirements)) return false;
  const routeRules = rules.filter(({ origin, match }) => !match.insecure && isRoute(origin));
  const firstKey = routeRules[0] && ruleRequirements(routeRules[0], host).requirementsKey;
  return routeRules.some((rule) => ruleRequirements(rule, host).requirementsKey !== firstKey);
}

/**
 * The last result for each rule. The usual memoizer, `Reused`, would allocate a WeakMap for each rule, and a list for
 * each call.
 */
const LAST_RESULTS = new WeakMap<HttpRule, RuleRequirements & HostDefaults>();

/** Returns what a rule requires on a host. */
export function ruleRequirements(rule: HttpRule, { gatewayWide }: HostDefaults): RuleRequirements {
  const last = LAST_RESULTS.get(rule);
  if (last && last.gatewayWide === gatewayWide) return last;
  const requirements = listRequirements(rule, { gatewayWide });
  const requirementsKey = sortedIds(requirements).join(SEPARATOR);
  const restrictionsKey = sortedIds(requirements.filter((requirement) => requirement.restricts)).join(SEPARATOR);
  const result = { requirements, requirementsKey, restrictionsKey, gatewayWide };
  LAST_RESULTS.set(rule, result);
  return result;
}

/** Stands between the ids in a key. */
const SEPARATOR = "\n";

function sortedIds(requirements: readonly Requirement[]): string[] {
  return requirements.map(({ id }) => id).sort();
}

function listRequirements(rule: HttpRule, host: HostDefaults): Requirement[] {
  const { auth, unenforcedPolicies } = rule;
  const { namespace } = rule.origin;
  // The rule is over budget and answers 500. It runs no checks, but still counts as having these policies.
  if (unenforcedPolicies)
    return unenforcedPolicies.map((policy) => ({ id: `refused ${policy}`, policy, namespace, restricts: true }));

  const ofPolicies = checksOf(rule, host).map((check) => ({
    id: check.name,
    policy: check.policy,
    namespace: check.policyNamespace,
    restricts: restricts(check),
  }));
  // An empty `auth` marks a protected rule that was refused. It gets an id that no real filter has.
  const otherIds = auth?.length === 0 ? ["refused"] : (auth ?? []).map((filter) => JSON.stringify(filter));
  if (isFixedRefusal(rule)) otherIds.push("fixed");
  return [...ofPolicies, ...otherIds.map((id) => ({ id, namespace, restricts: true }))];
}

/** Returns the requirements that `stricter` has and `lenient` does not. */
export function missingRequirements(lenient: RuleRequirements, stricter: RuleRequirements): Requirement[] {
  return stricter.requirements.filter(({ id }) => !lenient.requirements.some((other) => other.id === id));
}

/** A rule with more requirements than this has too many subsets of them to look each one up. */
const MAX_FOR_SUBSETS = 4;

/**
 * Returns a function that selects, for a rule, the items of the index that are certainly no stricter: those whose
 * requirements are a subset of the rule's. It may miss some. `keyOfItem` gives an item's `requirementsKey`, or its
 * `restrictionsKey` to leave rate limits out of the comparison.
 */
export function noStricterSelector<T>(
  index: MatchIndex<T>,
  keyOfItem: (item: T) => string,
): (rule: RuleRequirements) => Selection {
  const withKey = index.groupedBy(keyOfItem);
  return ({ requirements, requirementsKey, restrictionsKey }) => {
    const triesAllSubsets = requirements.length > 1 && requirements.length <= MAX_FOR_SUBSETS;
    const keys = triesAllSubsets ? keysOfSubsets(requirements) : [requirementsKey, restrictionsKey];
    return keys.reduce((selection, key) => union(selection, withKey(key)), withKey(""));
  };
}

/** Returns the `requirementsKey` of every subset of the requirements. */
function keysOfSubsets(requirements: readonly Requirement[]): string[] {
  let keys = [""];
  for (const id of sortedIds(requirements)) keys = keys.flatMap((key) => [key, key ? key + SEPARATOR + id : id]);
  return keys;
}

/** Whether a rule is "protected": it keeps out some requests that the rest of its listener lets in. */
export function isProtected(rule: HttpRule, listener: ParentListener): boolean {
  return !!rule.auth || isFixedRefusal(rule) || ownRestrictions(rule, listener).length > 0;
}

/** Returns the rule's checks that keep some clients out, without those that come from the listener's policies. */
export function ownRestrictions({ checks = [] }: HttpRule, { policy }: ParentListener): Check[] {
  // `guards` are the checks of the listener's merged policies.
  const isFromListener = ({ name }: Check): boolean => !!policy?.guards.some(({ check }) => check.name === name);
  return checks.filter((check) => restricts(check) && !isFromListener(check));
}
