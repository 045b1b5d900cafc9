// Encodes a ProxyConfig's `accessLog` as Envoy's access loggers, for HTTP connection managers and TCP proxies.
// Each field of the log is an Envoy format string. Entries go to standard output as JSON, to an OTLP collector, or to both.
import { OpenTelemetryAccessLogConfigSchema } from "../../../api/envoy/envoy/extensions/access_loggers/open_telemetry/v3/logs_service_pb.ts";
import { StdoutAccessLogSchema } from "../../../api/envoy/envoy/extensions/access_loggers/stream/v3/stream_pb.ts";
import type { LogField } from "../../../api/v1alpha1/access-log.ts";
import type { AccessLog } from "../../ir/clients.ts";
import { nameOf, type Origin } from "../../ir/http.ts";
import { RESPONSE_DETAILS } from "./access/refusal-details.ts";
import { REFUSING_POLICY, STRING_FUNCTIONS } from "./access/refusing-policy.ts";
import { USER } from "./access/verified-user.ts";
import { extension, type Extension } from "./common.ts";
import { hostFormat, pathFormat } from "./http/before-rewrite.ts";

/** The format strings of the fields that a TCP connection has as well as an HTTP request. */
const CONNECTION_FORMATS = {
  time: "%START_TIME%",
  client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
  peer: "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%",
  response_flags: "%RESPONSE_FLAGS%",
  backend: "%UPSTREAM_CLUSTER%",
  endpoint: "%UPSTREAM_HOST%",
  duration_ms: "%DURATION%",
  bytes_received: "%BYTES_RECEIVED%",
  bytes_sent: "%BYTES_SENT%",
  server_name: "%REQUESTED_SERVER_NAME%",
  tls_version: "%DOWNSTREAM_TLS_VERSION%",
  tls_cipher: "%DOWNSTREAM_TLS_CIPHER%",
  client_certificate: "%DOWNSTREAM_PEER_SUBJECT%",
  attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%",
  backend_failure: "%UPSTREAM_TRANSPORT_FAILURE_REASON%",
};

/** The format string of every field that a ProxyConfig can ask for. */
export const REQUEST_FORMATS: Record<LogField, string> = {
  ...CONNECTION_FORMATS,
  method: "%REQ(:METHOD)%",
  scheme: "%REQ(X-FORWARDED-PROTO)%",
  host: hostFormat(),
  // The query is a field of its own, since it often holds credentials.
  path: pathFormat(),
  query: "%QUERY_PARAMS(ORIG)%",
  protocol: "%PROTOCOL%",
  status: "%RESPONSE_CODE%",
  grpc_status: "%GRPC_STATUS%",
  response_details: RESPONSE_DETAILS,
  route: "%ROUTE_NAME%",
  first_byte_ms: "%RESPONSE_DURATION%",
  user_agent: "%REQ(USER-AGENT)%",
  request_id: "%REQ(X-REQUEST-ID)%",
  trace_id: "%TRACE_ID%",
  user: USER,
  refused_by: REFUSING_POLICY,
};

/** One field of a log entry. */
type Column = readonly [name: string, format: string];

/** Returns the loggers that write an entry for each HTTP request. `gateway` becomes the OTLP `service.name`. */
export function httpAccessLogs(gateway: string, log: AccessLog): Extension[] {
  return loggers(gateway, log, [
    ...selectedColumns(log, REQUEST_FORMATS),
    // The ProxyConfig's schema lets a header's name hold nothing that a format string could misread.
    ...log.requestHeaders.map((name): Column => [`request_header.${name}`, `%REQ(${name})%`]),
    ...log.responseHeaders.map((name): Column => [`response_header.${name}`, `%RESP(${name})%`]),
  ]);
}

/** Returns the loggers that write an entry for each connection of a TCP or TLS route. `origin` is that route. */
export function tcpAccessLogs(gateway: string, log: AccessLog, origin: Origin): Extension[] {
  // A connection has no Host header, so `host` is its SNI. The route is known in advance, so its name is plain text.
  const formats = { ...CONNECTION_FORMATS, host: CONNECTION_FORMATS.server_name, route: nameOf(origin) };
  return loggers(gateway, log, selectedColumns(log, formats));
}

/** The fields that the log asks for, in its order. One that has no format here, as `method` has none for TCP, is left out. */
function selectedColumns({ fields }: AccessLog, formats: Partial<Record<LogField, string>>): Column[] {
  const columns: Column[] = [];
  for (const field of fields) {
    const format = formats[field];
    if (format) columns.push([field, format]);
  }
  return columns;
}

function loggers(gateway: string, { stdout, collector }: AccessLog, columns: readonly Column[]): Extension[] {
  const enabled: Extension[] = [];
  if (stdout) enabled.push(stdoutLogger(columns));
  if (collector) enabled.push(collectorLogger(gateway, collector, columns));
  return enabled;
}

function formattersFor(columns: readonly Column[]): (typeof STRING_FUNCTIONS)[] {
  return columns.some(([, format]) => format === REFUSING_POLICY) ? [STRING_FUNCTIONS] : [];
}

function stdoutLogger(columns: readonly Column[]): Extension {
  return extension("envoy.access_loggers.stdout", StdoutAccessLogSchema, {
    accessLogFormat: {
      case: "logFormat",
      value: { format: { case: "jsonFormat", value: Object.fromEntries(columns) }, formatters: formattersFor(columns) },
    },
  });
}

function collectorLogger(gateway: string, clusterName: string, columns: readonly Column[]): Extension {
  const attribute = ([key, value]: Column) => ({ key, value: { value: { case: "stringValue", value } } }) as const;
  return extension("envoy.access_loggers.open_telemetry", OpenTelemetryAccessLogConfigSchema, {
    grpcService: { targetSpecifier: { case: "envoyGrpc", value: { clusterName, authority: "collector" } } },
    disableBuiltinLabels: true,
    resourceAttributes: { values: [attribute(["service.name", gateway])] },
    attributes: { values: columns.map(attribute) },
    formatters: formattersFor(columns),
  });
}
