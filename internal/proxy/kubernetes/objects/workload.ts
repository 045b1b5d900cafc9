import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Gateway } from "../../../ir/gateway.ts";
import type { Drain } from "../../../xds/build/drain.ts";
import type { Generated } from "../kinds.ts";
import { homeOf, selectorOf } from "../names.ts";

export type Part = Pick<Generated, "kind" | "spec" | "data">;

/** With two, the loss of one pod is no outage. */
export const DEFAULT_REPLICAS = 2;

/** Kubernetes' default for `progressDeadlineSeconds`, which must be more than `minReadySeconds`. */
const PROGRESS_SECONDS = 600;

export function workloadKind({ config }: Gateway): "DaemonSet" | "Deployment" {
  return config.hostPorts ? "DaemonSet" : "Deployment";
}

/** What runs the pods, and what scales them. */
export function workload(gateway: Gateway, template: V1PodTemplateSpec, { delaySeconds }: Drain): Part[] {
  const { replicas, autoscaling, hostPorts } = gateway.config;
  const selector = { matchLabels: selectorOf(gateway) };
  // A load balancer that checks health takes as long to start sending to a new pod's node as to stop sending to an
  // old one's, so the old pod stays for that long. The API server does not store a zero.
  const minReadySeconds = delaySeconds || undefined;
  // Two pods cannot share a node's port, so a DaemonSet stops each before it starts the next.
  if (hostPorts) return [{ kind: "DaemonSet", spec: { selector, minReadySeconds, template } }];

  const strategy = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } };
  const deployment: Part = {
    kind: "Deployment",
    spec: {
      replicas,
      selector,
      strategy,
      minReadySeconds,
      progressDeadlineSeconds: PROGRESS_SECONDS + delaySeconds,
      revisionHistoryLimit: 2,
      template,
    },
  };
  return [deployment, ...(autoscaling ? [autoscaler(gateway)] : [])];
}

function autoscaler(gateway: Gateway): Part {
  const { maxReplicas = 10, targetCPUUtilizationPercentage = 70 } = gateway.config.autoscaling ?? {};
  const minReplicas = gateway.config.autoscaling?.minReplicas ?? Math.min(DEFAULT_REPLICAS, maxReplicas);
  const target = { type: "Utilization", averageUtilization: targetCPUUtilizationPercentage };
  return {
    kind: "HorizontalPodAutoscaler",
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: homeOf(gateway).name },
      minReplicas,
      maxReplicas: Math.max(minReplicas, maxReplicas),
      metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
    },
  };
}
