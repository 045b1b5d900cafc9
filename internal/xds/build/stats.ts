import type { StatsConfigSchema } from "../../../api/envoy/envoy/config/metrics/v3/stats_pb.ts";
import type { Init } from "./common.ts";

/**
 * Envoy knows a cluster as NAMESPACE/SERVICE/PORT, and a rule as KIND/NAMESPACE/ROUTE/RULE. These turn the parts into
 * labels. In each pattern, the first group is cut from the metric's name and the second is the label's value.
 */
const LABELS = {
  backend_namespace: String.raw`^cluster\.(([^./]+))/`,
  backend_service: String.raw`^cluster\.[^./]+/(([^./]+))/`,
  backend_port: String.raw`^cluster\.[^./]+/[^./]+/((\d+))`,
  route_namespace: String.raw`^vhost\.[^.]+\.route\.([^/]+/([^/]+)/)`,
  route_name: String.raw`^vhost\.[^.]+\.route\.[^/]+/[^/]+/(([^/]+)/)`,
  route_rule: String.raw`^vhost\.[^.]+\.route\.[^/]+/[^/]+/[^/]+/((.+)\.)[^.]+$`,
};

export const STATS: Init<typeof StatsConfigSchema> = {
  statsTags: Object.entries(LABELS).map(([tagName, value]) => ({ tagName, tagValue: { case: "regex", value } })),
};
