// The route that answers 400 if a request's Host is not a plain name and port, so that no backend reads it as another
// host. It is a route and not a filter, since a filter would cost each request about 2%.
import { VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { VALID_HOST } from "../../../ir/host-header.ts";
import { encode, inline } from "../common.ts";
import { NO_ACCESS_RULES } from "./access-checks.ts";
import { headerMatcher } from "./matches.ts";

/**
 * The bytes of a VirtualHost with only this route, to be merged into another. The route goes first in each wildcard
 * virtual host, which is where a name such as `user@shop.test` or `shop%2Etest` arrives.
 */
export const INVALID_HOST_ROUTE = encode(VirtualHostSchema, {
  routes: [
    {
      match: {
        pathSpecifier: { case: "prefix", value: "/" },
        headers: [headerMatcher({ name: ":authority", type: "regex", value: VALID_HOST, inverted: true })],
      },
      action: {
        case: "directResponse",
        value: {
          status: 400,
          body: inline("The Host header must be a hostname or an address, with or without a port.\n"),
        },
      },
      // The route would inherit the access rules of the policies on the Gateway.
      typedPerFilterConfig: NO_ACCESS_RULES,
    },
  ],
});
