// Refuses a request whose Host is not a plain name and port. Envoy itself takes `shop.test:80@other.test` for shop.test.
// This is one filter and not a route, which each virtual host would need. The fault filter is the cheapest that can refuse.
import { HTTPFaultSchema } from "../../../../api/envoy/envoy/extensions/filters/http/fault/v3/fault_pb.ts";
import type { LocalReplyConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { VALID_HOST } from "../../../ir/host-header.ts";
import { MILLION } from "../../../ir/http.ts";
import { extension, fraction, type Init, inline } from "../common.ts";
import { headerMatcher } from "./matches.ts";

export const INVALID_HOST_FILTER = extension("postern.invalid_host", HTTPFaultSchema, {
  headers: [headerMatcher({ name: ":authority", type: "regex", value: VALID_HOST, inverted: true })],
  abort: { errorType: { case: "httpStatus", value: 400 }, percentage: fraction(MILLION).defaultValue },
});

/** Replaces that filter's own text, "fault filter abort". */
export const INVALID_HOST_REPLY: Init<typeof LocalReplyConfigSchema> = {
  mappers: [
    {
      filter: { filterSpecifier: { case: "responseFlagFilter", value: { flags: ["FI"] } } },
      body: inline("The Host header must be a hostname or an address, with or without a port.\n"),
    },
  ],
};
