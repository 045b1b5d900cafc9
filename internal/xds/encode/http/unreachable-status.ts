// Carries out `statusCodes.unreachable: 502`. Envoy answers 503 when a backend refuses or closes the connection, and
// only its connection manager can change that. So a route that wants 502 says so in its metadata, which the manager
// reads.
import { ExpressionFilterSchema } from "../../../../api/envoy/envoy/extensions/access_loggers/filters/cel/v3/cel_pb.ts";
import type { ResponseMapperSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { extension, type Init } from "../common.ts";
import type { HttpFilter } from "./filter.ts";

const NAMESPACE = "postern.bad_gateway";
const METADATA = { filterMetadata: { [NAMESPACE]: {} } };

/** It has no Envoy filter, and only marks routes. */
export const UNREACHABLE_STATUS: HttpFilter = {
  inGroup: [],
  routeFields: ({ action }) =>
    action.type === "forward" && action.unreachableStatus ? { metadata: METADATA } : undefined,
};

const IS_MARKED = extension("envoy.access_loggers.extension_filters.cel", ExpressionFilterSchema, {
  expression: `response.code == 503 && '${NAMESPACE}' in xds.route_metadata.filter_metadata`,
});

/** Envoy's flags for a connection that failed, that the backend closed, and for a stream that the backend reset. */
const FLAGS = ["UF", "UC", "UR"];

/** The connection manager's local reply mapper, which turns 503 into 502 on the marked routes. */
export const UNREACHABLE_REPLY: Init<typeof ResponseMapperSchema> = {
  filter: {
    filterSpecifier: {
      case: "andFilter",
      value: {
        filters: [
          { filterSpecifier: { case: "responseFlagFilter", value: { flags: FLAGS } } },
          { filterSpecifier: { case: "extensionFilter", value: IS_MARKED } },
        ],
      },
    },
  },
  statusCode: 502,
};
