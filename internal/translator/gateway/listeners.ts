// The types that describe a listener of a Gateway or a ListenerSet to the routes that attach to it, and small
// predicates on listeners, such as `terminatesTls`. These types leave out certificates and counts of attached routes,
// so that a change to those translates no route again.
// check-listener.ts extends them with all that it takes to serve a listener.
import type { GatewayAllowedRoutesNamespaces, GatewayListener } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { onceEach } from "../../collection/once-each.ts";
import { portName, type Transport } from "../../ir/gateway.ts";
import type { Origin } from "../../ir/http.ts";
import { isSameObject, keyOf, refTo, titleOf } from "../../object/ref.ts";
import { type Gateway, GATEWAY_GROUP, type ObjectMeta } from "../../table/resources.ts";
import { ANY_HOST } from "../host/hostnames.ts";
import {
  type EffectivePolicy,
  effectivePolicyOfGateway,
  effectivePolicyOfListener,
  type TargetPolicies,
} from "../policy/traffic/effective-policy.ts";

/** The protocols of the listeners that Postern serves. */
export const LISTENER_PROTOCOLS: readonly string[] = ["HTTP", "HTTPS", "TLS", "TCP", "UDP"];

/**
 * The key in a listener's `tls.options` that makes it *certificate-only*. Such a listener takes no routes. It only
 * gives its hostname a certificate, on the HTTPS listener that gets that hostname's connections anyway.
 */
export const CERTIFICATE_ONLY = "postern.dev/certificate-only";

export function isCertificateOnly({ tls }: GatewayListener): boolean {
  return tls?.options?.[CERTIFICATE_ONLY] === "true";
}

/** The kinds of route that a listener of each protocol can carry. It follows from the list in route/sources.ts. */
export type RouteKindsByProtocol = ReadonlyMap<string, readonly string[]>;

/** An object that declares listeners: a Gateway, or a ListenerSet that adds to one. */
export interface GatewayOrSet {
  readonly kind: "Gateway" | "ListenerSet";
  readonly metadata: ObjectMeta;
  /** The namespace/name of the Gateway whose proxy serves the listeners. */
  readonly gateway: string;
  readonly gatewayNamespace: string;
  readonly listeners: readonly GatewayListener[];
  /** The TrafficPolicies that apply to all its listeners, merged. A ListenerSet's include its Gateway's. */
  readonly policy?: EffectivePolicy;
  /** The TrafficPolicies that target it, by the name of the listener, or by "" for the whole object. */
  readonly targetPolicies?: TargetPolicies;
}

/** Says which listener is meant, and what traffic it takes. */
export interface ListenerRef {
  /** The key of its Gateway. */
  readonly gateway: string;
  readonly gatewayNamespace: string;
  /** A key that is unique among the listeners of the Gateway and its ListenerSets. */
  readonly id: string;
  /** The Gateway or ListenerSet that declares it, with its name as the section. */
  readonly origin: Origin;
  readonly protocol: string;
  readonly port: number;
  /** It is `*` if the listener has none. */
  readonly hostname: string;
  /** Whether its `tls.mode` is Passthrough. */
  readonly passthrough: boolean;
}

/** A listener with what it takes to attach a route to it and to translate that route. */
export interface ParentListener extends ListenerRef {
  readonly name: string;
  /** The route kinds that it both allows and can carry. */
  readonly kinds: readonly string[];
  /** The namespaces from which it allows routes. */
  readonly namespaces: GatewayAllowedRoutesNamespaces;
  /** The TrafficPolicies that apply to it, merged from its Gateway down. */
  readonly policy?: EffectivePolicy;
}

/** A Gateway or a ListenerSet, as a route's parentRef finds it. */
export interface Parent {
  /** Its key and its name in messages, such as "Gateway default/web". */
  readonly title: string;
  readonly namespace: string;
  readonly listeners: readonly ParentListener[];
}

/** Gives a Gateway with the TrafficPolicies on it, in the form that it shares with ListenerSets. */
export function gatewayWithPolicies(
  { metadata, spec }: Gateway,
  read: Read,
  policiesByTarget: Collection<TargetPolicies>,
): GatewayOrSet {
  const targetPolicies = read.get(policiesByTarget, titleOf(refTo("Gateway", metadata)));
  return {
    kind: "Gateway",
    metadata,
    gateway: keyOf(metadata),
    gatewayNamespace: metadata.namespace,
    listeners: spec.listeners,
    policy: effectivePolicyOfGateway(targetPolicies?.get("")),
    targetPolicies,
  };
}

