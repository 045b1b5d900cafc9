// Makes the RDS resources from the IR's virtual hosts: one route configuration for each HTTP filter chain.
// Each host is encoded by itself. The hosts' bytes are joined in two steps, into shards and then into the configuration,
// so that a change to one host joins and hashes only the hosts of its own shard again.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `expand` lists the
// items inside each value under keys of their own, and an `Index` groups values by a second key. `derive` is a cached
// map, which reruns for a key only when its value, or something that it looked up through `read`, changes.
import { crc32 } from "node:zlib";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import type { Listener } from "../../ir/gateway.ts";
import { answerAll, type VirtualHost } from "../../ir/http.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import { Recovery } from "../recovery.ts";
import { digest, type Encoded, type Resource, versioned } from "../resource.ts";
import { concat } from "../wire.ts";
import { joinVirtualHosts, type RouteConfiguration } from "./http/route-configuration.ts";
import { encodeVirtualHost } from "./http/virtual-host.ts";
import { type EncodedHost, ROUTES_RECOVERY } from "./recovery-strategies.ts";

/** The most shards that one route configuration has. A hash of the hostname picks a host's. */
const SHARDS = 128;

/** Some hosts of one route configuration, with their bytes joined. */
interface Shard extends Encoded {
  readonly configurationKey: string;
  readonly members: readonly EncodedHost[];
}

/** Returns the route configurations that `listeners` name, each with its hosts from `virtualHosts`. */
export function joinedRoutes(
  listeners: Collection<Listener>,
  virtualHosts: Collection<VirtualHost>,
): Collection<Resource> {
  // The encoding of each virtual host. `encodeFailedHost` runs instead if `encodeHost` throws.
  const hosts = derive("encodedHosts", virtualHosts, encodeHost, encodeFailedHost);
  const hostsByShard = new Index(hosts, shardKeyOf);
  // One entry for each shard that has a host.
  const shardKeys = expand(
    "bundleNames",
    [hosts],
    (encoded) => [{ key: shardKeyOf(encoded), configurationKey: configurationKeyOf(encoded) }],
    ({ key }) => key,
  );
  // The joined bytes of each shard, which are made again when one of its hosts changes, comes or goes.
  const shards = derive("bundles", shardKeys, ({ key, configurationKey }, read): Shard => {
    const members = read.lookup(hostsByShard, key);
    const body = concat(members.map((member) => member.body));
    return { configurationKey, ...versioned(body), members };
  });
  const shardsByConfiguration = new Index(shards, ({ configurationKey }) => configurationKey);

  // One entry for each HTTP filter chain. Its key equals the `configurationKey` of its shards.
  const configurations = expand("routeConfigurations", [listeners], routeConfigurationsOf, keyInGateway);
  return derive("joinedHosts", configurations, ({ gateway, ...configuration }, read, key) =>
    joinShards(gateway, configuration, read.lookup(shardsByConfiguration, key)),
  );
}

function encodeHost(host: VirtualHost): EncodedHost {
  return { body: encodeVirtualHost(host), host };
}

/**
 * A host whose encoding throws answers 500. If it were left out, a less specific wildcard host would get its requests.
 */
function encodeFailedHost(host: VirtualHost): EncodedHost {
  return encodeHost({ ...host, rules: [answerAll(host.origin, 500)], auth: undefined });
}

function configurationKeyOf({ host }: EncodedHost): string {
  return keyIn(host.gateway, host.routeConfiguration);
}

function shardKeyOf({ host }: EncodedHost): string {
  return keyIn(host.gateway, host.routeConfiguration, crc32(host.hostname) % SHARDS);
}

function routeConfigurationsOf({ gateway, chains, clients }: Listener): (RouteConfiguration & { gateway: string })[] {
  const isBehindProxies = !!(clients.trustedHops ?? clients.trustedRanges);
  return chains.filter(({ type }) => type === "http").map(({ name }) => ({ gateway, name, isBehindProxies }));
}

function joinShards(gateway: string, configuration: RouteConfiguration, shards: readonly Shard[]): Resource {
  // `gatewayWide` is what the TrafficPolicies on the whole Gateway set. Every host carries the same value, so any host
  // will do. It is encoded once, on the route configuration.
  const gatewayWide = shards[0]?.members[0]?.host.gatewayWide;
  const versionWithoutHosts = digest(joinVirtualHosts(configuration, [], gatewayWide));
  const bodies = shards.map(({ body }) => body);
  return {
    gateway,
    name: configuration.name,
    // A digest of digests, since hashing the whole body again would cost as much as all the hosts.
    version: digest([versionWithoutHosts, ...shards.map(({ version }) => version)].join()),
    body: joinVirtualHosts(configuration, bodies, gatewayWide),
    // If a proxy rejects the routes, the xDS server uses this to encode them again with the faulty rules answering 500.
    recovery: new Recovery(ROUTES_RECOVERY, { ...configuration, hosts: shards.map(({ members }) => members) }),
  };
}
