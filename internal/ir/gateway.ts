// A `gateway` field holds the Gateway's "namespace/name". All other names are unique only within their Gateway.
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { AccessLog, Clients } from "./clients.ts";
import type { Origin } from "./http.ts";
import type { Tracing } from "./tracing.ts";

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
  readonly requested: {
    readonly addresses: readonly string[];
    readonly clusterAddress?: string;
    /** It is to be reachable only from inside the cluster. */
    readonly clusterOnly: boolean;
  };
  readonly ports: readonly Port[];
  readonly config: ProxyConfigSpec;
  /** What to save of `config`. Undefined if its settings cannot be read. */
  readonly layers?: ConfigLayers;
  /** Its settings or its addresses are invalid. A proxy that runs goes on, and none is started. */
  readonly frozen: boolean;
}

/** Settings that may come from several ProxyConfigs. */
export interface Config extends ProxyConfigSpec {
  /** The one that set `accessLog.otlp`. Its reference is resolved, and must be granted, from there. */
  readonly otlpOwner?: { readonly namespace: string; readonly name: string };
}

/** What each of its two parametersRefs gave. */
export interface ConfigLayers {
  readonly ofClass: Config;
  readonly ofGateway: Config;
}

export type Transport = "TCP" | "UDP";

export interface Port {
  readonly name: string;
  readonly transport: Transport;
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
  readonly clients: Clients;
  readonly accessLog?: AccessLog;
  readonly tracing?: Tracing;
  /** A TCP port has these. */
  readonly chains: readonly FilterChain[];
  /** A UDP port has this instead. */
  readonly udpBackend?: string;
}

export interface FilterChain {
  /** A closed chain ends every connection. */
  readonly type: "http" | "tcp" | "closed";
  /** That of its route configuration, or of its TCP proxy. */
  readonly name: string;
  /** Its listener, or one of those that share it. */
  readonly origin: Origin;
  /** On a TLS port: a hostname, a wildcard such as `*.example.com`, or `*` for any name or none. */
  readonly serverName?: string;
  /** Left out if TLS is passed through. */
  readonly tls?: ListenerTls;
}

export interface ListenerTls {
  readonly certificates: readonly Pick<Certificate, "name" | "secret">[];
  readonly clientValidation?: ClientValidation;
}

export interface ClientValidation {
  readonly bundle: TrustBundle;
  /** Otherwise a client is asked for a certificate, and let in whatever it shows. */
  readonly required: boolean;
}

/** CA certificates. The name follows from where they came from, or for clients from their port. */
export interface TrustBundle {
  readonly name: string;
  /** One for each object that they came from. They are not joined, so that all who name an object share its text. */
  readonly pems: readonly string[];
}

/** Both are PEM, and are known to be a pair that Envoy can load. */
export interface Certificate {
  readonly gateway: string;
  /** A listener's is named for its place there, so that a move to another Secret drains nothing. */
  readonly name: string;
  readonly secret: string;
  readonly chain: string;
  readonly privateKey: string;
  /** The hostnames that it is for, in lower case. */
  readonly names: readonly string[];
  /** Milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** The key of something that belongs to a Gateway. No Kubernetes name holds a bar. */
export function keyIn(gateway: string, ...names: readonly (string | number)[]): string {
  return `${gateway}|${names.join("|")}`;
}

export function keyInGateway({ gateway, name }: { readonly gateway: string; readonly name: string }): string {
  return keyIn(gateway, name);
}

/** The name of a port and of its listener, such as `tcp-443`. */
export function portName(transport: Transport, port: number): string {
  return `${transport.toLowerCase()}-${port}`;
}
