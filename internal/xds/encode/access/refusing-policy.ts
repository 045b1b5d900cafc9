// Tells the access log which TrafficPolicy refused a request. Envoy notes the name of the filter that answered, so each
// filter's name leads to its policy, and a request that is admitted pays for none of this.
//
//   The filter is                              Its policy is in
//   in a route or a route configuration        its name, before the "+"
//   one of a chain's limits (chain-limits.ts)  the request header that selects the limit
//   one of a host's calls (checks.ts)          the route's metadata, under the filter's name
import { CelSchema } from "../../../../api/envoy/envoy/extensions/formatter/cel/v3/cel_pb.ts";
import type { Check } from "../../../ir/access.ts";
import { extension, typedExtension } from "../common.ts";
import type { RouteFields } from "../http/filter.ts";
import { CHECK_NAMES } from "./checks.ts";

const METADATA = "postern";

/** Returns the name that one of a check's filters has in a route, such as "shop/staff+ip-jwt/postern.ip". */
export function nameInRoute({ name, policy }: Check, filter: string): string {
  return `${policy}${name.slice(name.indexOf("+"))}/${filter}`;
}

/** Returns the metadata for a route whose host's filters make these checks. */
export function policiesOfCalls(checks: readonly Check[]): RouteFields["metadata"] {
  const policies = Object.fromEntries(checks.map(({ policy }, index) => [CHECK_NAMES[index], policy]));
  return { filterMetadata: { [METADATA]: policies } };
}

const FILTER = "string(filter_state['envoy.filters.network.http_connection_manager.local_reply_owner'])";

const POLICY = [
  `${FILTER}.contains('+') ? ${FILTER}`,
  `${FILTER}.contains('_limit_') ? request.headers['x-postern-limit-' + ${FILTER}.split('_')[2]]`,
  `xds.route_metadata.filter_metadata.${METADATA}[${FILTER}]`,
].join(" : ");

/** The Envoy format string that gives the policy's key. For any other answer a lookup fails, and it has no value. */
export const REFUSING_POLICY = `%CEL((${POLICY}).split('+')[0])%`;

/** Gives a logger the CEL functions that `REFUSING_POLICY` uses. */
export const STRING_FUNCTIONS = typedExtension(
  extension("envoy.formatter.cel", CelSchema, {
    celConfig: { enableStringConversion: true, enableStringConcat: true, enableStringFunctions: true },
  }),
);
