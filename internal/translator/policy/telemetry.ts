// Translates the Gateway API's XTelemetryPolicy, which has a Gateway's proxies send traces to an OpenTelemetry
// collector. The result is the tracing settings for the Gateway's listeners,
// and the backend that leads to the collector.
import type { XTelemetryPolicyAttribute, XTelemetryPolicyTracing } from "../../../api/gateway/types.ts";
import { derive } from "../../collection/derive.ts";
import { type Backend, withoutDots } from "../../ir/backend.ts";
import { MILLION } from "../../ir/http.ts";
import { type SpanAttribute, STANDARD_ATTRIBUTES, type Tracing } from "../../ir/tracing.ts";
import { Field } from "../../object/field.ts";
import { invalid, Problem } from "../../object/problem.ts";
import { refTo } from "../../object/ref.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP, type ObjectMeta } from "../../table/resources.ts";
import { type BackendInputs, resolveBackend } from "../backend/backends.ts";
import { LEGACY_COMMAND } from "../route/http/header-changes.ts";
import { Policies } from "./policies.ts";
import { targetsOf } from "./targets.ts";

/** What one XTelemetryPolicy sets. */
export interface Telemetry {
  readonly tracing?: Tracing;
  /**
   * Left out if the backendRef cannot be resolved. `tracing` is still set then, so that the listeners stay the same.
   */
  readonly collector?: Backend;
}

/**
 * Returns all the XTelemetryPolicies, translated. `derive` is a cached map (see collection/collection.ts): a policy is
 * translated again when it or its collector's backend changes.
 */
export function telemetryPolicies(inputs: BackendInputs): Policies<Telemetry> {
  return new Policies<Telemetry>(
    derive("telemetryPolicies", inputs.table.telemetryPolicies, ({ metadata, spec: { targetRefs, tracing } }, read) => {
      const policy = {
        kind: "XTelemetryPolicy",
        metadata,
        targets: targetsOf(metadata, targetRefs, { Gateway: GATEWAY_GROUP }),
        unresolved: [],
      };
      if (!tracing?.provider) return { ...policy, value: {} };
      const referrer = {
        group: EXPERIMENTAL_GROUP,
        kind: "XTelemetryPolicy",
        namespace: metadata.namespace,
        protocol: "h2c",
      } as const;
      const field = Field.of(refTo(policy.kind, metadata), "spec", "tracing");
      const backend = resolveBackend(
        inputs,
        read,
        referrer,
        tracing.provider.backendRef,
        field.child("provider", "backendRef"),
      );
      // Envoy's listeners hold the cluster's name, and would drain if it changed. So it depends only on the policy.
      const name = `collector:${metadata.namespace}:${withoutDots(metadata.name)}`;
      const collector = backend instanceof Problem ? undefined : { ...backend, name };
      return {
        ...policy,
        unresolved: backend instanceof Problem ? [backend] : [],
        value: checkTracing(tracing, field) ?? { collector, tracing: translateTracing(metadata, tracing, name) },
      };
    }),
  );
}

/** Finds the first setting that Envoy cannot carry out. */
function checkTracing(
  { parentBasedSampling, attributes = [], provider }: XTelemetryPolicyTracing,
  field: Field,
): Problem | undefined {
  const downsampling = parentBasedSampling?.samplingRate;
  if (downsampling && downsampling.numerator < downsampling.denominator)
    return invalid(field.child("parentBasedSampling", "samplingRate"), "is not supported below 100%. Remove it.");
  const unknown = attributes.find(
    ({ attributeKey }) => attributeKey && !STANDARD_ATTRIBUTES.some((standard) => standard === attributeKey),
  );
  if (unknown)
    return invalid(
      field.child("attributes"),
      `has the unknown attributeKey ${unknown.attributeKey}. Use one of ${STANDARD_ATTRIBUTES.join(", ")}.`,
    );
  const header = provider?.headers?.find(({ name, value }) => !isPlainGrpcMetadata(name, value));
  if (header)
    return invalid(
      field.child("provider", "headers"),
      `has ${header.name}, which gRPC cannot carry as it is. Change or remove it.`,
    );
  return undefined;
}

/** Whether a header reaches the collector unchanged. gRPC reserves some names, and Envoy would expand some values. */
function isPlainGrpcMetadata(name: string, value: string): boolean {
  const isReservedName = /^(host|grpc-.*|.*-bin)$/i.test(name);
  const isPlainName = /^[\w.-]+$/.test(name) && !isReservedName;
  const isPrintableAscii = /^[ -~]*$/.test(value);
  // Envoy edits old format commands, such as %DYNAMIC_METADATA(...)%, even when they are escaped.
  return isPlainName && isPrintableAscii && !LEGACY_COMMAND.test(value);
}

function translateTracing(metadata: ObjectMeta, tracing: XTelemetryPolicyTracing, backend: string): Tracing {
  const { provider, samplingRate, parentBasedSampling, serviceName, spanName, attributes = [] } = tracing;
  return {
    origin: { ...refTo("XTelemetryPolicy", metadata), section: "tracing" },
    backend,
    headers: provider?.headers ?? [],
    perMillion: Math.round((samplingRate ? samplingRate.numerator / samplingRate.denominator : 1) * MILLION),
    followsParent: parentBasedSampling?.mode !== "Disabled",
    serviceName,
    spanName,
    attributes: attributes.map(translateAttribute),
  };
}

function translateAttribute({
  name,
  headerName,
  attributeKey,
  literalValue = "",
}: XTelemetryPolicyAttribute): SpanAttribute {
  if (headerName) return { name, source: "header", value: headerName };
  return attributeKey
    ? { name, source: "standard", value: attributeKey }
    : { name, source: "literal", value: literalValue };
}
