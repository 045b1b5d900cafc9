import type { CheckedListener } from "./check-listener.ts";
import { Problem } from "./conditions.ts";
import { covering } from "./hostnames.ts";
import { inSameHolder, usesTls } from "./listeners.ts";

/** Marks the TLS listeners whose hostname covers another's on the port, or is covered by one, in whichever object. */
export function markOverlaps(holders: readonly (readonly CheckedListener[])[]): CheckedListener[][] {
  const listeners = holders.flat().filter((each) => usesTls(each) && !each.conflict);
  const byHostname = new Map(listeners.map((each) => [`${each.port} ${each.hostname}`, each]));
  const others = new Map<CheckedListener, CheckedListener>();
  for (const listener of listeners) {
    for (const hostname of covering(listener.hostname)) {
      const wider = byHostname.get(`${listener.port} ${hostname}`);
      if (wider && wider !== listener) others.set(listener, wider).set(wider, listener);
    }
  }
  return holders.map((all) =>
    all.map((listener) => {
      const other = others.get(listener);
      return other ? { ...listener, overlap: overlapOf(listener, other) } : listener;
    }),
  );
}

function overlapOf(listener: CheckedListener, other: CheckedListener): Problem {
  const name = inSameHolder(listener, other) ? `listener ${other.name}` : `a listener of a ${other.origin.kind}`;
  return new Problem(
    "OverlappingHostnames",
    `Its hostname overlaps that of ${name}. A client that reuses a connection across the two gets 421 and reconnects.`,
  );
}
