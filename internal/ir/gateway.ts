// A `gateway` field holds the Gateway's "namespace/name". All other names are unique only within their Gateway.
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";

/** What it takes to run a Gateway's proxy. Routes do not show here, so they never disturb it. */
export interface Gateway {
  readonly name: string;
  readonly uid: string;
  /** Milliseconds since the epoch. Of two Gateways that want one port, the older gets it. */
  readonly createdAt: number;
  readonly className: string;
  /** For the objects that are made for it. */
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** What the proxy binds. `::` takes both IP families. */
  readonly addresses: readonly string[];
  /** What `spec.addresses` asks for. */
  readonly requestedAddresses: readonly string[];
  readonly ports: readonly Port[];
  readonly config: ProxyConfigSpec;
  /** Its settings cannot be read. A proxy that runs is left as it is, and none is started. */
  readonly frozen: boolean;
}

export interface Port {
  readonly port: number;
  /** False while its listeners lack their certificates. */
  readonly open: boolean;
}

/** One port of a proxy, shared by all the Gateway's listeners on it. */
export interface Listener {
  readonly gateway: string;
  readonly name: string;
  readonly addresses: readonly string[];
  readonly port: number;
  /** Other programs may want the port, as they cannot in a pod. */
  readonly sharesMachine: boolean;
  readonly accessLog: boolean;
  readonly chains: readonly FilterChain[];
}

export interface FilterChain {
  readonly routeConfiguration: string;
  readonly tls?: {
    /** A hostname, a wildcard such as `*.example.com`, or `*` for any name or none. */
    readonly serverName: string;
    readonly certificates: readonly string[];
  };
}

/** Both are PEM, and are known to be a pair that Envoy can load. */
export interface Certificate {
  readonly gateway: string;
  readonly name: string;
  readonly chain: string;
  readonly privateKey: string;
}

/** The key of something that belongs to a Gateway. No Kubernetes name holds a bar. */
export function keyIn(gateway: string, ...names: readonly (string | number)[]): string {
  return `${gateway}|${names.join("|")}`;
}
