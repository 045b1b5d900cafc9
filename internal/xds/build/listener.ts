import { SocketAddress_Protocol as Protocol } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import type { FilterChainSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { TlsInspectorSchema } from "../../../api/envoy/envoy/extensions/filters/listener/tls_inspector/v3/tls_inspector_pb.ts";
import { ConnectionLimitSchema } from "../../../api/envoy/envoy/extensions/filters/network/connection_limit/v3/connection_limit_pb.ts";
import type { FilterChain, Listener } from "../../ir/gateway.ts";
import { withFinalDot } from "../../ir/host-header.ts";
import { concat } from "../wire.ts";
import { cidrRanges } from "./address-ranges.ts";
import { proxyProtocolFilter } from "./client-address.ts";
import { encode, type Extension, extension, type Init, optionalMs, socketAddress } from "./common.ts";
import { CONNECTION_BUFFER_BYTES } from "./flow-control.ts";
import { type ChainSettings, connectionManager } from "./http/connection-manager.ts";
import { tcpProxyFilters } from "./tcp-proxy.ts";
import { downstreamTls } from "./tls.ts";
import { udpProxyFilter } from "./udp-proxy.ts";

/** The same as Envoy's default for listener filters, which read what comes before the rest of the handshake. */
const HANDSHAKE_MS = 15_000;

/** Holds only the names of routes and certificates. A change to a listener drains its connections; theirs must not. */
export function encodeListener(
  listener: Listener,
  encodedChains = listener.chains.map((chain) => encodeChain(chain, listener)),
): Uint8Array {
  const { name, addresses, port, sharesMachine, clients, chains, udpBackend } = listener;
  const [address, ...others] = addresses.map((each) =>
    socketAddress(each, port, udpBackend ? Protocol.UDP : Protocol.TCP),
  );
  const where = { name, address, additionalAddresses: others.map((each) => ({ address: each })) };
  // UDP keeps SO_REUSEPORT, without which Envoy's workers would split a session between them.
  if (udpBackend) return encode(ListenerSchema, { ...where, listenerFilters: [udpProxyFilter(name, udpBackend)] });

  const inspector = extension("envoy.filters.listener.tls_inspector", TlsInspectorSchema, {});
  const own = encode(ListenerSchema, {
    ...where,
    // Otherwise two Envoys on one machine would share a port without an error.
    enableReusePort: !sharesMachine,
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
    // Otherwise a worker would take a whole burst of connections before it hears that memory has run out.
    maxConnectionsToAcceptPerSocketEvent: 1,
    listenerFilters: [
      ...(clients.proxyProtocol ? [proxyProtocolFilter(clients.proxyProtocol.optional)] : []),
      ...(chains.some(({ serverName }) => serverName) ? [inspector] : []),
    ],
    listenerFiltersTimeout: optionalMs(clients.handshakeMs),
  });
  return concat([own, ...encodedChains]);
}

/** Gives a listener that holds this one chain and nothing else. */
export function encodeChain(chain: FilterChain, port: ChainSettings): Uint8Array {
  const { trustedRanges, ...forOthers } = port.clients;
  const filterChains = [filterChain(chain, { ...port, clients: forOthers })];
  // One connection manager cannot believe X-Forwarded-Proto from some and not from others, so each have their own.
  if (trustedRanges && chain.type === "http") filterChains.push(filterChain(chain, port));
  return encode(ListenerSchema, { filterChains });
}

function filterChain(chain: FilterChain, listener: ChainSettings): Init<typeof FilterChainSchema> {
  const { type, serverName = "*", tls } = chain;
  const { trustedRanges, proxyProtocol, maxConnections, handshakeMs = HANDSHAKE_MS } = listener.clients;
  const name = trustedRanges ? `${chain.name}/trusted` : chain.name;
  const match = {
    serverNames: serverName === "*" ? [] : withFinalDot(serverName),
    // The first is who connected, and the second whom the PROXY header names, if there is one.
    directSourcePrefixRanges: cidrRanges(proxyProtocol?.from),
    sourcePrefixRanges: cidrRanges(trustedRanges),
  };
  const filterChainMatch = Object.values(match).flat().length > 0 ? match : undefined;
  if (type === "closed") return { name, filterChainMatch };

  const statPrefix = `${type === "http" && tls ? "https" : type}-${listener.port}`;
  return {
    name,
    filters: [
      ...(maxConnections ? [connectionLimit(statPrefix, maxConnections)] : []),
      ...(type === "http" ? [connectionManager(statPrefix, chain, listener)] : tcpProxyFilters(chain.name)),
    ],
    filterChainMatch,
    transportSocket: tls && downstreamTls(tls, type === "http" ? ["h2", "http/1.1"] : [], listener.clients.tls),
    transportSocketConnectTimeout: tls && optionalMs(handshakeMs),
  };
}

function connectionLimit(statPrefix: string, count: number): Extension {
  return extension("envoy.filters.network.connection_limit", ConnectionLimitSchema, {
    statPrefix,
    maxConnections: BigInt(count),
  });
}
