// Counts, for each rule, the answers that the proxy makes itself, such as an access rule's 403. Envoy's own counters for a
// route have only the requests that were sent towards a backend. The metric is `envoy_route_local_replies`.
import type { AccessLogSchema } from "../../../../api/envoy/envoy/config/accesslog/v3/accesslog_pb.ts";
import { ConfigSchema as StatsLoggerSchema } from "../../../../api/envoy/envoy/extensions/access_loggers/stats/v3/stats_pb.ts";
import { extension, type Init } from "../common.ts";
import { allOf, celFilter, statusAtLeast } from "../log-filters.ts";
import type { HttpFilter } from "./filter.ts";

/** Begins the counter's name. */
export const ROUTE_STATS = "route";

const METADATA = "postern.route";

/** It has no Envoy filter, and only gives each route the values of its labels. They are spelled as in Envoy's own counters. */
export const ROUTE_LABELS: HttpFilter = {
  inGroup: [],
  routeFields({ origin: { namespace, name, section } }, { ruleMetrics }) {
    if (!ruleMetrics) return undefined;
    return { metadata: { filterMetadata: { [METADATA]: { namespace, name, rule: section } } } };
  },
};

/** How the response details begin for a request that the router has counted. */
const ROUTED = ["via_upstream", "upstream_", "no_healthy_upstream", "response_timeout"];

const IS_NOT_ROUTED = ROUTED.map((start) => `!response.code_details.startsWith('${start}')`).join(" && ");

const IS_COUNTED = allOf(
  statusAtLeast(300),
  celFilter(`${IS_NOT_ROUTED} && '${METADATA}' in xds.route_metadata.filter_metadata`),
);

/**
 * Returns the access logger that counts. It is in every connection manager, so that `metrics.perRoute` changes only routes, and
 * drains nothing. A success stops at the filter's first condition.
 */
export function localReplyCounter(gateway: string): Init<typeof AccessLogSchema> {
  const tags = [
    // The bootstrap's labels are not added to a counter that has labels of its own.
    { name: "postern_gateway", valueFormat: gateway },
    { name: "route_namespace", valueFormat: `%METADATA(ROUTE:${METADATA}:namespace)%` },
    { name: "route_name", valueFormat: `%METADATA(ROUTE:${METADATA}:name)%` },
    { name: "route_rule", valueFormat: `%METADATA(ROUTE:${METADATA}:rule)%` },
    { name: "envoy_response_code", valueFormat: "%RESPONSE_CODE%" },
  ];
  const logger = extension("envoy.access_loggers.stats", StatsLoggerSchema, {
    // A shared scope keeps its counts while filter chains come and go.
    statsScope: { prefix: ROUTE_STATS, sharingName: ROUTE_STATS },
    counters: [{ stat: { name: "local_replies", tags }, valueFixed: 1n }],
  });
  return { ...logger, filter: IS_COUNTED };
}
