// The IR of a Gateway itself: what it takes to run its proxies, the ports that they open, and their certificates.
// Throughout the IR, a `gateway` field holds the Gateway's "namespace/name", and other names are unique only within it.
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { ObjectRef } from "../object/ref.ts";
import type { AccessLog, ClientSettings } from "./clients.ts";
import type { Origin } from "./http.ts";
import type { Tracing } from "./tracing.ts";
import type { TrustBundle } from "./trust-bundle.ts";

/**
 * What it takes to run a Gateway's proxies as pods or processes. It holds nothing about routes, so that a change to a
 * route never disturbs the pods or processes.
 */
export interface Gateway {
  /** The Gateway's key, as "namespace/name". */
  readonly name: string;
  readonly ref: ObjectRef;
  readonly uid: string;
  /** When it was created, in milliseconds since the epoch. Of two Gateways that want one port, the older gets it. */
  readonly createdAt: number;
  readonly className: string;
  /** The labels and annotations for the Kubernetes objects that are made for it. */
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** The addresses that the proxy binds. `::` takes both IP families. */
  readonly addresses: readonly string[];
  /** What `spec.addresses` asks for. */
  readonly requested: {
    readonly addresses: readonly string[];
    readonly clusterAddress?: string;
    /** The Gateway is to be reachable only from inside the cluster. */
    readonly clusterOnly: boolean;
  };
  readonly ports: readonly Port[];
  /** The merged settings of all the ProxyConfigs that apply to it. */
  readonly config: ProxyConfigSpec;
  /**
   * The class's and the Gateway's own ProxyConfig, before they are merged into `config`. They are saved as the last
   * good settings, in case a parametersRef breaks later. Undefined if one is broken and nothing was saved for it.
   */
  readonly layers?: ConfigLayers;
  /**
   * Set if the Gateway's settings or addresses are invalid. Proxies that already run keep running, and none are started
   * for a Gateway that has none.
   */
  readonly frozen: boolean;
}

/** A ProxyConfig's settings, which may have been merged from several. */
export interface Config extends ProxyConfigSpec {
  /** The ProxyConfig that set `accessLog.otlp`. Its backendRef is resolved, and must be granted, from there. */
  readonly otlpOwner?: { readonly namespace: string; readonly name: string };
}

/** The settings from the parametersRef of a Gateway's class and from the Gateway's own, before they are merged. */
export interface ConfigLayers {
  readonly ofClass: Config;
  readonly ofGateway: Config;
}

export type Transport = "TCP" | "UDP";

/** A port that some of a Gateway's listeners use. */
export interface Port {
  /** As `portName` gives it. */
  readonly name: string;
  readonly transport: Transport;
  readonly port: number;
  /** False while its listeners lack their certificates. */
  readonly open: boolean;
}

/** An Envoy listener: one port of a proxy, which all the Gateway's listeners on that port share. */
export interface Listener {
  readonly gateway: string;
  readonly name: string;
  readonly addresses: readonly string[];
  readonly port: number;
  /** The proxy runs outside a pod, so other programs may want the port. */
  readonly sharesMachine: boolean;
  readonly clients: ClientSettings;
  readonly accessLog?: AccessLog;
  readonly tracing?: Tracing;
  /** The filter chains of a TCP port. */
  readonly chains: readonly FilterChain[];
  /**
   * Further chains, for hostnames with a certificate or client validation of their own. Each serves the routes of the
   * one in `chains` that would otherwise get its connections.
   */
  readonly hostnameChains?: readonly FilterChain[];
  /** The backend of a UDP port, which has no filter chains. */
  readonly udpBackend?: string;
  /** The rule that a UDP port serves, or its listener if it has no route. */
  readonly udpRoute?: Origin;
}

/** What a port does with the connections for one server name (SNI), or with all of them if it has no TLS. */
export interface FilterChain {
  /** A `closed` chain ends every connection. */
  readonly type: "http" | "tcp" | "closed";
  /** The name of its route configuration, or of its TCP proxy. */
  readonly name: string;
  /** Set on one of `hostnameChains`: the name of the route configuration that it shares. */
  readonly routes?: string;
  /** The Gateway API listener that it serves, or one of those that share it. */
  readonly origin: Origin;
  /** On a TLS port: a hostname, a wildcard such as `*.example.com`, or `*` for any name or none. */
  readonly serverName?: string;
  /** How the proxy terminates TLS. Left out for plain text, and if TLS is passed through. */
  readonly tls?: ListenerTls;
}

/** TLS towards clients. It only names the certificates, so that a new one drains no connection. */
export interface ListenerTls {
  readonly certificates: readonly Pick<Certificate, "name" | "secret" | "isForServerName">[];
  readonly clientValidation?: ClientValidation;
}

/** How a listener verifies clients' certificates. */
export interface ClientValidation {
  readonly bundle: TrustBundle;
  /** A client needs a valid certificate. Otherwise it is asked for one, and let in whatever it shows. */
  readonly required: boolean;
  /** Set if an access rule asks for the certificate, and acts on the result. No other route is told of it. */
  readonly isForAccessRule?: boolean;
}

/** A certificate chain and its private key, both in PEM. They are known to be a pair that Envoy can load. */
export interface Certificate {
  readonly gateway: string;
  /**
   * The name of the xDS secret. A listener's certificate is named after the listener and not the Secret, so switching
   * to another Secret drains no connection.
   */
  readonly name: string;
  /** The key of its Secret, as "namespace/name". */
  readonly secret: string;
  readonly secretRef: ObjectRef;
  /** Set if `name` is a hostname, and the certificate is picked by SNI from the many on its filter chain. */
  readonly isForServerName?: boolean;
  readonly chain: string;
  readonly privateKey: string;
  /** The hostnames that it is for, in lower case. */
  readonly names: readonly string[];
  /** When it expires, in milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** Returns all of a listener's filter chains. */
export function allChains({ chains, hostnameChains = [] }: Listener): readonly FilterChain[] {
  return hostnameChains.length > 0 ? [...chains, ...hostnameChains] : chains;
}

/** Whether the chain takes the connections for the names of its certificates, and picks one of those by SNI. */
export function picksByServerName({ tls }: FilterChain): boolean {
  return !!tls?.certificates[0]?.isForServerName;
}

/** Returns the name of a port and of its Envoy listener, such as `tcp-443`. */
export function portName(transport: Transport, port: number): string {
  return `${transport.toLowerCase()}-${port}`;
}
