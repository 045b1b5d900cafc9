// Says, for `postern explain`, why the listeners that were written for a request's port are not in the configuration.
import { keyOf, refTo, titleOf } from "../../object/ref.ts";
import type { Gateway, ListenerSet } from "../../table/resources.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import type { Request } from "./request.ts";

interface WrittenListener {
  readonly port: number;
  readonly protocol: string;
  readonly hostname?: string;
  /** Set if it is not served. */
  readonly whyUnserved?: string;
}

/** A port can have thousands of ListenerSets. */
const MAX_REASONS = 5;

/** Lists the listeners of these Gateways, and of the ListenerSets that name them. */
export function writtenListeners({ table, statuses }: Snapshot, gateways: readonly string[]): WrittenListener[] {
  function listenersOf(kind: "Gateway" | "ListenerSet", { metadata, spec }: Gateway | ListenerSet): WrittenListener[] {
    const status = statuses[kind].get(keyOf(metadata));
    return spec.listeners.map(({ name, port, protocol, hostname }) => {
      // A ListenerSet that its Gateway does not take has no status for its listeners.
      const { conditions = [] } = status?.listeners.find((listener) => listener.name === name) ?? status ?? {};
      const programmed = conditions.find(({ type }) => type === "Programmed");
      const owner = titleOf(metadata.source ?? refTo(kind, metadata));
      const reason = `Listener ${name} of ${owner} is not served. ${programmed?.message ?? ""}`;
      return { port, protocol, hostname, whyUnserved: programmed?.status === "True" ? undefined : reason };
    });
  }
  const sets = valuesIn(table.listenerSets).filter(({ metadata: { namespace }, spec }) =>
    gateways.includes(keyOf({ namespace, ...spec.parentRef })),
  );
  return [
    ...gateways.flatMap((key) => table.gateways.get(key) ?? []).flatMap((gateway) => listenersOf("Gateway", gateway)),
    ...sets.flatMap((set) => listenersOf("ListenerSet", set)),
  ];
}

/** Returns the reasons of the listeners on the request's port, or the empty string if there are none. */
export function whyUnserved(listeners: readonly WrittenListener[], { scheme, port }: Request): string {
  return listeners
    .filter((listener) => listener.port === port && (listener.protocol === "UDP") === (scheme === "udp"))
    .flatMap((listener) => listener.whyUnserved ?? [])
    .slice(0, MAX_REASONS)
    .join(" ");
}
