// The narrow view of a listener that routes read. It has no certificates and no counts, so neither wakes a route.
import type { GatewayAllowedRoutesNamespaces, GatewayListener } from "../../api/gateway/types.ts";
import { type Gateway, GATEWAY_GROUP, keyOf } from "../table/resources.ts";
import { ANY_HOST } from "./hostnames.ts";

/** The protocols that Postern serves, and the route kinds that each can carry. */
export const ROUTE_KINDS: ReadonlyMap<string, readonly string[]> = new Map([
  ["HTTP", ["HTTPRoute"]],
  ["HTTPS", ["HTTPRoute"]],
]);

export interface ParentListener {
  readonly gateway: string;
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  readonly hostname: string;
  /** The route kinds that it both allows and can carry. */
  readonly kinds: readonly string[];
  readonly namespaces: GatewayAllowedRoutesNamespaces;
}

/** What a route's parentRef leads to. */
export interface Parent {
  readonly namespace: string;
  readonly listeners: readonly ParentListener[];
}

export function parentOf(gateway: Gateway): Parent {
  return {
    namespace: gateway.metadata.namespace,
    listeners: gateway.spec.listeners.map((listener) => narrowListener(gateway, listener)),
  };
}

export function narrowListener({ metadata }: Gateway, listener: GatewayListener): ParentListener {
  const { name, protocol, port, hostname = ANY_HOST, allowedRoutes } = listener;
  const { kinds: allowed = [], namespaces } = allowedRoutes;
  const kinds = (ROUTE_KINDS.get(protocol) ?? []).filter(
    (carried) => allowed.length === 0 || allowed.some(({ group, kind }) => group === GATEWAY_GROUP && kind === carried),
  );
  return { gateway: keyOf(metadata), name, protocol, port, hostname, kinds, namespaces };
}

/**
 * HTTP listeners on one port share a route configuration, since only the Host header tells them apart.
 * Each HTTPS listener has its own, chosen by SNI. A listener's name is left out, so renaming it drains nothing.
 */
export function routeConfigurationOf({ protocol, port, hostname }: ParentListener): string {
  return protocol === "HTTPS" ? `https-${port}/${hostname}` : `http-${port}`;
}
