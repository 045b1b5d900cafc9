import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { titleOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import type { CheckedGateway } from "./gateways.ts";
import type { OfferedSet } from "./listener-sets.ts";
import { gatewayHolder, type Parent, parentOf } from "./listeners.ts";
import type { Layers } from "./policy/traffic/layers.ts";

/** All that a route's parentRef can lead to, by title. */
export function parentCollection(
  table: Table,
  sets: Collection<OfferedSet>,
  policyLayers: Collection<Layers>,
  gateways: Collection<CheckedGateway>,
): Collection<Parent> {
  // A ListenerSet that is not allowed is still a parent, with no listeners, so that its routes are told.
  const setHolders = derive("listenerSetHolders", sets, (set) => (set.allowed ? set : { ...set, listeners: [] }));
  const holders = [
    derive("gatewayHolders", table.gateways, (gateway, read) => gatewayHolder(gateway, read, policyLayers)),
    setHolders,
  ] as const;
  const offered = expand(
    "offeredParents",
    holders,
    (holder) => [parentOf(holder)],
    ({ title }) => title,
  );

  // Their routes would bring back the policies for which there was no room.
  const overBudget = expand("overBudgetHolders", [gateways], listenersOverBudget, ({ title }) => title);
  return derive("parents", offered, (parent, read, title) => {
    const refused = read.get(overBudget, title);
    if (!refused) return parent;
    return { ...parent, listeners: parent.listeners.filter(({ name }) => refused.names?.includes(name) === false) };
  });
}

/** Without `names`, it is all of them. */
function listenersOverBudget(gateway: CheckedGateway): { title: string; names?: string[] }[] {
  return [
    ...[gateway, ...gateway.sets].flatMap(({ metadata, listeners }, index) => {
      const names = listeners.filter(({ isOverBudget }) => isOverBudget).map(({ name }) => name);
      return names.length > 0 ? { title: titleOf(index === 0 ? "Gateway" : "ListenerSet", metadata), names } : [];
    }),
    ...gateway.setsLeftOut.map(({ metadata }) => ({ title: titleOf("ListenerSet", metadata) })),
  ];
}
