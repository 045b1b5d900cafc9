// Encodes the clusters of DNS names that must not lead to a loopback or link-local address (`refusesLocal`).
//
// Of Envoy's clusters, only the dynamic forward proxy can filter what a name resolves to. The upstream RBAC filter is no
// substitute: it skips the calls that filters make, and knows no TCP. But that cluster has no host of its own, and takes
// one from each connection or request. So such a backend's cluster leads to the *external relay*, an internal listener
// that passes the bytes on to the host that the cluster names. TLS and HTTP remain the business of the backend's cluster.
//
//   the backend's cluster ─► listener "external-relay" ─► cluster "external-relay" ─► the addresses that are left
import {
  Cluster_DnsLookupFamily,
  Cluster_LbPolicy,
  ClusterSchema,
} from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { ListenerSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { ClusterConfigSchema } from "../../../api/envoy/envoy/extensions/clusters/dynamic_forward_proxy/v3/cluster_pb.ts";
import type { DnsCacheConfigSchema } from "../../../api/envoy/envoy/extensions/common/dynamic_forward_proxy/v3/dns_cache_pb.ts";
import { ConfigSchema as SetFilterStateSchema } from "../../../api/envoy/envoy/extensions/filters/network/set_filter_state/v3/set_filter_state_pb.ts";
import { FilterConfigSchema as ResolveHostSchema } from "../../../api/envoy/envoy/extensions/filters/network/sni_dynamic_forward_proxy/v3/sni_dynamic_forward_proxy_pb.ts";
import { TcpProxySchema } from "../../../api/envoy/envoy/extensions/filters/network/tcp_proxy/v3/tcp_proxy_pb.ts";
import { InternalUpstreamTransportSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/internal_upstream/v3/internal_upstream_pb.ts";
import { RawBufferSchema } from "../../../api/envoy/envoy/extensions/transport_sockets/raw_buffer/v3/raw_buffer_pb.ts";
import { type DnsTarget, type GatewayBackend, refusesLocal } from "../../ir/backend.ts";
import { LOCAL_RANGES } from "../../address/local.ts";
import { EXTERNAL_RELAY } from "../resource.ts";
import { cidrRanges } from "./address-ranges.ts";
import { type ClusterInit, NO_CIRCUIT_BREAKER, staticCluster } from "./cluster-parts.ts";
import { encode, extension, type Init, pack, seconds } from "./common.ts";
import { filterState } from "./filter-state.ts";
import { CONNECTION_BUFFER_BYTES } from "./flow-control.ts";

/** The metadata in which a backend's cluster tells the relay the host and the port. */
const METADATA = "postern.external";

const NO_LIMIT = 1_000_000;

const CONNECT_SECONDS = 5;

/** The relay of one Gateway, which serves all its backends. */
interface ExternalRelay {
  readonly gateway: string;
  readonly name: string;
}

/** Returns the relay that a backend needs, if any. */
export function externalRelaysFor({ gateway, target, servesKeys }: GatewayBackend): ExternalRelay[] {
  return refusesLocal(target) && !servesKeys ? [{ gateway, name: EXTERNAL_RELAY }] : [];
}

/** Completes the cluster of a backend whose target has `refusesLocal`. `settings` has all but its name and endpoints. */
export function checkedDnsCluster(
  { name, servesKeys }: GatewayBackend,
  { hostname, port }: DnsTarget,
  settings: ClusterInit,
): ClusterInit {
  // Envoy's main thread fetches an issuer's keys, and cannot reach an internal listener. But those requests have the
  // target in their Host header, which is where a dynamic forward proxy looks. A cluster holds all the hosts of
  // its DNS cache, so each host has a cache of its own, or their memory would grow with the square of their number.
  if (servesKeys) return { ...settings, ...forwardProxy(name, dnsCache(`keys:${hostname}:${port}`)) };

  const relay = {
    addressNameSpecifier: { case: "serverListenerName", value: EXTERNAL_RELAY },
    // This is only for the access log and `postern proxy endpoints`.
    endpointId: `${hostname}:${port}`,
  } as const;
  return {
    ...settings,
    ...staticCluster(name, { address: { case: "envoyInternalAddress", value: relay } }),
    metadata: { filterMetadata: { [METADATA]: { host: hostname, port: String(port) } } },
    transportSocket: extension("envoy.transport_sockets.internal_upstream", InternalUpstreamTransportSchema, {
      passthroughMetadata: [{ name: METADATA, kind: { kind: { case: "cluster", value: {} } } }],
      transportSocket: settings.transportSocket ?? extension("envoy.transport_sockets.raw_buffer", RawBufferSchema, {}),
    }),
  };
}

export function encodeExternalRelayCluster({ name }: ExternalRelay): Uint8Array {
  return encode(ClusterSchema, {
    ...forwardProxy(name, dnsCache(name)),
    connectTimeout: seconds(CONNECT_SECONDS),
    circuitBreakers: NO_CIRCUIT_BREAKER,
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
  });
}

export function encodeExternalRelayListener({ name }: ExternalRelay): Uint8Array {
  const filters = [
    extension("envoy.filters.network.set_filter_state", SetFilterStateSchema, {
      onNewConnection: [
        filterState("envoy.upstream.dynamic_host", `%DYNAMIC_METADATA(${METADATA}:host)%`),
        filterState("envoy.upstream.dynamic_port", `%DYNAMIC_METADATA(${METADATA}:port)%`),
      ],
    }),
    // Despite its name, this waits for the host in the filter state to resolve. It must have a port, which is never used.
    extension("envoy.filters.network.sni_dynamic_forward_proxy", ResolveHostSchema, {
      dnsCacheConfig: dnsCache(name),
      portSpecifier: { case: "portValue", value: 1 },
    }),
    extension("envoy.filters.network.tcp_proxy", TcpProxySchema, {
      statPrefix: name,
      clusterSpecifier: { case: "cluster", value: name },
      // The backend's own cluster or TCP proxy decides when a connection has been idle for too long.
      idleTimeout: seconds(0),
    }),
  ];
  return encode(ListenerSchema, {
    name,
    listenerSpecifier: { case: "internalListener", value: {} },
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
    filterChains: [{ filters }],
  });
}

function forwardProxy(name: string, cache: Init<typeof DnsCacheConfigSchema>): ClusterInit {
  const typedConfig = pack(ClusterConfigSchema, {
    clusterImplementationSpecifier: { case: "dnsCacheConfig", value: cache },
    // Envoy would otherwise insist on taking the certificate's name from the request. A backend's TLS settings name it.
    allowInsecureClusterOptions: true,
  });
  return {
    name,
    lbPolicy: Cluster_LbPolicy.CLUSTER_PROVIDED,
    clusterDiscoveryType: { case: "clusterType", value: { name: "envoy.clusters.dynamic_forward_proxy", typedConfig } },
  };
}

/** Envoy refuses other settings for a cache that it has, so a release that changes these must change the names too. */
function dnsCache(name: string): Init<typeof DnsCacheConfigSchema> {
  return {
    name,
    maxHosts: NO_LIMIT,
    dnsLookupFamily: Cluster_DnsLookupFamily.ALL,
    // This is for a name that has not resolved. One that has is resolved again when its TTL ends.
    dnsRefreshRate: seconds(5),
    dnsCacheCircuitBreaker: { maxPendingRequests: NO_LIMIT },
    resolvedAddressFilter: { ranges: cidrRanges(LOCAL_RANGES) },
  };
}
