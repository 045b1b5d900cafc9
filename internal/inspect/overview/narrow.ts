// Filters the overview, which is the graph of classes, Gateways, listeners, routes, backends, policies and proxies that
// `postern status` prints and the dashboard draws. It keeps some items and what they are connected to, as for
// `postern status GATEWAY` or a search in the dashboard. Items refer to each other by id. The browser loads this file too.
import { parseReceivedKey } from "../received-key.ts";
import { backendsOf, type Item, itemsIn, type Overview } from "./model.ts";

/**
 * Keeps the wanted items, their ancestors, and their routes' backends and policies. A wanted Gateway or listener brings
 * its routes, unless `withRoutes` is false.
 */
export function narrow(overview: Overview, isWanted: (item: Item) => boolean, withRoutes = true): Overview {
  const wanted = new Set(
    itemsIn(overview)
      .filter(isWanted)
      .map(({ id }) => id),
  );
  addDescendants(overview, wanted);

  // The other items are kept only as context for the wanted ones. Each step builds on what the one before has added.
  const kept = new Set([...wanted, ...routesAndBackends(overview, wanted, withRoutes)]);
  addGatewaysAndClasses(overview, kept);
  addPolicies(overview, kept);

  const only = <T extends Item>(items: readonly T[]): T[] => items.filter(({ id }) => kept.has(id));
  return {
    classes: only(overview.classes),
    gateways: only(overview.gateways),
    listenerSets: only(overview.listenerSets),
    listeners: only(overview.listeners),
    routes: only(overview.routes),
    backends: only(overview.backends),
    policies: only(overview.policies),
    proxies: only(overview.proxies),
    budgets: overview.budgets.filter(({ gateway }) => kept.has(gateway)),
    // `others` holds the problems that belong to no item above. Those of an unreadable file or an unreachable controller
    // replica are always kept, since they may concern the wanted items.
    others: overview.others.filter(({ id, kind }) => kept.has(id) || kind === "File" || kind === "Replica"),
  };
}

export function isInNamespace(namespace: string): (item: Item) => boolean {
  return ({ key }) => parseReceivedKey(key).namespace === namespace;
}

/** Keeps a namespace's own items, and what leads to them. A Gateway there does not bring in other namespaces' routes. */
export function narrowToOwn(overview: Overview, namespace: string): Overview {
  const budgets = overview.budgets.filter((usage) => usage.namespace === namespace);
  return narrow({ ...overview, budgets }, isInNamespace(namespace), /* withRoutes */ false);
}

/** Adds each policy's targets, and then goes down from classes to Gateways, ListenerSets and listeners. */
function addDescendants({ policies, gateways, listenerSets, listeners }: Overview, ids: Set<string>): void {
  for (const policy of policies) {
    if (ids.has(policy.id)) policy.targets.forEach((target) => ids.add(target));
  }
  for (const gateway of gateways) if (ids.has(gateway.class)) ids.add(gateway.id);
  for (const set of listenerSets) if (ids.has(set.gateway)) ids.add(set.id);
  // A listener's `holder` is the Gateway or ListenerSet that defines it.
  for (const listener of listeners) if (ids.has(listener.holder)) ids.add(listener.id);
}

/** Returns the ids of the routes that concern the wanted items, with those routes' backends. */
function routesAndBackends({ routes }: Overview, wanted: ReadonlySet<string>, withRoutes: boolean): string[] {
  const isAnyWanted = (ids: readonly string[]): boolean => ids.some((id) => wanted.has(id));
  return routes.flatMap((route) => {
    const routeAndBackends = [route.id, ...backendsOf(route)];
    // A route that is wanted itself, or for a backend, is shown with every listener that leads to it.
    if (isAnyWanted(routeAndBackends)) return [...routeAndBackends, ...route.listeners];
    // A route that is shown only because its parent is wanted does not bring in its other parents' listeners.
    return withRoutes && isAnyWanted([...route.parents, ...route.listeners]) ? routeAndBackends : [];
  });
}

/** Goes up from listeners, ListenerSets and proxies to their Gateways. Then adds each Gateway's proxies and its class. */
function addGatewaysAndClasses({ listeners, listenerSets, proxies, gateways }: Overview, ids: Set<string>): void {
  for (const listener of listeners) if (ids.has(listener.id)) ids.add(listener.gateway).add(listener.holder);
  for (const child of [...listenerSets, ...proxies]) if (ids.has(child.id)) ids.add(child.gateway);
  for (const proxy of proxies) if (ids.has(proxy.gateway)) ids.add(proxy.id);
  for (const gateway of gateways) if (ids.has(gateway.id)) ids.add(gateway.class);
}

/** Adds the policies that target any of the items. */
function addPolicies({ policies }: Overview, ids: Set<string>): void {
  for (const policy of policies) {
    if (policy.targets.some((target) => ids.has(target))) ids.add(policy.id);
  }
}
