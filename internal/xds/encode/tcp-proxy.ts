// Encodes the TCP proxy that passes on the connections of a TCPRoute or a TLSRoute. The listener's filter chain only names
// it, and its settings travel by ECDS. It has no backend of its own: the filter before it picks one (tcp-choice.ts).
import { TypedExtensionConfigSchema } from "../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import type { FilterSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { TcpProxySchema } from "../../../api/envoy/envoy/extensions/filters/network/tcp_proxy/v3/tcp_proxy_pb.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import { tcpAccessLogs } from "./access-log.ts";
import { discovered, encode, type Init, optionalMs, pack, seconds } from "./common.ts";
import { INVALID_BACKEND } from "./http/forward.ts";
import { tcpChoiceFilter } from "./tcp-choice.ts";

/** The idle timeout of Envoy's TCP proxy if it is given none. A default that equals it need not be sent. */
const ENVOY_IDLE_MS = 3_600_000;

/**
 * Returns the two filters of a TCP chain, as references to ECDS. With their settings inline, a change of weight would drain
 * the chain and close its connections.
 */
export function tcpProxyFilters(name: string): Init<typeof FilterSchema>[] {
  return [tcpChoiceFilter(name), discovered(name, TcpProxySchema)];
}

/** Encodes the TCP proxy's ECDS resource. */
export function encodeTcpProxy({ gateway, name, origin, port, accessLog, idleMs, hashesClient }: TcpProxy): Uint8Array {
  const typedConfig = pack(TcpProxySchema, {
    statPrefix: `tcp-${port}`,
    // This cluster does not exist. It is used only if the filter before this one has named none.
    clusterSpecifier: { case: "cluster", value: INVALID_BACKEND },
    // `hashesClient` is set for consistent hashing by the client's address.
    hashPolicy: hashesClient ? [{ policySpecifier: { case: "sourceIp", value: {} } }] : [],
    // A pod may be gone before its EndpointSlice says so. The pause between attempts lets the cluster eject it.
    maxConnectAttempts: 10,
    backoffOptions: { baseInterval: seconds(0.05), maxInterval: seconds(1) },
    idleTimeout: idleMs.isDefault && idleMs.value === ENVOY_IDLE_MS ? undefined : optionalMs(idleMs.value),
    accessLog: accessLog && tcpAccessLogs(gateway, accessLog, origin),
  });
  return encode(TypedExtensionConfigSchema, { name, typedConfig });
}
