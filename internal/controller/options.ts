// The options of a running Postern (`postern run` and `postern serve`), and the defaults that other code relies on.
// cmd/postern fills them in from the flags of the same names. This file imports only types, so `--help` stays quick.
import type { StoreOptions } from "../policy-service/limits/store-options.ts";
import type { AcceptClasses } from "../provider/election.ts";
import type { XdsProtocol } from "../xds/encode/bootstrap.ts";

/** The TLS port on which proxies in pods reach xDS. */
export const DEFAULT_XDS_PORT = 18000;

/** The admin API's port in a cluster. Commands port-forward to it. */
export const DEFAULT_ADMIN_PORT = 19000;

/** The longest that a request waits for one shared rate limit's answer. */
export const DEFAULT_LIMIT_TIMEOUT_MS = 250;

/** The namespace that the chart installs Postern in. */
export const DEFAULT_NAMESPACE = "postern-system";

/** The labels that the chart gives the controller's pods. */
export const CONTROLLER_LABELS = "app.kubernetes.io/name=postern,app.kubernetes.io/component=controller";

/** The options that change how objects are translated. The commands that read files take them too. */
export interface TranslationOptions {
  /** Which of the GatewayClasses that name Postern as their controller are served. */
  readonly acceptClasses: AcceptClasses;
  /** The address that a Gateway listens on, unless it has `spec.addresses`. */
  readonly bind?: string;
  /** The GatewayClasses to treat as Postern's when reading files, whatever the files say of them. */
  readonly class?: readonly string[];
}

/** Where and how xDS is served. At most one of the socket and the port is set. */
export interface XdsOptions {
  readonly xdsSocket?: string;
  readonly xdsPort?: number;
  readonly xdsProtocol: XdsProtocol;
}

/** The options that `postern run` and `postern serve` share. */
export interface ControlPlaneOptions extends TranslationOptions, XdsOptions, StoreOptions {
  /** Where Postern runs Envoy: in pods, as child processes, or not at all. */
  readonly proxies: "kubernetes" | "process" | "none";
  /** The Envoy program, for proxies that are child processes. */
  readonly envoy: string;
  /** The zone of the proxies that are not pods, unless their bootstrap names one. */
  readonly zone?: string;
  /** The longest that a request waits for one shared rate limit's answer. */
  readonly limitTimeoutMs: number;
  readonly healthAddress: string;
  readonly healthPort: number;
  readonly adminPort: number;
  readonly logLevel: string;
}

/** The options of `postern serve`. */
export interface ServeOptions extends ControlPlaneOptions {
  /** The kubeconfig's context. */
  readonly context?: string;
  /** Postern's own namespace, which has its Lease, its CA and the operator's ProxyConfigs. */
  readonly namespace: string;
  /** The only namespaces to read. If there are none, all are read. */
  readonly watchNamespaces?: readonly string[];
  /** Lets ExternalName Services and XBackends aim the proxies at any host. */
  readonly allowExternalBackends: boolean;
  /** Lets a TrafficPolicy accept any certificate from a backend. */
  readonly allowUnverifiedTls: boolean;
  /** Puts a finalizer on a GatewayClass while Gateways use it. */
  readonly protectClasses: boolean;
  /** Envoy's image, unless a ProxyConfig names another. */
  readonly proxyImage: string;
  /** The name of the Service through which proxies in pods reach Postern. */
  readonly xdsService: string;
  /** The TLS port on which tenants ask about their own namespace. Without it, they cannot. */
  readonly tenantPort?: number;
}
