// The types of the objects in the table, the in-memory copy of the cluster that the translator reads. Each has only the
// fields that translation reads; the functions in trim/ make them from whole Kubernetes objects. The API groups and the
// order in which conflicting objects win are here too.
import type * as api from "../../api/gateway/types.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import { type IssuerEndpoints, TrafficPolicySpec } from "../../api/v1alpha1/traffic-policy.ts";
import { ACCESS_SECRET_KEYS, type AccessSecretKey } from "../../api/v1alpha1/traffic-policy/access.ts";
import type { ProtectedTraffic } from "../../api/v1alpha1/traffic-policy/protected.ts";
import { keyOf, type NamespacedName, type ObjectRef } from "../object/ref.ts";

/** The API group of the Gateway API. */
export const GATEWAY_GROUP = "gateway.networking.k8s.io";
/** The API group of the Gateway API's experimental kinds, whose names begin with X. */
export const EXPERIMENTAL_GROUP = "gateway.networking.x-k8s.io";
/** The API group of ProxyConfig and TrafficPolicy. */
export const POSTERN_GROUP = "postern.dev";
/** The `controllerName` of Postern's GatewayClasses, and of its entries in other objects' status. */
export const CONTROLLER_NAME = "postern.dev/gateway-controller";

/** The annotation with which the owner of a hostname delegates paths of it to other namespaces. */
export const DELEGATE_ANNOTATION = "postern.dev/delegate";
/** The label of the ConfigMaps in which Postern records claims to hostnames. */
export const CLAIMS_LABEL = "postern.dev/claims";

/** What the table keeps of a custom resource's metadata. */
export interface ObjectMeta {
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
  /** Empty in file mode. */
  readonly uid: string;
  readonly generation: number;
  /** The `creationTimestamp`, in milliseconds since the epoch. */
  readonly createdAt: number;
  /** How many entries other controllers have in a policy's status, if they have any. */
  readonly otherAncestors?: number;
  /** The value of `DELEGATE_ANNOTATION`. */
  readonly delegations?: string;
  /**
   * Set on an object that Postern made: the Ingress that it was made from, or the ProxyConfig that asks for Ingresses.
   */
  readonly source?: ObjectRef;
}

/** A custom resource as the table keeps it: with its whole spec, and without its status. */
export interface Resource<Spec> {
  readonly metadata: ObjectMeta;
  readonly spec: Spec;
  /** Kept only for routes. They are not in `metadata`, so that a new label changes nothing that a route is translated to. */
  readonly labels?: Readonly<Record<string, string>>;
  /** The names of a route's annotations for ingress-nginx, if it has any. They do nothing, and `check` warns of them. */
  readonly nginxAnnotations?: readonly string[];
}

// The custom kinds, each as the table keeps it.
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

/** A TrafficPolicy, with the parts of its status that Postern reads back after a restart. */
export interface TrafficPolicy extends Resource<TrafficPolicySpec> {
  /** The endpoints of the policy's OIDC issuers, as last discovered. */
  readonly savedIssuers?: readonly IssuerEndpoints[];
  /** The traffic that the policy's targets last took. It stays protected if a target is renamed or deleted. */
  readonly savedProtected?: ProtectedTraffic;
  /** Set for a policy from a file that an API server would have refused. `spec` then has only its targets. */
  readonly malformed?: boolean;
}

/** A certificate that an object offers for one hostname on a Gateway. */
export interface CertificateOffer {
  /** The metadata of the object that makes the offer. The oldest offer wins. */
  readonly metadata: ObjectMeta;
  /** The key of the Gateway. */
  readonly gateway: string;
  readonly hostname: string;
  /** Left out for all the Gateway's HTTPS ports. */
  readonly port?: number;
  /** The key of the Secret. */
  readonly secret: string;
}

/** The result of OIDC discovery for one issuer. */
export interface Issuer {
  /** From the last request that succeeded. */
  readonly endpoints?: IssuerEndpoints;
  /** Why the latest request failed, if it did. */
  readonly failure?: string;
}

/** An OIDC issuer whose endpoints some policy in the namespace needs to have discovered. */
export interface WantedIssuer extends IssuerRequest {
  readonly namespace: string;
}

/** Says which issuer to ask. With `refusesLocal`, it must not be asked at a loopback or link-local address. */
export interface IssuerRequest {
  readonly url: string;
  readonly refusesLocal?: true;
}

/** Returns the key of an issuer's answer. A namespace that may not reach a local address gets no answer from one. */
export function issuerKey({ url, refusesLocal }: IssuerRequest): string {
  return refusesLocal ? `checked ${url}` : url;
}

