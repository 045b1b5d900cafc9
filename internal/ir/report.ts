/** What is known of a Gateway's proxy. It comes back into the translator as one more input. */
export interface ProxyReport {
  /** Where clients reach it. Left out while that is not known, so that the published addresses stay. */
  readonly addresses?: readonly string[];
  /** Its cluster IPs. */
  readonly clusterAddresses?: readonly string[];
  /** What it binds, if that is not yet what its Gateway asks for. */
  readonly binds?: readonly string[];
  /** By name. A port is in the proxy's configuration only while it is reserved or listening. */
  readonly ports: Readonly<Record<string, PortReport>>;
  /** Why it is not serving as its Gateway asks. */
  readonly problem?: {
    readonly reason: "AddressNotAssigned" | "AddressNotUsable" | "NoResources" | "Pending";
    readonly message: string;
  };
}

export type PortReport =
  | { readonly state: "reserved" | "listening" }
  | { readonly state: "unavailable"; readonly message: string };
