// The interface that describes one of the HTTP filters that Postern puts in Envoy: its place in the filter chain, and
// the settings that it needs on a route, a virtual host or a whole Gateway. Each filter implements it in a file of its
// own in this folder, and filters.ts lists them.
import type { Any } from "@bufbuild/protobuf/wkt";
import type { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { HttpRule } from "../../../ir/http.ts";
import type { PlacedGatewayWide, PlacedHost } from "../access/inline.ts";
import type { Extension, Init } from "../common.ts";

/** Entries for Envoy's `typed_per_filter_config`, by the name of the filter. */
export type FilterSettings = Record<string, Any>;

/** Some fields of an Envoy route, as a plain object. */
export type RouteFields = Exclude<Init<typeof RouteSchema>, { $typeName: string }>;

/** The fields of a virtual host on which the encoding of its rules depends. */
export interface HostContext extends Pick<PlacedHost, "ruleMetrics" | "gatewayWide" | "inline"> {
  /** Whether a filter on the host can have a request matched again. */
  readonly isMatchedAgain: boolean;
}

/**
 * One feature's HTTP filters and their settings. Each method returns undefined where the feature has nothing to do.
 * Envoy uses only the most specific settings: a route's, else its virtual host's, else the route configuration's.
 */
export interface HttpFilter {
  /**
   * The Envoy filters that the feature adds to its *filter group*, a filter that wraps several of Postern's HTTP filters
   * (filter-group.ts). Each must do nothing while it has no settings.
   */
  readonly inGroup: readonly Extension[];
  /** Returns its settings for the Envoy route of a rule. */
  onRoute?(rule: HttpRule, host: HostContext): FilterSettings | undefined;
  /** Returns any other fields that it needs in that route. No two filters may set the same field, except `metadata`. */
  routeFields?(rule: HttpRule, host: HostContext): RouteFields | undefined;
  /** Returns its settings for a virtual host. */
  onHost?(host: PlacedHost): FilterSettings | undefined;
  /** Returns its settings for a route configuration, from the policies on the whole Gateway. */
  onGateway?(gatewayWide: PlacedGatewayWide): FilterSettings | undefined;
}