/** The most entries that a policy's `status.ancestors` may have, for all controllers together. */
export const MAX_POLICY_ANCESTORS = 16;

/** The hostnames and ports that one claimant holds on a Gateway. */
export interface StoredClaims {
  readonly configMap: NamespacedName;
  /** The key of the Gateway, which is in the ConfigMap's own namespace. */
  readonly gateway: string;
  readonly holder: string;
  readonly names: readonly string[];
}

/** The public trust material in a ConfigMap or a ClusterTrustBundle, or the claims in one of Postern's own. */
export interface ConfigMap {
  /** CA certificates, from `ca.crt`. A ClusterTrustBundle has only these. */
  readonly pem?: string;
  /** Keys for verifying JWTs, from `jwks.json`. */
  readonly jwks?: string;
  readonly claims?: StoredClaims;
}

/** What the table keeps of a Namespace. */
export interface Namespace {
  readonly labels: Readonly<Record<string, string>>;
  /** Set on OpenShift, which gives pods a user ID from the namespace's own range and refuses any other. */
  readonly assignsUsers?: boolean;
}

/** One entry of a Service's `spec.ports`. */
export interface ServicePort {
  /** Empty for a Service's only, unnamed port. */
  readonly name: string;
  readonly port: number;
  readonly protocol: string;
  readonly targetPort?: number | string;
  readonly appProtocol?: string;
}

/** What the table keeps of a Service. */
export interface Service {
  readonly ports: readonly ServicePort[];
  /** Set only on a Service of type ExternalName. */
  readonly externalName?: string;
  /** Left out for a headless Service. */
  readonly clusterIP?: string;
  /** Set only on a dual-stack Service: the first of its `ipFamilies`. */
  readonly primaryFamily?: IpFamily;
}

/** An entry of a Service's `ipFamilies`. */
export type IpFamily = "IPv4" | "IPv6";

/** One endpoint of an EndpointSlice. */
export interface Endpoint {
  readonly address: string;
  readonly ready: boolean;
  /** Like `ready`, but it may stay true while the pod is terminating. */
  readonly serving: boolean;
  /** The zones whose clients should use this endpoint, from its topology hints. */
  readonly forZones?: readonly string[];
  /** The key of the pod in its `targetRef`. It ties together a pod's endpoints in the slices of both IP families. */
  readonly pod?: string;
}

/** A Pod that an XBackend may select as an endpoint. */
export interface Pod extends Pick<Endpoint, "ready" | "serving"> {
  /** One for each IP family that it has, its primary address first. */
  readonly addresses: readonly string[];
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
}

/** What the table keeps of an EndpointSlice. */
export interface EndpointSlice {
  /** The key of the Service that it belongs to. */
  readonly service: string;
  readonly ports: readonly { readonly name: string; readonly port: number }[];
  readonly endpoints: readonly Endpoint[];
  /** The zone of each pod, by the pod's key. Set only if the Service is that of a Gateway's proxies. */
  readonly proxyZones?: ReadonlyMap<string, string>;
}

/** For each field of `Secret`, the key of the Kubernetes Secret's `data` that it comes from. */
export const SECRET_KEYS = {
  certificate: "tls.crt",
  privateKey: "tls.key",
  authorities: "ca.crt",
  ...ACCESS_SECRET_KEYS,
} as const satisfies Record<Exclude<keyof Secret, "usersByKey" | "hasRevocations">, string>;

/**
 * The entries of a Secret that Postern reads (see `SECRET_KEYS`). The values are base64, as the API server has them.
 */
export interface Secret extends Readonly<Partial<Record<AccessSecretKey, string>>> {
  readonly certificate?: string;
  readonly privateKey?: string;
  readonly authorities?: string;
  /** An htpasswd file made of the keys whose values are password hashes. */
  readonly usersByKey?: string;
  /** Set if it has the key ca.crl. */
  readonly hasRevocations?: string;
}

/** One of the Gateway API's own CRDs, with the release and the channel that its annotations give. */
export interface CustomResourceDefinition {
  readonly name: string;
  readonly bundleVersion?: string;
  readonly channel?: string;
}

/** Compares strings by code unit, which unlike `localeCompare` is the same on every replica. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Sorts objects by the Gateway API's rule for conflicts: the oldest wins, then the first by namespace and name. */
export function oldestFirst(a: ObjectMeta, b: ObjectMeta): number {
  return a.createdAt - b.createdAt || compareText(keyOf(a), keyOf(b));
}
