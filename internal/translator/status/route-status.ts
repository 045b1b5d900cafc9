// Writes the status of a route of any kind: for each parent of ours, whether the route is accepted, whether its references
// resolve, and which TrafficPolicies affect it. `parentStatus` runs as the route is translated. The other functions amend
// that with what later stages find.
import { uniq } from "es-toolkit";
import { combine, joinMessages, type Problem } from "../../object/problem.ts";
import { CONTROLLER_NAME, type ObjectMeta } from "../../table/resources.ts";
import type { PolicyFault, TargetPolicy } from "../policy/traffic/effective-policy.ts";
import type { ParentRef } from "../route/attachment.ts";
import { isValid, type RuleOutcome } from "../route/rules.ts";
import {
  condition,
  type Condition,
  type ConditionReason,
  joinReasons,
  resolvedRefs,
  trueUnless,
} from "./conditions.ts";

/** Postern's part of a route's status. The writer keeps other controllers' entries beside these. */
export interface RouteStatus {
  readonly parents: readonly RouteParentStatus[];
}

/** A route's status for one of its parentRefs. */
export interface RouteParentStatus {
  readonly parentRef: ParentRef;
  readonly controllerName: string;
  readonly conditions: readonly Condition[];
}

/** A rule that TrafficPolicies name in their `sectionName`, and that the route does not have. */
export interface MissingRule {
  readonly name: string;
  /** The policies that name it. */
  readonly attached: TargetPolicy;
}

/** The fields of a translated route that it takes to amend its status. */
interface RouteWithStatus {
  readonly metadata: ObjectMeta;
  readonly status: RouteStatus;
  /** For each entry of `status.parents`, the key of the Gateway that it attached the route to, if it did. */
  readonly gateways: readonly (string | undefined)[];
}

/** The type of the condition that lists the TrafficPolicies on a route, and says if something is wrong with one. */
export const POLICY_AFFECTED = "postern.dev/TrafficPolicyAffected";

/** The reason of that condition if nothing is wrong with any. */
const POLICIES_APPLIED = "PoliciesApplied";

/** Gives the status for one parentRef. `notAttached` is why that parent does not take the route, if it does not. */
export function parentStatus(
  metadata: ObjectMeta,
  parentRef: ParentRef,
  rules: readonly RuleOutcome[],
  missingRules: readonly MissingRule[],
  notAttached?: Problem,
): RouteParentStatus {
  const refusedRules = combine(rules.flatMap(({ refusals }) => refusals));
  const notAccepted = notAttached ?? (isValid(rules) ? undefined : refusedRules);
  const conditions = [
    trueUnless(metadata, "Accepted", notAccepted, "The route is attached."),
    resolvedRefs(metadata, combine(rules.flatMap(({ unresolved }) => unresolved))),
  ];
  if (refusedRules && !notAccepted) {
    // The Gateway API requires that this message begin with "Dropped Rule".
    const dropped = refusedRules.summarizedAs(`Dropped Rule, which now forwards nothing: ${refusedRules.message}`);
    conditions.push(condition(metadata, "PartiallyInvalid", "True", dropped));
  }
  const affected = notAttached ? undefined : affectedReason(rules, missingRules);
  if (affected) conditions.push(condition(metadata, POLICY_AFFECTED, "True", affected));
  return { parentRef, controllerName: CONTROLLER_NAME, conditions };
}

/** Sums up the policies on a route. What a lock overrides comes first, and is kept as a problem for the commands. */
function affectedReason(
  rules: readonly RuleOutcome[],
  missingRules: readonly MissingRule[],
): ConditionReason | undefined {
  const ofPolicies = describePolicies(rules, missingRules);
  const overridden = combine(rules.flatMap((rule) => rule.overridden));
  return overridden?.summarizedAs(joinMessages([overridden, ...ofPolicies])) ?? joinReasons(ofPolicies);
}

/**
 * Lists the messages for the TrafficPolicyAffected condition. The most serious comes first, and so gives the reason.
 */
