// Turns on the filter group for a route, a virtual host or a route configuration. The group is one Envoy filter that
// holds nearly all of Postern's HTTP filters. It is disabled by default, so that a plain request pays for none of them.
import { FilterConfigSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { FilterChainConfigPerRouteSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { type Extension, pack, typedExtension } from "../common.ts";
import type { FilterSettings } from "./filter.ts";

export const GROUP_NAME = "postern.filters";

const ENABLED = pack(FilterConfigSchema, { config: {} });

/**
 * Adds the setting that enables the group, if there are any settings for its filters. Envoy decides whether the group
 * runs when it first matches a request. A later change of route cannot miss the group: only a filter inside it can
 * change the route, and then it is running already.
 */
export function withGroupEnabled(settings: FilterSettings): FilterSettings {
  return Object.keys(settings).length > 0 ? { [GROUP_NAME]: ENABLED, ...settings } : {};
}

/**
 * Returns the setting that enables the group for a route, with these filters after the group's own. The group itself
 * stays the same, so adding a filter in this way does not roll the proxy pods, as a change to the group would.
 */
export function groupFollowedBy(filters: readonly Extension[]): FilterSettings {
  const config = pack(FilterChainConfigPerRouteSchema, { filterChain: { filters: filters.map(typedExtension) } });
  return { [GROUP_NAME]: pack(FilterConfigSchema, { config }) };
}