/** Gives the view of a Gateway or a ListenerSet that routes read. */
export function parentOf(object: GatewayOrSet, routeKinds: RouteKindsByProtocol): Parent {
  const { kind, metadata, listeners } = object;
  return {
    title: titleOf(refTo(kind, metadata)),
    namespace: metadata.namespace,
    listeners: listeners
      .filter((listener) => !isCertificateOnly(listener))
      .map((listener) => parentListenerOf(object, listener, routeKinds)),
  };
}

/** Gives the view of one of an object's listeners that routes read. */
export function parentListenerOf(
  object: GatewayOrSet,
  listener: GatewayListener,
  routeKinds: RouteKindsByProtocol,
): ParentListener {
  const { metadata } = object;
  const { name, protocol, port, hostname = ANY_HOST, allowedRoutes, tls } = listener;
  const { kinds: allowedKinds = [], namespaces } = allowedRoutes;
  const isAllowed = (routeKind: string): boolean =>
    allowedKinds.length === 0 || allowedKinds.some(({ group, kind }) => group === GATEWAY_GROUP && kind === routeKind);
  return {
    gateway: object.gateway,
    gatewayNamespace: object.gatewayNamespace,
    id: object.kind === "Gateway" ? name : `${keyOf(metadata)}/${name}`,
    origin: { kind: object.kind, namespace: metadata.namespace, name: metadata.name, section: name },
    protocol,
    port,
    hostname,
    passthrough: tls?.mode === "Passthrough",
    name,
    kinds: isCertificateOnly(listener) ? [] : (routeKinds.get(protocol) ?? []).filter(isAllowed),
    namespaces,
    policy: effectivePolicyOfListener(object.policy, object.targetPolicies?.get(name), listener),
  };
}

/**
 * Copies only the fields of a `ListenerRef`. A cached value that holds the copy then stays equal when the listener's
 * other fields, such as its policies, change. All the hosts of a listener share one copy.
 */
export const listenerRefOf = onceEach((listener: ListenerRef): ListenerRef => {
  const { gateway, gatewayNamespace, id, origin, protocol, port, hostname, passthrough } = listener;
  return { gateway, gatewayNamespace, id, origin, protocol, port, hostname, passthrough };
});

/**
 * Whether one object declares both listeners. Messages name another listener only if so, since another object may
 * belong to another team.
 */
export function inSameObject(a: ListenerRef, b: ListenerRef): boolean {
  return isSameObject(a.origin, b.origin);
}

/** Says whether the listener's port is a TCP or a UDP one. */
export function transportOf({ protocol }: ListenerRef): Transport {
  return protocol === "UDP" ? "UDP" : "TCP";
}

/** Gives the name of the listener's port, such as "tcp-443". Envoy has one listener of that name for all on the port. */
export function portNameOf(listener: ListenerRef): string {
  return portName(transportOf(listener), listener.port);
}

/** Whether the proxy reads HTTP requests on the listener. */
export function carriesHttp({ protocol }: ListenerRef): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}

/** Whether the listener's own policies redirect to HTTPS, whatever the route. */
export function alwaysRedirectsToHttps({ protocol, policy }: ParentListener): boolean {
  return protocol === "HTTP" && !!policy?.settings.httpsRedirect;
}

/** Whether the listener's connections begin with TLS, which the proxy either terminates or passes through. */
export function usesTls({ protocol }: ListenerRef): boolean {
  return protocol === "HTTPS" || protocol === "TLS";
}

/** Whether the proxy terminates TLS on the listener, which therefore needs a certificate. */
export function terminatesTls(listener: ListenerRef): boolean {
  return usesTls(listener) && !listener.passthrough;
}

/**
 * Gives the name of the listener's route configuration (RDS). HTTP listeners on one port share one, since only the Host
 * header tells them apart. Each HTTPS listener has its own, chosen by SNI. The listener's name is not part of it, so
 * renaming a listener drains no connection.
 */
export function routeConfigurationOf({ protocol, port, hostname }: ListenerRef): string {
  return protocol === "HTTPS" ? `https-${port}/${hostname}` : `http-${port}`;
}
