import type { Collection } from "../collection/collection.ts";
import { Index } from "../collection/index.ts";
import { grantedReferents } from "./grants.ts";
import { PodsByLabel } from "./pod-labels.ts";
import {
  type ConfigMap,
  GATEWAY_GROUP,
  type Issuer,
  type Resource,
  type RouteKindName,
  type TrafficPolicy,
} from "./resources.ts";
import type {
  BackendTLSPolicy,
  CustomResourceDefinition,
  EndpointSlice,
  Gateway,
  GatewayClass,
  GRPCRoute,
  HTTPRoute,
  ListenerSet,
  Namespace,
  Pod,
  ProxyConfig,
  ReferenceGrant,
  Secret,
  Service,
  StreamRoute,
  XBackend,
  XBackendTrafficPolicy,
  XTelemetryPolicy,
} from "./resources.ts";

/** A collection per kind, keyed by `keyOf`. Every object in it has its defaults and fits its schema. */
export interface Resources {
  /** Only the classes that were elected. */
  readonly gatewayClasses: Collection<GatewayClass>;
  /** Only the Gateways of those classes. */
  readonly gateways: Collection<Gateway>;
  readonly listenerSets: Collection<ListenerSet>;
  readonly httpRoutes: Collection<HTTPRoute>;
  readonly grpcRoutes: Collection<GRPCRoute>;
  readonly tlsRoutes: Collection<StreamRoute>;
  readonly tcpRoutes: Collection<StreamRoute>;
  readonly udpRoutes: Collection<StreamRoute>;
  readonly backendTLSPolicies: Collection<BackendTLSPolicy>;
  readonly xBackends: Collection<XBackend>;
  readonly xBackendTrafficPolicies: Collection<XBackendTrafficPolicy>;
  readonly telemetryPolicies: Collection<XTelemetryPolicy>;
  readonly referenceGrants: Collection<ReferenceGrant>;
  readonly proxyConfigs: Collection<ProxyConfig>;
  readonly trafficPolicies: Collection<TrafficPolicy>;
  /** By URL: those that a TrafficPolicy needs to have asked. */
  readonly issuers: Collection<Issuer>;
  readonly namespaces: Collection<Namespace>;
  readonly services: Collection<Service>;
  readonly endpointSlices: Collection<EndpointSlice>;
  /** Only those that serve, in the namespaces where an XBackend selects pods. */
  readonly pods: Collection<Pod>;
  readonly secrets: Collection<Secret>;
  /** Only those that have a `ca.crt` or a `jwks.json`. */
  readonly configMaps: Collection<ConfigMap>;
  readonly clusterTrustBundles: Collection<ConfigMap>;
  readonly definitions: Collection<CustomResourceDefinition>;
}

/** All that the translator knows of the world. */
export interface Table extends Resources {
  readonly grantedReferents: Collection<ReadonlySet<string>>;
  readonly proxyConfigsByNamespace: Index<ProxyConfig>;
  readonly podsByLabel: PodsByLabel;
  readonly slicesByService: Index<EndpointSlice>;
  readonly definitionsByGroup: Index<CustomResourceDefinition>;
}

export function createTable(resources: Resources): Table {
  return {
    ...resources,
    grantedReferents: grantedReferents(resources.referenceGrants),
    proxyConfigsByNamespace: new Index(resources.proxyConfigs, (config) => config.metadata.namespace),
    podsByLabel: new PodsByLabel(resources.pods, resources.xBackends),
    slicesByService: new Index(resources.endpointSlices, (slice) => slice.service),
    definitionsByGroup: new Index(resources.definitions, () => GATEWAY_GROUP),
  };
}

type AnyRoute = Resource<
  Pick<HTTPRoute["spec"], "parentRefs" | "hostnames"> & { readonly rules?: readonly { readonly name?: string }[] }
>;

export function routesOf(table: Table): Readonly<Record<RouteKindName, Collection<AnyRoute>>> {
  const { httpRoutes, grpcRoutes, tlsRoutes, tcpRoutes, udpRoutes } = table;
  return {
    HTTPRoute: httpRoutes,
    GRPCRoute: grpcRoutes,
    TLSRoute: tlsRoutes,
    TCPRoute: tcpRoutes,
    UDPRoute: udpRoutes,
  };
}
