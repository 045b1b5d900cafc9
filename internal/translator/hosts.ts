// Which listener a hostname belongs to, and which routes cover it. HTTP's Host header and TLS's SNI share these rules.
import type { Collection } from "../collection/collection.ts";
import type { Read } from "../collection/derive.ts";
import { expand, type Sources } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import type { Backend } from "../ir/backend.ts";
import type { AccessLog } from "../ir/clients.ts";
import { keyIn } from "../ir/gateway.ts";
import type { ExternalAuth } from "../ir/http.ts";
import { compareText, type ObjectMeta, oldestFirst, titleOf } from "../table/resources.ts";
import { hostnameOwners } from "./conflicts.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import { ANY_HOST, covering, intersect } from "./hostnames.ts";
import { type ParentListener, type Place, placeOf, portNameOf } from "./listeners.ts";
import type { Stack } from "./policy/traffic/stack.ts";
import { idOf, type Route, type Served, servedOn } from "./routes.ts";

export interface Host {
  readonly listener: Place;
  readonly hostname: string;
}

/** A listener's claim to its hostname on its port. It holds even if the listener is refused. */
export interface Owner extends Place {
  readonly refused: boolean;
  readonly ruleMetrics: boolean;
  readonly accessLog?: AccessLog;
  readonly tcpIdle?: string;
  readonly auth: readonly ExternalAuth[];
  readonly policy?: Stack;
  readonly keepsEscapes: boolean;
}

interface OnListener<Rule> extends Served<Rule> {
  readonly listener: ParentListener;
  /** The route is over its budget, and these rules answer 500 in its place. */
  readonly isRefused?: boolean;
}

/** A route's rules on one listener, under one of the route's own hostnames. */
export interface Entry<Rule> extends OnListener<Rule> {
  readonly hostname: string;
  readonly group: string;
  readonly id: string;
  readonly route: ObjectMeta;
  readonly title: string;
  readonly besideRoutePolicies?: boolean;
}

/** A route that covers a host. */
export interface HostRoute {
  readonly route: ObjectMeta;
  /** The most specific of its own hostnames that does. */
  readonly hostname: string;
  /** Neither it nor its listener names a hostname. */
  readonly isFallback: boolean;
  readonly backends: readonly Backend[];
}

type Claimant = Pick<HostRoute, "route" | "isFallback">;

export function ownerCollection(gateways: Collection<CheckedGateway>): Collection<Owner> {
  const ownersOf = (gateway: CheckedGateway): Owner[] =>
    hostnameOwners(allListeners(gateway)).map((listener) => ({
      ...placeOf(listener),
      refused: !!listener.refusal,
      auth: listener.auth,
      policy: listener.policy,
      keepsEscapes: gateway.config.http?.escapedSlashes === "Keep",
      ruleMetrics: !!gateway.config.metrics?.perRoute,
      accessLog: gateway.accessLog,
      tcpIdle: gateway.config.timeouts?.tcpIdle,
    }));
  return expand("hostOwners", [gateways], ownersOf, (owner) => keyIn(owner.gateway, portNameOf(owner), owner.hostname));
}

/** The listener on the host's port with the most specific hostname that covers it. */
export function ownerOf(owners: Collection<Owner>, read: Read, { listener, hostname }: Host): Owner | undefined {
  for (const each of covering(hostname)) {
    const owner = read.get(owners, keyIn(listener.gateway, portNameOf(listener), each));
    if (owner) return owner;
  }
  return undefined;
}

export class Hosts<Rule> {
  /** Those that listeners hold by themselves, and those that routes bring. */
  readonly all: Collection<Host>;
  readonly entries: Collection<Entry<Rule>>;
  readonly #byGroup: Index<Entry<Rule>>;

