// Encodes the Envoy listener for one port of a Gateway, with a filter chain for each of the IR's chains.
// A change to a listener drains its connections. So a listener holds only the names of its routes, certificates and TCP
// proxies, which travel as resources of their own. joined-listeners.ts calls this, and caches each chain's bytes.
import { SocketAddress_Protocol as Protocol } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import type {
  FilterChainSchema,
  FilterSchema,
} from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { TlsInspectorSchema } from "../../../api/envoy/envoy/extensions/filters/listener/tls_inspector/v3/tls_inspector_pb.ts";
import { ConnectionLimitSchema } from "../../../api/envoy/envoy/extensions/filters/network/connection_limit/v3/connection_limit_pb.ts";
import type { FilterChain, Listener } from "../../ir/gateway.ts";
import { allChains } from "../../ir/gateway.ts";
import { RECORD_VALIDITY } from "./access/client-certificate.ts";
import { chainMatcher } from "./chain-matcher.ts";
import { envoyChainName } from "./chain-names.ts";
import { withFinalDot } from "../../ir/host-header.ts";
import type { Resource } from "../resource.ts";
import { concat } from "../wire.ts";
import { cidrRanges } from "./address-ranges.ts";
import { proxyProtocolFilter } from "./client-address.ts";
import { encode, type Extension, extension, type Init, optionalMs, socketAddress } from "./common.ts";
import { CONNECTION_BUFFER_BYTES } from "./flow-control.ts";
import { type ChainSettings, connectionManager } from "./http/connection-manager.ts";
import { discoveredManager, discoversManager } from "./http/discovered-manager.ts";
import { tcpProxyFilters } from "./tcp-proxy.ts";
import { downstreamTls } from "./tls.ts";
import { UDP_SOCKET, udpProxyFilter } from "./udp-proxy.ts";

/** How long a TLS handshake may take by default. It equals Envoy's default for the listener filters, which read its beginning. */
const HANDSHAKE_MS = 15_000;

/** Encodes a TCP or UDP listener. `encodedChains` are the results of `encodeChain`, for a caller that has them already. */
export function encodeListener(
  listener: Listener,
  encodedChains = allChains(listener).map((chain) => encodeChain(chain, listener)),
): Uint8Array {
  const { name, addresses, port, sharesMachine, clients, chains, udpBackend } = listener;
  const protocol = udpBackend ? Protocol.UDP : Protocol.TCP;
  const [address, ...others] = addresses.map((ip) => socketAddress(ip, port, protocol));
  const binding = { name, address, additionalAddresses: others.map((other) => ({ address: other })) };
  if (udpBackend) {
    // UDP keeps Envoy's default of SO_REUSEPORT, without which its workers would split a session between them.
    return encode(ListenerSchema, {
      ...binding,
      udpListenerConfig: { downstreamSocketConfig: UDP_SOCKET },
      listenerFilters: [udpProxyFilter(name, udpBackend)],
    });
  }

  const inspector = extension("envoy.filters.listener.tls_inspector", TlsInspectorSchema, {});
  const withoutChains = encode(ListenerSchema, {
    ...binding,
    // `sharesMachine` means that the proxy runs outside a pod. With SO_REUSEPORT, two Envoys there would share a port
    // without an error.
    enableReusePort: !sharesMachine,
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
    // By default a worker would take a whole burst of connections before it hears that memory has run out.
    maxConnectionsToAcceptPerSocketEvent: 1,
    listenerFilters: [
      ...(clients.proxyProtocol ? [proxyProtocolFilter(clients.proxyProtocol.optional)] : []),
      ...(chains.some(({ serverName }) => serverName) ? [inspector] : []),
    ],
    filterChainMatcher: chainMatcher(listener),
    listenerFiltersTimeout: optionalMs(clients.handshakeMs),
  });
  if (encodedChains.length === 0) return withoutChains;
  return concat([withoutChains, ...encodedChains, encodeValidationChain(listener)]);
}

/** One of the IR's chains, encoded. */
export interface EncodedChain {
  /**
   * A Listener message that holds this one chain and nothing else. Protobuf merges concatenated messages, so appending
   * these bytes to a listener's adds the chain to it.
   */
  readonly body: Uint8Array;
  /** The ECDS resources of the connection managers that it names. */
  readonly managers: readonly Resource[];
}

