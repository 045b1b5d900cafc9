import type { TrustBundle } from "./gateway.ts";

/** Where traffic goes and how. The name follows from the rest, so rules that agree on it share connections. */
export interface Backend {
  readonly name: string;
  readonly protocol: "http1" | "h2c" | "tcp" | "passthrough" | "udp";
  readonly target: Target;
}

export type Target = ServiceTarget | DnsTarget | PoolTarget;

export interface ServiceTarget {
  readonly type: "service";
  readonly service: string;
  readonly portName: string;
}

export interface DnsTarget extends Omit<ServiceTarget, "type"> {
  readonly type: "dns";
  readonly hostname: string;
  readonly port: number;
}

/** Several targets as one. The traffic of a member with no target is dropped. */
export interface PoolTarget {
  readonly type: "pool";
  readonly members: readonly { readonly target?: Target; readonly weight: number }[];
}

/** A backend that a Gateway's rules name. */
export interface GatewayBackend extends Backend {
  readonly gateway: string;
  /** `refused` if it needs TLS and the settings for that are invalid. It then gets no traffic. */
  readonly tls?: BackendTls | "refused";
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
  /** Undefined for a pool. */
  readonly service?: string;
  readonly addresses: readonly Endpoint[];
}

export interface Endpoint {
  readonly address: string;
  readonly port: number;
  readonly weight?: number;
}
