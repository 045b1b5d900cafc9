// The schema of a ProxyConfig's `accessLog`, and the names of the fields that an entry of the log can have.
// The descriptions become the CRD and its reference page.
import { backendRef, choice, headerName, listOf, record, section, toggle } from "./schema.ts";

/** The fields that an entry has unless `omitFields` names them. The first, `time`, cannot be omitted. */
export const DEFAULT_LOG_FIELDS = [
  "time",
  "client",
  "method",
  "host",
  "path",
  "protocol",
  "status",
  "response_flags",
  "response_details",
  "route",
  "backend",
  "endpoint",
  "duration_ms",
  "bytes_received",
  "bytes_sent",
  "user_agent",
  "request_id",
  "user",
  "refused_by",
] as const;

/** The fields that `extraFields` can add. */
const OTHER_LOG_FIELDS = [
  "query",
  "scheme",
  "peer",
  "server_name",
  "tls_version",
  "tls_cipher",
  "client_certificate",
  "grpc_status",
  "attempts",
  "first_byte_ms",
  "backend_failure",
  "trace_id",
] as const;

/** All the fields, in the order in which an entry has them. */
export const LOG_FIELDS = [...DEFAULT_LOG_FIELDS, ...OTHER_LOG_FIELDS];
export type LogField = (typeof LOG_FIELDS)[number];

const DRAINS = "Changing it drains open HTTP connections.";

const loggedHeaders = (message: "request" | "response"): ReturnType<typeof listOf<ReturnType<typeof headerName>>> =>
  listOf(
    `Headers of the ${message} to log, each as ${message}_header.NAME in lower case. The default is none. ${DRAINS}`,
    headerName("A header's name."),
    32,
    0,
  );

/** A `section` is an object of optional fields. The numbers in `listOf` are its most and its fewest items. */
export const accessLog = section("The log of HTTP requests and TCP connections.", {
  enabled: toggle(`Whether the log goes to standard output, as JSON. The default is true in a cluster. ${DRAINS}`),
  extraFields: listOf(
    `Fields to add to the usual ones: any of ${OTHER_LOG_FIELDS.join(", ")}. The default is none. ${DRAINS}`,
    choice("A field.", OTHER_LOG_FIELDS),
    OTHER_LOG_FIELDS.length,
    0,
  ),
  omitFields: listOf(
    `Fields to leave out: any of ${DEFAULT_LOG_FIELDS.slice(1).join(", ")}. The default is none. ${DRAINS}`,
    choice("A field.", DEFAULT_LOG_FIELDS.slice(1)),
    DEFAULT_LOG_FIELDS.length,
    0,
  ),
  requestHeaders: loggedHeaders("request"),
  responseHeaders: loggedHeaders("response"),
  otlp: record(
    "Sends the log to an OpenTelemetry collector over gRPC, whatever enabled says. By default there is none. Adding or removing it drains open HTTP connections.",
    { backendRef: backendRef("The collector. Changing it, or losing it, drains nothing.") },
    {},
  ),
});
