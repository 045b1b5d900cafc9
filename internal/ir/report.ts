// What internal/proxy has observed of a Gateway's running proxies. It flows back into the translator as one more input,
// and decides the Gateway's addresses, its Programmed condition, and which ports are put in the configuration.
/** The state of one Gateway's proxies. */
export interface ProxyReport {
  /**
   * The addresses at which clients reach the proxies. Left out while that is not known,
   * so that the published addresses stay.
   */
  readonly addresses?: readonly string[];
  /** The cluster IPs of their Service. */
  readonly clusterAddresses?: readonly string[];
  /** The addresses that the proxies bind, if those are not yet what the Gateway asks for. */
  readonly binds?: readonly string[];
  /** The ports by name, such as `tcp-443`. A port is in the configuration only while it is reserved or listening. */
  readonly ports: Readonly<Record<string, PortReport>>;
  /** Why they are not serving as the Gateway asks, as the reason and the message of its Programmed condition. */
  readonly problem?: {
    readonly reason: "AddressNotAssigned" | "AddressNotUsable" | "NoResources" | "Pending";
    readonly message: string;
  };
}

/** A `reserved` port has been found free for this Gateway, and Envoy has not opened it yet. */
export type PortReport =
  | { readonly state: "reserved" | "listening" }
  | { readonly state: "unavailable"; readonly message: string };
