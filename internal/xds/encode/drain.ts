// Makes the filter that drains a proxy pod, which is part of the pod's bootstrap. Envoy does not drain on SIGTERM, and its image
// has no shell. So the pod's preStop hook is a request to Envoy itself, which drain.lua holds open for as long as the drain takes.
import type { Extension } from "./common.ts";
import { loneLuaFilter, readLua } from "./lua.ts";

/** How a proxy pod drains. */
export interface Drain {
  /**
   * A hexadecimal secret that the request must carry, since other pods can reach the port too. It is written in the
   * pod's preStop hook and bootstrap, so whoever can read those knows it, but a mere network peer does not.
   */
  readonly secret: string;
  /** How long the pod goes on accepting connections while its health check fails. */
  readonly delaySeconds: number;
  /** How long after that it waits, at most, for the traffic in flight to end. */
  readonly timeSeconds: number;
}

/** The header in which the preStop hook sends the drain's secret. */
export const DRAIN_HEADER = "x-postern-drain";
/** The static cluster that leads to Envoy's own admin interface. */
export const ADMIN_CLUSTER = "admin";
/** A static cluster that answers after `PAUSE_SECONDS`. A call to it is the script's only way to sleep. */
export const PAUSE_CLUSTER = "pause";
export const PAUSE_SECONDS = 0.25;

const SCRIPT = readLua(new URL("drain.lua", import.meta.url));

/** Makes the HTTP filter that starts a drain when a request carries the secret, and answers when the drain is over. */
export function drainFilter({ secret, delaySeconds, timeSeconds }: Drain): Extension {
  return loneLuaFilter("envoy.filters.http.lua", SCRIPT, { secret, delaySeconds, timeSeconds });
}
