import type { CheckedListener } from "./check-listener.ts";
import { Problem } from "./conditions.ts";
import { inSameHolder, portNameOf, ROUTE_KINDS, usesTls } from "./listeners.ts";

/**
 * Marks the listeners that traffic could not tell apart. `holders` has each object's listeners, in order of precedence.
 * An earlier object keeps what it has. Within one object the spec forbids picking a winner, so all are refused.
 */
export function markConflicts(holders: readonly (readonly CheckedListener[])[]): CheckedListener[][] {
  const firstOnPort = new Map<string, CheckedListener>();
  const byHostname = new Map<string, CheckedListener>();
  const hostKey = (listener: CheckedListener): string => `${portNameOf(listener)} ${listener.hostname}`;

  return holders.map((listeners) => {
    const known = listeners.filter(({ protocol }) => ROUTE_KINDS.has(protocol));
    const lost = new Map(
      known.map((each) => [each, conflictOf(each, [firstOnPort.get(portNameOf(each)), byHostname.get(hostKey(each))])]),
    );
    const contenders = known.filter((each) => !lost.get(each));

    const marked = listeners.map((listener) => {
      const conflict = lost.get(listener) ?? (lost.has(listener) ? conflictOf(listener, contenders) : undefined);
      return conflict ? { ...listener, conflict, refusal: conflict } : listener;
    });
    // Even if they conflict with each other, or a later object could take over what they were meant to serve.
    for (const listener of contenders) {
      if (!firstOnPort.has(portNameOf(listener))) firstOnPort.set(portNameOf(listener), listener);
      byHostname.set(hostKey(listener), listener);
    }
    return marked;
  });
}

function conflictOf(listener: CheckedListener, others: readonly (CheckedListener | undefined)[]): Problem | undefined {
  const rivals = others.flatMap((other) =>
    other && other !== listener && portNameOf(other) === portNameOf(listener) ? other : [],
  );
  const nameOf = (other: CheckedListener): string =>
    inSameHolder(listener, other) ? `Listener ${other.name}` : `A listener of an earlier ${other.origin.kind}`;

  // HTTPS and TLS can share a port, since both begin with SNI.
  const foreign = rivals.find(
    (other) => other.protocol !== listener.protocol && !(usesTls(other) && usesTls(listener)),
  );
  if (foreign)
    return new Problem(
      "ProtocolConflict",
      `${nameOf(foreign)} uses port ${listener.port} for ${foreign.protocol}. Move one of the two to another port.`,
    );
  const twin = rivals.find(({ hostname }) => hostname === listener.hostname);
  return twin && new Problem("HostnameConflict", `${nameOf(twin)} has the same port and hostname. Change either.`);
}
