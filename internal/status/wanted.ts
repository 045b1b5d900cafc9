// Completes the status that Postern wants objects to have. By default Postern serves ("elects") only the oldest
// GatewayClass with its `controllerName`, and the others are on standby (provider/election.ts). The translator sees
// only elected classes and their Gateways, so the status of the rest is added here.
import { derive } from "../collection/derive.ts";
import type { Provider } from "../provider/provider.ts";
import { condition } from "../translator/status/conditions.ts";
import { ACCEPTED_MESSAGE_PREFIX, waitingStatus } from "../translator/status/gateway-status.ts";
import type { Statuses } from "../translator/translator.ts";

/**
 * Returns the translator's statuses, plus those of the classes that lost the election and of their Gateways.
 * `candidates` are all of Postern's classes, and `lostTo` names the class that was elected in place of one. `derive` is
 * a cached map over a collection (see collection/collection.ts).
 */
export function wantedStatus({ candidates, allGateways }: Provider, translated: Statuses): Statuses {
  const GatewayClass = derive("wantedClassStatus", candidates, ({ gatewayClass, lostTo }, read, key) => {
    if (!lostTo) return read.get(translated.GatewayClass, key);
    const message =
      `GatewayClass ${lostTo} was elected, and this one takes its turn when that is deleted. ` +
      "To serve both, run Postern with --accept-classes all.";
    return { conditions: [condition(gatewayClass.metadata, "Accepted", "False", { reason: "Standby", message })] };
  });

  const Gateway = derive("wantedGatewayStatus", allGateways, ({ metadata, spec }, read, key) => {
    const lostTo = read.get(candidates, spec.gatewayClassName)?.lostTo;
    if (!lostTo) return read.get(translated.Gateway, key);
    const message =
      `${ACCEPTED_MESSAGE_PREFIX}serves GatewayClass ${lostTo}, while ${spec.gatewayClassName} is on standby. ` +
      `Set spec.gatewayClassName to ${lostTo}, or run Postern with --accept-classes all.`;
    return waitingStatus(metadata, message);
  });

  return { ...translated, GatewayClass, Gateway };
}
