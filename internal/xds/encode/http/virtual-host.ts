// Encodes one virtual host of the IR as an Envoy VirtualHost. Its bytes are cached, and route-configuration.ts joins
// those of all the hosts on a filter chain, so a change to one host encodes no other.
import { VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { RouteConfigurationSchema } from "../../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { withoutDots } from "../../../ir/backend.ts";
import { withFinalDot } from "../../../ir/host-header.ts";
import { embed, type Part } from "../../wire.ts";
import type { PlacedHost } from "../access/inline.ts";
import { encode } from "../common.ts";
import { DEFAULT_RETRY_BUFFER_BYTES } from "../flow-control.ts";
import { filterSettingsOfHost } from "./filters.ts";
import { INVALID_HOST_ROUTE } from "./invalid-host.ts";
import { encodeRules } from "./route.ts";
import { trailerSettings } from "./trailers.ts";

/**
 * How much of a request's body is held for a retry. It is on each host because neither a cluster nor a route
 * configuration can set it, and a listener's limit would apply to responses too.
 */
const RETRY_BUFFER = encode(VirtualHostSchema, { requestBodyBufferLimit: DEFAULT_RETRY_BUFFER_BYTES });

/**
 * Returns a RouteConfiguration that holds this one host and nothing else. Protobuf merges messages that are
 * concatenated, so appending it to another adds the host. `embed` writes one protobuf field by hand (wire.ts).
 */
export function encodeVirtualHost(host: PlacedHost): Part {
  const { field } = VirtualHostSchema;
  const { hostname } = host;
  const settings = { ...filterSettingsOfHost(host), ...trailerSettings(host) };
  return embed(RouteConfigurationSchema.field.virtualHosts, [
    // The name becomes part of the names of stats, where a dot is a separator.
    embed(field.name, [withoutDots(hostname)]),
    // Both shop.test and shop.test. with a final dot.
    ...withFinalDot(hostname).map((domain) => embed(field.domains, [domain])),
    RETRY_BUFFER,
    ...(Object.keys(settings).length > 0 ? [encode(VirtualHostSchema, { typedPerFilterConfig: settings })] : []),
    // Only a wildcard can match a malformed Host, which this route answers with 400.
    ...(hostname.startsWith("*") ? [INVALID_HOST_ROUTE] : []),
    ...encodeRules(host),
  ]);
}
