// Which connections would drain and which pods restart, from what Envoy and Kubernetes would really be given.
import { isDeepStrictEqual } from "node:util";
import type { FilterChain, Gateway, Listener } from "../../ir/gateway.ts";
import { describeOrigin } from "../../ir/http.ts";
import { valuesIn, type World } from "../world.ts";
import { differences } from "./fields.ts";
import type { Both } from "./search.ts";

export interface Builders {
  encodeListener(listener: Listener, chains: Uint8Array[]): Uint8Array;
  encodeChain(chain: FilterChain, listener: Listener): Uint8Array;
  /** The kind of its workload and the template of its pods. Left out if proxies are not pods. */
  podsOf?(gateway: Gateway): object | undefined;
}

export interface Drain {
  readonly gateway: string;
  /** As in "tcp-443". */
  readonly port: string;
  /** As in "Gateway default/main, listener https". None for UDP. */
  readonly listeners: readonly string[];
  readonly reason: string;
}

export interface Restart {
  readonly gateway: string;
  readonly change: "created" | "restarted" | "deleted";
  /** Those of the pods' template that change. */
  readonly fields: readonly string[];
}

/** Envoy drains only the filter chains that changed or went, unless something else of their listener did. */
export function drainsOf([olds, news]: Both<World>, { encodeListener, encodeChain }: Builders): Drain[] {
  return [...olds.ir.listeners.entries()].flatMap(([key, old]) => {
    const fresh = news.ir.listeners.get(key);
    if (isDeepStrictEqual(old, fresh)) return [];
    const open = old.chains.filter(({ type }) => type !== "closed");
    const drain = (chains: readonly FilterChain[], reason: string): Drain => {
      const listeners = chains.map(
        ({ origin, type, serverName }) =>
          describeOrigin(origin) + (type === "tcp" && serverName ? `, for ${serverName}` : ""),
      );
      return { gateway: old.gateway, port: old.name, listeners: [...new Set(listeners)], reason };
    };
    const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
    if (!fresh) return drain(open, "The port closes.");
    if (text(encodeListener(old, [])) !== text(encodeListener(fresh, [])))
      return drain(open, "The port's settings change.");
    const kept = new Set(fresh.chains.map((chain) => text(encodeChain(chain, fresh))));
    const gone = open.filter((chain) => !kept.has(text(encodeChain(chain, old))));
    return gone.length > 0 ? drain(gone, "These are removed, or their settings change.") : [];
  });
}

export function restartsOf([olds, news]: Both<World>, { podsOf }: Builders): Restart[] {
  if (!podsOf) return [];
  const names = new Set([olds, news].flatMap(({ ir }) => valuesIn(ir.gateways).map(({ name }) => name)));
  return [...names].sort().flatMap((gateway): Restart | [] => {
    const [old, fresh] = [olds.ir.gateways.get(gateway), news.ir.gateways.get(gateway)];
    if (isDeepStrictEqual(old, fresh)) return [];
    const [before, after] = [old && podsOf(old), fresh && podsOf(fresh)];
    if (!before) return after && !fresh?.frozen ? { gateway, change: "created", fields: [] } : [];
    if (!fresh) return { gateway, change: "deleted", fields: [] };
    const fields = after ? differences(before, after).map(({ field }) => field) : [];
    return fields.length > 0 ? { gateway, change: "restarted", fields } : [];
  });
}
