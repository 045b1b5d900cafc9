// The IR of TCPRoutes and TLSRoutes. The encoder turns each `TcpProxy` into the two network filters of a filter chain,
// which travel by ECDS.
import type { IpRule } from "./access-rules.ts";
import type { AccessLog } from "./clients.ts";
import type { Defaulted } from "./defaulted.ts";
import type { Origin, WeightedBackend } from "./http.ts";

/**
 * Where the connections of one filter chain go. It is kept out of the Envoy listener,
 * so that changing it closes no connection.
 */
export interface TcpProxy {
  readonly gateway: string;
  /** The name of its filter chain. */
  readonly name: string;
  /** The route's rule that it came from. */
  readonly origin: Origin;
  readonly port: number;
  readonly accessLog?: AccessLog;
  /** How long a connection may pass no data, or 0 for no limit. */
  readonly idleMs: Defaulted<number>;
  /** Whether a consistent hash of the client's address chooses the endpoint. */
  readonly hashesClient?: boolean;
  /** The IP lists of its TrafficPolicies. A client must pass them all. */
  readonly ipRules: readonly IpRule[];
  /**
   * The weighted backends. A connection for one that is invalid is closed at once,
   * as is every connection if there are none.
   */
  readonly shares: readonly WeightedBackend[];
}
