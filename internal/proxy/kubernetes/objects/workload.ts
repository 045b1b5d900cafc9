// Builds what runs a Gateway's proxy pods: a Deployment, perhaps with a HorizontalPodAutoscaler, or a DaemonSet if the
// ProxyConfig asks for host ports.
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Gateway } from "../../../ir/gateway.ts";
import type { Drain } from "../../../xds/encode/drain.ts";
import type { Generated } from "../kinds.ts";
import { generatedName, podSelector } from "../names.ts";

/** A generated object without its metadata, which plan.ts adds. */
export type ObjectBody = Pick<Generated, "kind" | "spec" | "data">;

/** With two pods, the loss of one is no outage. */
export const DEFAULT_REPLICAS = 2;

/** Kubernetes' default for `progressDeadlineSeconds`, which must be more than `minReadySeconds`. */
const DEFAULT_PROGRESS_DEADLINE_SECONDS = 600;

export function workloadKind({ config }: Gateway): "DaemonSet" | "Deployment" {
  return config.hostPorts ? "DaemonSet" : "Deployment";
}

/** Returns the Deployment or the DaemonSet, and the autoscaler if there is to be one. */
export function workload(gateway: Gateway, template: V1PodTemplateSpec, { delaySeconds }: Drain): ObjectBody[] {
  const { replicas, autoscaling, hostPorts } = gateway.config;
  const selector = { matchLabels: podSelector(gateway) };
  // `delaySeconds` is the time that a load balancer's health checks get to notice a stopping pod. They need as long to
  // notice a new one, so the rollout keeps the old pod for that long. Zero is left out, since the API server does not
  // store it.
  const minReadySeconds = delaySeconds || undefined;
  // Two pods cannot share a node's port, so a DaemonSet stops each before it starts the next.
  if (hostPorts) return [{ kind: "DaemonSet", spec: { selector, minReadySeconds, template } }];

  const strategy = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } };
  const deployment: ObjectBody = {
    kind: "Deployment",
    spec: {
      replicas,
      selector,
      strategy,
      minReadySeconds,
      progressDeadlineSeconds: DEFAULT_PROGRESS_DEADLINE_SECONDS + delaySeconds,
      revisionHistoryLimit: 2,
      template,
    },
  };
  return autoscaling ? [deployment, autoscaler(gateway)] : [deployment];
}

function autoscaler(gateway: Gateway): ObjectBody {
  const { maxReplicas = 10, targetCPUUtilizationPercentage = 70 } = gateway.config.autoscaling ?? {};
  const minReplicas = gateway.config.autoscaling?.minReplicas ?? Math.min(DEFAULT_REPLICAS, maxReplicas);
  const target = { type: "Utilization", averageUtilization: targetCPUUtilizationPercentage };
  return {
    kind: "HorizontalPodAutoscaler",
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: generatedName(gateway).name },
      minReplicas,
      maxReplicas: Math.max(minReplicas, maxReplicas),
      metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
    },
  };
}
