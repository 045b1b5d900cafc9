// Makes the RDS resources from the IR's virtual hosts: one route configuration for each HTTP filter chain, and for a large
// one also its shards (xds/shards.ts). Each host is encoded by itself. The hosts' bytes are joined in two steps, into
// groups and then into route configurations, so that a change to one host joins and hashes only its own group again.
// A group is some of the exact hosts of one shard, or some of the wildcard hosts.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `expand` lists the
// items inside each value under keys of their own, and an `Index` groups values by a second key. `derive` is a cached
// map, which reruns for a key only when its value, or something that it looked up through `read`, changes.
import { crc32 } from "node:zlib";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { Listener } from "../../ir/gateway.ts";
import { answerAll, type LargeRouteConfiguration } from "../../ir/http.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import { Recovery } from "../recovery.ts";
import { digest, type Encoded, type Resource, versioned } from "../resource.ts";
import { routesNameOf, shardName, shardOf, SHARDS } from "../shards.ts";
import { concat } from "../wire.ts";
import type { PlacedGatewayWide, PlacedHost } from "./access/inline.ts";
import type { Placement } from "./access/placement.ts";
import { joinVirtualHosts, type RouteConfiguration } from "./http/route-configuration.ts";
import { encodeVirtualHost } from "./http/virtual-host.ts";
import { type EncodedHost, ROUTES_RECOVERY } from "./recovery-strategies.ts";

/** The most groups that one shard's hosts are in. A second hash of the hostname picks a host's. */
const GROUPS_PER_SHARD = 8;

/** Stands in a `shardKey` for the wildcard hosts, where exact hosts have their shard's number. */
const WILDCARDS = "*";

/** Some hosts of one route configuration, with their bytes joined. */
interface Group extends Encoded {
  readonly configurationKey: string;
  readonly shardKey: string;
  readonly members: readonly EncodedHost[];
}

interface GatewayRouteConfiguration extends RouteConfiguration {
  readonly gateway: string;
}

/** Returns the route configurations that `listeners` name, each with its hosts from `placement`. */
export function joinedRoutes(
  listeners: Collection<Listener>,
  placement: Placement,
  largeConfigurations: Collection<LargeRouteConfiguration>,
): Collection<Resource> {
  // The encoding of each virtual host. `encodeFailedHost` runs instead if `encodeHost` throws.
  const hosts = derive("encodedHosts", placement.virtualHosts, encodeHost, encodeFailedHost);
  const hostsByGroup = new Index(hosts, groupKeyOf);
  // One entry for each group that has a host.
  const groupKeys = expand(
    "bundleNames",
    [hosts],
    (encoded) => [
      { key: groupKeyOf(encoded), configurationKey: configurationKeyOf(encoded), shardKey: shardKeyOf(encoded) },
    ],
    ({ key }) => key,
  );
  // The joined bytes of each group, which are made again when one of its hosts changes, comes or goes.
  const groups = derive("bundles", groupKeys, ({ key, ...keys }, read): Group => {
    const members = read.lookup(hostsByGroup, key);
    const body = concat(members.map((member) => member.body));
    return { ...keys, ...versioned(body), members };
  });
  const groupsByShard = new Index(groups, ({ shardKey }) => shardKey);
  const groupsByConfiguration = new Index(groups, ({ configurationKey }) => configurationKey);

  // One entry for each HTTP filter chain. Its key equals the `configurationKey` of its groups.
  const configurations = expand("routeConfigurations", [listeners], routeConfigurationsOf, keyInGateway);
  const configurationsWithShards = derive("shardedConfigurations", largeConfigurations, ({ hasShards }, read, key) =>
    hasShards ? read.get(configurations, key) : undefined,
  );
  const shardNumbers = expand(
    "shardNumbers",
    [configurationsWithShards],
    (whole) => SHARDS.map((shard) => ({ whole, shard })),
    ({ whole, shard }) => keyIn(whole.gateway, whole.name, shard),
  );
  // `gatewayWide` is what the TrafficPolicies on the whole Gateway set. Every host carries the same value, so any host
  // will do. It is encoded once on each route configuration, be that the whole or a shard.
  function gatewayWideOf([group]: readonly Group[], read: Read): PlacedGatewayWide | undefined {
    const host = group?.members[0]?.host;
    return (
      host?.gatewayWide && {
        ...host.gatewayWide,
        inline: placement.inlineOf(host.gateway, host.gatewayWide.checks, read),
      }
    );
  }
  const shards = derive("joinedShards", shardNumbers, ({ whole, shard }, read) => {
    const own = [shard, WILDCARDS].flatMap((part) =>
      read.lookup(groupsByShard, keyIn(whole.gateway, whole.name, part)),
    );
    return joinGroups({ ...whole, name: shardName(routesNameOf(whole.name), shard) }, own, gatewayWideOf(own, read));
  });

  return derive("joinedHosts", configurations, (configuration, read, key) => {
    const { gateway, name } = configuration;
    const large = read.get(largeConfigurations, key);
    const sharding = large && {
      starts: large.startsSharding,
      shards: large.hasShards ? SHARDS.flatMap((shard) => read.get(shards, keyIn(gateway, name, shard)) ?? []) : [],
    };
    const own = read.lookup(groupsByConfiguration, key);
    return joinGroups({ ...configuration, name: routesNameOf(name) }, own, gatewayWideOf(own, read), sharding);
  });
}

