// Encodes a port's *directory*: an internal listener that knows the hostnames of all the HTTPS listeners on that port.
// A request whose Host is not for its own listener is sent there. The directory answers 421 if the Host belongs to
// another listener, and 404 if it belongs to none. If each listener's routes listed all the other hostnames instead,
// the configuration would grow as the square of the number of listeners.
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { RouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { HttpConnectionManager_ServerHeaderTransformation } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { Listener } from "../../ir/gateway.ts";
import { withFinalDot } from "../../ir/host-header.ts";
import { internalCluster } from "./cluster-parts.ts";
import { encode, FROM_ADS } from "./common.ts";
import { INNER_LISTENER_OPTIONS } from "./http/message-options.ts";
import { fixedRoute, plainConnectionManager } from "./http/plain.ts";

/** The directory of one port. */
export interface Directory {
  readonly gateway: string;
  /** The name of its listener, its route configuration and its cluster. */
  readonly name: string;
  /** The server names of the port's filter chains, except those of TLS routes. */
  readonly hostnames: readonly string[];
}

/** Returns the name of the cluster by which a route reaches the directory of `port`. */
export function directoryName(port: number): string {
  return `directory-${port}`;
}

/**
 * Returns the directory of a port from its filter chains, or undefined if the port has fewer than two hostnames and
 * needs none.
 */
export function directoryFor({ gateway, port, chains }: Listener): Directory | undefined {
  // A "tcp" chain is that of a TCPRoute or a TLSRoute, which serves no HTTP.
  const hostnames = chains.filter(({ type }) => type !== "tcp").flatMap(({ serverName }) => serverName ?? []);
  return hostnames.length > 1 ? { gateway, name: directoryName(port), hostnames } : undefined;
}

/** Encodes the internal listener. The hostnames come by RDS, so that a change to them drains nothing. */
export function encodeDirectoryListener({ name }: Directory): Uint8Array {
  const manager = plainConnectionManager({
    ...INNER_LISTENER_OPTIONS,
    statPrefix: name,
    routeSpecifier: { case: "rds", value: { routeConfigName: name, configSource: FROM_ADS } },
    serverHeaderTransformation: HttpConnectionManager_ServerHeaderTransformation.PASS_THROUGH,
    upgradeConfigs: [{ upgradeType: "websocket" }],
  });
  return encode(ListenerSchema, {
    name,
    listenerSpecifier: { case: "internalListener", value: {} },
    filterChains: [{ filters: [manager] }],
  });
}

/** Encodes the routes, which answer 421 for every known hostname. Envoy itself answers 404 for any other. */
export function encodeDirectoryRoutes({ name, hostnames }: Directory): Uint8Array {
  return encode(RouteConfigurationSchema, {
    name,
    ignorePortInHostMatching: true,
    virtualHosts: [{ name, domains: hostnames.flatMap(withFinalDot), routes: [fixedRoute(421)] }],
  });
}

/** Encodes the cluster that leads to the internal listener. */
export function encodeDirectoryCluster({ name }: Directory): Uint8Array {
  return encode(ClusterSchema, internalCluster(name));
}
