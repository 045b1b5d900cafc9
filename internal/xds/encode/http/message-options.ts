// The Envoy options that let an HTTP message through whole, with its large headers, unusual method, trailers and
// request ID. Every hop on its way needs them: a Gateway's listener, any listener inside Envoy,
// and the cluster of a backend.
import type { Http1ProtocolOptionsSchema } from "../../../../api/envoy/envoy/config/core/v3/protocol_pb.ts";
import { UuidRequestIdConfigSchema } from "../../../../api/envoy/envoy/extensions/request_id/uuid/v3/uuid_pb.ts";
import type { GatewayBackend } from "../../../ir/backend.ts";
import { type Init, pack } from "../common.ts";

/** By default, Envoy refuses a method that it does not know, and drops the trailers of HTTP/1.1. */
export const HTTP1_OPTIONS = { allowCustomMethods: true, enableTrailers: true } satisfies Init<
  typeof Http1ProtocolOptionsSchema
>;

/** The limits on a backend's response headers if the Gateway sets none. The size is the most that Chromium accepts. */
const RESPONSE_HEADER_DEFAULTS = { kiB: 256, count: 1000 };

/** The limits on headers for a hop inside Envoy. The Gateway's own limits apply outside it, and are never higher. */
const INNER_LIMITS = { kiB: 8192, count: 20_000 };

/** The options for the connection manager of a listener inside Envoy that gets clients' requests. */
export const INNER_LISTENER_OPTIONS = {
  maxRequestHeadersKb: INNER_LIMITS.kiB,
  commonHttpProtocolOptions: { maxHeadersCount: INNER_LIMITS.count },
  httpProtocolOptions: HTTP1_OPTIONS,
  proxy100Continue: true,
  generateRequestId: false,
  preserveExternalRequestId: true,
};

/**
 * Keeps a client's X-Request-ID. By default Envoy keeps its tracing decision in one character of that header, so it
 * would change the client's value and let the client choose what is traced.
 */
export const REQUEST_ID_OPTIONS = {
  preserveExternalRequestId: true,
  requestIdExtension: {
    typedConfig: pack(UuidRequestIdConfigSchema, { packTraceReason: false, useRequestIdForTraceSampling: false }),
  },
};

/** Returns the limits on response headers for a backend's cluster. */
export function responseHeaderLimits({ target, maxResponseHeadersKiB, maxResponseHeaderCount }: GatewayBackend): {
  maxResponseHeadersKb: number;
  maxHeadersCount: number;
} {
  // An access listener is an internal listener, which runs a TrafficPolicy's access rules.
  const defaults = target.type === "accessListener" ? INNER_LIMITS : RESPONSE_HEADER_DEFAULTS;
  return {
    maxResponseHeadersKb: maxResponseHeadersKiB ?? defaults.kiB,
    maxHeadersCount: maxResponseHeaderCount ?? defaults.count,
  };
}
