// Encodes a backend of the IR as an Envoy Cluster (CDS): how its endpoints are found and chosen, its timeouts, limits
// and health checks, and its TLS and HTTP options. The endpoints themselves travel separately, by EDS.
//
// A *backend* is what a backendRef resolves to, with its protocol and policies. Its `tuning` is what TrafficPolicies
// set for it, and its `connection` holds the settings that have defaults, each in `.value`.
import { isIP } from "node:net";
import type { Any } from "@bufbuild/protobuf/wkt";
import type { CircuitBreakers_Thresholds_RetryBudgetSchema } from "../../../api/envoy/envoy/config/cluster/v3/circuit_breaker_pb.ts";
import {
  Cluster_DiscoveryType,
  Cluster_LbPolicy,
  ClusterSchema,
} from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { type BackendTls, type GatewayBackend, refusesLocal, type RetryBudget } from "../../ir/backend.ts";
import { LIMIT_SERVICE_BACKEND } from "../../ir/shared-limits.ts";
import { concat, embed } from "../wire.ts";
import { JWKS_SERVER_FILTERS } from "./access/jwks-cache.ts";
import { LIMIT_SERVICE_SETTINGS } from "./access/limit-service-cluster.ts";
import { checkedDnsCluster } from "./checked-dns.ts";
import { type ClusterInit, dnsCluster, internalCluster, protocolOptions, staticCluster } from "./cluster-parts.ts";
import { encode, type Extension, FROM_ADS, type Init, optionalMs, seconds, unixSocket } from "./common.ts";
import { CONNECTION_BUFFER_BYTES, http2Limits, MIRROR_LIMITS } from "./flow-control.ts";
import { healthCheck, outlierDetection, WHILE_ANY_IS_HEALTHY } from "./health.ts";
import { authServerFilters } from "./http/auth-server.ts";
import { HTTP1_OPTIONS, responseHeaderLimits } from "./http/message-options.ts";
import { retryPolicy } from "./http/retry.ts";
import { upstreamTls } from "./tls.ts";

/**
 * The circuit breaker's limits where no policy sets any. Envoy's own is 1,024, which a busy WebSocket service passes.
 */
const NO_LIMIT = 1_000_000;

/**
 * The version of HTTP for each protocol that has one, by its name in ALPN. `auth` and `auth-h2c` are the protocols of
 * ExternalAuth servers.
 */
const HTTP_VERSIONS: Partial<Record<GatewayBackend["protocol"], "http/1.1" | "h2">> = {
  http1: "http/1.1",
  auth: "http/1.1",
  "auth-h2c": "h2",
  h2c: "h2",
};

const ALGORITHMS = {
  LeastRequest: Cluster_LbPolicy.LEAST_REQUEST,
  RoundRobin: Cluster_LbPolicy.ROUND_ROBIN,
  ConsistentHash: Cluster_LbPolicy.MAGLEV,
};

const BY_EDS: ClusterInit = {
  clusterDiscoveryType: { case: "type", value: Cluster_DiscoveryType.EDS },
  // This wait has a limit, because one cluster that is warming holds up all the others.
  edsClusterConfig: { edsConfig: { ...FROM_ADS, initialFetchTimeout: seconds(15) } },
};

/** Most clusters differ in nothing but their names, so the rest is encoded once for each protocol. */
const PLAIN_CLUSTERS = new Map<GatewayBackend["protocol"], Uint8Array>();

/** Returns the bytes of the backend's Cluster. */
export function encodeCluster(backend: GatewayBackend): Uint8Array {
  const { name, protocol, target, tls } = backend;
  // "refused" means that a policy or a certificate that the backend needs cannot be used. The cluster then has no
  // endpoints and answers 503, so nothing that was meant for TLS goes in the clear.
  if (tls === "refused") return encode(ClusterSchema, { name });
  // This backend is the internal listener that runs a TrafficPolicy's access rules.
  if (target.type === "accessListener")
    return encode(ClusterSchema, { ...internalCluster(name), ...clusterSettings(backend, tls) });
  if (backend.socket)
    return encode(ClusterSchema, {
      ...staticCluster(name, unixSocket(backend.socket)),
      ...clusterSettings(backend, tls),
    });
  if (refusesLocal(target))
    return encode(ClusterSchema, checkedDnsCluster(backend, target, clusterSettings(backend, tls)));
  if (target.type === "dns")
    return encode(ClusterSchema, {
      ...dnsCluster(name, target.hostname, target.port),
      ...clusterSettings(backend, tls),
    });

  const isShared = isPlain(backend);
  const cached = isShared ? PLAIN_CLUSTERS.get(protocol) : undefined;
  const withoutName = cached ?? encode(ClusterSchema, { ...BY_EDS, ...clusterSettings(backend, tls) });
  if (isShared) PLAIN_CLUSTERS.set(protocol, withoutName);
  // Protobuf merges concatenated messages, so the name is written by hand (`embed`) in front
  // of the other fields' bytes.
  return concat([embed(ClusterSchema.field.name, [name]), withoutName]);
}

