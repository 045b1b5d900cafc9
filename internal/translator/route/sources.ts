// The list of route sources: the kinds of object from which routes are translated. The rest of the translator handles
// whatever is listed here, and knows only whether a source gives HTTP rules or rules for streams (TLS, TCP and UDP).
import type { Collection } from "../../collection/collection.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { Resource } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { LISTENER_PROTOCOLS, type RouteKindsByProtocol } from "../gateway/listeners.ts";
import { GRPC_ROUTE } from "./grpc/grpc-route.ts";
import { HTTP_ROUTE, INGRESS_ROUTE } from "./http/http-route.ts";
import type { Route } from "./routes.ts";
import type { RouteKind } from "./rules.ts";
import { type StreamRule, TCP_ROUTE, TLS_ROUTE, UDP_ROUTE } from "./stream/stream-route.ts";
import { routeCollection, type RouteInputs, type RouteSpec } from "./translate-route.ts";

/** One kind of object from which routes are translated. */
export interface RouteSource<Rule> {
  /** The kind of its objects, which must be one of `ROUTE_KIND_NAMES`. */
  readonly kind: string;
  /** A listener with one of these protocols takes this kind, and lists it in its `supportedKinds`. */
  readonly listenerProtocols: readonly string[];
  /** Makes the collection of its translated routes, under the keys of their objects. It is called once. */
  translate(inputs: RouteInputs): Collection<Route<Rule>>;
}

/** Every route source. Their order is that of a listener's `supportedKinds`. */
export const ROUTE_SOURCES: {
  readonly http: readonly RouteSource<HttpRule>[];
  readonly streams: readonly RouteSource<StreamRule>[];
} = {
  http: [
    gatewayApiSource(HTTP_ROUTE, ["HTTP", "HTTPS"], (table) => table.httpRoutes),
    gatewayApiSource(GRPC_ROUTE, ["HTTP", "HTTPS"], (table) => table.grpcRoutes),
    // These attach wherever an HTTPRoute may, and no listener lists their kind.
    gatewayApiSource(INGRESS_ROUTE, [], (table) => table.ingressRoutes),
  ],
  streams: [
    gatewayApiSource(TLS_ROUTE, ["TLS"], (table) => table.tlsRoutes),
    gatewayApiSource(TCP_ROUTE, ["TCP"], (table) => table.tcpRoutes),
    gatewayApiSource(UDP_ROUTE, ["UDP"], (table) => table.udpRoutes),
  ],
};

/** The kinds of route that a listener of each protocol can carry. */
export const ROUTE_KINDS_BY_PROTOCOL: RouteKindsByProtocol = new Map(
  LISTENER_PROTOCOLS.map((protocol) => [protocol, kindsCarriedBy(protocol)]),
);

function kindsCarriedBy(protocol: string): string[] {
  return [...ROUTE_SOURCES.http, ...ROUTE_SOURCES.streams]
    .filter(({ listenerProtocols }) => listenerProtocols.includes(protocol))
    .map(({ kind }) => kind);
}

/**
 * Makes the source for a kind with the Gateway API's `parentRefs`, `hostnames` and `rules`. `routeKind` translates each
 * rule, and `objectsIn` picks the kind's objects from the table.
 */
function gatewayApiSource<SpecRule, Rule>(
  routeKind: RouteKind<SpecRule, Rule>,
  listenerProtocols: readonly string[],
  objectsIn: (table: Table) => Collection<Resource<RouteSpec<SpecRule>>>,
): RouteSource<Rule> {
  return {
    kind: routeKind.name,
    listenerProtocols,
    translate: (inputs) => routeCollection(inputs, objectsIn(inputs.table), routeKind),
  };
}
