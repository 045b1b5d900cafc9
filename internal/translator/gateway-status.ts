import type { PortReport, ProxyReport } from "../ir/report.ts";
import { GATEWAY_GROUP, type ObjectMeta } from "../table/resources.ts";
import { combine, type Condition, condition, Problem, verdict } from "./conditions.ts";
import { type CheckedGateway, type CheckedListener, isServable } from "./gateways.ts";
import { intersect } from "./hostnames.ts";

export interface GatewayStatus {
  readonly addresses: readonly { readonly type: string; readonly value: string }[];
  readonly conditions: readonly Condition[];
  readonly listeners: readonly ListenerStatus[];
}

export interface ListenerStatus {
  readonly name: string;
  readonly supportedKinds: readonly { readonly group: string; readonly kind: string }[];
  readonly attachedRoutes: number;
  readonly conditions: readonly Condition[];
}

/**
 * A Gateway's status does not say which controller wrote it. Our Accepted message always begins with this, so that we
 * know what to clear once the Gateway is no longer ours, even after a restart.
 */
export const SIGNATURE = "Postern ";

const STARTING = new Problem("Pending", "The proxy is starting.");

/** `report` is undefined where Postern does not run the proxies: its part is then done once the configuration is. */
export function gatewayStatus(
  gateway: CheckedGateway,
  report: ProxyReport | undefined,
  attachedRoutes: (listener: string) => number,
): GatewayStatus {
  const { metadata, badAddress, badParameters } = gateway;
  const stopped = report && Object.keys(report.ports).length === 0;
  const blocker = badAddress ?? (stopped ? badParameters : undefined);
  const down = blocker ? new Problem("Invalid", blocker.message) : report?.problem;

  const states = gateway.listeners.map((listener) =>
    listenerState(listener, report ? report.ports[listener.port] : { state: "listening" }, down),
  );
  const invalid = combine(
    states.flatMap(({ listener, invalid: problem }) => about(listener, "ListenersNotValid", problem)),
  );
  const unresolved = combine(gateway.listeners.flatMap((each) => about(each, "ListenersNotResolved", each.unresolved)));

  const refusal = badAddress ?? badParameters ?? (states.every((state) => state.refusal) ? invalid : undefined);
  const accepted = refusal
    ? { reason: refusal.reason, message: `${SIGNATURE}cannot accept this Gateway. ${refusal.message}` }
    : invalid && { reason: invalid.reason, message: `${SIGNATURE}serves part of this Gateway. ${invalid.message}` };

  const usable = states.filter((state) => !state.invalid);
  const unprogrammed =
    down ??
    (usable.length === 0 ? new Problem("Invalid", `No listener can be served. ${invalid?.message}`) : undefined) ??
    (usable.every((state) => state.unprogrammed) ? STARTING : undefined);

  const addressed = !blocker && report?.problem?.reason !== "AddressNotUsable";
  return {
    addresses: addressed ? gateway.addresses.map((value) => ({ type: "IPAddress", value })) : [],
    conditions: [
      condition(
        metadata,
        "Accepted",
        refusal ? "False" : "True",
        accepted ?? { reason: "Accepted", message: `${SIGNATURE}serves this Gateway.` },
      ),
      verdict(
        metadata,
        "Programmed",
        unprogrammed,
        report ? "The proxy is listening." : "The configuration is ready for your own Envoy.",
      ),
      verdict(metadata, "ResolvedRefs", unresolved, "All references are resolved."),
    ],
    listeners: states.map((state) => ({
      name: state.listener.name,
      supportedKinds: state.listener.kinds.map((kind) => ({ group: GATEWAY_GROUP, kind })),
      attachedRoutes: attachedRoutes(state.listener.name),
      conditions: listenerConditions(metadata, state, gateway.listeners),
    })),
  };
}

interface ListenerState {
  readonly listener: CheckedListener;
  /** Why it is not accepted. */
  readonly refusal?: Problem;
  /** Why it cannot be served, accepted or not. */
  readonly invalid?: Problem;
  /** Why it is not being served now. */
  readonly unprogrammed?: Problem;
}

function listenerState(
  listener: CheckedListener,
  port: PortReport | undefined,
  down: Problem | undefined,
): ListenerState {
  const refusal =
    listener.refusal ?? (port?.state === "unavailable" ? new Problem("PortUnavailable", port.message) : undefined);
  const invalid = refusal ?? (isServable(listener) ? undefined : listener.unresolved);
  if (invalid) return { listener, refusal, invalid, unprogrammed: new Problem("Invalid", invalid.message) };
  if (down) return { listener, unprogrammed: new Problem("Invalid", down.message) };
  return port?.state === "listening" ? { listener } : { listener, unprogrammed: STARTING };
}

function about({ name }: CheckedListener, reason: string, problem: Problem | undefined): Problem[] {
  return problem ? [new Problem(reason, `Listener ${name}: ${problem.message}`)] : [];
}

function listenerConditions(
  metadata: ObjectMeta,
  { listener, refusal, unprogrammed }: ListenerState,
  siblings: readonly CheckedListener[],
): Condition[] {
  const overlap = findOverlap(listener, siblings);
  return [
    verdict(metadata, "Accepted", refusal, "The listener is valid."),
    verdict(metadata, "Programmed", unprogrammed, "The listener is served."),
    verdict(metadata, "ResolvedRefs", listener.unresolved, "All references are resolved."),
    ...(listener.conflict ? [condition(metadata, "Conflicted", "True", listener.conflict)] : []),
    ...(overlap ? [condition(metadata, "OverlappingTLSConfig", "True", overlap)] : []),
  ];
}

function findOverlap(listener: CheckedListener, siblings: readonly CheckedListener[]): Problem | undefined {
  if (listener.protocol !== "HTTPS") return undefined;
  const other = siblings.find(
    (each) =>
      each !== listener &&
      each.protocol === "HTTPS" &&
      each.port === listener.port &&
      intersect(each.hostname, listener.hostname),
  );
  return (
    other &&
    new Problem(
      "OverlappingHostnames",
      `Its hostname overlaps that of listener ${other.name}. A client that reuses a connection across the two gets 421 and reconnects.`,
    )
  );
}