/** Encodes a chain, and the connection managers that travel apart from it. */
export function encodeChainAndManagers(chain: FilterChain, listener: ChainSettings): EncodedChain {
  const managers: Resource[] = [];
  const filterChains = settingsByPeer(chain, listener).map((settings) => {
    if (chain.type !== "http") return filterChain(chain, settings, tcpProxyFilters(chain.name));
    const manager = connectionManager(statPrefixOf(chain, settings), chain, settings);
    if (!discoversManager(chain, settings)) return filterChain(chain, settings, [manager]);
    const { resource, filter } = discoveredManager(chain, settings, manager);
    managers.push(resource);
    return filterChain(chain, settings, [filter]);
  });
  return { body: encode(ListenerSchema, { filterChains }), managers };
}

/** Returns the bytes that a chain adds to its listener. */
export function encodeChain(chain: FilterChain, listener: ChainSettings): Uint8Array {
  return encodeChainAndManagers(chain, listener).body;
}

/**
 * Returns the settings of each Envoy filter chain that the IR's chain becomes. One connection manager cannot believe
 * X-Forwarded-Proto from some peers and not from others. So connections from the trusted ranges get a second chain, which
 * matches on their addresses.
 */
function settingsByPeer(chain: FilterChain, listener: ChainSettings): ChainSettings[] {
  const { trustedRanges, ...untrustedClients } = listener.clients;
  const untrusted = { ...listener, clients: untrustedClients };
  return trustedRanges && chain.type === "http" ? [untrusted, listener] : [untrusted];
}

/**
 * Encodes a chain that no connection matches, with a copy of one connection manager that travels by ECDS. The port's others
 * differ only in the name of their routes. If Envoy refuses their settings, it then refuses this listener and keeps the
 * last. If it refused only the ECDS resources, it would use the listener without them, and close every connection.
 */
function encodeValidationChain(listener: Listener): Uint8Array {
  const chain = allChains(listener).find((each) => discoversManager(each, listener));
  if (!chain) return new Uint8Array();
  const filterChains = settingsByPeer(chain, listener).map((settings, index) => ({
    name: `validation-only-${index}`,
    filterChainMatch: { transportProtocol: `validation-only-${index}` },
    filters: [connectionManager(statPrefixOf(chain, settings), chain, settings)],
  }));
  return encode(ListenerSchema, { filterChains });
}

function statPrefixOf({ type, tls }: FilterChain, { port }: ChainSettings): string {
  return `${type === "http" && tls ? "https" : type}-${port}`;
}

/** `filters` are those that serve the connection: a connection manager or a TCP proxy. */
function filterChain(
  chain: FilterChain,
  listener: ChainSettings,
  filters: readonly Init<typeof FilterSchema>[],
): Init<typeof FilterChainSchema> {
  const { type, serverName = "*", tls } = chain;
  const { trustedRanges, proxyProtocol, maxConnections, handshakeMs = HANDSHAKE_MS } = listener.clients;
  const name = envoyChainName(chain, !!trustedRanges);
  const match = {
    serverNames: serverName === "*" ? [] : withFinalDot(serverName),
    // The direct source is who connected. The source is whom the PROXY header names, if there is one.
    directSourcePrefixRanges: cidrRanges(proxyProtocol?.from),
    sourcePrefixRanges: cidrRanges(trustedRanges),
  };
  const hasConditions = Object.values(match).flat().length > 0;
  const filterChainMatch = hasConditions ? match : undefined;
  // A "closed" chain is one that must refuse its connections. It has no filters, so Envoy ends each of them.
  if (type === "closed") return { name, filterChainMatch };

  const alpnProtocols = type === "http" ? ["h2", "http/1.1"] : [];
  return {
    name,
    filters: [
      ...(maxConnections ? [connectionLimit(statPrefixOf(chain, listener), maxConnections)] : []),
      ...(tls?.clientValidation?.isForAccessRule ? [RECORD_VALIDITY] : []),
      ...filters,
    ],
    filterChainMatch,
    transportSocket: tls && downstreamTls(tls, alpnProtocols, listener.clients.tls),
    transportSocketConnectTimeout: tls && optionalMs(handshakeMs),
  };
}

function connectionLimit(statPrefix: string, count: number): Extension {
  return extension("envoy.filters.network.connection_limit", ConnectionLimitSchema, {
    statPrefix,
    maxConnections: BigInt(count),
  });
}
