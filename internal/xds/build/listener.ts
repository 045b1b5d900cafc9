import type { FilterChainSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { TlsInspectorSchema } from "../../../api/envoy/envoy/extensions/filters/listener/tls_inspector/v3/tls_inspector_pb.ts";
import { DownstreamTlsContextSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/tls/v3/tls_pb.ts";
import type { FilterChain, Listener } from "../../ir/gateway.ts";
import { encode, extension, FROM_ADS, type Init, socketAddress } from "./common.ts";
import { connectionManager } from "./connection-manager.ts";

/** Holds only the names of routes and certificates. A change to a listener drains its connections; theirs must not. */
export function encodeListener({ name, addresses, port, sharesMachine, accessLog, chains }: Listener): Uint8Array {
  const [address, ...others] = addresses.map((each) => socketAddress(each, port));
  return encode(ListenerSchema, {
    name,
    address,
    additionalAddresses: others.map((each) => ({ address: each })),
    // Otherwise two Envoys on one machine would share a port without an error.
    enableReusePort: !sharesMachine,
    perConnectionBufferLimitBytes: 32 * 1024,
    listenerFilters: chains.some(({ tls }) => tls)
      ? [extension("envoy.filters.listener.tls_inspector", TlsInspectorSchema, {})]
      : [],
    filterChains: chains.map((chain) => filterChain(chain, port, accessLog)),
  });
}

function filterChain(
  { routeConfiguration, tls }: FilterChain,
  port: number,
  accessLog: boolean,
): Init<typeof FilterChainSchema> {
  const filters = [connectionManager(`${tls ? "https" : "http"}-${port}`, routeConfiguration, accessLog)];
  if (!tls) return { name: routeConfiguration, filters };
  return {
    name: routeConfiguration,
    filters,
    filterChainMatch: tls.serverName === "*" ? undefined : { serverNames: [tls.serverName] },
    transportSocket: extension("envoy.transport_sockets.tls", DownstreamTlsContextSchema, {
      commonTlsContext: {
        alpnProtocols: ["h2", "http/1.1"],
        tlsCertificateSdsSecretConfigs: tls.certificates.map((name) => ({ name, sdsConfig: FROM_ADS })),
      },
    }),
  };
}
