// Works out which hosts a Gateway has, and which routes apply to each. A host is one hostname on one listener. It
// becomes an Envoy virtual host (http/virtual-hosts.ts) or a filter chain (stream/streams.ts), since the Host header
// and SNI follow the same rules. Routes are indexed by hostname here,
// so that editing a route reruns only its own hosts.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts). An `Index` looks values up by another key, and a lookup through `read` makes the caller
// rerun when the result changes.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { Backend } from "../../ir/backend.ts";
import type { AccessLog } from "../../ir/clients.ts";
import type { ExternalAuth } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { refTo, titleOf } from "../../object/ref.ts";
import { compareText, type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import { translateClientSettings } from "../gateway/clients.ts";
import { hostnameOwners } from "../gateway/conflicts.ts";
import { allListeners, type CheckedGateway } from "../gateway/gateways.ts";
import { type ListenerRef, listenerRefOf, type ParentListener, portNameOf } from "../gateway/listeners.ts";
import type { EffectivePolicy } from "../policy/traffic/effective-policy.ts";
import { routeKeyOf, type Route, type Served, servedOn } from "../route/routes.ts";
import { ANY_HOST, coveringHostnames, intersect } from "./hostnames.ts";

/** One hostname on one listener. The hostname may be a wildcard. */
export interface Host {
  readonly listener: ListenerRef;
  readonly hostname: string;
}

/**
 * The listener that has a hostname on a port, with the settings that its hosts need. A listener that is refused still
 * has its hostname, so that its traffic never reaches a wider listener.
 */
export interface HostnameOwner extends ListenerRef {
  /** Whether the listener is invalid or over its budget, and so serves no routes. */
  readonly refused: boolean;
  /** Whether each route rule has metrics of its own. */
  readonly ruleMetrics: boolean;
  readonly accessLog?: AccessLog;
  /** The Gateway's idle timeout for TCP connections, as a duration such as "1h". */
  readonly tcpIdle?: string;
  /** The Gateway's idle timeout for HTTP requests. */
  readonly requestIdleMs: number;
  /** The listener's ExternalAuth filters. */
  readonly auth: readonly ExternalAuth[];
  /** The merged TrafficPolicies of the listener and of the objects above it. */
  readonly policy?: EffectivePolicy;
  /** Whether the operator has said that no backend reads `%2F` as a slash (`escapedSlashes: Keep`). */
  readonly keepsEscapes: boolean;
}

/** The rules and backends that a route has on one listener. */
interface RulesOnListener<Rule> extends Served<Rule> {
  readonly listener: ParentListener;
  /** The route is over its namespace's budget, and these rules answer 500 in its place. */
  readonly isRefused?: boolean;
}

/**
 * A route on one listener, under one of the route's own hostnames. Two listeners and three hostnames make six entries.
 */
export interface RouteEntry<Rule> extends RulesOnListener<Rule> {
  readonly hostname: string;
  /** The `hostKey` of the listener and the hostname. */
  readonly hostKey: string;
  /** Tells the route from others of any kind. */
  readonly id: string;
  readonly route: ObjectMeta;
  /** The route's title, as in "HTTPRoute default/web". */
  readonly title: string;
  /** Set if the route has a wildcard or no hostname, and some TrafficPolicy of its namespace targets a route. */
  readonly besideRoutePolicies?: boolean;
}

/** A route as one host sees it. */
export interface HostRoute {
  readonly route: ObjectMeta;
  /** The narrowest of the route's own hostnames that covers the host. */
  readonly hostname: string;
  /** Neither the route nor its listener names a hostname, so it is a fallback for every host. */
  readonly isFallback: boolean;
  readonly backends: readonly Backend[];
}

/** Returns the listener that has each hostname, keyed by Gateway, port and hostname. */
export function hostnameOwnerCollection(gateways: Collection<CheckedGateway>): Collection<HostnameOwner> {
  const ownersIn = (gateway: CheckedGateway): HostnameOwner[] =>
    hostnameOwners(allListeners(gateway)).map((listener) => ({
      ...listenerRefOf(listener),
      refused: !!listener.refusal,
      auth: listener.auth,
      policy: listener.policy,
      keepsEscapes: translateClientSettings(gateway.config).escapedSlashes.value === "Keep",
      ruleMetrics: !!gateway.config.metrics?.perRoute,
      accessLog: gateway.accessLog,
      tcpIdle: gateway.config.timeouts?.tcpIdle,
      requestIdleMs: translateClientSettings(gateway.config).requestIdleMs.value,
    }));
  return expand("hostOwners", [gateways], ownersIn, (owner) => keyIn(owner.gateway, portNameOf(owner), owner.hostname));
}

/**
 * Returns the listener that gets a host's traffic: the one on the same port with the narrowest hostname that covers the
 * host. It may be another than `host.listener`.
 */
export function findOwner(
  owners: Collection<HostnameOwner>,
  read: Read,
  { listener, hostname }: Host,
): HostnameOwner | undefined {
  for (const candidate of coveringHostnames(hostname)) {
    const owner = read.get(owners, keyIn(listener.gateway, portNameOf(listener), candidate));
    if (owner) return owner;
  }
  return undefined;
}

/** The hosts of all Gateways for one family of routes (HTTP and gRPC, or TLS, TCP and UDP), and the routes on each. */
export class Hosts<Rule> {
  /** Every host, by `hostKey`. */
  readonly all: Collection<Host>;
  /** Every route on every listener under each of its hostnames, by `hostKey` and route id. */
  readonly entries: Collection<RouteEntry<Rule>>;
  readonly #entriesByHost: Index<RouteEntry<Rule>>;

  /** `otherHosts` are those that must exist even if no route names them, such as each listener's own hostname. */
  constructor(name: string, otherHosts: Sources<readonly Host[]>, routes: Sources<Route<Rule>>) {
    this.entries = expand(`${name}Entries`, routes, routeEntries, (entry) => keyIn(entry.hostKey, entry.id));
    this.#entriesByHost = new Index(this.entries, (entry) => entry.hostKey);
    this.all = expand<readonly Host[] | Route<Rule>, Host>(
      `${name}Hosts`,
      [...otherHosts, ...routes],
      // A source's value is either a route or a ready list of hosts.
      (routeOrHosts) => ("rules" in routeOrHosts ? routeHosts(routeOrHosts) : routeOrHosts),
      ({ listener, hostname }) => hostKey(listener, hostname),
    );
  }

  /** Returns the routes that name exactly the host's hostname. */
  entriesAt(read: Read, { listener, hostname }: Host): RouteEntry<Rule>[] {
    return read.lookup(this.#entriesByHost, hostKey(listener, hostname));
  }

  /**
   * Returns all the routes that apply to a host, in one list for each hostname that covers it. For `a.example.com`,
   * those are the routes for that name, for `*.example.com`, for `*.com`, and with no hostname. The index of a list is
   * called its rank. The Gateway API puts all rules of a lower rank first.
   */
  entriesByRank(read: Read, { listener, hostname }: Host): RouteEntry<Rule>[][] {
    return coveringHostnames(hostname).map((wider) => this.entriesAt(read, { listener, hostname: wider }));
  }
}

/** Takes the lists of `entriesByRank`, and returns the rules of each list, oldest route first. */
export function rulesByRank<Rule>(entriesByRank: readonly (readonly RouteEntry<Rule>[])[]): Rule[][] {
  // A route with several hostnames that cover the host counts only under the narrowest.
  const seen = new Set<string>();
  const isFirstOfRoute = ({ id }: RouteEntry<Rule>): boolean => {
    if (seen.has(id)) return false;
    seen.add(id);
    return true;
  };
  return entriesByRank.map((entries) =>
    entries
      .filter(isFirstOfRoute)
      .sort((a, b) => oldestFirst(a.route, b.route) || compareText(a.id, b.id))
      .flatMap((entry) => entry.rules),
  );
}

/** Takes the lists of `entriesByRank`, and returns their routes by title, as in "HTTPRoute default/web". */
export function routesByTitle(entriesByRank: readonly (readonly RouteEntry<unknown>[])[]): Map<string, HostRoute> {
  const routes = new Map<string, HostRoute>();
  // Widest first, so that a route's narrowest hostname is the one that stays.
  for (const { title, route, hostname, listener, backends } of entriesByRank.toReversed().flat()) {
    const isFallback = hostname === ANY_HOST && listener.hostname === ANY_HOST;
    routes.set(title, { route, hostname, isFallback, backends });
  }
  return routes;
}

/** Returns the key of a hostname on a listener, under which collections keep a host. */
export function hostKey({ gateway, id }: ListenerRef, hostname: string): string {
  return keyIn(gateway, id, hostname);
}

/** Returns the rules that a route has on each listener, including the listeners where it is over its budget. */
export function rulesByListener<Rule>(route: Route<Rule>): RulesOnListener<Rule>[] {
  const admitted = route.listeners.map((listener) => {
    const { rules, backends } = servedOn(route, listener);
    return { listener, rules, backends };
  });
  const refused = (route.refusedOn ?? [])
    .filter(({ rules }) => rules.length > 0)
    .map(({ listener, rules }) => ({ listener, rules, backends: [], isRefused: true }));
  return [...admitted, ...refused];
}

/** Returns the hosts that a route needs: each of its hostnames on each of its listeners, narrowed to the listener's. */
export function routeHosts(route: Route<unknown>): Host[] {
  return rulesByListener(route).flatMap(({ listener }) =>
    route.hostnames
      .flatMap((hostname) => intersect(hostname, listener.hostname) ?? [])
      .map((hostname) => ({ listener: listenerRefOf(listener), hostname })),
  );
}

function routeEntries<Rule>(route: Route<Rule>): RouteEntry<Rule>[] {
  const { metadata, hostnames, besideRoutePolicies } = route;
  const id = routeKeyOf(route);
  const title = titleOf(refTo(route.kind, metadata));
  return rulesByListener(route).flatMap((onListener) =>
    hostnames
      .filter((hostname) => intersect(hostname, onListener.listener.hostname))
      .map((hostname) => ({
        ...onListener,
        hostname,
        hostKey: hostKey(onListener.listener, hostname),
        id,
        route: metadata,
        title,
        besideRoutePolicies,
      })),
  );
}
