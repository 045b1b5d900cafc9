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
  /** Whether any host outside the cluster may be named, where the operator has no list of them (backend/external-hosts.ts). */
  readonly externalBackends: boolean;
  /** Whether a TrafficPolicy may ask for TLS to backends that accepts any certificate. */
  readonly unverifiedTls: boolean;
  /** The namespace whose ProxyConfigs count as the operator's. Only they may set privileged fields, such as `image`. */
  readonly operatorNamespace: string;
}
