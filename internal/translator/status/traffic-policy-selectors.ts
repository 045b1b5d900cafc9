// Checks a TrafficPolicy's `targetSelectors`, for the policy's status. Each selected route is checked by itself, and
// only the distinct results are kept. So one more route on the same Gateway does not recompute the policy's status.
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import type { CheckedPolicy } from "../policy/traffic/checked-policy.ts";
import { checkTarget, type TargetInputs, type TargetOutcome } from "./traffic-policy-targets.ts";

/** A Gateway that a policy reaches through a selected route, or one of its problems there. */
interface Finding {
  readonly policy: string;
  readonly ancestor: ObjectRef;
  readonly problem?: Problem;
}

const NOTHING_SELECTED =
  "spec.targetSelectors select no route that a Gateway of Postern's serves. The policy will apply to the first such route. If there should be one now, correct the selectors or the route's labels.";

/**
 * Returns a function that gives the Gateways which a policy's selectors lead to, and its problems there.
 * `stillProtected` ends the message of a policy that selects nothing now.
 */
export function selectorChecker(
  inputs: TargetInputs,
): (read: Read, policy: CheckedPolicy, stillProtected: string) => TargetOutcome[] {
  const { all, selection } = inputs.trafficPolicies;
  const byRoute = derive("selectedRouteFindings", selection.routes, ({ policy, route }, read) => {
    const served = read.get(inputs.routes[route.kind], keyOf(route));
    // A selector may well match routes that are another controller's, so those are no mistake.
    if (!served?.listeners.length && !served?.refusedOn) return undefined;
    const { ancestors, problems } = checkTarget(inputs, read, read.get(all, policy) as CheckedPolicy, route);
    return ancestors.flatMap((ancestor): Finding[] => [
      { policy, ancestor },
      ...problems.map((problem) => ({ policy, ancestor, problem })),
    ]);
  });
  const distinct = expand(
    "selectorFindings",
    [byRoute],
    (findings) => findings,
    ({ policy, ancestor, problem }) => keyIn(policy, titleOf(ancestor), problem?.message ?? ""),
  );
  const byPolicy = new Index(distinct, ({ policy }) => policy);

  return (read, policy, stillProtected) => {
    if (!policy.spec.targetSelectors) return [];
    const overLimit = selection.problemOf(read, policy);
    const outcomes = read
      .lookup(byPolicy, keyOf(policy.metadata))
      .map(({ ancestor, problem }) => ({ ancestors: [ancestor], problems: [overLimit ?? problem ?? []].flat() }));
    if (outcomes.length > 0) return outcomes;
    // With no Gateway to report to, the policy is its own ancestor, so that a typo shows in the status.
    const self = refTo("TrafficPolicy", policy.metadata);
    const field = Field.of(self, "spec", "targetSelectors");
    return [
      {
        ancestors: [self],
        problems: [overLimit ?? new Problem(field, "TargetNotFound", NOTHING_SELECTED + stillProtected, "warning")],
      },
    ];
  };
}
