import { CONTROLLER_NAME, type ObjectMeta } from "../table/resources.ts";
import type { ParentRef } from "./attachment.ts";
import { combine, condition, type Condition, Problem, resolvedRefs, verdict } from "./conditions.ts";
import type { Inheritance } from "./policy/traffic/inheritance.ts";
import type { Layer } from "./policy/traffic/layers.ts";
import { isValid, type RuleFindings } from "./rules.ts";

/** Only our own entries. */
export interface RouteStatus {
  readonly parents: readonly RouteParentStatus[];
}

export interface RouteParentStatus {
  readonly parentRef: ParentRef;
  readonly controllerName: string;
  readonly conditions: readonly Condition[];
}

export const AFFECTED = "postern.dev/TrafficPolicyAffected";

/** `strays` are the policies that name a rule which the route lacks. `detached` is why the parent does not take it. */
export function parentStatus(
  metadata: ObjectMeta,
  parentRef: ParentRef,
  rules: readonly RuleFindings[],
  strays: readonly [string, Layer][],
  detached?: Problem,
): RouteParentStatus {
  const refusal = combine(rules.flatMap(({ refusals }) => refusals));
  const problem = detached ?? (isValid(rules) ? undefined : refusal);
  const conditions = [
    verdict(metadata, "Accepted", problem, "The route is attached."),
    resolvedRefs(metadata, combine(rules.flatMap(({ unresolved }) => unresolved))),
  ];
  if (refusal && !problem) {
    // The spec fixes the first two words.
    const message = `Dropped Rule, which now forwards nothing: ${refusal.message}`;
    conditions.push(condition(metadata, "PartiallyInvalid", "True", { reason: refusal.reason, message }));
  }
  const affected = detached ? undefined : combine(policyNotes(rules, strays));
  if (affected) conditions.push(condition(metadata, AFFECTED, "True", affected));
  return { parentRef, controllerName: CONTROLLER_NAME, conditions };
}

/** The gravest comes first, and so gives the reason. */
function policyNotes(rules: readonly RuleFindings[], strays: readonly [string, Layer][]): Problem[] {
  const policies = rules.flatMap(({ policy }) => policy?.policies ?? []);
  const names = [...new Set(policies.map(({ key }) => key))].join(", ");
  return [
    ...policies
      .filter(({ fault }) => fault === "Invalid")
      .map(({ key }) => new Problem("PolicyInvalid", `TrafficPolicy ${key} cannot be used as it is. See its status.`)),
    ...strays.flatMap(([rule, layer]) =>
      layer.policies.map(({ key }) => {
        const protects = layer.protections?.some((each) => each.policies[0]?.key === key);
        const effect = protects ? ", so it protects every rule" : "";
        return new Problem(
          "PolicyInvalid",
          `TrafficPolicy ${key} is for a rule named ${rule}, and there is none${effect}.`,
        );
      }),
    ),
    ...policies
      .filter(({ fault }) => fault === "Pending")
      .map(({ key }) => new Problem("PolicyPending", `TrafficPolicy ${key} is waiting for its issuer.`)),
    ...policies
      .filter(({ fault }) => fault === "Incomplete")
      .map(
        ({ key }) => new Problem("PolicyIncomplete", `A setting of TrafficPolicy ${key} is left out. See its status.`),
      ),
    ...(names ? [new Problem("PoliciesApplied", `These TrafficPolicies apply, widest first: ${names}.`)] : []),
  ];
}

interface Attached {
  readonly metadata: ObjectMeta;
  readonly status: RouteStatus;
  readonly gateways: readonly (string | undefined)[];
}

/** The status once one Gateway has turned the route away after all. */
export function refusedBy(route: Attached, gateway: string, problem: Problem): RouteStatus {
  const refusal = condition(route.metadata, "Accepted", "False", problem);
  const parents = route.status.parents.map((parent, index) =>
    route.gateways[index] === gateway
      ? { ...parent, conditions: [refusal, ...parent.conditions.filter(({ type }) => type === "ResolvedRefs")] }
      : parent,
  );
  return { parents };
}

/** Adds the conditions for each parent that has taken the route. */
export function withWarnings({ status, gateways }: Attached, warnings: readonly Condition[]): RouteStatus {
  if (warnings.length === 0) return status;
  const parents = status.parents.map((parent, index) =>
    gateways[index] ? { ...parent, conditions: [...parent.conditions, ...warnings] } : parent,
  );
  return { parents };
}

/** Adds the policies that apply to the route only because their own target is missing. */
export function withInherited(route: Attached, inheritances: readonly Inheritance[]): Attached {
  if (inheritances.length === 0) return route;
  const parents = route.status.parents.map((parent, index) => {
    const notes = inheritances
      .filter(({ gateway }) => gateway === route.gateways[index])
      .map(({ policy }) => {
        const message = `TrafficPolicy ${policy} applies to the traffic that its missing target used to take. See its status.`;
        return new Problem("PolicyTargetMissing", message);
      });
    if (notes.length === 0) return parent;
    const own = parent.conditions.filter(({ type }) => type === AFFECTED);
    const affected = combine(own[0]?.reason === "PoliciesApplied" ? [...notes, ...own] : [...own, ...notes]) as Problem;
    const others = parent.conditions.filter(({ type }) => type !== AFFECTED);
    return { ...parent, conditions: [...others, condition(route.metadata, AFFECTED, "True", affected)] };
  });
  return { ...route, status: { parents } };
}
