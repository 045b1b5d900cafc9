// Works out what a TLSRoute, a TCPRoute or a UDPRoute would take from its namespace's budget on each of its Gateways,
// as route-cost.ts does for HTTP. Each of the route's hostnames on each listener is an Envoy filter chain, with its own
// TLS context, IP lists and choice of backends. A "weight" is an estimate of what something costs Envoy, in bytes of
// memory. `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts).
import { sumBy, uniq } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { keyIn } from "../../ir/keys.ts";
import { allListeners, type CheckedGateway } from "../gateway/gateways.ts";
import { type ParentListener, terminatesTls } from "../gateway/listeners.ts";
import { ANY_HOST, intersect, isWildcard } from "../host/hostnames.ts";
import { udpPool } from "../host/stream/forwarding.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { routeKeyOf, type Route, servedOn } from "../route/routes.ts";
import type { StreamRule } from "../route/stream/stream-route.ts";
import { BackendWeigher } from "./backend-cost.ts";
import { KIB } from "./budget.ts";
import { depthWeight } from "./hostname-depth.ts";
import type { RouteCost } from "./route-cost.ts";
import { type ListItem, SharedListLimit } from "./shared-lists.ts";

const CHAIN = 27 * KIB;
const TLS_CONTEXT = 24 * KIB;
/** Each backend that a chain can choose. */
const BACKEND_CHOICE = 2 * KIB;
const ADDRESS_RANGE = 1 * KIB;
/**
 * The extra weight of each of a route's chains beyond `ORDINARY_CHAINS`. The time that Envoy takes to load a port's
 * chains grows faster than their number. This weight stands for that time.
 */
const FURTHER_CHAIN = 90 * KIB;
/** This many of a route's chains are not charged `FURTHER_CHAIN`. */
const ORDINARY_CHAINS = 2;

/**
 * The most TLSRoutes of one namespace for one wildcard on one Gateway. Only the oldest gets any traffic, but each is
 * compared for every hostname under the wildcard.
 */
const MAX_ROUTES_PER_WILDCARD = 64;

/** The filter chains that a route has on one listener. */
interface Chains {
  readonly count: number;
  /** The extra weight of their hostnames, for having very many labels. */
  readonly hostnamesWeight: number;
}

/** Weighs TLS, TCP and UDP routes. */
export class StreamRouteCosts {
  readonly #wildcardLimit: SharedListLimit<StreamRule>;
  /**
   * The number of address ranges in each policy's IP lists, by the name of the access listener that enforces them. A
   * rule's `ipChecks` are such names.
   */
  readonly #rangeCounts: Collection<number>;
  /** The weight of each TLS listener's certificates, by Gateway and listener id. */
  readonly #tlsWeights: Collection<{ readonly key: string; readonly weight: number }>;

