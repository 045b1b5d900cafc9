// The IR of backends and their endpoints. A backend is what a backendRef resolves to, together with the protocol, TLS
// and policies with which it is reached. The encoder makes one Envoy cluster of each backend, and sends its endpoints
// by EDS.
import { type NamespacedName, type ObjectRef, titleOf } from "../object/ref.ts";
import type { Defaulted } from "./defaulted.ts";
import type { TrustBundle } from "./trust-bundle.ts";
import type { Retry, Session } from "./http.ts";

/**
 * Where traffic goes and how. The name is computed from the other fields, so rules whose backends are equal share a
 * cluster and its connections.
 */
export interface Backend {
  readonly name: string;
  /**
   * The name without the suffixes for protocol and settings, such as "default/web/80". Backends that have the same one
   * lead to the same Service port or XBackend. It is set only on those that a backendRef names.
   */
  readonly baseName?: string;
  /**
   * What the proxy speaks to it. `h2c` is HTTP/2, with or without TLS. `auth` and `auth-h2c` are HTTP/1.1 and HTTP/2 to
   * an ExternalAuth server. `passthrough` is TCP that carries the client's own TLS.
   */
  readonly protocol: "http1" | "auth" | "auth-h2c" | "h2c" | "tcp" | "passthrough" | "udp";
  readonly target: Target;
  /**
   * Left out for plain text. `unverified` accepts any certificate. `refused` means that a policy or a certificate that
   * the backend needs cannot be used, so it gets no traffic.
   */
  readonly tls?: BackendTls | "unverified" | "refused";
  readonly tuning?: Tuning;
  readonly retryBudget?: RetryBudget;
  /**
   * Set if the cluster has no retry policy, and leaves retries to the rules that use it. Otherwise the cluster has the
   * default retries, whatever the rule says.
   */
  readonly leavesRetries?: boolean;
  /** Set if the backend is asked only for a token issuer's public keys (JWKS), which the proxy caches. */
  readonly servesKeys?: boolean;
  /** Set if the backend gets only copies of requests, from a RequestMirror filter. */
  readonly isMirror?: boolean;
  /** The session persistence of an XBackend or its XBackendTrafficPolicy, for rules that have none of their own. */
  readonly session?: Session;
}

/**
 * What TrafficPolicies set for a backend's cluster. It holds no defaults, since its hash is part of the backend's name.
 * `postern explain` and `diff` show a new field without being told of it.
 */
export interface Tuning {
  /** How long connecting may take. */
  readonly connectMs?: number;
  /** How long an unused connection is kept, or 0 for no limit. */
  readonly keepAliveMs?: number;
  /** Left out if the policy asks for the default. */
  readonly algorithm?: Algorithm;
  readonly healthCheck?: HealthCheck;
  readonly outlierEjection?: OutlierEjection;
  /** `maxConnections`, `maxPendingRequests` and `maxRequests` are the limits of Envoy's circuit breaker. */
  readonly maxConnections?: number;
  readonly maxPendingRequests?: number;
  readonly maxRequests?: number;
  /** Each proxy uses the endpoints whose hints name its zone, while there are any. */
  readonly preferZone?: boolean;
}

/** How an endpoint is chosen for a request or a connection. */
export type Algorithm = "LeastRequest" | "RoundRobin" | "ConsistentHash";

/** The settings of a backend that have defaults, each with the value from its `Tuning` or else the default. */
export interface ConnectionSettings {
  readonly connectMs: Defaulted<number>;
  readonly keepAliveMs: Defaulted<number>;
  readonly algorithm: Defaulted<Algorithm>;
  /** The retries for rules that have none of their own. They do not apply to a backend with `leavesRetries`. */
  readonly retry: Defaulted<Retry>;
}

/** The probes that each proxy sends to each endpoint. */
export interface HealthCheck {
  /** The path that must answer 2xx. Without one, a probe only connects. */
  readonly path?: string;
  readonly host?: string;
  /** Probes use HTTP/2 even if the backend's requests do not. */
  readonly overHttp2?: boolean;
  readonly intervalMs: number;
  readonly timeoutMs: number;
  readonly unhealthyThreshold: number;
  readonly healthyThreshold: number;
}

/** When an endpoint whose requests keep failing is left out, and for how long at first. */
export interface OutlierEjection {
  readonly consecutiveErrors: number;
  readonly durationMs: number;
  readonly maxPercent: number;
}

/** An XBackendTrafficPolicy's limit on retries, as a percentage of a backend's requests. */
export interface RetryBudget {
  readonly percent: number;
  readonly intervalMs?: number;
  /** This many retries may be under way whatever the budget. */
  readonly minConcurrent: number;
}

