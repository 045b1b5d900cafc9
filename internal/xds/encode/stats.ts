// Encodes the part of the bootstrap that shapes a proxy's metrics: which of Envoy's stats are kept, and how the names of
// Postern's clusters and routes are turned into Prometheus labels.
import type { StatsConfigSchema } from "../../../api/envoy/envoy/config/metrics/v3/stats_pb.ts";
import { POLICY_REQUESTS } from "./access/counters.ts";
import type { Init } from "./common.ts";
import { ROUTE_STATS } from "./http/local-replies.ts";

/**
 * The pattern by which Envoy takes each label from a stat's name. In each, the first group is cut from the name and the
 * second is the label's value. Envoy knows a cluster as NAMESPACE/SERVICE/PORT, and a rule as
 * KIND/NAMESPACE/ROUTE/RULE. Routes have a TrafficPolicy's access rules checked by calling a cluster with a name such as
 * `policy:shop:login+jwt`, whose stats have underscores for the colons. For example, `cluster.shop/web/80.upstream_rq`
 * gets the namespace `shop`, the service `web` and the port `80`.
 */
const LABELS = {
  backend_namespace: String.raw`^cluster\.(([^./]+))/`,
  backend_service: String.raw`^cluster\.[^./]+/(([^./]+))/`,
  backend_port: String.raw`^cluster\.[^./]+/[^./]+/((\d+))`,
  policy_namespace: String.raw`^cluster\.(policy_([^_]+)_)`,
  policy_name: String.raw`^cluster\.policy_[^_]+_(([^.+]+))`,
  route_namespace: String.raw`^vhost\.[^.]+\.route\.([^/]+/([^/]+)/)`,
  route_name: String.raw`^vhost\.[^.]+\.route\.[^/]+/[^/]+/(([^/]+)/)`,
  route_rule: String.raw`^vhost\.[^.]+\.route\.[^/]+/[^/]+/[^/]+/((.+)\.)[^.]+$`,
};

/**
 * The same for the counters of a policy's inline access rules (access/counters.ts), whose names are like
 * `policy_requests.shop.login.passed.http_local_rate_limit.ok`.
 */
const POLICY_COUNTER_LABELS = {
  policy_namespace: String.raw`^${POLICY_REQUESTS}(\.([^.]+))`,
  policy_name: String.raw`^${POLICY_REQUESTS}\.[^.]+(\.([^.]+))`,
  policy_stage: String.raw`^${POLICY_REQUESTS}\.[^.]+\.[^.]+(\.([^.]+)\..*)`,
};

/** The stats that are kept for each cluster. Envoy has over a hundred, and with thousands of backends they are most of its memory. */
const CLUSTER_STATS = [
  "membership_healthy",
  "membership_total",
  "outlier_detection.ejections_enforced_total",
  ...["ok", "over_limit", "error"].map((outcome) => `ratelimit.${outcome}`),
  "upstream_cx_active",
  "upstream_cx_connect_fail",
  "upstream_cx_none_healthy",
  "upstream_cx_total",
  "upstream_rq_active",
  "upstream_rq_retry",
  "upstream_rq_retry_overflow",
  "upstream_rq_time",
  "upstream_rq_timeout",
  "upstream_rq_total",
  ...[1, 2, 3, 4, 5].map((digit) => `upstream_rq_${digit}xx`),
];

/**
 * Matches those stats of any cluster, whose name has no dot. A suffix would also match the copies that Envoy makes under
 * `external.` and `internal.`, and so give each cluster a second histogram.
 */
const CLUSTER_STAT_NAMES = String.raw`cluster\.[^.]+\.(?:${CLUSTER_STATS.join("|")})`;

/**
 * How many distinct durations a cluster's histogram has room for at first, in each thread. It grows when it needs more,
 * so no value is lost. Envoy's default is 100.
 */
const FIRST_HISTOGRAM_BINS = 4;

/**
 * The prefixes under which every stat is kept. These do not grow with the routes, except `route` and `vhost`, which do only if a
 * ProxyConfig asks for metrics per route.
 */
const STAT_GROUPS = [
  "access_logs",
  "cluster.postern",
  "cluster_manager",
  "connection_limit",
  "control_plane",
  "http",
  "http1",
  "http2",
  "listener",
  "listener_manager",
  "overload",
  "proxy_proto",
  ROUTE_STATS,
  "sds",
  "server",
  "tcp",
  "tls_inspector",
  "tracing",
  "udp",
  "vhost",
];

/** Returns the bootstrap's `stats_config`. Every series names its Gateway, which also tells it from those of other Envoys. */
export function statsConfig(gateway: string): Init<typeof StatsConfigSchema> {
  // `ignoreCase` is for speed. Envoy tries a case-sensitive prefix that ends in a dot whenever it looks up a stat, which it
  // does about ten times for each request. It tries any other pattern once for each name.
  const groups = STAT_GROUPS.map((group) => ({
    matchPattern: { case: "prefix" as const, value: `${group}.` },
    ignoreCase: true,
  }));
  const others = [CLUSTER_STAT_NAMES, String.raw`${POLICY_REQUESTS}\..*\.ok`].map((regex) => ({
    matchPattern: { case: "safeRegex" as const, value: { regex } },
  }));
  const labels = [...Object.entries(LABELS), ...Object.entries(POLICY_COUNTER_LABELS)];
  return {
    statsMatcher: { statsMatcher: { case: "inclusionList", value: { patterns: [...groups, ...others] } } },
    statsTags: [
      { tagName: "postern_gateway", tagValue: { case: "fixedValue", value: gateway } },
      ...labels.map(([tagName, value]) => ({ tagName, tagValue: { case: "regex" as const, value } })),
    ],
    histogramBucketSettings: [
      { match: { matchPattern: { case: "prefix", value: "cluster." } }, bins: FIRST_HISTOGRAM_BINS },
    ],
  };
}
