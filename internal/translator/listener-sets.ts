import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { GATEWAY_GROUP, keyOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import type { Holder } from "./listeners.ts";
import { admits } from "./selector.ts";

/** A ListenerSet whose parent is a Gateway of ours. */
export interface Applicant extends Holder {
  readonly allowed: boolean;
}

export function listenerSetCollection(table: Table): Collection<Applicant> {
  // Narrow, so that an edit of the Gateway's own listeners wakes no ListenerSet.
  const policies = derive(
    "allowedListeners",
    table.gateways,
    ({ spec }) => spec.allowedListeners?.namespaces ?? { from: "None" },
  );

  return derive("listenerSets", table.listenerSets, ({ metadata, spec }, read): Applicant | undefined => {
    const { group, kind, namespace = metadata.namespace, name } = spec.parentRef;
    const gateway = keyOf({ namespace, name });
    const policy = group === GATEWAY_GROUP && kind === "Gateway" ? read.get(policies, gateway) : undefined;
    if (!policy) return undefined;
    const allowed = admits(table, read, policy, namespace, metadata.namespace);
    return { kind: "ListenerSet", metadata, gateway, listeners: spec.listeners, allowed };
  });
}