function describePolicies(rules: readonly RuleOutcome[], missingRules: readonly MissingRule[]): ConditionReason[] {
  const policies = rules.flatMap(({ policy }) => policy?.policies ?? []);
  if (policies.length === 0) return missingRules.flatMap(describeMissingRule);

  const describeFault = (fault: PolicyFault, reason: string, message: (key: string) => string): ConditionReason[] =>
    policies.filter((policy) => policy.fault === fault).map(({ key }) => ({ reason, message: message(key) }));
  const names = uniq(policies.map(({ key }) => key)).join(", ");
  return [
    ...describeFault(
      "Invalid",
      "PolicyInvalid",
      (key) => `TrafficPolicy ${key} cannot be used as it is. See its status.`,
    ),
    ...missingRules.flatMap(describeMissingRule),
    ...describeFault("Pending", "PolicyPending", (key) => `TrafficPolicy ${key} is waiting for its issuer.`),
    ...describeFault(
      "Incomplete",
      "PolicyIncomplete",
      (key) => `A setting of TrafficPolicy ${key} is left out. See its status.`,
    ),
    { reason: POLICIES_APPLIED, message: `These TrafficPolicies apply, widest first: ${names}.` },
  ];
}

/** Returns a message for each policy that names a rule which the route does not have. */
function describeMissingRule({ name, attached }: MissingRule): ConditionReason[] {
  return attached.policies.map(({ key }) => {
    // `protections` has an entry for each of these policies that denies requests. Such a policy then covers the whole
    // route, in case the rule was only renamed.
    const protectsEveryRule = attached.protections?.some(({ policies }) => policies[0]?.key === key);
    const effect = protectsEveryRule ? ", so it protects every rule" : "";
    const message = `TrafficPolicy ${key} is for a rule named ${name}, and there is none${effect}.`;
    return { reason: "PolicyInvalid", message };
  });
}

/**
 * Returns the route's status after a later stage has taken it off one Gateway, as when its namespace is over that
 * Gateway's resource budget. The parents on that Gateway get Accepted=False, and keep only ResolvedRefs besides.
 */
export function statusRefusedBy(route: RouteWithStatus, gateway: string, problem: Problem): RouteStatus {
  const refusal = condition(route.metadata, "Accepted", "False", problem);
  const parents = route.status.parents.map((parent, index) => {
    if (route.gateways[index] !== gateway) return parent;
    return { ...parent, conditions: [refusal, ...parent.conditions.filter(({ type }) => type === "ResolvedRefs")] };
  });
  return { parents };
}

/** Gives the route's status with `warnings` added for each parent that it is attached to. */
export function withWarnings({ status, gateways }: RouteWithStatus, warnings: readonly Condition[]): RouteStatus {
  if (warnings.length === 0) return status;
  const parents = status.parents.map((parent, index) =>
    gateways[index] ? { ...parent, conditions: [...parent.conditions, ...warnings] } : parent,
  );
  return { parents };
}

/**
 * Adds to the route's status the policies that apply to it only because their own target was renamed or deleted, and
 * this route now takes that target's traffic.
 */
export function withInheritedPolicies(
  route: RouteWithStatus,
  inheritances: readonly { readonly gateway: string; readonly policy: string }[],
): RouteWithStatus {
  if (inheritances.length === 0) return route;
  const parents = route.status.parents.map((parent, index) => {
    const inherited = inheritances
      .filter(({ gateway }) => gateway === route.gateways[index])
      .map(({ policy }) => ({
        reason: "PolicyTargetMissing",
        message: `TrafficPolicy ${policy} applies to the traffic that its missing target used to take. See its status.`,
      }));
    if (inherited.length === 0) return parent;

    // A missing target is more serious than policies that simply apply, and less so than one that is faulty.
    const existing = parent.conditions.filter(({ type }) => type === POLICY_AFFECTED);
    const inOrder =
      existing[0]?.reason === POLICIES_APPLIED ? [...inherited, ...existing] : [...existing, ...inherited];
    const affected = condition(route.metadata, POLICY_AFFECTED, "True", joinReasons(inOrder) as ConditionReason);
    return { ...parent, conditions: [...parent.conditions.filter(({ type }) => type !== POLICY_AFFECTED), affected] };
  });
  return { ...route, status: { parents } };
}
