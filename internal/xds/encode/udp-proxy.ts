// Encodes the listener filter that passes a UDPRoute's datagrams to its backend. listener.ts puts it in a UDP listener.
import type { ListenerFilterSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { RouteSchema } from "../../../api/envoy/envoy/extensions/filters/udp/udp_proxy/v3/route_pb.ts";
import { UdpProxyConfigSchema } from "../../../api/envoy/envoy/extensions/filters/udp/udp_proxy/v3/udp_proxy_pb.ts";
import { extension, type Init, pack } from "./common.ts";

/**
 * The settings of a UDP socket, towards clients or backends. Envoy drops datagrams over 1,500 bytes by default. This
 * raises the limit to Envoy's maximum, so that any datagram fits.
 */
export const UDP_SOCKET = { maxRxDatagramSize: 65_535n };

/** Returns a UDP proxy that sends every session to `cluster`. */
export function udpProxyFilter(statPrefix: string, cluster: string): Init<typeof ListenerFilterSchema> {
  const action = { name: "route", typedConfig: pack(RouteSchema, { cluster }) };
  return extension("envoy.filters.udp_listener.udp_proxy", UdpProxyConfigSchema, {
    statPrefix,
    upstreamSocketConfig: UDP_SOCKET,
    routeSpecifier: { case: "matcher", value: { onNoMatch: { onMatch: { case: "action", value: action } } } },
  });
}
