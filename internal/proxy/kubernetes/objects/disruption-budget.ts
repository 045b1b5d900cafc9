import type { Gateway } from "../../../ir/gateway.ts";
import { selectorOf } from "../names.ts";
import type { Part } from "./workload.ts";

/** What in the cluster bears on the default budget. */
export interface Disruption {
  /** Someone else's budget selects the pods. Kubernetes refuses to evict a pod that has two. */
  readonly hasOtherBudget?: boolean;
  /** The one node that can run the pods is cordoned, so no replacement that a drain waited for could start. */
  readonly isOnlyNodeCordoned?: boolean;
}

/** The ProxyConfig's budget. Without one, the pods are evicted one at a time, unless that would block a drain. */
export function disruptionBudget(gateway: Gateway, { hasOtherBudget, isOnlyNodeCordoned }: Disruption): Part[] {
  const { disruptionBudget: chosen, hostPorts, replicas } = gateway.config;
  const isSingle = replicas !== undefined && replicas < 2;
  // A drain leaves a DaemonSet's pods alone.
  if (!chosen && (hostPorts || isSingle || hasOtherBudget)) return [];
  const spec = {
    selector: { matchLabels: selectorOf(gateway) },
    // A pod that is not ready takes no traffic, so nothing is gained by keeping it.
    unhealthyPodEvictionPolicy: "AlwaysAllow",
    ...(chosen ?? { maxUnavailable: isOnlyNodeCordoned ? "100%" : 1 }),
  };
  return [{ kind: "PodDisruptionBudget", spec }];
}
