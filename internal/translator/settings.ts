// The choices of the operator, the administrator who runs Postern, that affect translation. They come from Postern's
// flags and its environment, and do not change while it runs. The settings of one Gateway are in its ProxyConfigs
// instead (gateway/parameters.ts).
import type { IpFamily } from "../table/resources.ts";

/** The translator's input besides the table of Kubernetes objects. */
export interface Settings {
  /** How Postern runs Envoy: in pods, as child processes, or not at all. */
  readonly proxies: "kubernetes" | "process" | "none";
  /** The address on which a proxy listens, unless its Gateway asks for another. */
  readonly bindAddress: string;
  /** The one IP family that the proxies have. It is unset if they have both, or if that is not known. */
  readonly onlyFamily?: IpFamily;
  /** Whether an ExternalName Service or an external hostname may be a backend. Either lets its author aim the proxy at any host. */
  readonly externalBackends: boolean;
  /** Whether a TrafficPolicy may ask for TLS to backends that accepts any certificate. */
  readonly unverifiedTls: boolean;
  /** The namespace whose ProxyConfigs count as the operator's. Only they may set privileged fields, such as `image`. */
  readonly operatorNamespace: string;
}

/** The last sentence of every message about an external backend that is not allowed. */
export const EXTERNAL_REMEDY =
  "Use a backend in the cluster, or ask the operator to run Postern with --allow-external-backends.";
