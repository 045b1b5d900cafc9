// A *filter group* is one Envoy `filter_chain` filter that holds several of Postern's HTTP filters. Every listener names
// the groups, and ECDS delivers them. They are not in the listeners, because Envoy reads every filter chain of a listener
// again when one changes, and these filters would be nine tenths of each. A group is disabled by default, so that a plain
// request pays for none of its filters.
import type { DescMessage } from "@bufbuild/protobuf";
import type { Any } from "@bufbuild/protobuf/wkt";
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { FilterConfigSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import {
  FilterChainConfigPerRouteSchema,
  FilterChainConfigSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import type { HttpFilterSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { type Encoded, versioned } from "../../resource.ts";
import { discovered, encode, type Extension, extension, type Init, pack, typedExtension } from "../common.ts";

/** An HTTP filter that every listener names, with its ECDS resource. It runs only where settings enable it. */
export interface DiscoveredFilter extends Encoded {
  readonly name: string;
  /** Its entry in a listener's HTTP filters. */
  readonly inListener: Init<typeof HttpFilterSchema>;
}

export interface FilterGroup extends DiscoveredFilter {
  /** The names of its filters. */
  readonly members: readonly string[];
}

/** The group that runs after the access checks. A route can append filters of its own to it. */
export const AFTER_ACCESS = "postern.after_access";

/** The settings that turn a filter of the listener on or off for a route, a virtual host or a route configuration. */
export const ENABLED = pack(FilterConfigSchema, { config: {} });
export const DISABLED = pack(FilterConfigSchema, { disabled: true });

/** `schema` is that of the filter's settings. */
export function discoveredFilter(filter: Extension, schema: DescMessage): DiscoveredFilter {
  const { name } = filter;
  const body = encode(TypedExtensionConfigSchema, typedExtension(filter));
  return { name, inListener: { ...discovered(name, schema), disabled: true }, ...versioned(body) };
}

export function filterGroup(name: string, filters: readonly Extension[]): FilterGroup {
  const members = filters.map((filter) => filter.name);
  return { ...discoveredFilter(filterChain(name, filters), FilterChainConfigSchema), members };
}

/** Makes one filter that runs several in turn. Any of them may pause the request. */
export function filterChain(name: string, filters: readonly Extension[] = []): Extension {
  const defaultFilterChain = filters.length > 0 ? { filters: filters.map(typedExtension) } : undefined;
  return extension(name, FilterChainConfigSchema, { defaultFilterChain });
}

/**
 * Returns the settings that enable a `filter_chain` filter, and have it run these filters after its own and after those
 * that wider levels give it. A filter replaces a wider level's of the same name. Envoy takes the filters from the first
 * route that a request matches.
 */
export function followedBy(filters: readonly Extension[]): Any {
  return pack(FilterChainConfigPerRouteSchema, { filterChain: { filters: filters.map(typedExtension) } });
}