/** Whether the backend's cluster follows from its name and protocol alone. */
function isPlain(backend: GatewayBackend): boolean {
  const { tls, tuning, retryBudget, leavesRetries, servesKeys, isMirror } = backend;
  const hasGatewayLimits = backend.streamWindowKiB || backend.maxResponseHeadersKiB || backend.maxResponseHeaderCount;
  return !(tls || tuning || retryBudget || leavesRetries || servesKeys || isMirror || hasGatewayLimits);
}

/**
 * Returns all of a cluster but its name and the source of its endpoints. A TrafficPolicy's settings come in `tuning`.
 */
function clusterSettings(backend: GatewayBackend, tls: BackendTls | "unverified" | undefined): ClusterInit {
  const { protocol, connection, tuning = {} } = backend;
  return {
    lbPolicy: ALGORITHMS[connection.algorithm.value],
    perConnectionBufferLimitBytes: CONNECTION_BUFFER_BYTES,
    connectTimeout: optionalMs(connection.connectMs.value),
    outlierDetection: outlierDetection(backend),
    commonLbConfig: tuning.healthCheck || tuning.outlierEjection ? WHILE_ANY_IS_HEALTHY : undefined,
    ...(tuning.healthCheck && {
      healthChecks: [healthCheck(tuning.healthCheck, protocol)],
      // Otherwise an endpoint that has been removed would get traffic for as long as it passes its health check.
      ignoreHealthOnHostRemoval: true,
    }),
    circuitBreakers: circuitBreakers(backend),
    transportSocket: tls && tlsSocket(backend, tls),
    typedExtensionProtocolOptions: httpOptions(backend),
    ...(backend.name === LIMIT_SERVICE_BACKEND && LIMIT_SERVICE_SETTINGS),
  };
}

function circuitBreakers({ tuning = {}, isMirror, retryBudget }: GatewayBackend): ClusterInit["circuitBreakers"] {
  const requestLimit = isMirror ? MIRROR_LIMITS.requests : NO_LIMIT;
  const thresholds = {
    maxConnections: tuning.maxConnections ?? NO_LIMIT,
    maxPendingRequests: tuning.maxPendingRequests ?? requestLimit,
    maxRequests: tuning.maxRequests ?? requestLimit,
    maxRetries: NO_LIMIT,
    retryBudget: retryBudget && encodeRetryBudget(retryBudget),
  };
  return { thresholds: [thresholds] };
}

function tlsSocket(
  { protocol, target }: GatewayBackend,
  tls: BackendTls | "unverified",
): ClusterInit["transportSocket"] {
  const version = HTTP_VERSIONS[protocol];
  const alpn = version ? [version] : [];
  if (tls !== "unverified") return upstreamTls(tls, alpn);
  // "unverified" TLS accepts any certificate. No policy gives a name for SNI,
  // so only a backend that is a DNS name has one.
  const serverName = target.type === "dns" && !isIP(target.hostname) ? target.hostname.replace(/\.$/, "") : undefined;
  return upstreamTls({ serverName }, alpn);
}

/** Returns the cluster's HTTP protocol options, or undefined for a backend that does not speak HTTP. */
function httpOptions(backend: GatewayBackend): Record<string, Any> | undefined {
  const { protocol, leavesRetries, connection, streamWindowKiB } = backend;
  const version = HTTP_VERSIONS[protocol];
  if (!version) return undefined;
  const protocolConfig =
    version === "h2"
      ? ({ case: "http2ProtocolOptions", value: http2Limits({ streamWindowKiB }) } as const)
      : ({ case: "httpProtocolOptions", value: HTTP1_OPTIONS } as const);
  return protocolOptions({
    commonHttpProtocolOptions: {
      idleTimeout: optionalMs(connection.keepAliveMs.value),
      ...responseHeaderLimits(backend),
    },
    httpFilters: upstreamFilters(backend),
    upstreamProtocolOptions: { case: "explicitHttpConfig", value: { protocolConfig } },
    // The default retry policy is on the cluster, unless the backend leaves retries to its routes (`leavesRetries`). On
    // each virtual host, it would be two thirds of what Envoy rebuilds whenever a route changes.
    retryPolicy: leavesRetries ? undefined : retryPolicy(connection.retry.value),
  });
}

/** Returns the upstream HTTP filters. Only an ExternalAuth server and a server of JWKS (`servesKeys`) have any. */
function upstreamFilters({ protocol, tls, servesKeys }: GatewayBackend): Extension[] {
  if (protocol === "auth" || protocol === "auth-h2c") return authServerFilters(tls ? "https" : "http");
  return servesKeys ? JWKS_SERVER_FILTERS : [];
}

function encodeRetryBudget({
  percent,
  intervalMs,
  minConcurrent,
}: RetryBudget): Init<typeof CircuitBreakers_Thresholds_RetryBudgetSchema> {
  return {
    budgetPercent: { value: percent },
    budgetInterval: intervalMs ? seconds(intervalMs / 1000) : undefined,
    minRetryConcurrency: minConcurrent,
  };
}