function encodeHost(host: PlacedHost): EncodedHost {
  return { body: encodeVirtualHost(host), host };
}

/**
 * A host whose encoding throws answers 500. If it were left out, a less specific wildcard host would get its requests.
 */
function encodeFailedHost(host: PlacedHost): EncodedHost {
  return encodeHost({ ...host, rules: [answerAll(host.origin, 500)], auth: undefined });
}

function configurationKeyOf({ host }: EncodedHost): string {
  return keyIn(host.gateway, host.routeConfiguration);
}

function groupKeyOf(encoded: EncodedHost): string {
  return keyIn(shardKeyOf(encoded), crc32(encoded.host.hostname) % GROUPS_PER_SHARD);
}

function shardKeyOf({ host: { gateway, routeConfiguration, hostname } }: EncodedHost): string {
  return keyIn(gateway, routeConfiguration, hostname.startsWith("*") ? WILDCARDS : shardOf(hostname));
}

function routeConfigurationsOf({ gateway, chains, clients }: Listener): GatewayRouteConfiguration[] {
  const isBehindProxies = !!(clients.trustedHops ?? clients.trustedRanges);
  return chains
    .filter(({ type }) => type === "http")
    .map(({ name }) => ({ gateway, name, isBehindProxies, recordsForwardedFor: clients.recordsForwardedFor }));
}

function joinGroups(
  { gateway, ...configuration }: GatewayRouteConfiguration,
  groups: readonly Group[],
  gatewayWide: PlacedGatewayWide | undefined,
  sharding?: Resource["sharding"],
): Resource {
  const settings = joinVirtualHosts(configuration, [], gatewayWide);
  let body: Uint8Array | undefined;
  return {
    gateway,
    name: configuration.name,
    // A digest of digests, since hashing the whole body again would cost as much as all the hosts.
    version: digest([digest(settings), ...groups.map(({ version }) => version)].join()),
    // Proxies take either the whole or the shards, so the bytes are joined only when one asks.
    get body() {
      return (body ??= concat([settings, ...groups.map((group) => group.body)]));
    },
    // If a proxy rejects the routes, the xDS server uses this to encode them again with the faulty rules answering 500.
    recovery: new Recovery(ROUTES_RECOVERY, {
      ...configuration,
      gatewayWide,
      hosts: groups.map(({ members }) => members),
    }),
    sharding,
  };
}
