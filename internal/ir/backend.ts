/** Where requests go and how. The name follows from the rest, so rules that agree on it share connections. */
export interface Backend {
  readonly name: string;
  readonly protocol: "http1" | "h2c";
  readonly target: ServiceTarget | DnsTarget;
}

export interface ServiceTarget {
  readonly type: "service";
  readonly service: string;
  readonly portName: string;
}

export interface DnsTarget {
  readonly type: "dns";
  readonly hostname: string;
  readonly port: number;
}

/** A backend that a Gateway's rules name. */
export interface GatewayBackend extends Backend {
  readonly gateway: string;
}

/** The addresses behind the backend of the same name. */
export interface Endpoints {
  readonly name: string;
  readonly service: string;
  readonly addresses: readonly { readonly address: string; readonly port: number }[];
}
