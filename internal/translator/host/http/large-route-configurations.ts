// Finds the route configurations that have so many hosts that a proxy is better off with them in shards (xds/shards.ts).
// Shards make a change cheaper and each request a little dearer, and every shard has a copy of the wildcard hosts.
//
// A "weight" is an estimate of what something costs Envoy, in bytes of memory (budget/rule-weight.ts).
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { sum } from "../../../collection/sum.ts";
import type { LargeRouteConfiguration, VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { KIB, MIB } from "../../budget/budget.ts";
import { HOST_WEIGHT, weightOfRules } from "../../budget/rule-weight.ts";
import { isWildcard } from "../hostnames.ts";

/** From this many exact hosts, a proxy starts to use shards. A change to the whole would take it about 15 ms. */
const START_HOSTS = 2000;
/** A proxy that uses shards keeps them down to this many, because each switch drains connections. */
const KEEP_HOSTS = 1500;

/**
 * The most that the wildcard hosts may weigh, for each exact host and in all. Their 32 copies then weigh no more than
 * as many exact hosts of one rule each, and at most 64 MiB.
 */
const WILDCARD_WEIGHT_PER_HOST = (9 * KIB) / 32;
const MAX_WILDCARD_WEIGHT = 2 * MIB;

/** Returns the route configurations with at least `KEEP_HOSTS` exact hosts, by `keyIn(gateway, name)`. */
export function largeRouteConfigurations(hosts: Collection<VirtualHost>): Collection<LargeRouteConfiguration> {
  const keyOf = (host: VirtualHost): string => keyIn(host.gateway, host.routeConfiguration);
  const exactCounts = sum("exactHostCounts", [hosts], (host) => (isWildcard(host.hostname) ? [] : [[keyOf(host), 1]]));
  const wildcardWeights = sum("wildcardHostWeights", [hosts], (host) =>
    isWildcard(host.hostname) ? [[keyOf(host), HOST_WEIGHT + weightOfRules(host.rules)]] : [],
  );
  return derive("largeRouteConfigurations", exactCounts, (count, read, key) => {
    if (count < KEEP_HOSTS) return undefined;
    const room = Math.min(count * WILDCARD_WEIGHT_PER_HOST, MAX_WILDCARD_WEIGHT);
    const hasShards = (read.get(wildcardWeights, key) ?? 0) <= room;
    return { hasShards, startsSharding: hasShards && count >= START_HOSTS };
  });
}
