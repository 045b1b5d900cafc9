import { isIP } from "node:net";
import type { Any } from "@bufbuild/protobuf/wkt";
import type { CircuitBreakers_Thresholds_RetryBudgetSchema } from "../../../api/envoy/envoy/config/cluster/v3/circuit_breaker_pb.ts";
import {
  Cluster_DiscoveryType,
  Cluster_LbPolicy,
  ClusterSchema,
} from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import type { BackendTls, GatewayBackend, RetryBudget } from "../../ir/backend.ts";
import { concat, embed } from "../wire.ts";
import { JWKS_SERVER_FILTERS } from "./checkpoint/jwks-cache.ts";
import { type ClusterInit, dnsCluster, internalCluster, protocolOptions } from "./cluster-parts.ts";
import { encode, FROM_ADS, type Init, optionalMs, seconds } from "./common.ts";
import { CONNECTION_BUFFER_BYTES, http2Limits, MIRROR_LIMITS } from "./flow-control.ts";
import { healthCheck, outlierDetection, WHILE_ANY_IS_HEALTHY } from "./health.ts";
import { AUTH_SERVER_FILTERS } from "./http/auth-server.ts";
import { DEFAULT_RETRY, retryPolicy } from "./http/retry.ts";
import { upstreamTls } from "./tls.ts";

/** Envoy's own limit is 1,024, which a busy WebSocket service passes. */
const LIMIT = 1_000_000;

const ALPN: Partial<Record<GatewayBackend["protocol"], string[]>> = {
  http1: ["http/1.1"],
  auth: ["http/1.1"],
  "auth-h2c": ["h2"],
  h2c: ["h2"],
};

/** Below Node's 5 s, so that a backend does not close a connection just as Envoy reuses it. */
const KEEP_ALIVE_MS = 4000;

const ALGORITHMS = { RoundRobin: Cluster_LbPolicy.ROUND_ROBIN, ConsistentHash: Cluster_LbPolicy.MAGLEV };

function httpOptions(backend: GatewayBackend): Record<string, Any> | undefined {
  const { servesKeys, protocol, leavesRetries, tuning } = backend;
  const { streamWindowKiB } = backend.isMirror ? MIRROR_LIMITS : backend;
  if (!ALPN[protocol]) return undefined;
  const protocolConfig = protocol.endsWith("h2c")
    ? ({ case: "http2ProtocolOptions", value: http2Limits({ streamWindowKiB }) } as const)
    : ({ case: "httpProtocolOptions", value: {} } as const);
  return protocolOptions({
    commonHttpProtocolOptions: { idleTimeout: optionalMs(tuning?.keepAliveMs ?? KEEP_ALIVE_MS) },
    httpFilters: protocol.startsWith("auth") ? AUTH_SERVER_FILTERS : servesKeys ? JWKS_SERVER_FILTERS : [],
    upstreamProtocolOptions: { case: "explicitHttpConfig", value: { protocolConfig } },
    // On each virtual host instead, this would be two thirds of what Envoy rebuilds whenever a route changes.
    retryPolicy: leavesRetries ? undefined : retryPolicy(DEFAULT_RETRY),
  });
}

const BY_EDS: ClusterInit = {
  clusterDiscoveryType: { case: "type", value: Cluster_DiscoveryType.EDS },
  // This wait has a limit, because one cluster that is warming holds up all the others.
  edsClusterConfig: { edsConfig: { ...FROM_ADS, initialFetchTimeout: seconds(15) } },
};

/** Most clusters differ in nothing but their names, so the rest is encoded once for each protocol. */
const PLAIN_CLUSTERS = new Map<string, Uint8Array>();

export function encodeCluster(backend: GatewayBackend): Uint8Array {
  const { name, protocol, target, tls, tuning, retryBudget, leavesRetries, servesKeys, isMirror, streamWindowKiB } =
    backend;
  // With no endpoints it answers 503, and nothing that was meant for TLS goes in the clear.
  if (tls === "refused") return encode(ClusterSchema, { name });
  if (target.type === "checkpoint")
    return encode(ClusterSchema, { ...internalCluster(name), ...settingsOf(backend, tls) });
  if (target.type === "dns")
    return encode(ClusterSchema, { ...dnsCluster(name, target.hostname, target.port), ...settingsOf(backend, tls) });

  const kind =
    tls || tuning || retryBudget || leavesRetries || servesKeys || isMirror || streamWindowKiB ? undefined : protocol;
  const rest = (kind && PLAIN_CLUSTERS.get(kind)) || encode(ClusterSchema, { ...BY_EDS, ...settingsOf(backend, tls) });
  if (kind) PLAIN_CLUSTERS.set(kind, rest);
  return concat([embed(ClusterSchema.field.name, [name]), rest]);
}

function settingsOf(backend: GatewayBackend, tls: BackendTls | "unverified" | undefined): ClusterInit {
  const { protocol, target, retryBudget, tuning = {} } = backend;
  // UDP has no requests to count.
  const { algorithm = protocol === "udp" ? "RoundRobin" : undefined, connectMs = 5000 } = tuning;
  const { maxConnections = LIMIT, maxPendingRequests = LIMIT, maxRequests = LIMIT } = tuning;
  const serverName = target.type === "dns" && !isIP(target.hostname) ? target.hostname.replace(/\.$/, "") : undefined;
  return {
    lbPolicy: algorithm ? ALGORITHMS[algorithm] : Cluster_LbPolicy.LEAST_REQUEST,
    perConnectionBufferLimitBytes: backend.isMirror ? MIRROR_LIMITS.connectionBufferBytes : CONNECTION_BUFFER_BYTES,
    connectTimeout: optionalMs(connectMs),
    outlierDetection: outlierDetection(backend),
    commonLbConfig: tuning.healthCheck || tuning.outlierEjection ? WHILE_ANY_IS_HEALTHY : undefined,
    ...(tuning.healthCheck && {
      healthChecks: [healthCheck(tuning.healthCheck, protocol)],
      // Otherwise an endpoint that has been removed would get traffic for as long as it passes.
      ignoreHealthOnHostRemoval: true,
    }),
    circuitBreakers: {
      thresholds: [
        {
          maxConnections,
          maxPendingRequests,
          maxRequests,
          maxRetries: LIMIT,
          retryBudget: retryBudget && budgetOf(retryBudget),
        },
      ],
    },
    transportSocket: tls && upstreamTls(tls === "unverified" ? { serverName } : tls, ALPN[protocol] ?? []),
    typedExtensionProtocolOptions: httpOptions(backend),
  };
}

function budgetOf({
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
