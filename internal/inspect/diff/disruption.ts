// Tells `postern diff` which connections a change would drain, and which proxy pods it would restart. It compares the
// listeners that Envoy would really be given, and the pod templates that Kubernetes would.
import { isDeepStrictEqual } from "node:util";
import { allChains, type FilterChain, type Gateway, type Listener } from "../../ir/gateway.ts";
import { describeAsWritten } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { differences } from "./fields.ts";
import type { BeforeAndAfter } from "./side.ts";

/** The real encoder and pod planner. The caller hands them in, so that a diff depends on neither. */
export interface Builders {
  encodeListener(listener: Listener, chains: Uint8Array[]): Uint8Array;
  encodeChain(chain: FilterChain, listener: Listener): Uint8Array;
  /** Returns the kind of a Gateway's workload and the template of its pods. Left out if proxies are not pods. */
  podsOf?(gateway: Gateway): object | undefined;
}

/** Connections on one port that Envoy would close, after its drain time. */
export interface Drain {
  readonly gateway: string;
  /** As in "tcp-443". */
  readonly port: string;
  /** As in "Gateway default/main, listener https". None for UDP. */
  readonly listeners: readonly string[];
  readonly reason: string;
}

/** What happens to a Gateway's pods. */
export interface Restart {
  readonly gateway: string;
  readonly change: "created" | "restarted" | "deleted";
  /** The fields of the pods' template that change. */
  readonly fields: readonly string[];
}

/**
 * Returns an entry for each port on which connections would be drained. Envoy drains only the filter chains that
 * changed or went, unless something else in their listener changed. Then it drains them all.
 */
export function drainsOf(
  [oldSnapshot, newSnapshot]: BeforeAndAfter<Snapshot>,
  { encodeListener, encodeChain }: Builders,
): Drain[] {
  return [...oldSnapshot.ir.listeners.entries()].flatMap(([key, old]) => {
    const updated = newSnapshot.ir.listeners.get(key);
    if (isDeepStrictEqual(old, updated)) return [];
    // A "closed" chain belongs to a listener that cannot be served. It closes connections at once,
    // so has none to drain.
    const servingChains = allChains(old).filter(({ type }) => type !== "closed");
    const drain = (chains: readonly FilterChain[], reason: string): Drain => {
      const listeners = chains.map(
        ({ origin, type, serverName }) =>
          describeAsWritten(oldSnapshot.table, origin) + (type === "tcp" && serverName ? `, for ${serverName}` : ""),
      );
      return { gateway: old.gateway, port: old.name, listeners: [...new Set(listeners)], reason };
    };
    const comparable = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
    if (!updated) return drain(servingChains, "The port closes.");
    // Encoding the listener without chains compares all its other settings.
    if (comparable(encodeListener(old, [])) !== comparable(encodeListener(updated, [])))
      return drain(servingChains, "The port's settings change.");
    const kept = new Set(allChains(updated).map((chain) => comparable(encodeChain(chain, updated))));
    const drained = servingChains.filter((chain) => !kept.has(comparable(encodeChain(chain, old))));
    return drained.length > 0 ? drain(drained, "These are removed, or their settings change.") : [];
  });
}

/** Returns an entry for each Gateway whose pods are created, deleted or get another template. */
export function restartsOf([oldSnapshot, newSnapshot]: BeforeAndAfter<Snapshot>, { podsOf }: Builders): Restart[] {
  if (!podsOf) return [];
  const names = new Set([oldSnapshot, newSnapshot].flatMap(({ ir }) => valuesIn(ir.gateways).map(({ name }) => name)));
  return [...names].sort().flatMap((gateway): Restart | [] => {
    const [old, updated] = [oldSnapshot.ir.gateways.get(gateway), newSnapshot.ir.gateways.get(gateway)];
    if (isDeepStrictEqual(old, updated)) return [];
    const [before, after] = [old && podsOf(old), updated && podsOf(updated)];
    // `frozen` means that the Gateway's settings or addresses are invalid, and no proxy is started for it.
    if (!before) return after && !updated?.frozen ? { gateway, change: "created", fields: [] } : [];
    if (!updated) return { gateway, change: "deleted", fields: [] };
    const fields = after ? differences(before, after).map(({ field }) => field) : [];
    return fields.length > 0 ? { gateway, change: "restarted", fields } : [];
  });
}
