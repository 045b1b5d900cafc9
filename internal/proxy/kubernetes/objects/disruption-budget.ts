// Builds the PodDisruptionBudget of a Gateway's proxy pods, which keeps a node drain from evicting them all at once.
import type { Gateway } from "../../../ir/gateway.ts";
import { podSelector } from "../names.ts";
import type { ObjectBody } from "./workload.ts";

/** What in the cluster decides whether the default budget would block a drain. */
export interface DisruptionFacts {
  /** Someone else's budget selects the pods. Kubernetes refuses to evict a pod that has two. */
  readonly hasOtherBudget?: boolean;
  /** The one node that can run the pods is cordoned, so no replacement that a drain waited for could start. */
  readonly isOnlyNodeCordoned?: boolean;
}

/**
 * Returns the budget that the ProxyConfig asks for. Without one, the default lets pods be evicted one at a time, and is
 * left out where it would block a drain. The list has one budget or none.
 */
export function disruptionBudget(
  gateway: Gateway,
  { hasOtherBudget, isOnlyNodeCordoned }: DisruptionFacts,
): ObjectBody[] {
  const { disruptionBudget: configured, hostPorts, replicas } = gateway.config;
  const isSingle = replicas !== undefined && replicas < 2;
  // A drain leaves a DaemonSet's pods alone.
  if (!configured && (hostPorts || isSingle || hasOtherBudget)) return [];
  const spec = {
    selector: { matchLabels: podSelector(gateway) },
    // A pod that is not ready takes no traffic, so nothing is gained by keeping it.
    unhealthyPodEvictionPolicy: "AlwaysAllow",
    // "100%" lets the drain of the only node evict every pod.
    ...(configured ?? { maxUnavailable: isOnlyNodeCordoned ? "100%" : 1 }),
  };
  return [{ kind: "PodDisruptionBudget", spec }];
}
