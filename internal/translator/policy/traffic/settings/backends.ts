// Defines the TrafficPolicy settings for reaching backends, such as timeouts, load balancing and health checks. Each
// field of api/v1alpha1/traffic-policy/backends.ts has one entry, and definition.ts says what an entry holds. In short,
// `translate` checks the value, `whenBroken` says whether routes go on without an invalid one, `onForward` sets fields
// of a rule's action, and `onBackend` sets fields of each backend's cluster.
import { mapValues } from "es-toolkit";
import type { BACKEND_FIELDS, CLOSING_BACKEND_FIELDS } from "../../../../../api/v1alpha1/traffic-policy/backends.ts";
import type { Algorithm, BackendTls, Backend, HealthCheck, OutlierEjection } from "../../../../ir/backend.ts";
import type { HashKey } from "../../../../ir/http.ts";
import type { Field } from "../../../../object/field.ts";
import { invalid, Problem } from "../../../../object/problem.ts";
import { DEFAULTS } from "../../../defaults.ts";
import type { AffinityCookie } from "../../../route/http/session.ts";
import { milliseconds } from "../../../values/duration.ts";
import { fetchFrom, type SettingContext, type Spec } from "../references.ts";
import { defineSetting, mergeByField, type SettingTable } from "./definition.ts";

type BackendField = keyof typeof BACKEND_FIELDS;

/** The fields whose routes answer 500 while the field is invalid. */
type FailClosedField = (typeof CLOSING_BACKEND_FIELDS)[number];

export const BACKEND_SETTINGS = {
  timeouts: defineSetting({
    translate: translateTimeouts,
    whenBroken: "leaveOut",
    merge: mergeByField,
    // This covers HTTP rules. TCP and TLS routes have no action, so route/stream reads `idle` from the policy directly.
    // route/http/timing.ts reads `request`, since a rule has timeouts of its own.
    onForward: { idleMs: ({ idle }) => idle },
    onBackend: {
      connectMs: ({ connect }) => connect,
      keepAliveMs: ({ keepAlive }, backend) => ifHttp(backend, keepAlive),
    },
  }),
  loadBalancing: defineSetting({
    translate: translateLoadBalancing,
    whenBroken: "leaveOut",
    // `affinity` has no entry here, because route/http/branches.ts applies it as the rule's session persistence.
    onForward: { hashKey: ({ hashKey }) => hashKey },
    onBackend: { algorithm: ({ algorithm }, backend) => ifSeveralEndpoints(backend, algorithm) },
  }),
  healthCheck: defineSetting({
    translate: translateHealthCheck,
    whenBroken: "leaveOut",
    onBackend: {
      // `false` means that the policy turns an inherited health check off.
      healthCheck: (check, backend) =>
        check === false ? undefined : ifSeveralEndpoints(backend, healthCheckFor(backend, check)),
    },
  }),
  outlierEjection: defineSetting({
    translate: translateOutlierEjection,
    whenBroken: "leaveOut",
    onBackend: {
      outlierEjection: (ejection, backend) => (ejection === false ? undefined : ifSeveralEndpoints(backend, ejection)),
    },
  }),
  connectionLimits: defineSetting({
    translate: (spec: Spec<"connectionLimits">) => spec,
    whenBroken: "leaveOut",
    onBackend: {
      maxConnections: ({ maxConnections }) => maxConnections,
      maxPendingRequests: ({ maxPendingRequests }, backend) => ifHttp(backend, maxPendingRequests),
      maxRequests: ({ maxRequests }, backend) => ifHttp(backend, maxRequests),
    },
  }),
  preferZone: defineSetting({
    translate: (enabled: Spec<"preferZone">) => enabled,
    whenBroken: "leaveOut",
    // Only the EndpointSlices of a Service have zone hints.
    onBackend: { preferZone: (enabled, { target }) => (enabled && target.type === "service" ? true : undefined) },
  }),
  // This sets no field by itself. route/rules.ts reads it when it resolves a backendRef.
  unverifiedTLS: defineSetting({ translate: translateUnverifiedTls, whenBroken: "failClosed" }),
  // route/rules.ts reads the next three in the same way.
  backendTLS: defineSetting({ translate: translateBackendTls, whenBroken: "failClosed" }),
  backendProtocol: defineSetting({
    translate: (protocol: Spec<"backendProtocol">) => protocol,
    whenBroken: "leaveOut",
  }),
  useClusterIP: defineSetting({ translate: (enabled: Spec<"useClusterIP">) => enabled, whenBroken: "leaveOut" }),
} satisfies SettingTable<BackendField, FailClosedField>;

/** Returns `value`, unless the backend is a TCP or TLS route's, which has connections but no requests. */
function ifHttp<T>({ protocol }: Backend, value: T): T | undefined {
  return protocol === "tcp" ? undefined : value;
}

/** Returns `value`, unless the backend is a DNS name. That counts as one endpoint, so there is no other to choose. */
function ifSeveralEndpoints<T>({ target }: Backend, value: T): T | undefined {
  return target.type === "dns" ? undefined : value;
}

const DAY_MS = 86_400_000;

