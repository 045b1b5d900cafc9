// Gives the access rules of TrafficPolicies their place among the HTTP filters. Each check is an ext_authz call to a
// listener inside Envoy that runs one policy's rules, and ../access/checks.ts encodes those calls.
//
// `HttpFilter` (filter.ts) describes them: `inGroup` goes into the filter chain of every listener, and the `on...`
// methods give the `typed_per_filter_config` for a route or a whole Gateway.
import { CHECK_FILTERS, checkSettings } from "../access/checks.ts";
import type { HttpFilter } from "./filter.ts";

export const ACCESS_CHECKS: HttpFilter = {
  inGroup: CHECK_FILTERS,
  // A rule without `checks` has just those of the policies on the whole Gateway (`gatewayWide`), which its route
  // inherits from the route configuration. Otherwise the route gets settings for the checks that differ.
  onRoute: ({ checks }, { gatewayWide }) => checks && checkSettings(checks, gatewayWide?.checks ?? []),
  onGateway: ({ checks }) => checkSettings(checks, []),
};
