// Makes the collection in which routes look up their parentRefs: every Gateway and ListenerSet of ours, with the listeners
// that routes may attach to. Routes read this and not the checked Gateways, so a new certificate reruns no route.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy. `derive` is a cached map over a collection,
// and `expand` a cached flatMap whose items get keys of their own. A derived entry is recomputed when its source, or
// anything that it got through `read`, changes (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { refTo, titleOf } from "../../object/ref.ts";
import type { ListenerInputs } from "./check-listener.ts";
import type { CheckedGateway, CheckedSet } from "./gateways.ts";
import type { CandidateSet } from "./listener-sets.ts";
import { gatewayWithPolicies, type Parent, parentOf } from "./listeners.ts";

/** The listeners of one Gateway or ListenerSet that are excluded, or for which its budget has no room. */
interface ListenersOverBudget {
  readonly title: string;
  readonly names: readonly string[] | "all";
}

/** Returns every Gateway and ListenerSet under its `title`, such as "Gateway default/web". */
export function parentCollection(
  { table, targetPolicies, routeKinds }: ListenerInputs,
  sets: Collection<CandidateSet>,
  checkedGateways: Collection<CheckedGateway>,
): Collection<Parent> {
  // A ListenerSet that its Gateway does not allow stays a parent, with no listeners, so that its routes get a status.
  const listenerSets = derive("listenerSetHolders", sets, (set) => (set.allowed ? set : { ...set, listeners: [] }));
  // `targetPolicies` has the TrafficPolicies that target each object.
  const gateways = derive("gatewayHolders", table.gateways, (gateway, read) =>
    gatewayWithPolicies(gateway, read, targetPolicies),
  );
  const allParents = expand(
    "offeredParents",
    [gateways, listenerSets],
    (object) => [parentOf(object, routeKinds)],
    ({ title }) => title,
  );

  // A listener that is over budget takes no routes. A route inherits its listener's TrafficPolicies, so it would put on
  // the proxy the very policies that did not fit. An excluded listener takes none either.
  const overBudget = expand("overBudgetHolders", [checkedGateways], listenersOverBudget, ({ title }) => title);
  return derive("parents", allParents, (parent, read, title) => {
    const refusedNames = read.get(overBudget, title)?.names;
    if (!refusedNames) return parent;
    const listeners = refusedNames === "all" ? [] : parent.listeners.filter(({ name }) => !refusedNames.includes(name));
    return { ...parent, listeners };
  });
}

/** Lists the listeners that are over budget or excluded, for a Gateway and for each of its ListenerSets that has any. */
function listenersOverBudget(gateway: CheckedGateway): ListenersOverBudget[] {
  const overBudgetIn = (kind: string, { metadata, listeners }: CheckedGateway | CheckedSet): ListenersOverBudget => ({
    title: titleOf(refTo(kind, metadata)),
    names: listeners.filter(({ isOverBudget, isExcluded }) => isOverBudget || isExcluded).map(({ name }) => name),
  });
  const attached = [overBudgetIn("Gateway", gateway), ...gateway.sets.map((set) => overBudgetIn("ListenerSet", set))];
  const leftOut = gateway.setsLeftOut.map(({ metadata }): ListenersOverBudget => ({
    title: titleOf(refTo("ListenerSet", metadata)),
    names: "all",
  }));
  return [...attached.filter(({ names }) => names.length > 0), ...leftOut];
}
