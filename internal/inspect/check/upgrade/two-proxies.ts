// Upgrade steps from the first release for the default number of proxies. A Gateway that had one by default gets two,
// and each proxy counts its rate limits and its connections by itself.
// An upgrade step is a warning of `postern check --cluster`.
import type { Gateway } from "../../../ir/gateway.ts";
import { valuesIn } from "../../snapshot.ts";
import type { Problem } from "../../../object/problem.ts";
import { type Installation, stepsForPolicy, upgradeStep } from "./step.ts";

const REMEDY = "Halve the limit, or set replicas: 1 in the Gateway's ProxyConfig.";

/** Finds the limits that will let through twice as much. */
export function limitsOfTwoProxies(installation: Installation): Problem[] {
  const { ir, operator } = installation;
  if (operator.settings.proxies !== "kubernetes") return [];
  const gateways = valuesIn(ir.gateways).filter(takesDefaultCount);
  const names = new Set(gateways.map(({ name }) => name));
  // An access listener enforces one TrafficPolicy's access rules and rate limits on one Gateway.
  const ofPolicies = valuesIn(ir.accessListeners)
    .filter(({ gateway, rateLimits }) => names.has(gateway) && rateLimits?.some(({ shared }) => !shared))
    .flatMap(({ gateway, policy }) =>
      stepsForPolicy(
        installation,
        policy,
        `Gateway ${gateway} will run two proxies if it runs one now, so spec.rateLimits will let through up to twice as much. ${REMEDY}`,
      ),
    );
  const ofGateways = gateways
    .filter(({ config }) => config.limits?.connections)
    .map(({ ref }) =>
      upgradeStep(
        "Gateway",
        ref,
        `It will run two proxies if it runs one now, and each will take limits.connections. ${REMEDY}`,
      ),
    );
  return [...ofPolicies, ...ofGateways];
}

/** Whether nothing in the Gateway's ProxyConfig fixes its number of proxies, so that the new default applies. */
function takesDefaultCount({ config: { replicas, autoscaling, hostPorts } }: Gateway): boolean {
  return replicas === undefined && !hostPorts && !autoscaling?.minReplicas && autoscaling?.maxReplicas !== 1;
}
