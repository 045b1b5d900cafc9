import { type Backend, withoutDots } from "../../ir/backend.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import { timeoutMs } from "../duration.ts";
import type { Place } from "../listeners.ts";
import type { Stream } from "./streams.ts";

export function tcpProxyOf({ listener, name, origin, ipRules, idleMs, shares }: Stream): TcpProxy[] {
  if (listener.protocol === "UDP") return [];
  return [
    {
      gateway: listener.gateway,
      name,
      origin,
      ipRules,
      port: listener.port,
      accessLog: listener.accessLog,
      idleMs: idleMs ?? timeoutMs(listener.tcpIdle),
      hashesClient: shares.some(({ backend }) => backend?.tuning?.algorithm === "ConsistentHash") || undefined,
      shares: shares.map(({ backend, weight }) => ({ backend: backend?.name, weight })),
    },
  ];
}

/** A UDP listener can name only one backend, so it has one of its own, which pools those of its route. */
export function backendsOf({ listener, shares }: Stream): Backend[] {
  return listener.protocol === "UDP" ? [poolOn(listener, shares)] : shares.flatMap(({ backend }) => backend ?? []);
}

export function poolOn(listener: Place, shares: Stream["shares"]): Backend {
  const members = shares.map(({ backend, weight }) => ({ target: backend?.target, weight }));
  return { name: poolName(listener), protocol: "udp", target: { type: "pool", members } };
}

export function poolName({ gateway, port }: { readonly gateway: string; readonly port: number }): string {
  return `udp-${port}:${withoutDots(gateway).replace("/", ":")}`;
}
