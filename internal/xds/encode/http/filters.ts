// The list of Postern's HTTP filters in Envoy, from which follow the filter chain and the filters' settings on each
// route, virtual host and route configuration. To add a filter,
// implement `HttpFilter` in a new file and add it to the list.
//
// A *filter group* is one Envoy filter that wraps several of Postern's HTTP filters (filter-group.ts). It is disabled
// except where one of its filters has settings. A *check* is a call to an ExternalAuth server, or a TrafficPolicy's
// access rules.
import { RouterSchema } from "../../../../api/envoy/envoy/extensions/filters/http/router/v3/router_pb.ts";
import type { HttpFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { digest } from "../../resource.ts";
import { matchesAgain, type PlacedGatewayWide, type PlacedHost } from "../access/inline.ts";
import { LIMIT_GROUPS } from "../access/route-filters.ts";
import { extension, type Init } from "../common.ts";
import { ACCESS_CHECKS, ACCESS_FILTERS } from "./access-checks.ts";
import { BEFORE_REWRITE, BEFORE_REWRITE_FILTER } from "./before-rewrite.ts";
import { COMPRESSION } from "./compression.ts";
import { CORS } from "./cors.ts";
import { ERROR_BODIES, ERROR_PAGES } from "./error-pages.ts";
import { LISTENER_AUTH, ROUTE_AUTH } from "./external-auth.ts";
import { AFTER_ACCESS, type DiscoveredFilter, ENABLED, type FilterGroup, filterGroup } from "./filter-group.ts";
import type { FilterSettings, HostContext, HttpFilter, RouteFields } from "./filter.ts";
import { GRPC_WEB } from "./grpc-web.ts";
import { ROUTE_LABELS } from "./local-replies.ts";
import { LOCKED_HEADERS, LOCKED_HEADERS_FILTER } from "./locked-headers.ts";
import { LOGIN_COOKIE_REMOVAL } from "./login-cookies.ts";
import { MISDIRECTED_REQUEST } from "./misdirected-request.ts";
import { RESPONSE_CHANGES } from "./response-changes.ts";
import { UNREACHABLE_STATUS } from "./unreachable-status.ts";
import { RESPONSE_REPAIRS } from "./response-repairs.ts";
import { RETRY_BUDGET } from "./retry-budget.ts";
import { SESSION } from "./session.ts";
import { SIZE_LIMIT, SIZE_LIMIT_SLOT } from "./size-limit.ts";
import { SLASHES } from "./slashes.ts";
import { TRAILERS_FILTER } from "./trailers.ts";

// The filters, in the order in which a request meets them. A response meets them in reverse. Every listener has them
// all, so that no change to a route changes a listener.

const FILTERS_BEFORE_ACCESS: readonly HttpFilter[] = [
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
  RESPONSE_CHANGES,
];

const FILTERS_AFTER_ACCESS: readonly HttpFilter[] = [
  // It comes after the checks, so that it knows which requests passed them.
  ERROR_BODIES,
  ROUTE_AUTH,
  SESSION,
  RETRY_BUDGET,
  GRPC_WEB,
];

const FILTERS = [
  LOCKED_HEADERS,
  ...FILTERS_BEFORE_ACCESS,
  SIZE_LIMIT,
  UNREACHABLE_STATUS,
  ROUTE_LABELS,
  ACCESS_CHECKS,
  ...FILTERS_AFTER_ACCESS,
  BEFORE_REWRITE,
];

const GROUP_BEFORE = groupOf("postern.before_access", FILTERS_BEFORE_ACCESS);
const GROUP_AFTER = groupOf(AFTER_ACCESS, FILTERS_AFTER_ACCESS);

/** The filter chain of every HTTP connection manager on a Gateway's ports. */
export const HTTP_FILTERS: Init<typeof HttpFilterSchema>[] = [
  { ...LOCKED_HEADERS_FILTER, disabled: true },
  GROUP_BEFORE.inListener,
  { ...SIZE_LIMIT_SLOT, disabled: true },
  ...ACCESS_FILTERS,
  GROUP_AFTER.inListener,
  { ...BEFORE_REWRITE_FILTER, disabled: true },
  TRAILERS_FILTER,
  extension("envoy.filters.http.router", RouterSchema, { suppressEnvoyHeaders: true }),
];

/** The ECDS resources that those filters name. */
export const DISCOVERED_FILTERS: readonly DiscoveredFilter[] = [
  GROUP_BEFORE,
  ...LIMIT_GROUPS.flatMap(({ filters }) => filters),
  GROUP_AFTER,
];

/** Changes whenever a release of Postern changes one of them. */
export const DISCOVERED_FILTERS_VERSION = digest(DISCOVERED_FILTERS.map(({ version }) => version).join());

function groupOf(name: string, filters: readonly HttpFilter[]): FilterGroup {
  return filterGroup(
    name,
    filters.flatMap(({ inGroup }) => inGroup),
  );
}

/** Adds the setting that enables each group for whose filters there are settings. */
export function withGroupsEnabled(settings: FilterSettings): FilterSettings {
  const groups = [GROUP_BEFORE, GROUP_AFTER].filter(({ members }) => members.some((name) => name in settings));
  return { ...Object.fromEntries(groups.map(({ name }) => [name, ENABLED])), ...settings };
}

/**
 * Returns all that the filters add to the Envoy route of a rule. `settings` are further `typed_per_filter_config`
 * entries from the caller.
 */
export function filterFieldsOfRoute(rule: HttpRule, host: HostContext, settings?: FilterSettings): RouteFields {
  const allSettings = { ...settings };
  const fields: RouteFields = {};
  for (const filter of FILTERS) {
    if (filter.onRoute) Object.assign(allSettings, filter.onRoute(rule, host));
    const own = filter.routeFields?.(rule, host);
    const filterMetadata = own?.metadata && { ...fields.metadata?.filterMetadata, ...own.metadata.filterMetadata };
    Object.assign(fields, own, filterMetadata && { metadata: { filterMetadata } });
  }
  return { ...fields, typedPerFilterConfig: withGroupsEnabled(allSettings) };
}

/** Returns the filters' settings for a virtual host. */
export function filterSettingsOfHost(host: PlacedHost): FilterSettings {
  const settings = withGroupsEnabled(Object.assign({}, ...FILTERS.map((filter) => filter.onHost?.(host))));
  if (!matchesAgain(host)) return settings;
  // Envoy decides which filters run when it first matches a request, and the route that finally matches may need any.
  const needsSizeLimit = host.gatewayWide?.maxRequestBytes === undefined;
  return {
    [GROUP_BEFORE.name]: ENABLED,
    ...(needsSizeLimit && { [SIZE_LIMIT_SLOT.name]: ENABLED }),
    [GROUP_AFTER.name]: ENABLED,
    ...settings,
  };
}

/** Returns the filters' settings for a route configuration of a Gateway that has policies. */
export function filterSettingsOfGateway(gatewayWide: PlacedGatewayWide): FilterSettings {
  return withGroupsEnabled(Object.assign({}, ...FILTERS.map((filter) => filter.onGateway?.(gatewayWide))));
}
