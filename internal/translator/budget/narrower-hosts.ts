// Counts and lists the hosts under each wildcard on each listener, such as `a.example.com` and `b.example.com` under
// `*.example.com`. Each of them needs a copy of every route with that wildcard. copies.ts uses the counts to see
// whether a namespace's copies fit its budget, and the list, which has each host's age, to choose among the hosts if
// they do not.
//
// A "host" is one hostname on one listener. A route is "protected" if it has access control of its own. `derive` is a
// cached map over a collection, and `expand` a cached flatMap with new keys (see collection/collection.ts). `sum` keeps
// running totals, and an `Index` looks values up by another key.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import type { HttpRule } from "../../ir/http.ts";
import { compareText, type ObjectMeta } from "../../table/resources.ts";
import { coveringHostnames, intersect } from "../host/hostnames.ts";
import { hostKey, type Host, routeHosts, rulesByListener } from "../host/hosts.ts";
import { matchesAll } from "../route/http/matches.ts";
import type { Route } from "../route/routes.ts";

/** A host that may need copies of routes with a wider hostname. */
export interface NarrowerHost {
  /** Its `hostKey`. */
  readonly key: string;
  /** The `hostKey` of each wildcard that covers it on its listener. */
  readonly wildcards: readonly string[];
  /**
   * Whether one of its own rules takes every request. The host then needs copies only of protected routes, since only
   * those can override that rule.
   */
  readonly hasCatchAll: boolean;
  /** When the oldest route that names its hostname was created, in milliseconds. */
  readonly since: number;
  /** The namespace of that route. */
  readonly namespace: string;
  /** How many older hostnames that namespace has on the Gateway. */
  readonly olderHostnames: number;
  /**
   * Like `since`, but among the routes that were never edited, since an edit may have added the hostname at any time.
   */
  readonly certainSince: number;
}

/** The part of a route that tells the age of its hostnames. Most edits leave it as it is, and so rerun nothing here. */
interface RouteHostnames extends Pick<ObjectMeta, "namespace" | "createdAt"> {
  readonly hostnames: readonly string[];
  readonly gateways: Route<HttpRule>["gateways"];
  readonly isEdited: boolean;
}

/** Later than any time. Unlike Infinity, it can be subtracted from itself. */
const NEVER = Number.MAX_SAFE_INTEGER;
/** The one key of an index that is read as a whole. */
const ALL_ROUTES = "";

/** Keeps track of the HTTP hosts of all Gateways, by the wildcards that cover them. */
export class NarrowerHosts {
  readonly #byGateway: Index<Host>;
  /** The hosts with a rule that takes every request. */
  readonly #withCatchAll: Collection<Host>;
  /** The number of hosts under each wildcard. */
  readonly #counts: Collection<number>;
  /** How many of those have a rule that takes every request. */
  readonly #catchAllCounts: Collection<number>;
  /** One index for each kind of route. */
  readonly #routeHostnames: readonly Index<RouteHostnames>[];

