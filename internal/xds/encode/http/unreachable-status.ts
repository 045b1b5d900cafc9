// Carries out `statusCodes.unreachable: 502`. Envoy answers 503 when a backend refuses or closes the connection, and
// only its connection manager can change that. So a route that wants 502 says so in its metadata, which the manager
// reads.
import type { ResponseMapperSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { Init } from "../common.ts";
import { allOf, celFilter } from "../log-filters.ts";
import type { HttpFilter } from "./filter.ts";

const NAMESPACE = "postern.bad_gateway";
const METADATA = { filterMetadata: { [NAMESPACE]: {} } };

/** It has no Envoy filter, and only marks routes. */
export const UNREACHABLE_STATUS: HttpFilter = {
  inGroup: [],
  routeFields: ({ action }) =>
    action.type === "forward" && action.unreachableStatus ? { metadata: METADATA } : undefined,
};

const IS_MARKED = celFilter(`response.code == 503 && '${NAMESPACE}' in xds.route_metadata.filter_metadata`);

/** Envoy's flags for a connection that failed, that the backend closed, and for a stream that the backend reset. */
const FLAGS = ["UF", "UC", "UR"];

/** The connection manager's local reply mapper, which turns 503 into 502 on the marked routes. */
export const UNREACHABLE_REPLY: Init<typeof ResponseMapperSchema> = {
  filter: allOf({ filterSpecifier: { case: "responseFlagFilter", value: { flags: FLAGS } } }, IS_MARKED),
  statusCode: 502,
};
