// Turns a stream (a TCP port, an SNI name or a UDP port, with the route that gets its traffic) into the parts of the IR
// that forward its traffic: the settings of a TCP proxy, and the backends that become clusters.
import { type Backend, withoutDots } from "../../../ir/backend.ts";
import type { TcpProxy } from "../../../ir/stream.ts";
import { DEFAULTS, orDefault } from "../../defaults.ts";
import type { ListenerRef } from "../../gateway/listeners.ts";
import { timeoutMs } from "../../values/duration.ts";
import type { Stream } from "./streams.ts";

/**
 * Returns the TCP proxy of a stream, in a list that is empty for UDP. A stream's `shares` are its backends with their
 * weights. A share has no `backend` if its backendRef is invalid.
 */
export function tcpProxyOf({ listener, name, origin, ipRules, idleMs, shares }: Stream): TcpProxy[] {
  if (listener.protocol === "UDP") return [];
  const hashesClient = shares.some(({ backend }) => backend?.tuning?.algorithm === "ConsistentHash");
  return [
    {
      gateway: listener.gateway,
      name,
      origin,
      ipRules,
      port: listener.port,
      accessLog: listener.accessLog,
      idleMs: orDefault(idleMs ?? timeoutMs(listener.tcpIdle), DEFAULTS.tcpIdleMs),
      // Whether to hash by the client's address. It is left out, rather than false, otherwise.
      hashesClient: hashesClient || undefined,
      shares: shares.map(({ backend, weight }) => ({ backend: backend?.name, weight })),
    },
  ];
}

/** Returns the backends that a stream needs clusters for. */
export function streamBackends({ listener, shares }: Stream): Backend[] {
  if (listener.protocol === "UDP") return [udpPool(listener, shares)];
  return shares.flatMap(({ backend }) => backend ?? []);
}

/**
 * Returns the one backend of a UDP listener. Envoy's UDP proxy can name only one cluster, so each listener has its own,
 * which pools the endpoints of all the route's backends by their weights.
 */
export function udpPool(listener: ListenerRef, shares: Stream["shares"]): Backend {
  const members = shares.map(({ backend, weight }) => ({ target: backend?.target, weight }));
  return { name: poolName(listener), protocol: "udp", target: { type: "pool", members } };
}

/**
 * Returns the name of a UDP listener's cluster, such as "udp-53:default:main". The replacement only escapes the
 * Gateway's "namespace/name".
 */
export function poolName({ gateway, port }: { readonly gateway: string; readonly port: number }): string {
  return `udp-${port}:${withoutDots(gateway).replace("/", ":")}`;
}