  /** `otherHosts` are those that exist without a route, such as each listener's own hostname. */
  constructor(otherHosts: Sources<readonly Host[]>, routes: Sources<Route<HttpRule>>) {
    const hosts = expand<readonly Host[] | Route<HttpRule>, Host>(
      "requestedHosts",
      [...otherHosts, ...routes],
      // A source's value is either a route or a ready list of hosts.
      (routeOrHosts) => ("rules" in routeOrHosts ? routeHosts(routeOrHosts) : routeOrHosts),
      keyOfHost,
    );
    const oneUnderEachWildcard = (host: Host): Amount[] => wildcardsOver(host).map((wildcard) => [wildcard, 1]);
    this.#byGateway = new Index(hosts, ({ listener }) => listener.gateway);
    this.#withCatchAll = expand("catchAllHosts", routes, hostsWithCatchAll, keyOfHost);
    this.#counts = sum("narrowerHostCounts", [hosts], oneUnderEachWildcard);
    this.#catchAllCounts = sum("catchAllCounts", [this.#withCatchAll], oneUnderEachWildcard);
    this.#routeHostnames = routes.map(
      (source) => new Index(derive(`${source.name}Namings`, source, toRouteHostnames), () => ALL_ROUTES),
    );
  }

  /** Returns how many hosts need a copy of a route. `wildcard` is the `hostKey` of its listener and its wildcard. */
  count(read: Read, wildcard: string, isProtected: boolean): number {
    const hosts = read.get(this.#counts, wildcard) ?? 0;
    return isProtected ? hosts : hosts - (read.get(this.#catchAllCounts, wildcard) ?? 0);
  }

  /** Returns all the hosts of a Gateway. This reads every route, so call it only if some copies there do not fit. */
  list(read: Read, gateway: string): NarrowerHost[] {
    const oldestRoutes = new Map<string, RouteHostnames>();
    const certainSince = new Map<string, number>();
    for (const route of this.#routeHostnames.flatMap((index) => read.lookup(index, ALL_ROUTES))) {
      if (!route.gateways.includes(gateway)) continue;
      for (const hostname of route.hostnames) {
        if (route.createdAt < (oldestRoutes.get(hostname)?.createdAt ?? NEVER)) oldestRoutes.set(hostname, route);
        if (!route.isEdited) certainSince.set(hostname, Math.min(certainSince.get(hostname) ?? NEVER, route.createdAt));
      }
    }
    const ages = hostnameAges(oldestRoutes);
    return read.lookup(this.#byGateway, gateway).map((host) => ({
      key: keyOfHost(host),
      wildcards: wildcardsOver(host),
      hasCatchAll: !!read.get(this.#withCatchAll, keyOfHost(host)),
      ...(ages.get(host.hostname) ?? NAMED_BY_NO_ROUTE),
      certainSince: certainSince.get(host.hostname) ?? NEVER,
    }));
  }
}

type HostnameAge = Pick<NarrowerHost, "since" | "namespace" | "olderHostnames">;

const NAMED_BY_NO_ROUTE: HostnameAge = { since: NEVER, namespace: "", olderHostnames: NEVER };

/** Returns the age of each hostname, given the oldest route that names it. */
function hostnameAges(oldestRoutes: ReadonlyMap<string, RouteHostnames>): Map<string, HostnameAge> {
  const byAge = [...oldestRoutes].sort(
    ([hostnameA, routeA], [hostnameB, routeB]) =>
      routeA.createdAt - routeB.createdAt || compareText(hostnameA, hostnameB),
  );
  const countByNamespace = new Map<string, number>();
  const ages = new Map<string, HostnameAge>();
  for (const [hostname, { namespace, createdAt }] of byAge) {
    const olderHostnames = countByNamespace.get(namespace) ?? 0;
    countByNamespace.set(namespace, olderHostnames + 1);
    ages.set(hostname, { since: createdAt, namespace, olderHostnames });
  }
  return ages;
}

function toRouteHostnames({ metadata, hostnames, gateways }: Route<HttpRule>): RouteHostnames {
  const { namespace, createdAt, generation } = metadata;
  return { namespace, createdAt, hostnames, gateways, isEdited: generation > 1 };
}

function keyOfHost({ listener, hostname }: Host): string {
  return hostKey(listener, hostname);
}

/**
 * Returns the keys of the wildcards that cover a host, up to the listener's own hostname. A route with a still wider
 * hostname is counted under the listener's.
 */
function wildcardsOver({ listener, hostname }: Host): string[] {
  const wider = coveringHostnames(hostname).slice(1);
  return wider.slice(0, wider.indexOf(listener.hostname) + 1).map((wildcard) => hostKey(listener, wildcard));
}

/** Returns the hosts that the route names itself, on the listeners where one of its rules takes every request. */
function hostsWithCatchAll(route: Route<HttpRule>): Host[] {
  return rulesByListener(route)
    .filter(({ rules }) => rules.some(({ match }) => matchesAll(match)))
    .flatMap(({ listener }) =>
      route.hostnames
        .filter((hostname) => intersect(hostname, listener.hostname) === hostname)
        .map((hostname) => ({ listener, hostname })),
    );
}
