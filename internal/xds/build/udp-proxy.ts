import type { ListenerFilterSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { RouteSchema } from "../../../api/envoy/envoy/extensions/filters/udp/udp_proxy/v3/route_pb.ts";
import { UdpProxyConfigSchema } from "../../../api/envoy/envoy/extensions/filters/udp/udp_proxy/v3/udp_proxy_pb.ts";
import { extension, type Init, pack } from "./common.ts";

export function udpProxyFilter(statPrefix: string, cluster: string): Init<typeof ListenerFilterSchema> {
  const action = { name: "route", typedConfig: pack(RouteSchema, { cluster }) };
  return extension("envoy.filters.udp_listener.udp_proxy", UdpProxyConfigSchema, {
    statPrefix,
    routeSpecifier: { case: "matcher", value: { onNoMatch: { onMatch: { case: "action", value: action } } } },
  });
}
