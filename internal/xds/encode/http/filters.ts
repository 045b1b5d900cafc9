// The list of Postern's HTTP filters in Envoy, from which follow the filter chain and the filters' settings on each
// route, virtual host and route configuration. To add a filter,
// implement `HttpFilter` in a new file and add it to the list.
//
// The *filter group* is the one Envoy filter that wraps nearly all of Postern's HTTP filters (filter-group.ts). It is
// disabled except where a filter has settings. A *check* is a call to an ExternalAuth server, or to the internal
// listener that runs a TrafficPolicy's access rules.
import { union } from "es-toolkit";
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { FilterChainConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { RouterSchema } from "../../../../api/envoy/envoy/extensions/filters/http/router/v3/router_pb.ts";
import type { HttpFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { HttpRule, VirtualHost } from "../../../ir/http.ts";
import type { GatewayWide } from "../../../ir/shaping.ts";
import { versioned } from "../../resource.ts";
import { discovered, encode, extension, type Init, typedExtension } from "../common.ts";
import { ACCESS_CHECKS } from "./access-checks.ts";
import { filterGroup } from "./composite.ts";
import { COMPRESSION } from "./compression.ts";
import { CORS } from "./cors.ts";
import { ERROR_BODIES, ERROR_PAGES } from "./error-pages.ts";
import { LISTENER_AUTH, ROUTE_AUTH } from "./external-auth.ts";
import { GROUP_NAME, withGroupEnabled } from "./filter-group.ts";
import type { FilterSettings, HostContext, HttpFilter, RouteFields } from "./filter.ts";
import { GRPC_WEB } from "./grpc-web.ts";
import { LOGIN_COOKIE_REMOVAL } from "./login-cookies.ts";
import { MISDIRECTED_REQUEST } from "./misdirected-request.ts";
import { RESPONSE_REPAIRS } from "./response-repairs.ts";
import { RETRY_BUDGET } from "./retry-budget.ts";
import { SESSION } from "./session.ts";
import { SIZE_LIMIT } from "./size-limit.ts";
import { SLASHES } from "./slashes.ts";
import { TRAILERS_FILTER } from "./trailers.ts";

/**
 * The filters, in the order in which a request meets them. A response meets them in reverse. Every listener has them
 * all, so that no change to a route changes a listener.
 */
const FILTERS: readonly HttpFilter[] = [
  MISDIRECTED_REQUEST,
  SLASHES,
  LOGIN_COOKIE_REMOVAL,
  COMPRESSION,
  // It comes before all checks, so that it sees their refusals too.
  ERROR_PAGES,
  LISTENER_AUTH,
  // It comes before CORS and SESSION, so that it sees a response after they have changed it.
  RESPONSE_REPAIRS,
  // A preflight request carries no credentials, so CORS comes before a route's checks.
  CORS,
  SIZE_LIMIT,
  ACCESS_CHECKS,
  // It comes after the checks, so that it knows which requests passed them.
  ERROR_BODIES,
  ROUTE_AUTH,
  SESSION,
  RETRY_BUDGET,
  GRPC_WEB,
];

// The orders in which the filters' settings are written. Order means nothing to Envoy, but a resource's version is a
// hash of its bytes, so a new order would change the version. `union` appends the filters that are not named here.
const ROUTE_ORDER = union([CORS, SESSION, RESPONSE_REPAIRS, RETRY_BUDGET, SIZE_LIMIT, COMPRESSION], FILTERS);
const GATEWAY_ORDER = union([ACCESS_CHECKS, SIZE_LIMIT, COMPRESSION, ERROR_PAGES], FILTERS);

/**
 * Returns all that the filters add to the Envoy route of a rule. `settings` are further `typed_per_filter_config`
 * entries from the caller.
 */
export function filterFieldsOfRoute(rule: HttpRule, host: HostContext, settings?: FilterSettings): RouteFields {
  const allSettings = { ...settings };
  const fields = {};
  for (const filter of ROUTE_ORDER) {
    if (filter.onRoute) Object.assign(allSettings, filter.onRoute(rule, host));
    if (filter.routeFields) Object.assign(fields, filter.routeFields(rule));
  }
  return { ...fields, typedPerFilterConfig: withGroupEnabled(allSettings) };
}

/** Returns the filters' settings for a virtual host. */
export function filterSettingsOfHost(host: VirtualHost): FilterSettings {
  return withGroupEnabled(Object.assign({}, ...FILTERS.map((filter) => filter.onHost?.(host))));
}

/** Returns the filters' settings for a route configuration of a Gateway that has policies. */
export function filterSettingsOfGateway(gatewayWide: GatewayWide): FilterSettings {
  return withGroupEnabled(Object.assign({}, ...GATEWAY_ORDER.map((filter) => filter.onGateway?.(gatewayWide))));
}

/** The filter chain of every HTTP connection manager on a Gateway's ports. */
export const HTTP_FILTERS: Init<typeof HttpFilterSchema>[] = [
  { ...discovered(GROUP_NAME, FilterChainConfigSchema), disabled: true },
  TRAILERS_FILTER,
  extension("envoy.filters.http.router", RouterSchema, { suppressEnvoyHeaders: true }),
];

const GROUP = filterGroup(
  GROUP_NAME,
  FILTERS.flatMap(({ inGroup }) => inGroup),
);

/**
 * The filter group as an ECDS resource. It is not in the listeners, because Envoy reads every filter chain of a
 * listener again when one changes, and these filters would be nine tenths of each.
 */
export const FILTER_GROUP = {
  name: GROUP_NAME,
  ...versioned(encode(TypedExtensionConfigSchema, typedExtension(GROUP))),
};