/** Where a backend's endpoints come from. */
export type Target = ServiceTarget | PodsTarget | DnsTarget | PoolTarget | AccessListenerTarget;

interface Named {
  /** The object that the backendRef named, or that the access listener belongs to. */
  readonly ref: ObjectRef;
}

/** The EndpointSlices of one port of a Service. */
export interface ServiceTarget extends Named {
  readonly type: "service";
  /** The Service's key, as "namespace/name". */
  readonly service: string;
  readonly port: number;
  readonly portName: string;
}

/** The pods that an XBackend selects by their labels. */
export interface PodsTarget extends Named {
  readonly type: "pods";
  /** The namespace of the pods. */
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly port: number;
}

/** A name that the proxy resolves, from an ExternalName Service, an XBackend or a URL in a policy. */
export interface DnsTarget extends Named {
  readonly type: "dns";
  readonly hostname: string;
  readonly port: number;
  /** Set if the proxy must not connect to a local address (address/local.ts) that the name resolves to. */
  readonly refusesLocal?: true;
}

/** Whether the proxy has to check what the target's name resolves to. */
export function refusesLocal(target: Target): target is DnsTarget & { readonly refusesLocal: true } {
  return target.type === "dns" && !!target.refusesLocal;
}

/**
 * Returns the word for a target's type in its backend's name. A name whose addresses are checked has another kind of
 * cluster, which must be there before the routes change over to it.
 */
export function typeInName(target: Target): string {
  return refusesLocal(target) ? "checked-dns" : target.type;
}

/** The listener inside Envoy that has the backend's name, and runs a TrafficPolicy's access rules. */
interface AccessListenerTarget extends Named {
  readonly type: "accessListener";
}

/**
 * Several weighted backendRefs merged into one cluster, with the weights moved onto its endpoints. It is used for
 * session persistence across backends, and for UDP. The traffic share of a member with no target is dropped.
 * `probeHost` is the Host for the health checks of a member's endpoints.
 */
export interface PoolTarget {
  readonly type: "pool";
  readonly members: readonly { readonly target?: Target; readonly weight: number; readonly probeHost?: string }[];
}

/** A backend as the proxies of one Gateway get it, with its defaults and that Gateway's own limits. */
export interface GatewayBackend extends Backend {
  readonly gateway: string;
  readonly connection: ConnectionSettings;
  /** A Unix socket that stands for the target. Only the policy service has one, when it runs on the proxy's machine. */
  readonly socket?: string;
  /** The Gateway's HTTP/2 flow-control window, if it sets one and the backend speaks HTTP/2. */
  readonly streamWindowKiB?: number;
  /** The Gateway's limits on a response's headers, if it sets them and the backend speaks HTTP. */
  readonly maxResponseHeadersKiB?: number;
  readonly maxResponseHeaderCount?: number;
}

/** TLS to a backend, with what to verify and what to show. */
export interface BackendTls {
  /** The name to send in SNI. */
  readonly serverName?: string;
  /** Left out if any certificate is accepted. */
  readonly bundle?: TrustBundle;
  /** The backend's certificate must have one of these subject alternative names. */
  readonly names: readonly { readonly type: "dns" | "uri"; readonly value: string }[];
  /** The name of the `Certificate` that the proxy shows to the backend. */
  readonly clientCertificate?: string;
}

/** The addresses behind the backend of the same name. */
export interface Endpoints {
  readonly name: string;
  /** The Service that the addresses belong to, if they are a Service's. */
  readonly service?: NamespacedName;
  /** Whether the backend has a health check. */
  readonly probed?: boolean;
  readonly addresses: readonly Endpoint[];
}

/** One address of a backend, such as a pod's. */
export interface Endpoint {
  readonly address: string;
  readonly port: number;
  /** The same pod in its other IP family. Envoy tries it when a TCP connection to `address` fails or is slow. */
  readonly fallback?: { readonly address: string; readonly port: number };
  /** Set in a pool, so that each member gets its share of the traffic. */
  readonly weight?: number;
  /** In a pool, the Host for health checks of the member that it belongs to. */
  readonly probeHost?: string;
  /** The zones whose proxies prefer this endpoint. Either all of a backend's endpoints have some, or none has. */
  readonly forZones?: readonly string[];
}

/**
 * Replaces dots with underscores, for a name that becomes part of the names of Envoy's stats,
 * where dots separate the parts.
 */
export function withoutDots(name: string): string {
  return name.replaceAll(".", "_");
}

/** Returns the titles of the objects behind a target, such as "Service shop/web". A pool has those of all its members. */
export function objectTitles(target: Target | undefined): string[] {
  if (target?.type === "pool") return target.members.flatMap((member) => objectTitles(member.target));
  return target ? [titleOf(target.ref)] : [];
}
