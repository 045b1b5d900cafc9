// Joins encoded hosts into route configurations in two steps, so that a change touches its own bundle and not every host.
import { crc32 } from "node:zlib";
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn, keyInGateway, type Listener } from "../../ir/gateway.ts";
import { answerAll, type VirtualHost } from "../../ir/http.ts";
import { digest, Makeup, type Resource, versioned } from "../resource.ts";
import { concat } from "../wire.ts";
import { joinVirtualHosts } from "./http/route-configuration.ts";
import { encodeVirtualHost } from "./http/virtual-host.ts";
import { type EncodedHost, ROUTES } from "./recipes.ts";

const BUNDLES = 128;

export function joinedRoutes(
  listeners: Collection<Listener>,
  virtualHosts: Collection<VirtualHost>,
): Collection<Resource> {
  const hosts = derive("encodedHosts", virtualHosts, encodeHost, (host) =>
    encodeHost({ ...host, rules: [answerAll(host.origin, 500)], auth: undefined }),
  );
  const hostsByBundle = new Index(hosts, bundleOf);
  const bundleNames = expand("bundleNames", [hosts], (each) => [bundleOf(each)], String);
  const bundles = derive("bundles", bundleNames, (name, read) => {
    const members = read.lookup(hostsByBundle, name);
    const body = concat(members.map((each) => each.body));
    return { configuration: name.slice(0, name.lastIndexOf("|")), ...versioned(body), members };
  });
  const bundlesByConfiguration = new Index(bundles, ({ configuration }) => configuration);

  const named = expand(
    "routeConfigurations",
    [listeners],
    ({ gateway, chains, clients }) => {
      const isBehindProxies = !!(clients.trustedHops ?? clients.trustedRanges);
      return chains.filter(({ type }) => type === "http").map(({ name }) => ({ gateway, name, isBehindProxies }));
    },
    keyInGateway,
  );
  return derive("joinedHosts", named, ({ gateway, ...configuration }, read, key) => {
    const parts = read.lookup(bundlesByConfiguration, key);
    const { gatewayWide } = parts[0]?.members[0]?.host ?? {};
    return {
      gateway,
      name: configuration.name,
      version: digest(
        [digest(joinVirtualHosts(configuration, [], gatewayWide)), ...parts.map(({ version }) => version)].join(),
      ),
      body: joinVirtualHosts(
        configuration,
        parts.map(({ body }) => body),
        gatewayWide,
      ),
      makeup: new Makeup(ROUTES, { ...configuration, hosts: parts.map(({ members }) => members) }),
    };
  });
}

function encodeHost(host: VirtualHost): EncodedHost {
  return { body: encodeVirtualHost(host), host };
}

function bundleOf({ host: { gateway, routeConfiguration, hostname } }: EncodedHost): string {
  return keyIn(gateway, routeConfiguration, crc32(hostname) % BUNDLES);
}
