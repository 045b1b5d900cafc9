// The list of the Kubernetes kinds that Postern reads. A kind's entry says where the API server keeps it, what the
// table (the translator's in-memory copy of the cluster) keeps of each object, and how its status is written. The
// watches, the provider's inputs, the table's collections and the status writer are all made from this list. Pods are
// not in it, as they are watched on demand (provider/pods.ts).
//
// Two things are not generated from the list, so tests compare them with it: the chart's RBAC rules
// (test/deploy/rbac.test.ts) and the schemas by which objects from files are validated (kinds.test.ts).
import { mapValues } from "es-toolkit";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import { trimIngress, trimIngressClass } from "./ingress.ts";
import type * as table from "./resources.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP, POSTERN_GROUP } from "./resources.ts";
import {
  trimClusterTrustBundle,
  trimConfigMap,
  trimDefinition,
  trimEndpointSlice,
  trimNamespace,
  trimSecret,
  trimService,
} from "./trim/built-in.ts";
import { trimBackendTLSPolicy, trimGateway, trimToSpec, trimTrafficPolicy } from "./trim/custom-resources.ts";
import { trimRoute } from "./trim/route.ts";

/**
 * The layout of a kind's status, which decides how status/merge.ts merges Postern's part into what is stored.
 * "parents" is the layout of routes, with an entry for each parentRef. "ancestors" is the layout of the Gateway API's
 * policies, with an entry for each Gateway affected. The other formats belong to one kind each.
 */
export type StatusFormat =
  | "gatewayClass"
  | "gateway"
  | "listenerSet"
  | "parents"
  | "ancestors"
  | "trafficPolicy"
  | "ingress";

/** One entry of the list. The kind's name is the entry's key. */
interface KindEntry extends Omit<ApiResource, "kind"> {
  /** The property of the table that holds the objects, as in `table.httpRoutes`. */
  readonly collection: string;
  /**
   * Reduces an object to the fields that translation reads, or returns undefined to keep it out of the table.
   * The object has passed an API server's validation and defaulting, or the same checks in file mode.
   */
  readonly trim: (object: KubeObject) => unknown;
  /** Left out if Postern writes no status for the kind. */
  readonly status?: StatusFormat;
  /** Set if the kind is watched only while some ProxyConfig has `ingress` (provider/ingresses.ts). */
  readonly forIngresses?: true;
}

