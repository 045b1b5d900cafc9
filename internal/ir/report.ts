/** What is known of a Gateway's proxy. It comes back into the translator as one more input. */
export interface ProxyReport {
  /** A port is in the proxy's configuration only while it is reserved or listening. */
  readonly ports: Readonly<Record<number, PortReport>>;
  /** Why the proxy is not running. */
  readonly problem?: { readonly reason: "AddressNotUsable" | "NoResources"; readonly message: string };
}

export type PortReport =
  | { readonly state: "reserved" | "listening" }
  | { readonly state: "unavailable"; readonly message: string };
