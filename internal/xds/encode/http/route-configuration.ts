// Makes an Envoy RouteConfiguration (RDS) by joining the cached bytes of its virtual hosts. What holds for the whole
// Gateway is set once here and not on each route, since Envoy rebuilds every route whenever one changes.
import { RouteConfigurationSchema } from "../../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { concat, type Part } from "../../wire.ts";
import type { PlacedGatewayWide } from "../access/inline.ts";
import { EXTERNAL_ADDRESS, FULL_FORWARDED_FOR_HEADER, RECEIVED_FORWARDED_FOR_HEADER } from "../client-address.ts";
import { encode } from "../common.ts";
import { filterSettingsOfGateway } from "./filters.ts";
import { SHARD_HEADER } from "./scoped-routes.ts";

/** The largest fixed response. It is four bytes for each character that a TrafficPolicy's `respond` may have. */
const MAX_BODY_BYTES = 65_536;

/** The settings that a route configuration has from its listener. */
export interface RouteConfiguration {
  readonly name: string;
  /** Whether any proxy in front is trusted. */
  readonly isBehindProxies: boolean;
  /** Whether requests have headers with the recorded X-Forwarded-For, which must not reach a backend. */
  readonly recordsForwardedFor?: boolean;
}

/**
 * Returns the bytes of the RouteConfiguration. `hosts` are results of `encodeVirtualHost`, which are appended, since
 * protobuf merges concatenated messages. `gatewayWide` is what the TrafficPolicies on the whole Gateway set.
 */
export function joinVirtualHosts(
  { name, isBehindProxies, recordsForwardedFor }: RouteConfiguration,
  hosts: readonly Part[],
  gatewayWide?: PlacedGatewayWide,
): Uint8Array {
  const settings = encode(RouteConfigurationSchema, {
    name,
    ignorePortInHostMatching: true,
    requestHeadersToAdd: isBehindProxies ? [EXTERNAL_ADDRESS] : [],
    // The scopes of a filter chain may name a whole route configuration too.
    requestHeadersToRemove: [
      SHARD_HEADER,
      ...(recordsForwardedFor ? [RECEIVED_FORWARDED_FOR_HEADER, FULL_FORWARDED_FOR_HEADER] : []),
    ],
    maxDirectResponseBodySizeBytes: MAX_BODY_BYTES,
    typedPerFilterConfig: gatewayWide && filterSettingsOfGateway(gatewayWide),
  });
  return concat([settings, ...hosts]);
}
