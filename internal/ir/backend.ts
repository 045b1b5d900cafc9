import type { TrustBundle } from "./gateway.ts";
import type { Session } from "./http.ts";

/** Where traffic goes and how. The name follows from the rest, so rules that agree on it share connections. */
export interface Backend {
  readonly name: string;
  /** `auth` and `auth-h2c` are HTTP/1.1 and HTTP/2 to an authorization server. */
  readonly protocol: "http1" | "auth" | "auth-h2c" | "h2c" | "tcp" | "passthrough" | "udp";
  readonly target: Target;
  /** `refused` if a policy or a certificate that it needs cannot be used. It then gets no traffic. */
  readonly tls?: BackendTls | "unverified" | "refused";
  readonly tuning?: Tuning;
  readonly retryBudget?: RetryBudget;
  /** Its rules say what is retried. Otherwise it retries, whatever the rule, the requests that it did not receive. */
  readonly leavesRetries?: boolean;
  /** It is asked only for an issuer's keys, which the proxy caches. */
  readonly servesKeys?: boolean;
  /** It gets only copies of requests. */
  readonly isMirror?: boolean;
  /** For the rules that have none of their own. */
  readonly session?: Session;
}

/** What a TrafficPolicy changes. */
export interface Tuning {
  readonly connectMs?: number;
  /** 0 for no limit. */
  readonly keepAliveMs?: number;
  /** Instead of the fewest requests. */
  readonly algorithm?: "RoundRobin" | "ConsistentHash";
  readonly healthCheck?: HealthCheck;
  readonly outlierEjection?: OutlierEjection;
  readonly maxConnections?: number;
  readonly maxPendingRequests?: number;
  readonly maxRequests?: number;
  readonly preferZone?: boolean;
}

export interface HealthCheck {
  /** Without one, a probe only connects. */
  readonly path?: string;
  readonly host?: string;
  readonly intervalMs: number;
  readonly timeoutMs: number;
  readonly unhealthyThreshold: number;
  readonly healthyThreshold: number;
}

export interface OutlierEjection {
  readonly consecutiveErrors: number;
  readonly durationMs: number;
  readonly maxPercent: number;
}

export interface RetryBudget {
  readonly percent: number;
  readonly intervalMs?: number;
  /** This many retries may be under way whatever the budget. */
  readonly minConcurrent: number;
}

export type Target = ServiceTarget | PodsTarget | DnsTarget | PoolTarget | CheckpointTarget;

interface Named {
  /** What the backendRef named, as in "Service default/web". */
  readonly object: string;
}

export interface ServiceTarget extends Named {
  readonly type: "service";
  readonly service: string;
  readonly port: number;
  readonly portName: string;
}

export interface PodsTarget extends Named {
  readonly type: "pods";
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly port: number;
}

export interface DnsTarget extends Named {
  readonly type: "dns";
  readonly hostname: string;
  readonly port: number;
}

/** The checkpoint of the same name, inside the proxy. */
export interface CheckpointTarget extends Named {
  readonly type: "checkpoint";
}

/** Several targets as one. The traffic of a member with no target is dropped. */
export interface PoolTarget {
  readonly type: "pool";
  readonly members: readonly { readonly target?: Target; readonly weight: number; readonly probeHost?: string }[];
}

/** A backend that a Gateway's rules name. */
export interface GatewayBackend extends Backend {
  readonly gateway: string;
  /** The Gateway's own, if it sets one and the backend speaks HTTP/2. */
  readonly streamWindowKiB?: number;
}

export interface BackendTls {
  readonly serverName: string;
  readonly bundle: TrustBundle;
  /** The backend's certificate must have one of these. */
  readonly names: readonly { readonly type: "dns" | "uri"; readonly value: string }[];
  readonly clientCertificate?: string;
}

/** The addresses behind the backend of the same name. */
export interface Endpoints {
  readonly name: string;
  /** Set if they are those of a Service. */
  readonly service?: string;
  /** Whether the backend has a health check. */
  readonly probed?: boolean;
  readonly addresses: readonly Endpoint[];
}

export interface Endpoint {
  readonly address: string;
  readonly port: number;
  readonly weight?: number;
  /** In a pool, the Host for health checks of the member that it belongs to. */
  readonly probeHost?: string;
  /** The zones whose proxies prefer it. Either all of a backend's endpoints have some, or none has. */
  readonly forZones?: readonly string[];
}

/** For names that become part of the names of Envoy's stats, where a dot separates. */
export function withoutDots(name: string): string {
  return name.replaceAll(".", "_");
}