const ENTRIES = {
  GatewayClass: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1beta1"],
    plural: "gatewayclasses",
    namespaced: false,
    // The table has only the classes that Postern serves, which by default is the oldest that names it (provider/election.ts).
    collection: "gatewayClasses",
    trim: trimToSpec<table.GatewayClass>,
    status: "gatewayClass",
  },
  Gateway: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1beta1"],
    plural: "gateways",
    namespaced: true,
    // The table has only the Gateways of the classes that Postern serves.
    collection: "gateways",
    trim: trimGateway,
    status: "gateway",
  },
  ListenerSet: {
    group: GATEWAY_GROUP,
    versions: ["v1"],
    plural: "listenersets",
    namespaced: true,
    collection: "listenerSets",
    trim: trimToSpec<table.ListenerSet>,
    status: "listenerSet",
  },
  HTTPRoute: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1beta1"],
    plural: "httproutes",
    namespaced: true,
    collection: "httpRoutes",
    trim: trimRoute<table.HTTPRoute>,
    status: "parents",
  },
  GRPCRoute: {
    group: GATEWAY_GROUP,
    versions: ["v1"],
    plural: "grpcroutes",
    namespaced: true,
    collection: "grpcRoutes",
    trim: trimRoute<table.GRPCRoute>,
    status: "parents",
  },
  TLSRoute: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1alpha3", "v1alpha2"],
    plural: "tlsroutes",
    namespaced: true,
    collection: "tlsRoutes",
    trim: trimRoute<table.StreamRoute>,
    status: "parents",
  },
  TCPRoute: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1alpha2"],
    plural: "tcproutes",
    namespaced: true,
    collection: "tcpRoutes",
    trim: trimRoute<table.StreamRoute>,
    status: "parents",
  },
  UDPRoute: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1alpha2"],
    plural: "udproutes",
    namespaced: true,
    collection: "udpRoutes",
    trim: trimRoute<table.StreamRoute>,
    status: "parents",
  },
  BackendTLSPolicy: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1alpha3", "v1alpha2"],
    plural: "backendtlspolicies",
    namespaced: true,
    collection: "backendTLSPolicies",
    trim: trimBackendTLSPolicy,
    status: "ancestors",
  },
  ReferenceGrant: {
    group: GATEWAY_GROUP,
    versions: ["v1", "v1beta1"],
    plural: "referencegrants",
    namespaced: true,
    collection: "referenceGrants",
    trim: trimToSpec<table.ReferenceGrant>,
  },
  XBackend: {
    group: EXPERIMENTAL_GROUP,
    versions: ["v1alpha1"],
    plural: "xbackends",
    namespaced: true,
    collection: "xBackends",
    trim: trimToSpec<table.XBackend>,
    status: "ancestors",
  },
  XBackendTrafficPolicy: {
    group: EXPERIMENTAL_GROUP,
    versions: ["v1alpha1"],
    plural: "xbackendtrafficpolicies",
    namespaced: true,
    collection: "xBackendTrafficPolicies",
    trim: trimToSpec<table.XBackendTrafficPolicy>,
    status: "ancestors",
  },
  XTelemetryPolicy: {
    group: EXPERIMENTAL_GROUP,
    versions: ["v1alpha1"],
    plural: "xtelemetrypolicies",
    namespaced: true,
    collection: "telemetryPolicies",
    trim: trimToSpec<table.XTelemetryPolicy>,
    status: "ancestors",
  },
  ProxyConfig: {
    group: POSTERN_GROUP,
    versions: ["v1alpha1"],
    plural: "proxyconfigs",
    namespaced: true,
    collection: "proxyConfigs",
    trim: trimToSpec<table.ProxyConfig>,
  },
  TrafficPolicy: {
    group: POSTERN_GROUP,
    versions: ["v1alpha1"],
    plural: "trafficpolicies",
    namespaced: true,
    collection: "trafficPolicies",
    trim: trimTrafficPolicy,
    status: "trafficPolicy",
  },
  Ingress: {
    group: "networking.k8s.io",
    versions: ["v1"],
    plural: "ingresses",
    namespaced: true,
    collection: "ingresses",
    trim: trimIngress,
    status: "ingress",
    forIngresses: true,
  },
  IngressClass: {
    group: "networking.k8s.io",
    versions: ["v1"],
    plural: "ingressclasses",
    namespaced: false,
    collection: "ingressClasses",
    trim: trimIngressClass,
    forIngresses: true,
  },
  Namespace: {
    group: "",
    versions: ["v1"],
    plural: "namespaces",
    namespaced: false,
    collection: "namespaces",
    trim: trimNamespace,
  },
  Service: {
    group: "",
    versions: ["v1"],
    plural: "services",
    namespaced: true,
    collection: "services",
    trim: trimService,
  },
  EndpointSlice: {
    group: "discovery.k8s.io",
    versions: ["v1"],
    plural: "endpointslices",
    namespaced: true,
    collection: "endpointSlices",
    trim: trimEndpointSlice,
  },
  Secret: {
    group: "",
    versions: ["v1"],
    plural: "secrets",
    namespaced: true,
    // Postern has no use for these two types of Secret, so it does not fetch them.
    fieldSelector: "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token",
    collection: "secrets",
    trim: trimSecret,
  },
  ConfigMap: {
    group: "",
    versions: ["v1"],
    plural: "configmaps",
    namespaced: true,
    collection: "configMaps",
    trim: trimConfigMap,
  },
  ClusterTrustBundle: {
    group: "certificates.k8s.io",
    versions: ["v1", "v1beta1", "v1alpha1"],
    plural: "clustertrustbundles",
    namespaced: false,
    collection: "clusterTrustBundles",
    trim: trimClusterTrustBundle,
  },
  CustomResourceDefinition: {
    group: "apiextensions.k8s.io",
    versions: ["v1"],
    plural: "customresourcedefinitions",
    namespaced: false,
    metadataOnly: true,
    collection: "definitions",
    trim: trimDefinition,
  },
} as const satisfies Record<string, KindEntry>;

type Entries = typeof ENTRIES;

/** The name of a kind that Postern reads, such as "HTTPRoute". */
export type KindName = keyof Entries;

/** The entries by name. Each has its name as `kind`, which makes it an `ApiResource` that the client can be given. */
export const KINDS = mapValues(ENTRIES, (entry, kind) => ({ ...entry, kind })) as {
  readonly [Name in KindName]: Entries[Name] & { readonly kind: Name };
};

/** The names of all kinds, in the order of the list. */
export const KIND_NAMES = Object.keys(KINDS) as KindName[];

/** What the table holds for each object of a kind. */
export type Trimmed<Name extends KindName> = NonNullable<ReturnType<Entries[Name]["trim"]>>;

/** The names of the kinds whose status has one of the given formats. */
type KindWithStatus<Format extends StatusFormat> = {
  [Name in KindName]: Entries[Name] extends { readonly status: Format } ? Name : never;
}[KindName];

/** The name of a kind whose status Postern writes. */
export type StatusKind = KindWithStatus<StatusFormat>;

/** The kinds whose status Postern writes. */
export const STATUS_KIND_NAMES = KIND_NAMES.filter((name): name is StatusKind => "status" in KINDS[name]);

/** Whether a kind is part of Kubernetes itself, and not a custom resource. Its status must then be written by a patch. */
export function hasBuiltInStatus(name: StatusKind): boolean {
  const customGroups: readonly string[] = [GATEWAY_GROUP, EXPERIMENTAL_GROUP, POSTERN_GROUP];
  return !customGroups.includes(KINDS[name].group);
}

/** The kinds whose status has the "ancestors" format: the Gateway API's policies, and XBackend. */
export const ANCESTOR_KIND_NAMES = STATUS_KIND_NAMES.filter(
  (name): name is KindWithStatus<"ancestors"> => KINDS[name].status === "ancestors",
);
