// The root of the intermediate representation (IR), which is what the translator makes of Kubernetes objects. The IR is
// read-only, JSON-safe data with no Envoy types. xds/encode turns it into Envoy's resources, and commands such as
// `postern explain` answer their questions from it.
import type { AccessListener } from "./access.ts";
import type { Endpoints, GatewayBackend } from "./backend.ts";
import type { Certificate, Gateway, Listener } from "./gateway.ts";
import type { LargeRouteConfiguration, VirtualHost } from "./http.ts";
import type { TcpProxy } from "./stream.ts";

/**
 * The type of the values in each part of the IR. Each part is a keyed collection that updates incrementally (see
 * collection/collection.ts), so a change to one value leaves the others alone.
 */
export interface Parts {
  readonly gateways: Gateway;
  readonly listeners: Listener;
  readonly virtualHosts: VirtualHost;
  readonly largeRouteConfigurations: LargeRouteConfiguration;
  readonly tcpProxies: TcpProxy;
  readonly accessListeners: AccessListener;
  readonly backends: GatewayBackend;
  /** These are keyed by the backend's name alone, since Gateways share them. */
  readonly endpoints: Endpoints;
  readonly certificates: Certificate;
}