/** Returns the duration in milliseconds, or a problem if it is out of range. */
function durationWithin(duration: string, field: Field, leastMs: number, mostMs = DAY_MS): number | Problem {
  const ms = milliseconds(duration) ?? 0;
  if (ms >= leastMs && ms <= mostMs) return ms;
  return invalid(field, `is ${duration}. Give from ${leastMs}ms to ${mostMs / 1000}s.`);
}

/**
 * The timeouts in milliseconds, with 0 for no limit. A timeout that is not set has no key, so that it hides no
 * inherited one.
 */
export type Timeouts = { readonly [Name in keyof Spec<"timeouts">]?: number };

function translateTimeouts(spec: Spec<"timeouts">, { field }: SettingContext): Timeouts | Problem {
  // Unlike the other timeouts, `connect` may not be 0, so its range is checked first.
  const connectMs = spec.connect && durationWithin(spec.connect, field.child("connect"), 1);
  if (connectMs instanceof Problem) return connectMs;
  return mapValues(spec, (duration) => milliseconds(duration) ?? 0);
}

interface LoadBalancing {
  /** Left out for the default algorithm, so that naming the default does not give the backend a separate cluster. */
  readonly algorithm?: Algorithm;
  readonly hashKey?: HashKey;
  /** The cookie that keeps a client on its endpoint. */
  readonly affinity?: AffinityCookie;
}

function translateLoadBalancing({ algorithm, consistentHash, cookieAffinity }: Spec<"loadBalancing">): LoadBalancing {
  if (cookieAffinity) {
    const { lifetime, ...attributes } = cookieAffinity;
    return { affinity: { ...attributes, lifetimeMs: milliseconds(lifetime) } };
  }
  if (consistentHash) return { algorithm: "ConsistentHash", hashKey: hashKeyOf(consistentHash) };
  return algorithm === DEFAULTS.algorithm.value ? {} : { algorithm };
}

function hashKeyOf(spec: NonNullable<Spec<"loadBalancing">["consistentHash"]>): HashKey {
  if (spec.header) return { type: "header", name: spec.header };
  if (spec.uri) return { type: "header", name: ":path" };
  if (spec.cookie) return { type: "cookie", name: spec.cookie };
  if (spec.queryParam) return { type: "queryParam", name: spec.queryParam };
  return { type: "client" };
}

/**
 * Fills in a health check's defaults and checks its durations. Returns false if the policy turns an inherited one off.
 */
function translateHealthCheck(spec: Spec<"healthCheck">, { field }: SettingContext): HealthCheck | false | Problem {
  const { enabled = true, path, host, interval = "5s", timeout = "2s" } = spec;
  const { unhealthyThreshold = 3, healthyThreshold = 1 } = spec;
  if (!enabled) return false;
  const intervalMs = durationWithin(interval, field.child("interval"), 100);
  if (intervalMs instanceof Problem) return intervalMs;
  // The limit is low because a proxy that starts waits for its first probes.
  const timeoutMs = durationWithin(timeout, field.child("timeout"), 1, 10_000);
  if (timeoutMs instanceof Problem) return timeoutMs;
  return { path, host, intervalMs, timeoutMs, unhealthyThreshold, healthyThreshold };
}

/**
 * Fits a policy's health check to one backend. The backend of a TCP or TLS route need not speak HTTP, so its probes
 * only connect.
 */
function healthCheckFor(backend: Backend, { path, host, ...timing }: HealthCheck): HealthCheck {
  if (!path || backend.protocol === "tcp") return timing;
  // Without a host, Envoy would send the cluster's name, which is no hostname. `tls` is an object if the backend's
  // certificate is verified. Otherwise the host is the backend's DNS name, such as "web.shop.svc".
  const defaultHost = (typeof backend.tls === "object" && backend.tls.serverName) || fetchFrom(backend).host;
  return { ...timing, path, host: host ?? defaultHost };
}

/** Fills in the defaults of outlier ejection. Returns false if the policy turns inherited ejection off. */
function translateOutlierEjection(
  spec: Spec<"outlierEjection">,
  { field }: SettingContext,
): OutlierEjection | false | Problem {
  const { enabled = true, consecutiveErrors = 5, duration = "30s", maxPercent = 50 } = spec;
  if (!enabled) return false;
  const durationMs = durationWithin(duration, field.child("duration"), 1000);
  return durationMs instanceof Problem ? durationMs : { consecutiveErrors, durationMs, maxPercent };
}

function translateUnverifiedTls(enabled: boolean, context: SettingContext): boolean | Problem {
  return (enabled ? context.checkUnverifiedTls(context.field) : undefined) ?? enabled;
}

function translateBackendTls(spec: Spec<"backendTLS">, context: SettingContext): BackendTls | Problem {
  const { serverName, caRef, clientCertificateRef } = spec;
  const { field } = context;
  const bundle = caRef ? context.trustBundle(caRef, field.child("caRef")) : context.checkUnverifiedTls(field);
  if (bundle instanceof Problem) return bundle;
  const clientCertificate =
    clientCertificateRef && context.keyPair(clientCertificateRef, field.child("clientCertificateRef"));
  if (clientCertificate instanceof Problem) return clientCertificate;
  const names = bundle && serverName ? [{ type: "dns", value: serverName } as const] : [];
  return { serverName, bundle, names, clientCertificate };
}
