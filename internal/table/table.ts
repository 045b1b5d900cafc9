// The table is the translator's whole view of the cluster, or of the manifest files. For each kind in kinds.ts it has a
// collection of the objects, trimmed to the fields that translation reads. provider/provider.ts creates it and keeps it
// up to date from watches or files.
//
// A `Collection` is a keyed store like an informer's cache, and an `Index` is like its indexer. The translator's steps
// read both through a tracker, and rerun when what they read changes (see collection/collection.ts).
import type { Collection } from "../collection/collection.ts";
import { Index } from "../collection/index.ts";
import type { RouteKindName } from "../object/ref.ts";
import type { ConfigMapData, IngressCertificate } from "./ingress.ts";
import { grantedReferents } from "./grants.ts";
import type { KindName, KINDS, Trimmed } from "./kinds.ts";
import { PodsByLabel } from "./pod-labels.ts";
import {
  type CustomResourceDefinition,
  type EndpointSlice,
  GATEWAY_GROUP,
  type HTTPRoute,
  type Issuer,
  type Pod,
  type ProxyConfig,
  type Resource,
} from "./resources.ts";

/**
 * A collection for each kind, under the name that its entry in kinds.ts gives, such as `httpRoutes`. Objects are keyed
 * by "namespace/name", or by name if they are cluster-scoped. Every object fits its schema and has its defaults.
 */
export type KindCollections = {
  readonly [Name in KindName as (typeof KINDS)[Name]["collection"]]: Collection<Trimmed<Name>>;
};

/** The collections that the provider fills. */
interface ProvidedCollections extends KindCollections {
  /** The OIDC discovery results that TrafficPolicies need, by the issuer's URL. */
  readonly issuers: Collection<Issuer>;
  /** The Pods that are serving, in the namespaces where an XBackend selects pods. */
  readonly pods: Collection<Pod>;
  /** The whole data of small ConfigMaps. In a cluster it is empty unless some ProxyConfig has `ingress`. */
  readonly configMapData: Collection<ConfigMapData>;
}

/** The provided collections, and the indexes over them. */
export interface ProvidedTable extends ProvidedCollections {
  /**
   * What ReferenceGrants allow: for each granting namespace and kind of referrer, the permitted targets (grants.ts).
   */
  readonly grantedReferents: Collection<ReadonlySet<string>>;
  readonly proxyConfigsByNamespace: Index<ProxyConfig>;
  /** Finds the Pods that an XBackend's selector may match. */
  readonly podsByLabel: PodsByLabel;
  /** EndpointSlices by the key of their Service. */
  readonly slicesByService: Index<EndpointSlice>;
  /**
   * All of the Gateway API's CRDs, under the one key `GATEWAY_GROUP`. The translator cannot scan a collection, only
   * look up keys, so this index is how it lists them.
   */
  readonly definitionsByGroup: Index<CustomResourceDefinition>;
}

/**
 * The table with the objects that Postern makes from Ingresses (translator/ingress/stage.ts). Its policies,
 * ProxyConfigs, ListenerSets and routes for streams include such objects too, which have `metadata.source`.
 */
export interface Table extends ProvidedTable {
  /** The HTTPRoutes that were made from Ingresses. */
  readonly ingressRoutes: Collection<HTTPRoute>;
  readonly ingressCertificates: Collection<IngressCertificate>;
}

/** Adds the indexes to the provider's collections. */
export function createTable(provided: ProvidedCollections): ProvidedTable {
  return {
    ...provided,
    grantedReferents: grantedReferents(provided.referenceGrants),
    proxyConfigsByNamespace: new Index(provided.proxyConfigs, (config) => config.metadata.namespace),
    podsByLabel: new PodsByLabel(provided.pods, provided.xBackends),
    slicesByService: new Index(provided.endpointSlices, (slice) => slice.service),
    definitionsByGroup: new Index(provided.definitions, () => GATEWAY_GROUP),
  };
}

/** The fields that all route kinds share. */
export type AnyRoute = Resource<
  Pick<HTTPRoute["spec"], "parentRefs" | "hostnames"> & { readonly rules?: readonly { readonly name?: string }[] }
>;

/** The table's routes by the name of their kind, for code that treats all route kinds alike. */
export function routesByKind(table: Table): Readonly<Record<RouteKindName, Collection<AnyRoute>>> {
  return {
    HTTPRoute: table.httpRoutes,
    GRPCRoute: table.grpcRoutes,
    TLSRoute: table.tlsRoutes,
    TCPRoute: table.tcpRoutes,
    UDPRoute: table.udpRoutes,
    Ingress: table.ingressRoutes,
  };
}
