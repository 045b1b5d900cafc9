import type { StatsConfigSchema } from "../../../api/envoy/envoy/config/metrics/v3/stats_pb.ts";
import type { Init } from "./common.ts";

/**
 * Envoy knows a cluster as NAMESPACE/SERVICE/PORT, and a rule as KIND/NAMESPACE/ROUTE/RULE. A policy's cluster is
 * policy:NAMESPACE:NAME+KINDS, and its stats have underscores for the colons. These turn the parts into
 * labels. In each pattern, the first group is cut from the metric's name and the second is the label's value.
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

/** Envoy has over a hundred for each cluster, and with thousands of backends they are most of its memory. */
const OF_CLUSTERS = [
  "membership_healthy",
  "membership_total",
  "outlier_detection.ejections_enforced_total",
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

/** The groups that do not grow with the routes, and `vhost`, which does only if that is asked for. */
const GROUPS =
  "access_logs cluster.postern cluster_manager connection_limit control_plane http http1 http2 listener listener_manager overload proxy_proto sds server tcp tls_inspector tracing udp vhost";

/** Every series names its Gateway, which also tells it from those of other Envoys, however it is scraped. */
export const statsConfig = (gateway: string): Init<typeof StatsConfigSchema> => ({
  statsMatcher: {
    statsMatcher: {
      case: "inclusionList",
      value: {
        patterns: [
          // Envoy tries a case-sensitive prefix that ends in a dot whenever it looks up a stat, which it does about ten times
          // for each request. It tries any other pattern once for each name.
          ...GROUPS.split(" ").map((group) => ({
            matchPattern: { case: "prefix" as const, value: `${group}.` },
            ignoreCase: true,
          })),
          ...OF_CLUSTERS.map((name) => ({ matchPattern: { case: "suffix" as const, value: `.${name}` } })),
        ],
      },
    },
  },
  statsTags: [
    { tagName: "postern_gateway", tagValue: { case: "fixedValue", value: gateway } },
    ...Object.entries(LABELS).map(([tagName, value]) => ({ tagName, tagValue: { case: "regex" as const, value } })),
  ],
});
