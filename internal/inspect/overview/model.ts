// The overview: the Gateways, listeners, routes, backends, policies and proxies that Postern knows, how they are
// connected, and what is wrong with each. `postern status` prints it and the dashboard draws it. These types are the
// admin API's JSON. The browser loads this file too, so it uses nothing of Node's.
import type { Section } from "../explain/sections.ts";

/** One thing in the overview: an object, a listener, a proxy, a replica or a file. */
export interface Item {
  /** As in "HTTPRoute default/web". Every field that refers to another item holds its id. */
  readonly id: string;
  readonly kind: string;
  /** "namespace/name", or a name alone. */
  readonly key: string;
  /** Its file and line, if it is from a file. */
  readonly place?: string;
  /** The messages of its problems. */
  readonly problems: readonly string[];
}

export interface GatewayItem extends Item {
  readonly class: string;
  readonly addresses: readonly string[];
}

interface ListenerSetItem extends Item {
  readonly gateway: string;
}

export interface ListenerItem extends Item {
  readonly gateway: string;
  /** The Gateway or the ListenerSet that defines it. */
  readonly holder: string;
  readonly protocol: string;
  readonly port: number;
  readonly hostname?: string;
  readonly state: "ready" | "starting" | "not served";
  readonly attachedRoutes: number;
}

export interface RouteItem extends Item {
  readonly hostnames: readonly string[];
  /** The Gateways and ListenerSets that it names, whether or not they take it. */
  readonly parents: readonly string[];
  /** The listeners that it is attached to. */
  readonly listeners: readonly string[];
  readonly rules: readonly Rule[];
}

/** One rule of a route. */
export interface Rule {
  /** Its name, or else its index. */
  readonly name: string;
  /** Each of its matches, in words. */
  readonly matches: readonly string[];
  /** The HTTP status, if the proxy answers by itself. */
  readonly answer?: number;
  readonly shares: readonly Share[];
}

/** One backendRef of a rule. */
export interface Share {
  readonly backend: string;
  readonly port?: number;
  readonly weight: number;
}

export interface BackendItem extends Item {
  /** "unused" if it exists, but no route may or can use it. */
  readonly state: "resolved" | "unused" | "missing";
  readonly readyEndpoints?: number;
  /** Set in place of `readyEndpoints` for a host outside the cluster. */
  readonly hostname?: string;
}

export interface PolicyItem extends Item {
  readonly targets: readonly string[];
  /** For each of those routes of which it names only some rules, the names that it gives. */
  readonly rules?: Readonly<Record<string, readonly string[]>>;
  /** The names of the fields that it sets. */
  readonly settings: readonly string[];
}

export interface ProxyItem extends Item {
  readonly gateway: string;
  readonly state: string;
  /** The replica of the controller that it is connected to. */
  readonly replica?: string;
}

/** How much of one limit is used. */
export interface Gauge {
  readonly used: number;
  readonly limit: number;
}

/** How much of its budget one namespace uses on one Gateway. It is not an `Item`, and has no problems of its own. */
export interface BudgetUsage {
  readonly gateway: string;
  readonly namespace: string;
  readonly routes: Gauge;
  readonly memoryMiB: Gauge;
  readonly endpoints: Gauge;
  readonly copiesMiB: Gauge;
  readonly listeners: Gauge;
  readonly listenerMemoryMiB: Gauge;
  readonly listenerEndpoints: Gauge;
}

export interface Overview {
  readonly classes: readonly Item[];
  readonly gateways: readonly GatewayItem[];
  readonly listenerSets: readonly ListenerSetItem[];
  readonly listeners: readonly ListenerItem[];
  readonly routes: readonly RouteItem[];
  readonly backends: readonly BackendItem[];
  readonly policies: readonly PolicyItem[];
  readonly proxies: readonly ProxyItem[];
  readonly budgets: readonly BudgetUsage[];
  /** Whatever else has a problem, such as a file or a replica. */
  readonly others: readonly Item[];
}

/** The part of the overview that only the replicas together know. It is small, and is sent with every answer. */
export type Fleet = Pick<Overview, "proxies" | "others">;

/** The JSON of a replica's `overview` endpoint. */
export interface Versioned {
  readonly version: string;
  /** Left out for a client that has this version. */
  readonly overview?: Overview;
}

/** The JSON of the dashboard's `status` endpoint. */
export interface Status extends Versioned {
  readonly fleet: Fleet;
}

/** What applies to one rule of an HTTPRoute or a GRPCRoute. The dashboard asks for it when a route is selected. */
export interface RuleDetails {
  /** As in `Rule`. */
  readonly name: string;
  /** The listeners on which this holds. Left out if it holds on all of the route's. */
  readonly listeners?: readonly string[];
  /** The TrafficPolicies that apply, widest first. One that `isInherited` applies because its own target is missing. */
  readonly policies: readonly { readonly id: string; readonly isInherited: boolean }[];
  /** Its checks, rewrites, redirects, mirrors and other settings, in words. */
  readonly facts: readonly string[];
}

/** The most bytes in the URL and the headers of a question. The largest request to explain fits, with every character escaped. */
export const MAX_REQUEST_BYTES = 128 * 1024;

/** An explanation of one request, as the dashboard shows it. */
export interface Journey {
  readonly sections: readonly Section[];
  /** The ids of the items that the request passes, which are highlighted. */
  readonly path: readonly string[];
}

/** Completes an overview with its proxies and replicas. */
export function withFleet(overview: Overview, { proxies, others }: Fleet): Overview {
  return { ...overview, proxies, others: [...others, ...overview.others] };
}

/** Makes an item that has no place in a file. */
export function itemOf(kind: string, key: string, problems: readonly string[] = []): Item {
  return { id: `${kind} ${key}`, kind, key, problems };
}

/** Returns the id of a listener, given that of its Gateway or ListenerSet. */
export function listenerId(ownerId: string, name: string): string {
  return `${ownerId}, listener ${name}`;
}

/** Lists all items, beginning with those whose problems have the widest effect. */
export function itemsIn(overview: Overview): Item[] {
  const { others, classes, gateways, listenerSets, listeners, proxies, policies, routes, backends } = overview;
  return [others, classes, gateways, listenerSets, listeners, proxies, policies, routes, backends].flat();
}

export function hasProblems({ problems }: Item): boolean {
  return problems.length > 0;
}

/** Returns the ids of a route's backends, each once. */
export function backendsOf({ rules }: RouteItem): string[] {
  return [...new Set(rules.flatMap(({ shares }) => shares.map(({ backend }) => backend)))];
}

/**
 * Returns the ids of the items that have a problem or lead to one, as a Gateway leads to its listeners,
 * routes and backends.
 */
export function troubledIn(overview: Overview): Set<string> {
  const troubled = new Set(itemsIn(overview).flatMap((item) => (hasProblems(item) ? item.id : [])));
  for (const route of overview.routes) {
    if (backendsOf(route).some((id) => troubled.has(id))) troubled.add(route.id);
    if (troubled.has(route.id)) for (const id of route.listeners) troubled.add(id);
  }
  for (const { id, gateway } of [...overview.listeners, ...overview.listenerSets, ...overview.proxies])
    if (troubled.has(id)) troubled.add(gateway);
  return troubled;
}

/** Sorts the items that have a problem first, and then those that lead to one. `troubled` is from `troubledIn`. */
export function problemsFirst<T extends Item>(items: readonly T[], troubled: ReadonlySet<string>): T[] {
  function rank(item: T): number {
    if (hasProblems(item)) return 0;
    return troubled.has(item.id) ? 1 : 2;
  }
  return items.toSorted((a, b) => rank(a) - rank(b));
}
