// A `gateway` field holds the Gateway's "namespace/name". All other names are unique only within their Gateway.

/** What it takes to run a Gateway's proxy. Routes and certificates do not show here, so they never disturb it. */
export interface Gateway {
  readonly name: string;
  /** Milliseconds since the epoch. Of two Gateways that want one port, the older gets it. */
  readonly createdAt: number;
  readonly addresses: readonly string[];
  readonly ports: readonly number[];
  /** Its settings cannot be read. A proxy that runs is left as it is, and none is started. */
  readonly frozen: boolean;
}

/** One port of a proxy, shared by all the Gateway's listeners on it. */
export interface Listener {
  readonly gateway: string;
  readonly name: string;
  readonly addresses: readonly string[];
  readonly port: number;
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
