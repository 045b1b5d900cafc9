// Encodes how a proxy reports its requests to Postern, for `postern top`, `postern logs` and the dashboard.
//
// Every connection manager has an OpenTelemetry access logger that is off until a runtime value (RTDS) turns it on. So
// watching changes no listener and no route, and reaches the connections that are already open.
//
// The reports must reach the replica that holds the proxy's xDS stream, since that one sets the sampling and knows what each
// report stands for. Postern's Service would pick any replica, so the logger has a cluster of its own, whose one endpoint each
// replica gives as its own address. The endpoint also carries a key, by which the replica knows the stream again.
import type { AccessLogSchema } from "../../../api/envoy/envoy/config/accesslog/v3/accesslog_pb.ts";
import { Cluster_DiscoveryType as DiscoveryType } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import type { AddressSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import { ClusterLoadAssignmentSchema } from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_pb.ts";
import { OpenTelemetryAccessLogConfigSchema } from "../../../api/envoy/envoy/extensions/access_loggers/open_telemetry/v3/logs_service_pb.ts";
import { HeaderMutationSchema } from "../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import { RuntimeSchema } from "../../../api/envoy/envoy/service/runtime/v3/rtds_pb.ts";
import { MILLION } from "../../ir/http.ts";
import { FLUSH_MS, REPORTED_FIELDS, type ReportedField, type Sampling, STATUS_CLASSES } from "../logged-request.ts";
import { REQUEST_FORMATS } from "./access-log.ts";
import { STRING_FUNCTIONS } from "./access/refusing-policy.ts";
import { type ClusterInit, protocolOptions, UPSTREAM_CODEC } from "./cluster-parts.ts";
import { encode, extension, FROM_ADS, type Init, optionalMs, seconds } from "./common.ts";
import { hostFormat, pathFormat } from "./http/before-rewrite.ts";
import { allOf, anyOf, sampledBy, statusAtLeast, statusAtMost } from "./log-filters.ts";

/** The name of the cluster, and of the runtime layer. */
export const LIVE_TRAFFIC = "postern_traffic";

/** The gRPC header in which each batch of reports has the key. */
export const KEY_HEADER = "x-postern-key";

const IS_WATCHED = "postern.traffic.watched";
const shareKey = (statusClass: keyof Sampling): string => `postern.traffic.${statusClass}`;

/** Envoy waits for its runtime and its static clusters before it asks for anything else. It can serve without these two. */
export const FROM_ADS_IF_PROMPT = { ...FROM_ADS, initialFetchTimeout: seconds(1) };

/** What a client chooses is cut to a length. There is no query, and no header that could hold a credential. */
const FORMATS: Record<Exclude<ReportedField, "port">, string> = {
  startMs: "%START_TIME(%s%3f)%",
  client: REQUEST_FORMATS.client,
  method: "%REQ(:METHOD):32%",
  scheme: "%REQ(X-FORWARDED-PROTO):8%",
  host: hostFormat(300),
  path: pathFormat(1024),
  requestId: "%REQ(X-REQUEST-ID):64%",
  status: REQUEST_FORMATS.status,
  grpcStatus: "%GRPC_STATUS_NUMBER%",
  durationMs: REQUEST_FORMATS.duration_ms,
  flags: REQUEST_FORMATS.response_flags,
  details: REQUEST_FORMATS.response_details,
  route: REQUEST_FORMATS.route,
  cluster: "%UPSTREAM_CLUSTER_RAW%",
  endpoint: REQUEST_FORMATS.endpoint,
  refusedBy: REQUEST_FORMATS.refused_by,
  backendFailure: REQUEST_FORMATS.backend_failure,
};

const IS_REPORTED = allOf(
  sampledBy(IS_WATCHED),
  anyOf(
    allOf(statusAtLeast(1), statusAtMost(399), sampledBy(shareKey("successes"))),
    allOf(anyOf(statusAtMost(0), allOf(statusAtLeast(400), statusAtMost(499))), sampledBy(shareKey("clientErrors"))),
    allOf(statusAtLeast(500), sampledBy(shareKey("serverErrors"))),
  ),
);

/** Returns the logger for the connection managers of one of a Gateway's ports. */
export function liveTrafficLogger(port: number): Init<typeof AccessLogSchema> {
  const lines = REPORTED_FIELDS.map((field) => (field === "port" ? port : FORMATS[field]));
  const logger = extension("envoy.access_loggers.open_telemetry", OpenTelemetryAccessLogConfigSchema, {
    grpcService: {
      targetSpecifier: { case: "envoyGrpc", value: { clusterName: LIVE_TRAFFIC, authority: "postern" } },
      timeout: seconds(5),
    },
    disableBuiltinLabels: true,
    body: { value: { case: "stringValue", value: lines.join("\n") } },
    formatters: [STRING_FUNCTIONS],
    statPrefix: `${LIVE_TRAFFIC}.`,
    bufferFlushInterval: optionalMs(FLUSH_MS),
    bufferSizeBytes: 64 * 1024,
  });
  return { ...logger, filter: IS_REPORTED };
}

/** Returns the bootstrap's cluster for the logger. It verifies Postern as the cluster for xDS does. */
export function liveTrafficCluster({ transportSocket }: ClusterInit): ClusterInit {
  const header = { key: KEY_HEADER, value: "%UPSTREAM_METADATA(postern:key)%" };
  const addKey = extension("postern.key", HeaderMutationSchema, {
    mutations: { requestMutations: [{ action: { case: "append", value: { header } } }] },
  });
  return {
    name: LIVE_TRAFFIC,
    clusterDiscoveryType: { case: "type", value: DiscoveryType.EDS },
    edsClusterConfig: { edsConfig: FROM_ADS_IF_PROMPT },
    transportSocket,
    // If Postern is slow, reports are dropped and take no memory.
    circuitBreakers: { thresholds: [{ maxRequests: 64, maxPendingRequests: 64 }] },
    typedExtensionProtocolOptions: protocolOptions({
      httpFilters: [addKey, UPSTREAM_CODEC],
      upstreamProtocolOptions: {
        case: "explicitHttpConfig",
        value: { protocolConfig: { case: "http2ProtocolOptions", value: {} } },
      },
    }),
  };
}

/** Where a replica can be reached. */
export type ReplicaAddress = Init<typeof AddressSchema>;

/** Encodes that cluster's endpoint for one stream. */
export function encodeLiveTrafficEndpoint(address: ReplicaAddress, key: string): Uint8Array {
  const hostIdentifier = { case: "endpoint", value: { address } } as const;
  const lbEndpoints = [{ hostIdentifier, metadata: { filterMetadata: { postern: { key } } } }];
  return encode(ClusterLoadAssignmentSchema, { clusterName: LIVE_TRAFFIC, endpoints: [{ lbEndpoints }] });
}

/** Encodes the runtime layer. Without `sampling` it is empty, and the proxy reports nothing. */
export function encodeLiveTrafficRuntime(sampling: Sampling | undefined): Uint8Array {
  const shares = sampling && STATUS_CLASSES.map((each) => [shareKey(each), Math.round(MILLION / sampling[each])]);
  const layer = shares ? { [IS_WATCHED]: MILLION, ...Object.fromEntries(shares) } : {};
  return encode(RuntimeSchema, { name: LIVE_TRAFFIC, layer });
}