  constructor(name: string, ofListeners: Sources<readonly Host[]>, routes: Sources<Route<Rule>>) {
    this.entries = expand(`${name}Entries`, routes, entriesOf, ({ group, id }) => keyIn(group, id));
    this.#byGroup = new Index(this.entries, ({ group }) => group);
    this.all = expand<readonly Host[] | Route<Rule>, Host>(
      `${name}Hosts`,
      [...ofListeners, ...routes],
      (each) => ("rules" in each ? routeHosts(each) : each),
      ({ listener, hostname }) => groupOf(listener, hostname),
    );
  }

  /** The routes that name just this hostname. */
  entriesAt(read: Read, { listener, hostname }: Host): Entry<Rule>[] {
    return read.lookup(this.#byGroup, groupOf(listener, hostname));
  }

  /** The routes that cover the host: a list for each of the routes' own hostnames, most specific first. */
  entriesFor(read: Read, { listener, hostname }: Host): Entry<Rule>[][] {
    return covering(hostname).map((each) => this.entriesAt(read, { listener, hostname: each }));
  }
}

/** Takes the lists of `entriesFor`, and gives the rules of each, oldest route first. */
export function rulesIn<Rule>(lists: readonly (readonly Entry<Rule>[])[]): Rule[][] {
  const seen = new Set<string>();
  return lists.map((entries) =>
    entries
      // A route with several hostnames that cover this one counts under the most specific.
      .filter(({ id }) => !seen.has(id) && seen.add(id))
      .sort((a, b) => oldestFirst(a.route, b.route) || compareText(a.id, b.id))
      .flatMap((entry) => entry.rules),
  );
}

/** The routes in those lists by title, as in "HTTPRoute default/web". */
export function routesIn(lists: readonly (readonly Entry<unknown>[])[]): Map<string, HostRoute> {
  const routes = new Map<string, HostRoute>();
  for (const { title, route, hostname, listener, backends } of lists.toReversed().flat()) {
    const isFallback = hostname === ANY_HOST && listener.hostname === ANY_HOST;
    routes.set(title, { route, hostname, isFallback, backends });
  }
  return routes;
}

/**
 * Whether a route of another namespace must leave `owner` what that has protected `since`. Of two routes of one age, either
 * may be the newcomer, so each has a claim against the other.
 */
export function hasPriorClaim(owner: Claimant, newcomer: Claimant, since = owner.route.createdAt): boolean {
  return (
    since <= newcomer.route.createdAt &&
    owner.route.namespace !== newcomer.route.namespace &&
    // A route for every host would otherwise get the traffic of each team that came after it.
    (!owner.isFallback || newcomer.isFallback)
  );
}

export function groupOf({ gateway, id }: Place, hostname: string): string {
  return keyIn(gateway, id, hostname);
}

/** What a route puts on each listener. */
export function rulesByListener<Rule>(route: Route<Rule>): OnListener<Rule>[] {
  return [
    ...route.listeners.map((listener) => {
      const { rules, backends } = servedOn(route, listener);
      return { listener, rules, backends };
    }),
    ...(route.refusedOn ?? [])
      .filter(({ rules }) => rules.length > 0)
      .map(({ listener, rules }) => ({ listener, rules, backends: [], isRefused: true })),
  ];
}

export function routeHosts(route: Route<unknown>): Host[] {
  return rulesByListener(route).flatMap(({ listener }) =>
    route.hostnames
      .flatMap((each) => intersect(each, listener.hostname) ?? [])
      .map((hostname) => ({ listener: placeOf(listener), hostname })),
  );
}

function entriesOf<Rule>(route: Route<Rule>): Entry<Rule>[] {
  const { metadata, hostnames, besideRoutePolicies } = route;
  const id = idOf(route);
  const title = titleOf(route.kind, metadata);
  return rulesByListener(route).flatMap((each) =>
    hostnames
      .filter((hostname) => intersect(hostname, each.listener.hostname))
      .map((hostname) => ({
        ...each,
        hostname,
        group: groupOf(each.listener, hostname),
        id,
        route: metadata,
        title,
        besideRoutePolicies,
      })),
  );
}
