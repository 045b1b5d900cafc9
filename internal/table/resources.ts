// What the table keeps of each kind: the fields that translation reads, and no status.
import type * as api from "../../api/gateway/types.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import { type IssuerEndpoints, TrafficPolicySpec } from "../../api/v1alpha1/traffic-policy.ts";
import type { ProtectedTraffic } from "../../api/v1alpha1/traffic-policy/protected.ts";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";
export const EXPERIMENTAL_GROUP = "gateway.networking.x-k8s.io";
export const POSTERN_GROUP = "postern.dev";
export const CONTROLLER_NAME = "postern.dev/gateway-controller";

export interface ObjectMeta {
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
  /** Empty in file mode. */
  readonly uid: string;
  readonly generation: number;
  /** Milliseconds since the epoch. */
  readonly createdAt: number;
  /** How many entries other controllers have in a policy's status, if they have any. */
  readonly otherAncestors?: number;
}

export interface Resource<Spec> {
  readonly metadata: ObjectMeta;
  readonly spec: Spec;
}

export type GatewayClass = Resource<api.GatewayClassSpec>;
export type Gateway = Resource<api.GatewaySpec>;
export type ListenerSet = Resource<api.ListenerSetSpec>;
export type HTTPRoute = Resource<api.HTTPRouteSpec>;
export type GRPCRoute = Resource<api.GRPCRouteSpec>;
/** A TCPRoute and a UDPRoute are a TLSRoute without hostnames. */
export type StreamRoute = Resource<Partial<api.TLSRouteSpec>>;
export type BackendTLSPolicy = Resource<api.BackendTLSPolicySpec>;
export type XBackend = Resource<api.XBackendSpec>;
export type XBackendTrafficPolicy = Resource<api.XBackendTrafficPolicySpec>;
export type XTelemetryPolicy = Resource<api.XTelemetryPolicySpec>;
export type ReferenceGrant = Resource<api.ReferenceGrantSpec>;
export type ProxyConfig = Resource<ProxyConfigSpec>;

export interface TrafficPolicy extends Resource<TrafficPolicySpec> {
  /** From its status, where they outlast a restart. */
  readonly savedIssuers?: readonly IssuerEndpoints[];
  readonly savedProtected?: ProtectedTraffic;
  /** It is from a file, and an API server would have refused it. `spec` has only its targets. */
  readonly malformed?: boolean;
}

/** What an issuer last said of itself, and why asking it failed, if that did. */
export interface Issuer {
  readonly endpoints?: IssuerEndpoints;
  readonly failure?: string;
}

/** An issuer whose endpoints some policy in the namespace needs. */
export interface WantedIssuer {
  readonly namespace: string;
  readonly url: string;
}

export const ROUTE_KIND_NAMES = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"] as const;

export type RouteKindName = (typeof ROUTE_KIND_NAMES)[number];

/** The kinds whose status has an entry for each Gateway that they affect. */
export const ANCESTOR_KIND_NAMES = [
  "BackendTLSPolicy",
  "XBackend",
  "XBackendTrafficPolicy",
  "XTelemetryPolicy",
] as const;

/** For all controllers together. */
export const MAX_POLICY_ANCESTORS = 16;

export interface ConfigMap {
  /** CA certificates. A ClusterTrustBundle has only these. */
  readonly pem?: string;
  readonly jwks?: string;
}

export interface Namespace {
  readonly labels: Readonly<Record<string, string>>;
}

export interface ServicePort {
  /** Empty for a Service's only, unnamed port. */
  readonly name: string;
  readonly port: number;
  readonly protocol: string;
  readonly targetPort?: number | string;
  readonly appProtocol?: string;
}

export interface Service {
  readonly ports: readonly ServicePort[];
  /** Set only on a Service of type ExternalName. */
  readonly externalName?: string;
}

export interface Endpoint {
  readonly address: string;
  readonly ready: boolean;
  readonly serving: boolean;
  readonly forZones?: readonly string[];
}

export interface Pod extends Endpoint {
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
}

export interface EndpointSlice {
  /** The key of the Service that it belongs to. */
  readonly service: string;
  readonly ports: readonly { readonly name: string; readonly port: number }[];
  readonly endpoints: readonly Endpoint[];
  /** By the key of each pod, if the Service is that of a Gateway's proxies. */
  readonly proxyZones?: ReadonlyMap<string, string>;
}

/** The keys of a Secret that are read. */
export const SECRET_KEYS = {
  certificate: "tls.crt",
  privateKey: "tls.key",
  users: "auth",
  apiKeys: "api-keys",
  clientSecret: "client-secret",
  jwks: "jwks.json",
} as const satisfies Record<keyof Secret, string>;

/** The values are base64, as the API server has them. */
export interface Secret {
  readonly certificate?: string;
  readonly privateKey?: string;
  readonly users?: string;
  readonly apiKeys?: string;
  readonly clientSecret?: string;
  readonly jwks?: string;
}

/** One of the Gateway API's own CRDs. */
export interface CustomResourceDefinition {
  readonly name: string;
  readonly bundleVersion?: string;
  readonly channel?: string;
}

/** An object's key in its collection: "namespace/name", or the name alone if it is cluster-scoped. */
export function keyOf({ namespace, name }: { readonly namespace?: string; readonly name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Tells objects of different kinds apart, as in "Service default/web". */
export function titleOf(kind: string, metadata: Pick<ObjectMeta, "namespace" | "name">): string {
  return `${kind} ${keyOf(metadata)}`;
}

/** Code-unit order, which unlike `localeCompare` is the same on every replica. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The Gateway API's rule for every conflict: the oldest wins, then the first by key. */
export function oldestFirst(a: ObjectMeta, b: ObjectMeta): number {
  return a.createdAt - b.createdAt || compareText(keyOf(a), keyOf(b));
}
