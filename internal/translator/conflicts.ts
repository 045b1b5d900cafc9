import type { CheckedListener } from "./check-listener.ts";
import { Problem } from "./conditions.ts";
import { ANY_HOST } from "./hostnames.ts";
import { inSameHolder, portNameOf, ROUTE_KINDS, transportOf, usesTls } from "./listeners.ts";

/**
 * Marks the listeners that traffic could not tell apart. `holders` has each object's listeners, in order of precedence.
 * An earlier object keeps what it has. Within one object the spec forbids picking a winner, so all are refused.
 */
export function markConflicts(holders: readonly (readonly CheckedListener[])[]): CheckedListener[][] {
  // For each port, a listener of each protocol. Where those conflict, no later listener can have the port.
  const onPort = new Map<string, Map<string, CheckedListener>>();
  const byHostname = new Map<string, CheckedListener>();

  return holders.map((listeners) => {
    const known = listeners.filter(({ protocol }) => ROUTE_KINDS.has(protocol));
    const lost = new Map(
      known.map((each) => [
        each,
        conflictOf(each, [...(onPort.get(portNameOf(each))?.values() ?? []), byHostname.get(hostKey(each))]),
      ]),
    );
    const contenders = known.filter((each) => !lost.get(each));

    const marked = listeners.map((listener) => {
      const conflict = lost.get(listener) ?? (lost.has(listener) ? conflictOf(listener, contenders) : undefined);
      return conflict ? { ...listener, conflict, refusal: conflict } : listener;
    });
    // Even if they conflict with each other, or a later object could take over what they were meant to serve.
    for (const listener of contenders) {
      const byProtocol = onPort.get(portNameOf(listener)) ?? new Map<string, CheckedListener>();
      if (!byProtocol.has(listener.protocol)) byProtocol.set(listener.protocol, listener);
      onPort.set(portNameOf(listener), byProtocol);
      byHostname.set(hostKey(listener), listener);
    }
    return marked;
  });
}

/**
 * The listener that owns each hostname on each port, whether or not it can be served, so that the hostname never falls to
 * a wider listener. One that has lost its port or hostname to an earlier object owns nothing. Takes them in order of precedence.
 */
export function hostnameOwners(listeners: readonly CheckedListener[]): CheckedListener[] {
  const firstOnPort = new Map<string, CheckedListener>();
  const owners = new Map<string, CheckedListener>();
  for (const listener of listeners.filter(({ protocol }) => ROUTE_KINDS.has(protocol))) {
    const first = firstOnPort.get(portNameOf(listener)) ?? listener;
    firstOnPort.set(portNameOf(listener), first);
    const twin = owners.get(hostKey(listener));
    // Of two in one object, HTTPS counts, so that their order changes no answer.
    const isOwner = !twin || (inSameHolder(twin, listener) && listener.protocol === "HTTPS");
    if (isOwner && canSharePort(first, listener)) owners.set(hostKey(listener), listener);
  }
  // A misspelt protocol counts as that of its port. One with a domain before it is meant for another implementation.
  for (const listener of listeners.filter(({ protocol }) => !ROUTE_KINDS.has(protocol) && !protocol.includes("/"))) {
    const first = firstOnPort.get(portNameOf(listener));
    if (first && listener.hostname !== ANY_HOST && !owners.has(hostKey(listener)))
      owners.set(hostKey(listener), { ...listener, protocol: first.protocol });
  }
  return [...owners.values()];
}

function hostKey(listener: CheckedListener): string {
  return `${portNameOf(listener)} ${listener.hostname}`;
}

/** HTTPS and TLS can, since both begin with SNI. */
function canSharePort(a: CheckedListener, b: CheckedListener): boolean {
  return a.protocol === b.protocol || (usesTls(a) && usesTls(b));
}

function conflictOf(listener: CheckedListener, others: readonly (CheckedListener | undefined)[]): Problem | undefined {
  const rivals = others.filter(
    (other): other is CheckedListener =>
      other?.port === listener.port && other !== listener && transportOf(other) === transportOf(listener),
  );
  const nameOf = (other: CheckedListener): string =>
    inSameHolder(listener, other) ? `Listener ${other.name}` : `A listener of an earlier ${other.origin.kind}`;

  const foreign = rivals.find((other) => !canSharePort(other, listener));
  if (foreign)
    return new Problem(
      "ProtocolConflict",
      `${nameOf(foreign)} uses port ${listener.port} for ${foreign.protocol}. Move one of the two to another port.`,
    );
  const twin = rivals.find(({ hostname }) => hostname === listener.hostname);
  return twin && new Problem("HostnameConflict", `${nameOf(twin)} has the same port and hostname. Change either.`);
}
