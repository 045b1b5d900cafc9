// Encodes a listener's tracing for its HTTP connection manager: Envoy's OpenTelemetry tracer, its sampler, and the
// attributes of its spans.
import { OpenTelemetryConfigSchema } from "../../../../api/envoy/envoy/config/trace/v3/opentelemetry_pb.ts";
import type { HttpConnectionManager_TracingSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { ParentBasedSamplerConfigSchema } from "../../../../api/envoy/envoy/extensions/tracers/opentelemetry/samplers/v3/parent_based_sampler_pb.ts";
import { TraceIdRatioBasedSamplerConfigSchema } from "../../../../api/envoy/envoy/extensions/tracers/opentelemetry/samplers/v3/trace_id_ratio_based_sampler_pb.ts";
import type { CustomTagSchema } from "../../../../api/envoy/envoy/type/tracing/v3/custom_tag_pb.ts";
import type { SpanAttribute, STANDARD_ATTRIBUTES, Tracing } from "../../../ir/tracing.ts";
import { extension, fraction, type Init, literal, pack } from "../common.ts";

type Standard = (typeof STANDARD_ATTRIBUTES)[number];

/** The Envoy format command that gives each standard attribute. */
const COMMANDS: Record<Standard, string> = {
  "client.address": "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
  "http.request.method": "%REQ(:METHOD)%",
  "http.response.status_code": "%RESPONSE_CODE%",
  "server.address": "%REQ(:AUTHORITY)%",
  "url.path": "%PATH(NQ:ORIG_OR_PATH)%",
  "url.scheme": "%REQ(X-FORWARDED-PROTO)%",
  "user_agent.original": "%REQ(USER-AGENT)%",
};

const SAMPLERS = "envoy.tracers.opentelemetry.samplers";

/**
 * Returns the connection manager's `tracing`. `gateway` is the Gateway's "namespace/name", which is the service's name
 * in traces unless `tracing` gives one.
 */
export function tracingConfig(gateway: string, tracing: Tracing): Init<typeof HttpConnectionManager_TracingSchema> {
  const { backend, headers, perMillion, followsParent, serviceName = gateway, spanName = "", attributes } = tracing;
  const byRatio = {
    name: `${SAMPLERS}.trace_id_ratio_based`,
    typedConfig: pack(TraceIdRatioBasedSamplerConfigSchema, { samplingPercentage: fraction(perMillion).defaultValue }),
  };
  const byParent = {
    name: `${SAMPLERS}.parent_based`,
    typedConfig: pack(ParentBasedSamplerConfigSchema, { wrappedSampler: byRatio }),
  };
  return {
    operation: spanName,
    customTags: attributes.map(customTag),
    provider: extension("envoy.tracers.opentelemetry", OpenTelemetryConfigSchema, {
      serviceName,
      sampler: followsParent ? byParent : byRatio,
      grpcService: {
        targetSpecifier: { case: "envoyGrpc", value: { clusterName: backend, authority: "collector" } },
        initialMetadata: headers.map(({ name, value }) => ({ key: name.toLowerCase(), value: literal(value) })),
      },
    }),
  };
}

/** Returns a span attribute. By `source`, its `value` is a header's name, fixed text, or a key of `COMMANDS`. */
function customTag({ name: tag, source, value }: SpanAttribute): Init<typeof CustomTagSchema> {
  if (source === "header") return { tag, type: { case: "requestHeader", value: { name: value } } };
  return { tag, type: { case: "value", value: source === "literal" ? literal(value) : COMMANDS[value as Standard] } };
}
