// Tells a Host that belongs to another HTTPS listener of the port (421) from one that belongs to none (404). If each
// listener's routes listed all the others, that would grow as the square, so they ask one listener inside Envoy.
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { RouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { InternalListenerSchema } from "../../../api/envoy/envoy/extensions/bootstrap/internal_listener/v3/internal_listener_pb.ts";
import { HttpConnectionManager_ServerHeaderTransformation } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { Listener } from "../../ir/gateway.ts";
import { withFinalDot } from "../../ir/host-header.ts";
import { internalCluster } from "./cluster-parts.ts";
import { encode, FROM_ADS, pack } from "./common.ts";
import { fixedRoute, plainConnectionManager } from "./http/plain.ts";

export interface Directory {
  readonly gateway: string;
  /** That of its listener, its routes and its cluster. */
  readonly name: string;
  readonly hostnames: readonly string[];
}

export const INTERNAL_LISTENERS = {
  name: "envoy.bootstrap.internal_listener",
  typedConfig: pack(InternalListenerSchema, {}),
};

export function directoryName(port: number): string {
  return `directory-${port}`;
}

export function directoryOf({ gateway, port, chains }: Listener): Directory | undefined {
  const hostnames = chains.flatMap(({ type, serverName }) => (type === "tcp" ? [] : (serverName ?? [])));
  return hostnames.length > 1 ? { gateway, name: directoryName(port), hostnames } : undefined;
}

export function encodeDirectoryListener({ name }: Directory): Uint8Array {
  const manager = plainConnectionManager({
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

export function encodeDirectoryRoutes({ name, hostnames }: Directory): Uint8Array {
  return encode(RouteConfigurationSchema, {
    name,
    ignorePortInHostMatching: true,
    virtualHosts: [{ name, domains: hostnames.flatMap(withFinalDot), routes: [fixedRoute(421)] }],
  });
}

export function encodeDirectoryCluster({ name }: Directory): Uint8Array {
  return encode(ClusterSchema, internalCluster(name));
}
