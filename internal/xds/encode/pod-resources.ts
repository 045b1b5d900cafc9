// Encodes the static listeners and clusters in a proxy pod's bootstrap: the health port, and the metrics port, which
// also serves the preStop hook's drain request (drain.ts) and the config dumps of `postern proxy`. Envoy's admin
// interface is on a Unix socket, which no other pod and no backend can reach. These listeners pass on to it only a few
// requests that change nothing.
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

/** The pod's port for `/metrics`, the drain and dumps. */
export const METRICS_PORT = 19002;
/** The pod's port for the kubelet's probe and load balancers' health checks. */
export const HEALTH_PORT = 19003;
/** Envoy's admin interface. The @ puts it in Linux's abstract namespace, so it needs no file. */
export const ADMIN_SOCKET = "@postern-admin";
/** The listener that answers after a delay, which drain.lua calls in order to sleep. */
const PAUSE_SOCKET = "@postern-pause";
const LOOPBACK = [
  { addressPrefix: "127.0.0.1", prefixLen: 32 },
  { addressPrefix: "::1", prefixLen: 128 },
];

/** An overloaded proxy must still answer probes, report its metrics and drain. */
const DESPITE_OVERLOAD = { bypassOverloadManager: true, ignoreGlobalConnLimit: true };

/**
 * The name of the health port's route configuration. It travels by RDS, so that Postern can keep a pod unready by holding
 * it back: Envoy itself starts even after it has rejected its configuration.
 */
export const READINESS = "readiness";

/**
 * The path of the kubelet's probe. Unlike `/ready`, it passes during a drain: kube-proxy drops what a load balancer still
 * sends to a node once that node's last pod fails its probe.
 */
export const SERVING_PATH = "/serving";

/** Encodes the `READINESS` routes. The xDS server sends them once a pod has accepted everything else. */
export function encodeReadiness(): Uint8Array {
  const serving: Init<typeof RouteSchema> = {
    match: { pathSpecifier: { case: "path", value: SERVING_PATH } },
    action: { case: "directResponse", value: { status: 200 } },
  };
  const routes = [adminRoute("/ready", "/ready"), serving];
  return encode(RouteConfigurationSchema, {
    name: READINESS,
    virtualHosts: [{ name: READINESS, domains: ["*"], routes }],
  });
}

/** Returns the pod's static listeners, which bind `address`, and the clusters that those call. */
export function podResources(
  address: string,
  drain: Drain,
): Pick<Init<typeof Bootstrap_StaticResourcesSchema>, "listeners" | "clusters"> {
  // The "pause" listener has only this filter and no routes, so it answers every request after the delay.
  const delay = extension("envoy.filters.http.fault", HTTPFaultSchema, {
    delay: {
      faultDelaySecifier: { case: "fixedDelay", value: seconds(PAUSE_SECONDS) },
      percentage: { numerator: 100 },
    },
  });
  const metrics = adminRoute("/metrics", "/stats/prometheus");
  const dumps = Object.values(DUMP_PATHS).map((path) => dumpRoute(path, drain.secret));
  return {
    listeners: [
      { name: "health", address: socketAddress(address, HEALTH_PORT), filterChains: [httpChain("health", READINESS)] },
      {
        name: "metrics",
        address: socketAddress(address, METRICS_PORT),
        filterChains: [
          // The drain is on this port because the health port is the one that is opened to load balancers.
          httpChain("metrics", [metrics], drainFilter(drain)),
          // Dumps are only for loopback, from where a port-forward comes. A user's route could reach loopback too, so a
          // dump also needs the secret.
          {
            ...httpChain("metrics", [metrics, ...dumps], drainFilter(drain), dumpFilter()),
            filterChainMatch: { sourcePrefixRanges: LOOPBACK },
          },
        ],
      },
      { name: "pause", address: unixSocket(PAUSE_SOCKET), filterChains: [httpChain("pause", [], delay)] },
    ].map((listener) => ({ ...listener, ...DESPITE_OVERLOAD })),
    clusters: [
      staticCluster(ADMIN_CLUSTER, unixSocket(ADMIN_SOCKET)),
      staticCluster(PAUSE_CLUSTER, unixSocket(PAUSE_SOCKET)),
    ],
  };
}

/** A route that passes a GET of `path` to `prefixRewrite` of the admin interface. */
function adminRoute(path: string, prefixRewrite: string): Init<typeof RouteSchema> {
  return {
    match: {
      pathSpecifier: { case: "path", value: path },
      headers: [headerIs(":method", "GET")],
    },
    action: { case: "route", value: { clusterSpecifier: { case: "cluster", value: ADMIN_CLUSTER }, prefixRewrite } },
  };
}

/** A route that passes on a GET with exactly this path and query, if it carries the secret. */
function dumpRoute(pathAndQuery: string, secret: string): Init<typeof RouteSchema> {
  return {
    match: {
      pathSpecifier: { case: "prefix", value: "/" },
      headers: [headerIs(":method", "GET"), headerIs(":path", pathAndQuery), headerIs(DUMP_HEADER, secret)],
    },
    action: {
      case: "route",
      value: { clusterSpecifier: { case: "cluster", value: ADMIN_CLUSTER }, timeout: seconds(60) },
    },
  };
}

function headerIs(name: string, value: string): Init<typeof HeaderMatcherSchema> {
  return headerMatcher({ name, type: "exact", value });
}

/** A filter chain that serves HTTP with these routes, or with the `READINESS` routes from RDS. */
function httpChain(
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
    // The overload manager's limit on connections does not count those of these listeners,
    // so idle ones are closed soon.
    commonHttpProtocolOptions: { idleTimeout: seconds(10) },
    http2ProtocolOptions: http2Limits(),
  });
  return { filters: [manager] };
}
