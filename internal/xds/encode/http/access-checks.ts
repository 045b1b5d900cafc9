// Gives the access rules of TrafficPolicies their place among the HTTP filters, and their settings on each level of a
// route configuration. The policies on the whole Gateway are encoded once, on the route configuration, and a route adds
// its own after them. ../access/route-filters.ts makes the filters themselves.
//
// Envoy takes a route's filters from a request's first match. So on a host where a request can be matched again, the
// host has one ext_authz filter for each check instead, and the route that finally matches tells those whom to call.
import type { Any } from "@bufbuild/protobuf/wkt";
import { difference } from "es-toolkit";
import type { HttpFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { beginsWith } from "../../../collection/equal.ts";
import { checksOf } from "../../../ir/http.ts";
import { checkFilters, checkSettings } from "../access/checks.ts";
import { inheritsGateway, matchesAgain, type PlacedHost } from "../access/inline.ts";
import { policiesOfCalls } from "../access/refusing-policy.ts";
import { type AccessFilters, accessFilters, LIMIT_GROUPS } from "../access/route-filters.ts";
import { RATE_LIMIT_HEADERS } from "../access/shared-limit.ts";
import type { Extension, Init } from "../common.ts";
import { DISABLED, ENABLED, filterChain, followedBy } from "./filter-group.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";
import { headerRemoval } from "./header-modifier.ts";

const stretchName = (index: number): string => `postern.access_${index}`;

/** The last stretch holds nothing of the Gateway's policies, so a host can use it for its ext_authz filters. */
const LAST_STRETCH = stretchName(LIMIT_GROUPS.length);

/** The listener's filters for access rules. None runs unless a route asks for it. */
export const ACCESS_FILTERS: Init<typeof HttpFilterSchema>[] = [
  ...LIMIT_GROUPS.flatMap((group, index) => [
    emptyChain(stretchName(index)),
    ...group.filters.map(({ inListener }) => inListener),
  ]),
  emptyChain(LAST_STRETCH),
];

const NO_FILTERS = accessFilters([], []);

/** The settings for a route that is to run no access rule, whatever its Gateway has. */
export const NO_ACCESS_RULES: FilterSettings = Object.fromEntries(ACCESS_FILTERS.map(({ name }) => [name, DISABLED]));

export const ACCESS_CHECKS: HttpFilter = {
  inGroup: [],
  onGateway: ({ checks, inline }) => settingsOver(NO_FILTERS, accessFilters(checks, checks, inline)),
  onHost: (host) => (matchesAgain(host) ? settingsToCallAll(host) : undefined),
  // A rule without `checks` has just those of the policies on the whole Gateway, which its route inherits.
  onRoute({ checks }, { gatewayWide, inline, isMatchedAgain }) {
    if (!checks) return undefined;
    const ofGateway = gatewayWide?.checks ?? [];
    if (isMatchedAgain) return checkSettings(checks, ofGateway);
    if (inheritsGateway(checks, ofGateway))
      return settingsOver(NO_FILTERS, accessFilters(checks, ofGateway, inline, ofGateway.length));
    return settingsOver(accessFilters(ofGateway, ofGateway, inline), accessFilters(checks, ofGateway, inline));
  },
  routeFields(rule, host) {
    const checks = host.isMatchedAgain ? checksOf(rule, host) : [];
    return checks.length > 0 ? { metadata: policiesOfCalls(checks) } : undefined;
  },
};

function emptyChain(name: string): Init<typeof HttpFilterSchema> {
  return { ...filterChain(name), disabled: true };
}

/** Returns the settings that have a level run `wanted`, when a wider level's settings run `inherited`. */
function settingsOver(inherited: AccessFilters, wanted: AccessFilters): FilterSettings {
  const settings: FilterSettings = {};
  for (const [index, filters] of wanted.stretches.entries()) {
    const setting = stretchSetting(inherited.stretches[index] ?? [], filters);
    if (setting) settings[stretchName(index)] = setting;
  }
  for (const name of difference(inherited.limitFilters, wanted.limitFilters)) settings[name] = DISABLED;
  for (const name of difference(wanted.limitFilters, inherited.limitFilters)) settings[name] = ENABLED;
  return settings;
}

function stretchSetting(inherited: readonly Extension[], wanted: readonly Extension[]): Any | undefined {
  if (beginsWith(wanted, inherited))
    return wanted.length > inherited.length ? followedBy(wanted.slice(inherited.length)) : undefined;
  if (wanted.length === 0) return DISABLED;
  // An inherited filter can be replaced but not removed, so each unwanted one is replaced by a filter that does nothing.
  const unwanted = inherited.filter(({ name }) => !wanted.some((filter) => filter.name === name));
  return followedBy([...unwanted.map(({ name }) => headerRemoval(name, [])), ...wanted]);
}

/** Returns the settings for a host on which every check is a call to an access listener. */
function settingsToCallAll(host: PlacedHost): FilterSettings | undefined {
  const ofGateway = host.gatewayWide?.checks ?? [];
  const count = host.rules.reduce((most, rule) => Math.max(most, checksOf(rule, host).length), ofGateway.length);
  if (count === 0) return undefined;
  const sharesLimits = host.rules.some((rule) => checksOf(rule, host).some((check) => check.sharesLimits));
  const filters = [...(sharesLimits ? [RATE_LIMIT_HEADERS] : []), ...checkFilters(count)];
  return { ...NO_ACCESS_RULES, [LAST_STRETCH]: followedBy(filters), ...checkSettings(ofGateway) };
}