  constructor(
    gateways: Collection<CheckedGateway>,
    accessListeners: Collection<AccessListenerDefinition>,
    private readonly backendWeigher: BackendWeigher,
    routes: Sources<Route<StreamRule>>,
  ) {
    this.#wildcardLimit = new SharedListLimit("wildcard", routes, {
      limit: MAX_ROUTES_PER_WILDCARD,
      itemsOf: wildcardItems,
      field: ["spec", "parentRefs"],
      messageFor: (list, namespace) =>
        `Namespace ${namespace} has reached its limit of ${MAX_ROUTES_PER_WILDCARD} TLSRoutes for ${list}. ` +
        "On each listener only the oldest gets traffic, so delete the others.",
    });
    this.#rangeCounts = derive(
      "rangeCounts",
      accessListeners,
      ({ ip }) => ip && (ip.allow?.length ?? 0) + ip.deny.length,
    );
    this.#tlsWeights = expand(
      "tlsListenerWeights",
      [gateways],
      (gateway) =>
        allListeners(gateway)
          .filter(({ protocol }) => protocol === "TLS")
          .map((listener) => ({ key: keyIn(listener.gateway, listener.id), weight: listener.tlsWeight })),
      ({ key }) => key,
    );
  }

  /** Returns the route's cost on each Gateway that it is attached to. */
  costsOf(route: Route<StreamRule>, read: Read): RouteCost[] {
    const { kind, metadata, hostnames } = route;
    const problem = this.#wildcardLimit.problemOf(read, route);
    return gatewaysOf(route.listeners).map((gateway) => {
      const listeners = route.listeners.filter((listener) => listener.gateway === gateway);
      // A route may have a thousand hostnames, so listeners with the same hostname share the work on them.
      const chainsByHostname = new Map(
        uniq(listeners.map(({ hostname }) => hostname)).map((hostname) => [hostname, chainsUnder(hostname, hostnames)]),
      );

      let chainCount = 0;
      let chainsWeight = 0;
      let forwardingWeight = 0;
      for (const listener of listeners) {
        const { count, hostnamesWeight } = chainsByHostname.get(listener.hostname) as Chains;
        chainCount += count;
        chainsWeight += hostnamesWeight + count * this.#chainWeight(read, listener);
        // These routes have nothing to match on, so only the first rule gets traffic. Its `shares` are its backends.
        forwardingWeight += count * this.#forwardingWeight(read, servedOn(route, listener).rules[0]);
      }
      const backends = listeners.flatMap((listener) => {
        const shares = servedOn(route, listener).rules[0]?.shares ?? [];
        return listener.protocol === "UDP" ? udpPool(listener, shares) : shares.flatMap(({ backend }) => backend ?? []);
      });
      return {
        gateway,
        namespace: metadata.namespace,
        route: routeKeyOf(route),
        kind,
        metadata,
        rulesWeight: FURTHER_CHAIN * Math.max(0, chainCount - ORDINARY_CHAINS) + chainsWeight + forwardingWeight,
        // A refused route normally keeps chains that close its connections. A route past the limit for a wildcard may
        // not, since those chains would exceed the same limit.
        refusedWeight: problem ? Infinity : chainsWeight,
        backends: this.backendWeigher.weigh(read, backends),
        problem,
      };
    });
  }

  /** Returns the weight of one filter chain on the listener, even if it only closes connections. */
  #chainWeight(read: Read, listener: ParentListener): number {
    if (!terminatesTls(listener)) return CHAIN;
    return CHAIN + TLS_CONTEXT + (read.get(this.#tlsWeights, keyIn(listener.gateway, listener.id))?.weight ?? 0);
  }

  /** Returns what a rule's IP lists and backends add to each chain. */
  #forwardingWeight(read: Read, rule: StreamRule | undefined): number {
    const ranges = sumBy(rule?.ipChecks ?? [], (name) => read.get(this.#rangeCounts, name) ?? 0);
    return BACKEND_CHOICE * (rule?.shares.length ?? 0) + ADDRESS_RANGE * ranges;
  }
}

/** Returns the chains that a route with these hostnames needs on a listener with that hostname. */
function chainsUnder(listenerHostname: string, routeHostnames: readonly string[]): Chains {
  const hosts = uniq(routeHostnames.flatMap((hostname) => intersect(hostname, listenerHostname) ?? []));
  return { count: hosts.length, hostnamesWeight: sumBy(hosts, depthWeight) };
}

function gatewaysOf(listeners: readonly ParentListener[]): string[] {
  return uniq(listeners.map(({ gateway }) => gateway));
}

/** A TLSRoute is one item in a list for each of its wildcards on each of its Gateways. */
function wildcardItems(route: Route<StreamRule>): ListItem[] {
  const tlsListeners = route.listeners.filter(({ protocol }) => protocol === "TLS");
  return gatewaysOf(tlsListeners).flatMap((gateway) =>
    route.hostnames.filter(isWildcard).map((hostname) => ({
      list: `${hostname === ANY_HOST ? "every hostname" : hostname} on Gateway ${gateway}`,
      item: routeKeyOf(route),
      size: 1,
    })),
  );
}
