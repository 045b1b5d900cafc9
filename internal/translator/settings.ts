export interface Settings {
  /** Who runs Envoy. */
  readonly proxies: "kubernetes" | "process" | "none";
  /** Where a proxy listens by default. */
  readonly bindAddress: string;
  /** Whether an ExternalName Service may be a backend. It lets whoever writes one aim the proxy at any host. */
  readonly externalNames: boolean;
  /** A ProxyConfig in this namespace is the operator's own, and may set what a tenant's may not. */
  readonly operatorNamespace: string;
}
