import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Gateway } from "../../../ir/gateway.ts";
import type { Generated } from "../kinds.ts";
import { homeOf, selectorOf } from "../names.ts";

export type Part = Pick<Generated, "kind" | "spec" | "data">;

export function workloadKind({ config }: Gateway): "DaemonSet" | "Deployment" {
  return config.hostPorts ? "DaemonSet" : "Deployment";
}

/** What runs the pods, and what scales and protects them. */
export function workload(gateway: Gateway, template: V1PodTemplateSpec): Part[] {
  const { replicas, autoscaling, disruptionBudget, hostPorts } = gateway.config;
  const selector = { matchLabels: selectorOf(gateway) };
  const budget: Part[] = disruptionBudget
    ? [{ kind: "PodDisruptionBudget", spec: { selector, ...disruptionBudget } }]
    : [];
  // Two pods cannot share a node's port, so a DaemonSet stops each before it starts the next.
  if (hostPorts) return [{ kind: "DaemonSet", spec: { selector, template } }, ...budget];

  const strategy = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } };
  const deployment: Part = {
    kind: "Deployment",
    spec: { replicas, selector, strategy, revisionHistoryLimit: 2, template },
  };
  return [deployment, ...(autoscaling ? [autoscaler(gateway)] : []), ...budget];
}

function autoscaler(gateway: Gateway): Part {
  const { minReplicas = 1, maxReplicas = 10, targetCPUUtilizationPercentage = 70 } = gateway.config.autoscaling ?? {};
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
