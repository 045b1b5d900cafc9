// The narrow view of a listener that routes read. It has no certificates and no counts, so neither wakes a route.
import type { GatewayAllowedRoutesNamespaces, GatewayListener } from "../../api/gateway/types.ts";
import type { Collection } from "../collection/collection.ts";
import type { Read } from "../collection/derive.ts";
import { portName, type Transport } from "../ir/gateway.ts";
import type { Origin } from "../ir/http.ts";
import { type Gateway, GATEWAY_GROUP, keyOf, type ObjectMeta, titleOf } from "../table/resources.ts";
import { ANY_HOST } from "./hostnames.ts";
import type { Layers } from "./policy/traffic/layers.ts";
import { gatewayStack, listenerStack, type Stack } from "./policy/traffic/stack.ts";

/** The protocols that Postern serves, and the route kinds that each can carry. */
export const ROUTE_KINDS: ReadonlyMap<string, readonly string[]> = new Map([
  ["HTTP", ["HTTPRoute", "GRPCRoute"]],
  ["HTTPS", ["HTTPRoute", "GRPCRoute"]],
  ["TLS", ["TLSRoute"]],
  ["TCP", ["TCPRoute"]],
  ["UDP", ["UDPRoute"]],
]);

/** An object with listeners: a Gateway, or a ListenerSet that a Gateway allows. */
export interface Holder {
  readonly kind: "Gateway" | "ListenerSet";
  readonly metadata: ObjectMeta;
  readonly gateway: string;
  readonly listeners: readonly GatewayListener[];
  /** What applies to all its listeners. */
  readonly policy?: Stack;
  readonly policyLayers?: Layers;
}

/** Which listener this is, and what traffic is its. */
export interface Place {
  readonly gateway: string;
  /** Unique within the Gateway and its ListenerSets. */
  readonly id: string;
  readonly origin: Origin;
  readonly protocol: string;
  readonly port: number;
  readonly hostname: string;
  readonly passthrough: boolean;
}

export interface ParentListener extends Place {
  readonly name: string;
  /** The route kinds that it both allows and can carry. */
  readonly kinds: readonly string[];
  readonly namespaces: GatewayAllowedRoutesNamespaces;
  readonly policy?: Stack;
}

/** What a route's parentRef leads to. */
export interface Parent {
  /** As in "Gateway default/web". */
  readonly title: string;
  readonly namespace: string;
  readonly listeners: readonly ParentListener[];
}

export function gatewayHolder({ metadata, spec }: Gateway, read: Read, layers: Collection<Layers>): Holder {
  const policyLayers = read.get(layers, titleOf("Gateway", metadata));
  const policy = gatewayStack(policyLayers?.get(""));
  return { kind: "Gateway", metadata, gateway: keyOf(metadata), listeners: spec.listeners, policy, policyLayers };
}

export function parentOf(holder: Holder): Parent {
  const { kind, metadata, listeners } = holder;
  return {
    title: titleOf(kind, metadata),
    namespace: metadata.namespace,
    listeners: listeners.map((each) => narrowListener(holder, each)),
  };
}

export function narrowListener(
  { kind: holderKind, metadata, gateway, policy, policyLayers }: Holder,
  listener: GatewayListener,
): ParentListener {
  const { name, protocol, port, hostname = ANY_HOST, allowedRoutes, tls } = listener;
  const { kinds: allowed = [], namespaces } = allowedRoutes;
  const kinds = (ROUTE_KINDS.get(protocol) ?? []).filter(
    (carried) => allowed.length === 0 || allowed.some(({ group, kind }) => group === GATEWAY_GROUP && kind === carried),
  );
  const origin = { kind: holderKind, object: keyOf(metadata), section: name };
  const id = holderKind === "Gateway" ? name : `${origin.object}/${name}`;
  return {
    gateway,
    id,
    origin,
    protocol,
    port,
    hostname,
    passthrough: tls?.mode === "Passthrough",
    name,
    kinds,
    namespaces,
    policy: listenerStack(policy, policyLayers?.get(name), listener),
  };
}

export function placeOf({ gateway, id, origin, protocol, port, hostname, passthrough }: Place): Place {
  return { gateway, id, origin, protocol, port, hostname, passthrough };
}

/** A status names only such a listener: another object's may be another tenant's. */
export function inSameHolder({ origin: a }: Place, { origin: b }: Place): boolean {
  return a.kind === b.kind && a.object === b.object;
}

export function transportOf({ protocol }: Place): Transport {
  return protocol === "UDP" ? "UDP" : "TCP";
}

export function portNameOf(place: Place): string {
  return portName(transportOf(place), place.port);
}

export function carriesHttp({ protocol }: Place): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}

/** Whether its own policies redirect to HTTPS, whatever the route. */
export function redirectsAll({ protocol, policy }: ParentListener): boolean {
  return protocol === "HTTP" && !!policy?.settings.httpsRedirect;
}

export function usesTls({ protocol }: Place): boolean {
  return protocol === "HTTPS" || protocol === "TLS";
}

export function terminatesTls(place: Place): boolean {
  return usesTls(place) && !place.passthrough;
}

/**
 * HTTP listeners on one port share a route configuration, since only the Host header tells them apart.
 * Each HTTPS listener has its own, chosen by SNI. A listener's name is left out, so renaming it drains nothing.
 */
export function routeConfigurationOf({ protocol, port, hostname }: Place): string {
  return protocol === "HTTPS" ? `https-${port}/${hostname}` : `http-${port}`;
}
