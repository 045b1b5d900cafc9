// Refuses the listeners of a ListenerSet whose port or protocol is not among those in the `listenerSets` of its
// Gateway's ProxyConfig. gateways.ts does this before it looks for conflicts, so such a listener displaces no other.
import type { ListenerSetLimits } from "../../../api/v1alpha1/listener-sets.ts";
import { Problem } from "../../object/problem.ts";
import { type CheckedListener, excluded, listenerField } from "./check-listener.ts";
import type { ObjectMeta } from "../../table/resources.ts";

type LocatedListener = Pick<CheckedListener, "gateway" | "origin" | "index" | "port" | "protocol">;

interface SetOfListeners {
  readonly metadata: ObjectMeta;
  readonly listeners: readonly CheckedListener[];
}

/** Returns the ListenerSet with a refusal on each listener that the limits do not allow. */
export function withinLimits<T extends SetOfListeners>(set: T, limits: ListenerSetLimits | undefined): T {
  // Ingresses get listeners only for the operator's tcp-services and udp-services, and for passthrough on the
  // Gateway's own port.
  if (!limits || set.metadata.source) return set;
  const listeners = set.listeners.map((listener) => {
    const refusal = outsideLimits(listener, limits);
    return refusal ? excluded(listener, refusal) : listener;
  });
  return { ...set, listeners };
}

export function outsideLimits(listener: LocatedListener, limits: ListenerSetLimits = {}): Problem | undefined {
  return checkProtocol(listener, limits) ?? checkPort(listener, limits);
}

function checkProtocol(listener: LocatedListener, { protocols }: ListenerSetLimits): Problem | undefined {
  if (!protocols || protocols.some((protocol) => protocol === listener.protocol)) return undefined;
  return notAllowed(listener, "protocol", "UnsupportedProtocol", protocols);
}

function checkPort(listener: LocatedListener, { ports, portRanges }: ListenerSetLimits): Problem | undefined {
  if (!ports && !portRanges) return undefined;
  const { port } = listener;
  if (ports?.includes(port) || portRanges?.some(({ from, to }) => from <= port && port <= to)) return undefined;
  const ranges = (portRanges ?? []).map(({ from, to }) => `${from}-${to}`);
  return notAllowed(listener, "port", "PortUnavailable", [...(ports ?? []), ...ranges]);
}

function notAllowed(
  listener: LocatedListener,
  field: "port" | "protocol",
  reason: string,
  allowed: readonly (string | number)[],
): Problem {
  const remedy = allowed.length > 0 ? `Use ${allowed.join(" or ")}, or ask` : "Ask";
  return new Problem(
    listenerField(listener).child(field),
    reason,
    `Gateway ${listener.gateway} does not let ListenerSets use ${field} ${listener[field]}. ${remedy} the operator to add it to listenerSets.${field}s in the ProxyConfig.`,
  );
}
