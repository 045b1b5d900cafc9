// Finds the listeners of a Gateway and its ListenerSets that traffic could not tell apart: those on one port with protocols
// that cannot share it, or with the same hostname. `markConflicts` refuses them, for gateways.ts. `hostnameOwners` then says
// which listener each hostname belongs to, so that the traffic of a refused listener reaches no other.
import { Problem } from "../../object/problem.ts";
import { ANY_HOST } from "../host/hostnames.ts";
import { type CheckedListener, listenerField } from "./check-listener.ts";
import { inSameObject, LISTENER_PROTOCOLS, portNameOf, transportOf, usesTls } from "./listeners.ts";

/**
 * Sets `conflict` and `refusal` on the listeners that conflict. It takes the listeners of each Gateway or ListenerSet, in
 * order of precedence. Between objects, the earlier keeps its port and hostname. Within one object the Gateway API forbids
 * picking a winner, so both listeners are refused.
 */
export function markConflicts(listenersByObject: readonly (readonly CheckedListener[])[]): CheckedListener[][] {
  const earlier = new EarlierListeners();
  return listenersByObject.map((listeners) => {
    const conflicts = new Map<CheckedListener, Problem | undefined>();
    const remaining: CheckedListener[] = [];
    for (const listener of listeners.filter((each) => hasKnownProtocol(each) && !each.isExcluded)) {
      const conflict = findConflict(listener, earlier.mayConflictWith(listener));
      if (conflict) conflicts.set(listener, conflict);
      else remaining.push(listener);
    }
    for (const listener of remaining) {
      conflicts.set(listener, findConflict(listener, remaining));
      // A listener that conflicts within its own object still blocks later objects, or they could take its traffic.
      earlier.add(listener);
    }
    return listeners.map((listener) => {
      const conflict = conflicts.get(listener);
      return conflict ? { ...listener, conflict, refusal: conflict } : listener;
    });
  });
}

/** Indexes the listeners of the objects seen so far, so that a new listener is compared with a few and not with all. */
class EarlierListeners {
  /** For each port, its first listener of each protocol. If those conflict, no later listener can have the port. */
  readonly #byPortAndProtocol = new Map<string, Map<string, CheckedListener>>();
  readonly #byPortAndHostname = new Map<string, CheckedListener>();

  add(listener: CheckedListener): void {
    const port = portNameOf(listener);
    const byProtocol = this.#byPortAndProtocol.get(port) ?? new Map<string, CheckedListener>();
    if (!byProtocol.has(listener.protocol)) byProtocol.set(listener.protocol, listener);
    this.#byPortAndProtocol.set(port, byProtocol);
    this.#byPortAndHostname.set(portAndHostname(listener), listener);
  }

  mayConflictWith(listener: CheckedListener): CheckedListener[] {
    const onPort = [...(this.#byPortAndProtocol.get(portNameOf(listener))?.values() ?? [])];
    const sameHostname = this.#byPortAndHostname.get(portAndHostname(listener));
    return sameHostname ? [...onPort, sameHostname] : onPort;
  }
}

/**
 * Gives the listener that owns each hostname on each port. It takes a Gateway's listeners in order of precedence. A
 * listener owns its hostname even if it cannot be served, so that its traffic never falls to a listener with a wider
 * hostname. Only one that has lost its port or its hostname to an earlier listener owns nothing.
 */
export function hostnameOwners(listeners: readonly CheckedListener[]): CheckedListener[] {
  const firstOnPort = new Map<string, CheckedListener>();
  const owners = new Map<string, CheckedListener>();
  for (const listener of listeners.filter(hasKnownProtocol)) {
    const first = firstOnPort.get(portNameOf(listener)) ?? listener;
    firstOnPort.set(portNameOf(listener), first);
    const currentOwner = owners.get(portAndHostname(listener));
    // Of an HTTPS and a TLS listener in one object, the HTTPS one is the owner, so that their order changes no answer.
    const takesHostname = !currentOwner || (inSameObject(currentOwner, listener) && listener.protocol === "HTTPS");
    if (takesHostname && canSharePort(first, listener)) owners.set(portAndHostname(listener), listener);
  }

  // A listener whose protocol is misspelt keeps its hostname too, under the protocol that its port has.
  for (const listener of listeners.filter(hasMisspeltProtocol)) {
    const first = firstOnPort.get(portNameOf(listener));
    if (first && listener.hostname !== ANY_HOST && !owners.has(portAndHostname(listener)))
      owners.set(portAndHostname(listener), { ...listener, protocol: first.protocol });
  }
  return [...owners.values()];
}

function hasKnownProtocol({ protocol }: CheckedListener): boolean {
  return LISTENER_PROTOCOLS.includes(protocol);
}

/**
 * Whether an unknown protocol looks like a typo. One with a domain, such as "example.com/quic", is meant for another
 * implementation instead.
 */
function hasMisspeltProtocol(listener: CheckedListener): boolean {
  return !hasKnownProtocol(listener) && !listener.protocol.includes("/");
}

function portAndHostname(listener: CheckedListener): string {
  return `${portNameOf(listener)} ${listener.hostname}`;
}

/** Whether two listeners' protocols can share a port. HTTPS and TLS can, since SNI tells their connections apart. */
function canSharePort(a: CheckedListener, b: CheckedListener): boolean {
  return a.protocol === b.protocol || (usesTls(a) && usesTls(b));
}

/** Returns the problem for the listener's Conflicted condition, if it conflicts with one of `others`. */
function findConflict(listener: CheckedListener, others: readonly CheckedListener[]): Problem | undefined {
  const onSamePort = others.filter(
    (other) => other.port === listener.port && other !== listener && transportOf(other) === transportOf(listener),
  );
  const describe = (other: CheckedListener): string =>
    inSameObject(listener, other) ? `Listener ${other.name}` : `A listener of an earlier ${other.origin.kind}`;

  const incompatible = onSamePort.find((other) => !canSharePort(other, listener));
  if (incompatible) {
    const message = `${describe(incompatible)} uses port ${listener.port} for ${incompatible.protocol}. Move one of the two to another port.`;
    return new Problem(listenerField(listener), "ProtocolConflict", message);
  }
  const duplicate = onSamePort.find(({ hostname }) => hostname === listener.hostname);
  if (duplicate) {
    const message = `${describe(duplicate)} has the same port and hostname. Change either.`;
    return new Problem(listenerField(listener), "HostnameConflict", message);
  }
  return undefined;
}
