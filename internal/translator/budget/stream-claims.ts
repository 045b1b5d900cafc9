// What a TLS, TCP or UDP route asks of each Gateway's budget, and what becomes of one for which there is no room.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { keyIn } from "../../ir/gateway.ts";
import { allListeners, type CheckedGateway } from "../gateways.ts";
import { ANY_HOST, intersect, isWildcard } from "../hostnames.ts";
import { type ParentListener, terminatesTls } from "../listeners.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { idOf, type Route, servedOn } from "../routes.ts";
import { poolOn } from "../stream/forwarding.ts";
import type { StreamRule } from "../stream/stream-route.ts";
import { KIB } from "./budget.ts";
import type { BackendScale, Claim } from "./claims.ts";
import { depthWeight } from "./hostname-depth.ts";
import { type Refusal, withoutGateway } from "./refusal.ts";
import { SharedLists } from "./shared-lists.ts";

/** Each hostname on each listener has a filter chain, with its own TLS context, IP lists and choice of backends. */
const CHAIN = 27 * KIB;
const TLS_CONTEXT = 24 * KIB;
const SHARE = 2 * KIB;
const ADDRESS_RANGE = 1 * KIB;
/** The time that Envoy takes to load a port's chains grows faster than their number. This stands for it, past an ordinary route's. */
const FURTHER_CHAIN = 90 * KIB;
const ORDINARY_CHAINS = 2;

/** Only the oldest gets any traffic, but each is compared for every hostname under the wildcard. */
const MAX_ROUTES_OF_WILDCARD = 64;

export class StreamClaims {
  readonly #wildcards: SharedLists<StreamRule>;
  readonly #rangeCounts: Collection<number>;
  readonly #listeners: Collection<{ readonly key: string; readonly weight: number }>;

  constructor(
    gateways: Collection<CheckedGateway>,
    checkpoints: Collection<CheckpointDefinition>,
    private readonly scale: BackendScale,
    routes: Sources<Route<StreamRule>>,
  ) {
    this.#wildcards = new SharedLists("wildcard", routes, {
      limit: MAX_ROUTES_OF_WILDCARD,
      itemsOf: (route) =>
        gatewaysOf(route, ({ protocol }) => protocol === "TLS").flatMap((gateway) =>
          route.hostnames
            .filter(isWildcard)
            .map((hostname) => ({ list: `${describe(hostname)} on Gateway ${gateway}`, item: idOf(route), size: 1 })),
        ),
      messageFor: (list, namespace) =>
        `Namespace ${namespace} has reached its limit of ${MAX_ROUTES_OF_WILDCARD} TLSRoutes for ${list}. ` +
        "On each listener only the oldest gets traffic, so delete the others.",
    });
    this.#rangeCounts = derive("rangeCounts", checkpoints, ({ ip }) => ip && (ip.allow?.length ?? 0) + ip.deny.length);
    this.#listeners = expand(
      "tlsListenerWeights",
      [gateways],
      (gateway) =>
        allListeners(gateway)
          .filter(({ protocol }) => protocol === "TLS")
          .map((each) => ({ key: keyIn(each.gateway, each.id), weight: each.tlsWeight })),
      ({ key }) => key,
    );
  }

  of(route: Route<StreamRule>, read: Read): Claim[] {
    const { metadata, hostnames } = route;
    const refusal = this.#wildcards.refusalOf(read, route);
    return gatewaysOf(route).map((gateway) => {
      const listeners = route.listeners.filter((listener) => listener.gateway === gateway);
      const sizes = new Map(
        [...new Set(listeners.map(({ hostname }) => hostname))].map((own) => {
          const hosts = [...new Set(hostnames.flatMap((each) => intersect(each, own) ?? []))];
          return [own, { count: hosts.length, depth: hosts.reduce((sum, host) => sum + depthWeight(host), 0) }];
        }),
      );
      const onChains = (weightOn: (listener: ParentListener) => number): number =>
        listeners.reduce((sum, listener) => {
          const { count = 0, depth = 0 } = sizes.get(listener.hostname) ?? {};
          return sum + depth + count * weightOn(listener);
        }, 0);
      const chains = listeners.reduce((sum, { hostname }) => sum + (sizes.get(hostname)?.count ?? 0), 0);
      const backends = listeners.flatMap((listener) => {
        const shares = servedOn(route, listener).rules[0]?.shares ?? [];
        return listener.protocol === "UDP" ? poolOn(listener, shares) : shares.flatMap(({ backend }) => backend ?? []);
      });
      return {
        gateway,
        namespace: metadata.namespace,
        route: idOf(route),
        metadata,
        rules:
          FURTHER_CHAIN * Math.max(0, chains - ORDINARY_CHAINS) +
          onChains((each) => this.#chainWeight(read, each) + this.#choiceWeight(read, servedOn(route, each).rules)),
        // Closed, it would still be one more route for the wildcard.
        closed: refusal ? Infinity : onChains((each) => this.#chainWeight(read, each)),
        backends: this.scale.weigh(read, backends),
        refusal,
      };
    });
  }

  #chainWeight(read: Read, listener: ParentListener): number {
    if (!terminatesTls(listener)) return CHAIN;
    return CHAIN + TLS_CONTEXT + (read.get(this.#listeners, keyIn(listener.gateway, listener.id))?.weight ?? 0);
  }

  #choiceWeight(read: Read, [rule]: readonly StreamRule[]): number {
    const ranges = (rule?.ipChecks ?? []).reduce((sum, name) => sum + (read.get(this.#rangeCounts, name) ?? 0), 0);
    return SHARE * (rule?.shares.length ?? 0) + ADDRESS_RANGE * ranges;
  }
}

function gatewaysOf({ listeners }: Route<StreamRule>, counts = (_: ParentListener) => true): string[] {
  return [...new Set(listeners.filter(counts).map(({ gateway }) => gateway))];
}

function describe(hostname: string): string {
  return hostname === ANY_HOST ? "every hostname" : hostname;
}

/** The route without that Gateway. If there is room, it keeps its hostnames there, and their connections are closed. */
export function refuseStream(route: Route<StreamRule>, { gateway, message, keepsMatches }: Refusal): Route<StreamRule> {
  const closed = route.rules.slice(0, 1).map(({ origin }) => ({ origin, shares: [] }));
  const refusedOn = route.listeners
    .filter((listener) => listener.gateway === gateway)
    .map((listener) => {
      const inherited = new Set(listener.policy?.guards.map(({ check }) => check.name));
      const isProtected = !!servedOn(route, listener).rules[0]?.ipChecks?.some((name) => !inherited.has(name));
      return { listener, rules: keepsMatches ? closed : [], isProtected };
    });
  const consequence =
    !keepsMatches && refusedOn.some(({ isProtected }) => isProtected)
      ? " It has an IP list, so until then, routes of its namespace that might get its connections close them."
      : "";
  return withoutGateway(route, gateway, refusedOn, message + consequence);
}
