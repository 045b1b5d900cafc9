import type { ProxyReport } from "../ir/report.ts";
import type { ObjectMeta } from "../table/resources.ts";
import { assignAddresses, type StatusAddress } from "./address-assignment.ts";
import { combine, condition, type Condition, Problem, resolvedRefs, verdict } from "./conditions.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import {
  about,
  type ListenerState,
  listenerState,
  type ListenerStatus,
  listenerStatus,
  STARTING,
} from "./listener-status.ts";
import { portNameOf } from "./listeners.ts";

export interface GatewayStatus {
  /** Left out to keep those that are stored. */
  readonly addresses?: readonly StatusAddress[];
  readonly conditions: readonly Condition[];
  readonly listeners: readonly ListenerStatus[];
  readonly attachedListenerSets?: number;
}

/**
 * A Gateway's status does not say which controller wrote it. Our Accepted message always begins with this, so that we
 * know what to clear once the Gateway is no longer ours, even after a restart.
 */
export const SIGNATURE = "Postern ";

const INSECURE = new Problem(
  "ConfigurationChanged",
  "spec.tls.frontend lets in clients without a valid certificate. Set its mode to AllowValidOnly to stop that.",
);

/** Where Postern does not run the proxies, its part is done once the configuration is. */
export function unmanagedReport(gateway: CheckedGateway): ProxyReport | undefined {
  if (gateway.badAddress) return undefined;
  return {
    addresses: gateway.addresses,
    ports: Object.fromEntries(allListeners(gateway).map((each) => [portNameOf(each), { state: "listening" }])),
  };
}

/** Why none of the Gateway's listeners is being served, its ListenerSets' included. */
export function outageOf(
  { frozen, badAddress, addressRequests }: CheckedGateway,
  report: ProxyReport | undefined,
): Problem | undefined {
  if (!report) return frozen && new Problem(badAddress ? "AddressNotAssigned" : "Invalid", frozen.message);
  const { addresses, shortfall } = assignAddresses(addressRequests, report);
  const hasNone = addresses && shortfall?.reason === "NotAssigned";
  return report.problem ?? (hasNone ? new Problem("AddressNotAssigned", shortfall.message) : undefined);
}

/** `report` is undefined while the Gateway has no proxy. */
export function gatewayStatus(
  gateway: CheckedGateway,
  report: ProxyReport | undefined,
  attachedRoutes: (listener: string) => number,
  excluded: readonly Problem[],
  showsRoutability: boolean,
): GatewayStatus {
  const { metadata, listeners, sets, clientCertificate, logCollector, insecureFrontend, overridden } = gateway;
  const { addresses, shortfall } = assignAddresses(gateway.addressRequests, report);
  const down = outageOf(gateway, report);
  const states = listeners.map((listener) => listenerState(listener, report, down));
  const invalid = combine(states.flatMap((state) => about(state.listener, "ListenersNotValid", state.invalid)));
  const unresolved = combine([
    ...[clientCertificate, logCollector].filter((each) => each instanceof Problem),
    ...excluded,
    ...listeners.flatMap((each) => about(each, "ListenersNotResolved", each.unresolved)),
  ]);

  const ofSets = sets.map((set) => set.listeners.map((listener) => listenerState(listener, report, down)));
  const merged = [...states, ...ofSets.flat()];
  const usable = merged.filter((state) => !state.invalid);
  const unprogrammed =
    (usable.length === 0 ? new Problem("Invalid", `No listener can be served. ${invalid?.message}`) : down) ??
    (usable.every((state) => state.unprogrammed) ? STARTING : undefined);

  return {
    addresses: showsRoutability ? addresses : addresses?.map(({ type, value }) => ({ type, value })),
    conditions: [
      acceptance(gateway, merged, invalid),
      verdict(metadata, "Programmed", unprogrammed, "The Gateway is served."),
      resolvedRefs(metadata, unresolved),
      verdict(metadata, "AddressesAssigned", shortfall, "The Gateway has its addresses."),
      ...(insecureFrontend ? [condition(metadata, "InsecureFrontendValidationMode", "True", INSECURE)] : []),
      ...(overridden ? [condition(metadata, "PartiallyInvalid", "True", overridden)] : []),
    ],
    attachedListenerSets: ofSets.filter((set) => set.some((state) => !state.invalid)).length,
    listeners: states.map((state) => listenerStatus(metadata, state, attachedRoutes(state.listener.id))),
  };
}

function acceptance(
  { metadata, badAddress, badParameters }: CheckedGateway,
  states: readonly ListenerState[],
  invalid: Problem | undefined,
): Condition {
  const signed = (status: Condition["status"], reason: string, text: string): Condition =>
    condition(metadata, "Accepted", status, { reason, message: SIGNATURE + text });
  const refusal = badAddress ?? badParameters ?? (states.every((state) => state.refusal) ? invalid : undefined);
  if (refusal) return signed("False", refusal.reason, `cannot accept this Gateway. ${refusal.message}`);
  if (invalid) return signed("True", invalid.reason, `serves part of this Gateway. ${invalid.message}`);
  return signed("True", "Accepted", "serves this Gateway.");
}

/** For a Gateway or a ListenerSet that no controller serves. */
export function waitingStatus(metadata: Pick<ObjectMeta, "generation">, message: string): GatewayStatus {
  const pending = { reason: "Pending", message };
  return {
    addresses: [],
    conditions: [
      condition(metadata, "Accepted", "Unknown", pending),
      condition(metadata, "Programmed", "False", pending),
    ],
    listeners: [],
  };
}
