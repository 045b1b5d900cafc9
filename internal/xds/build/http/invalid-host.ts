// Keeps a request whose Host is not a plain name and port from every backend. A filter would cost each request about 2%.
import { VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { VALID_HOST } from "../../../ir/host-header.ts";
import { checkSettings } from "../checkpoint/checks.ts";
import { encode, inline } from "../common.ts";
import { headerMatcher } from "./matches.ts";

/** The first route of each wildcard host, which is where a name such as `user@shop.test` or `shop%2Etest` arrives. */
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
      typedPerFilterConfig: checkSettings([]),
    },
  ],
});
