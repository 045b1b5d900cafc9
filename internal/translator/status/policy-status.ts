// Builds the Gateway API's PolicyStatus, which has an entry of conditions for each ancestor, usually a Gateway. It also
// works out those conditions for the API's own kinds of policy, such as BackendTLSPolicy.
import type { Read } from "../../collection/derive.ts";
import { Field } from "../../object/field.ts";
import { combine, Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { CONTROLLER_NAME, GATEWAY_GROUP, POSTERN_GROUP } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { hasPortNamed } from "../backend/service-ports.ts";
import type { Policies, Policy } from "../policy/policies.ts";
import type { ParentRef } from "../route/attachment.ts";
import { type Condition, resolvedRefs, trueUnless } from "./conditions.ts";

/** The status of a policy or an XBackend. It has only Postern's own entries: one for each Gateway that is affected. */
export interface AncestorStatus {
  readonly ancestors: readonly {
    readonly ancestorRef: ParentRef;
    readonly controllerName: string;
    readonly conditions: readonly Condition[];
  }[];
}

/** A status with an entry for each of these Gateways. */
export function ancestorStatus(
  gateways: readonly ObjectRef[],
  conditionsOn: (gateway: ObjectRef) => readonly Condition[],
): AncestorStatus {
  return { ancestors: gateways.map((gateway) => ancestorEntry(gateway, conditionsOn(gateway))) };
}

/** Postern's entry for one ancestor. */
export function ancestorEntry(
  { kind, namespace, name }: ObjectRef,
  conditions: readonly Condition[],
): AncestorStatus["ancestors"][number] {
  const group = kind === "TrafficPolicy" ? POSTERN_GROUP : GATEWAY_GROUP;
  return { ancestorRef: { group, kind, namespace, name }, controllerName: CONTROLLER_NAME, conditions };
}

/**
 * Returns the Accepted and ResolvedRefs conditions of a policy. It is not accepted if it is invalid, or if a target has
 * a problem. `policies` are all those of its kind, among which the oldest on a target wins.
 */
export function policyConditions(
  table: Table,
  policies: Policies<unknown>,
  read: Read,
  { kind, metadata, targets, value, unresolved }: Policy<unknown>,
): Condition[] {
  const targetRefs = Field.of(refTo(kind, metadata), "spec", "targetRefs");

  function checkTarget(target: ObjectRef): Problem[] {
    const { section } = target;
    const targetTitle = titleOf(target);
    // Only a Service has sections that a policy may name.
    if (section !== undefined && !hasPortNamed(read.get(table.services, keyOf(target)), section)) {
      const message = `${targetTitle} has no port named ${section}, so its TCP ports that have no other BackendTLSPolicy get no traffic. Correct the sectionName.`;
      return [new Problem(targetRefs, "TargetNotFound", message, "warning")];
    }
    const winner = policies.winnerOn(read, target)?.metadata;
    if (!winner || winner.name === metadata.name) return [];
    const message = `Policy ${keyOf(winner)} is older and has the same target, ${targetTitle}. Keep one of the two.`;
    return [new Problem(targetRefs, "Conflicted", message)];
  }

  const problem = value instanceof Problem ? value : combine(targets.flatMap(checkTarget));
  return [
    trueUnless(metadata, "Accepted", problem, "The policy is in force."),
    resolvedRefs(metadata, combine(unresolved)),
  ];
}
