import type { Read } from "../../collection/derive.ts";
import { compareText, CONTROLLER_NAME, GATEWAY_GROUP, keyOf } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import type { ParentRef } from "../attachment.ts";
import { combine, type Condition, Problem, verdict } from "../conditions.ts";
import { type CheckedPolicy, type Policies, policyOn, type Target } from "./backend-policy.ts";

/** Only our own entries: one for each Gateway that sends traffic to a target. */
export interface PolicyStatus {
  readonly ancestors: readonly {
    readonly ancestorRef: ParentRef;
    readonly controllerName: string;
    readonly conditions: readonly Condition[];
  }[];
}

export function policyStatus(
  table: Table,
  policies: Policies,
  read: Read,
  policy: CheckedPolicy,
  gatewaysUsing: (service: string) => readonly string[],
): PolicyStatus {
  const { metadata, targets, refusal, unresolved } = policy;

  function checkTarget(target: Target): Problem[] {
    const { service, portName } = target;
    if (portName !== undefined && !read.get(table.services, service)?.ports.some(({ name }) => name === portName)) {
      return [
        new Problem("TargetNotFound", `Service ${service} has no port named ${portName}. Correct the sectionName.`),
      ];
    }
    const winner = policyOn(policies, read, target)?.metadata;
    if (!winner || winner.name === metadata.name) return [];
    return [
      new Problem(
        "Conflicted",
        `BackendTLSPolicy ${keyOf(winner)} is older and has the same target, Service ${service}. Keep one of the two.`,
      ),
    ];
  }

  const conditions = [
    verdict(metadata, "Accepted", refusal ?? combine(targets.flatMap(checkTarget)), "The policy is in force."),
    verdict(metadata, "ResolvedRefs", combine(unresolved), "All references are resolved."),
  ];
  const gateways = [...new Set(targets.flatMap(({ service }) => gatewaysUsing(service)))].sort(compareText);
  return {
    ancestors: gateways.map((key) => {
      const [namespace, name = ""] = key.split("/");
      return {
        ancestorRef: { group: GATEWAY_GROUP, kind: "Gateway", namespace, name },
        controllerName: CONTROLLER_NAME,
        conditions,
      };
    }),
  };
}
