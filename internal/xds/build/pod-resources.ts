// The static listeners and clusters of a proxy in a pod. Envoy's admin interface is on a Unix socket, which no other pod
// and no backend can reach; these pass on just a few requests to it that change nothing.
import type { Bootstrap_StaticResourcesSchema } from "../../../api/envoy/envoy/config/bootstrap/v3/bootstrap_pb.ts";
import type { FilterChainSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import type { HeaderMatcherSchema, RouteSchema } from "../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { RouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { HTTPFaultSchema } from "../../../api/envoy/envoy/extensions/filters/http/fault/v3/fault_pb.ts";
import { DUMP_HEADER, DUMP_PATHS } from "../dump/requests.ts";
import { staticCluster } from "./cluster-parts.ts";
import {
  encode,
  type Extension,
  extension,
  FROM_ADS,
  type Init,
  seconds,
  socketAddress,
  unixSocket,
} from "./common.ts";
import { ADMIN_CLUSTER, type Drain, drainFilter, PAUSE_CLUSTER, PAUSE_SECONDS } from "./drain.ts";
import { dumpFilter } from "./dump-filter.ts";
import { http2Limits } from "./flow-control.ts";
import { headerMatcher } from "./http/matches.ts";
import { plainConnectionManager } from "./http/plain.ts";

export const METRICS_PORT = 19002;
export const HEALTH_PORT = 19003;
export const ADMIN_SOCKET = "@postern-admin";
const PAUSE_SOCKET = "@postern-pause";
const LOOPBACK = [
  { addressPrefix: "127.0.0.1", prefixLen: 32 },
  { addressPrefix: "::1", prefixLen: 128 },
];

/** An overloaded proxy must still answer probes, report its metrics and drain. */
const DESPITE_OVERLOAD = { bypassOverloadManager: true, ignoreGlobalConnLimit: true };

/** The health port's routes. They travel by RDS, so that Postern can keep a pod unready: Envoy starts even after a NACK. */
export const READINESS = "readiness";

/**
 * For the kubelet's probe. Unlike `/ready`, it passes during a drain: kube-proxy drops what a load balancer still sends
 * to a node once that node's last pod fails its probe.
 */
export const SERVING_PATH = "/serving";

export function encodeReadiness(): Uint8Array {
  const serving: Init<typeof RouteSchema> = {
    match: { pathSpecifier: { case: "path", value: SERVING_PATH } },
    action: { case: "directResponse", value: { status: 200 } },
  };
  const routes = [toAdmin("/ready", "/ready"), serving];
  return encode(RouteConfigurationSchema, {
    name: READINESS,
    virtualHosts: [{ name: READINESS, domains: ["*"], routes }],
  });
}

export function podResources(
  address: string,
  drain: Drain,
): Pick<Init<typeof Bootstrap_StaticResourcesSchema>, "listeners" | "clusters"> {
  const delay = extension("envoy.filters.http.fault", HTTPFaultSchema, {
    delay: {
      faultDelaySecifier: { case: "fixedDelay", value: seconds(PAUSE_SECONDS) },
      percentage: { numerator: 100 },
    },
  });
  const metrics = toAdmin("/metrics", "/stats/prometheus");
  const dumps = Object.values(DUMP_PATHS).map((path) => dumpRoute(path, drain.secret));
  return {
    listeners: [
      { name: "health", address: socketAddress(address, HEALTH_PORT), filterChains: [chain("health", READINESS)] },
      {
        name: "metrics",
        address: socketAddress(address, METRICS_PORT),
        filterChains: [
          // The drain is here because the health port is the one that is opened to load balancers.
          chain("metrics", [metrics], drainFilter(drain)),
          // A port-forward comes from loopback. So may a route's backend, but without the secret.
          {
            ...chain("metrics", [metrics, ...dumps], drainFilter(drain), dumpFilter()),
            filterChainMatch: { sourcePrefixRanges: LOOPBACK },
          },
        ],
      },
      { name: "pause", address: unixSocket(PAUSE_SOCKET), filterChains: [chain("pause", [], delay)] },
    ].map((listener) => ({ ...listener, ...DESPITE_OVERLOAD })),
    clusters: [
      staticCluster(ADMIN_CLUSTER, unixSocket(ADMIN_SOCKET)),
      staticCluster(PAUSE_CLUSTER, unixSocket(PAUSE_SOCKET)),
    ],
  };
}

function toAdmin(path: string, prefixRewrite: string): Init<typeof RouteSchema> {
  return {
    match: {
      pathSpecifier: { case: "path", value: path },
      headers: [exactly(":method", "GET")],
    },
    action: { case: "route", value: { clusterSpecifier: { case: "cluster", value: ADMIN_CLUSTER }, prefixRewrite } },
  };
}

function dumpRoute(pathAndQuery: string, secret: string): Init<typeof RouteSchema> {
  return {
    match: {
      pathSpecifier: { case: "prefix", value: "/" },
      headers: [exactly(":method", "GET"), exactly(":path", pathAndQuery), exactly(DUMP_HEADER, secret)],
    },
    action: {
      case: "route",
      value: { clusterSpecifier: { case: "cluster", value: ADMIN_CLUSTER }, timeout: seconds(60) },
    },
  };
}

function exactly(name: string, value: string): Init<typeof HeaderMatcherSchema> {
  return headerMatcher({ name, type: "exact", value });
}

function chain(
  name: string,
  routes: Init<typeof RouteSchema>[] | typeof READINESS,
  ...filters: Extension[]
): Pick<Init<typeof FilterChainSchema>, "filters"> {
  const manager = plainConnectionManager({
    statPrefix: name,
    httpFilters: filters,
    routeSpecifier:
      routes === READINESS
        ? { case: "rds", value: { routeConfigName: READINESS, configSource: FROM_ADS } }
        : { case: "routeConfig", value: { virtualHosts: [{ name, domains: ["*"], routes }] } },
    // Some load balancers check health over HTTP/1.0.
    httpProtocolOptions: { acceptHttp10: true, defaultHostForHttp10: name },
    // The drain's request is idle for as long as it lasts.
    streamIdleTimeout: seconds(0),
    requestHeadersTimeout: seconds(10),
    // No cap counts these connections.
    commonHttpProtocolOptions: { idleTimeout: seconds(10) },
    http2ProtocolOptions: http2Limits(),
  });
  return { filters: [manager] };
}
