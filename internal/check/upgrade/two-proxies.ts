// A Gateway that had one proxy by default gets two, and each counts its limits by itself.
import { valuesIn } from "../../explain/world.ts";
import type { Gateway } from "../../ir/gateway.ts";
import type { Installation, UpgradeStep } from "./step.ts";

const REMEDY = "Halve the limit, or set replicas: 1 in the Gateway's ProxyConfig.";

export function limitsOfTwoProxies({ ir, operator }: Installation): UpgradeStep[] {
  if (operator.settings.proxies !== "kubernetes") return [];
  const gateways = valuesIn(ir.gateways).filter(takesDefaultCount);
  const names = new Set(gateways.map(({ name }) => name));
  const ofPolicies = valuesIn(ir.checkpoints)
    .filter(({ gateway, rateLimits }) => names.has(gateway) && rateLimits?.length)
    .map(({ gateway, policy }) => ({
      kind: "TrafficPolicy",
      key: policy,
      message: `Gateway ${gateway} will run two proxies if it runs one now, so spec.rateLimits will let through up to twice as much. ${REMEDY}`,
    }));
  const ofGateways = gateways
    .filter(({ config }) => config.limits?.connections)
    .map(({ name }) => ({
      kind: "Gateway",
      key: name,
      message: `It will run two proxies if it runs one now, and each will take limits.connections. ${REMEDY}`,
    }));
  return [...ofPolicies, ...ofGateways];
}

function takesDefaultCount({ config: { replicas, autoscaling, hostPorts } }: Gateway): boolean {
  return replicas === undefined && !hostPorts && !autoscaling?.minReplicas && autoscaling?.maxReplicas !== 1;
}
