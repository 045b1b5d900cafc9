// Finds the HTTPS and TLS listeners of a Gateway whose hostnames overlap on one port, such as *.example.com and
// api.example.com. They are all served, but each gets the Gateway API's OverlappingTLSConfig warning in its status,
// because a client may reuse a connection to one for the other's hostname.
import { Problem } from "../../object/problem.ts";
import { coveringHostnames } from "../host/hostnames.ts";
import { type CheckedListener, listenerField } from "./check-listener.ts";
import { inSameObject, usesTls } from "./listeners.ts";

/**
 * Sets `overlap` on both listeners of each overlapping pair. The argument and the result have one list of listeners for
 * the Gateway, and one for each of its ListenerSets.
 */
export function markOverlaps(listenersByObject: readonly (readonly CheckedListener[])[]): CheckedListener[][] {
  const tlsListeners = listenersByObject
    .flat()
    .filter(
      (listener) => usesTls(listener) && !listener.conflict && !listener.isCertificateOnly && !listener.isExcluded,
    );
  const byPortAndHostname = new Map(
    tlsListeners.map((listener) => [`${listener.port} ${listener.hostname}`, listener]),
  );
  const overlapsWith = new Map<CheckedListener, CheckedListener>();
  for (const listener of tlsListeners) {
    // For api.example.com, these are the name itself and each wildcard that matches it, such as *.example.com.
    for (const hostname of coveringHostnames(listener.hostname)) {
      const wider = byPortAndHostname.get(`${listener.port} ${hostname}`);
      if (!wider || wider === listener) continue;
      overlapsWith.set(listener, wider);
      overlapsWith.set(wider, listener);
    }
  }
  return listenersByObject.map((listeners) =>
    listeners.map((listener) => {
      const other = overlapsWith.get(listener);
      return other ? { ...listener, overlap: overlapWarning(listener, other) } : listener;
    }),
  );
}

function overlapWarning(listener: CheckedListener, other: CheckedListener): Problem {
  const name = inSameObject(listener, other) ? `listener ${other.name}` : `a listener of a ${other.origin.kind}`;
  return new Problem(
    listenerField(listener),
    "OverlappingHostnames",
    `Its hostname overlaps that of ${name}. A client that reuses a connection across the two gets 421 and reconnects.`,
    "warning",
  );
}
