import type { Read } from "../../collection/derive.ts";
import { compareText, CONTROLLER_NAME, GATEWAY_GROUP, keyOf } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import type { ParentRef } from "../attachment.ts";
import { combine, type Condition, Problem, resolvedRefs, verdict } from "../conditions.ts";
import { hasPortNamed } from "../service-ports.ts";
import type { Policies, Policy } from "./policies.ts";
import type { PolicyTarget } from "./targets.ts";

/** Only our own entries: one for each Gateway that is affected. */
export interface AncestorStatus {
  readonly ancestors: readonly {
    readonly ancestorRef: ParentRef;
    readonly controllerName: string;
    readonly conditions: readonly Condition[];
  }[];
}

export function ancestorStatus(
  gateways: readonly string[],
  conditionsOn: (gateway: string) => readonly Condition[],
): AncestorStatus {
  return { ancestors: gateways.toSorted(compareText).map((key) => ancestorEntry(`Gateway ${key}`, conditionsOn(key))) };
}

/** `title` is as in "Gateway default/web". */
export function ancestorEntry(title: string, conditions: readonly Condition[]): AncestorStatus["ancestors"][number] {
  const [kind = "", namespace, name = ""] = title.split(/[ /]/);
  return { ancestorRef: { group: GATEWAY_GROUP, kind, namespace, name }, controllerName: CONTROLLER_NAME, conditions };
}

export function policyConditions(
  table: Table,
  policies: Policies<unknown>,
  read: Read,
  { metadata, targets, value, unresolved }: Policy<unknown>,
): Condition[] {
  function checkTarget(target: PolicyTarget): Problem[] {
    const { object, section } = target;
    // Only a Service has sections that a policy may name.
    if (section !== undefined && !hasPortNamed(read.get(table.services, object.replace("Service ", "")), section)) {
      const message = `${object} has no port named ${section}, so its TCP ports that have no other BackendTLSPolicy get no traffic. Correct the sectionName.`;
      return [new Problem("TargetNotFound", message)];
    }
    const winner = policies.winnerOn(read, target)?.metadata;
    if (!winner || winner.name === metadata.name) return [];
    return [
      new Problem(
        "Conflicted",
        `Policy ${keyOf(winner)} is older and has the same target, ${object}. Keep one of the two.`,
      ),
    ];
  }

  return [
    verdict(
      metadata,
      "Accepted",
      value instanceof Problem ? value : combine(targets.flatMap(checkTarget)),
      "The policy is in force.",
    ),
    resolvedRefs(metadata, combine(unresolved)),
  ];
}
