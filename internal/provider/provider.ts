import type { Collection } from "../collection/collection.ts";
import { workOn } from "../collection/current-work.ts";
import type { Graph } from "../collection/graph.ts";
import { Input } from "../collection/input.ts";
import type { KubeObject } from "../kube/object.ts";
import {
  ANCESTOR_KIND_NAMES,
  type Gateway,
  type Issuer,
  keyOf,
  type Pod,
  ROUTE_KIND_NAMES,
} from "../table/resources.ts";
import { createTable, type Table } from "../table/table.ts";
import { type AcceptClasses, type Candidate, elect } from "./election.ts";
import { KIND_NAMES, type KindName, KINDS } from "./kinds.ts";
import type { Sink } from "./source.ts";

/** The kinds whose status Postern writes. */
const STATUS_KINDS = [
  "GatewayClass",
  "Gateway",
  "ListenerSet",
  ...ROUTE_KIND_NAMES,
  ...ANCESTOR_KIND_NAMES,
  "TrafficPolicy",
] as const satisfies readonly KindName[];

export type StatusKind = (typeof STATUS_KINDS)[number];

type Inputs = { readonly [K in KindName]: Input<NonNullable<ReturnType<(typeof KINDS)[K]["trim"]>>> };

/** Fills the table from what a source reads. */
export class Provider implements Sink {
  readonly table: Table;
  readonly candidates: Collection<Candidate>;
  /** Those of other controllers' classes too. */
  readonly allGateways: Collection<Gateway>;
  readonly pods: Input<Pod>;
  readonly issuers: Input<Issuer>;
  /** All that the table is made from. */
  readonly inputs: Inputs & { readonly Pod: Input<Pod>; readonly Issuer: Input<Issuer> };
  readonly #stored: ReadonlyMap<KindName, Input<KubeObject>>;

  constructor(graph: Graph, accept: AcceptClasses) {
    const inputs = Object.fromEntries(KIND_NAMES.map((kind) => [kind, new Input(graph, kind)])) as Inputs;
    const { candidates, gatewayClasses, gateways } = elect(inputs.GatewayClass, inputs.Gateway, accept);
    this.pods = new Input(graph, "Pod");
    this.issuers = new Input(graph, "Issuer");
    this.inputs = { ...inputs, Pod: this.pods, Issuer: this.issuers };
    this.#stored = new Map(STATUS_KINDS.map((kind) => [kind, new Input(graph, `stored${kind}`)]));
    this.candidates = candidates;
    this.allGateways = inputs.Gateway;
    this.table = createTable({
      gatewayClasses,
      gateways,
      listenerSets: inputs.ListenerSet,
      httpRoutes: inputs.HTTPRoute,
      grpcRoutes: inputs.GRPCRoute,
      tlsRoutes: inputs.TLSRoute,
      tcpRoutes: inputs.TCPRoute,
      udpRoutes: inputs.UDPRoute,
      backendTLSPolicies: inputs.BackendTLSPolicy,
      xBackends: inputs.XBackend,
      xBackendTrafficPolicies: inputs.XBackendTrafficPolicy,
      telemetryPolicies: inputs.XTelemetryPolicy,
      pods: this.pods,
      configMaps: inputs.ConfigMap,
      clusterTrustBundles: inputs.ClusterTrustBundle,
      referenceGrants: inputs.ReferenceGrant,
      proxyConfigs: inputs.ProxyConfig,
      trafficPolicies: inputs.TrafficPolicy,
      issuers: this.issuers,
      namespaces: inputs.Namespace,
      services: inputs.Service,
      endpointSlices: inputs.EndpointSlice,
      secrets: inputs.Secret,
      definitions: inputs.CustomResourceDefinition,
    });
  }

  /** Status as the source has it. It is kept out of the table, so that writing status translates nothing. */
  stored(kind: StatusKind): Collection<KubeObject> {
    return this.#stored.get(kind) as Collection<KubeObject>;
  }

  put(kind: KindName, object: KubeObject): void {
    const key = keyOf(object.metadata);
    (this.inputs[kind] as Input<unknown>).set(
      key,
      workOn("trim", kind, key, () => KINDS[kind].trim(object)),
    );
    this.#stored.get(kind)?.set(key, withoutSpec(kind, object));
  }

  remove(kind: KindName, key: string): void {
    this.inputs[kind].set(key, undefined);
    this.#stored.get(kind)?.set(key, undefined);
  }
}

function withoutSpec(kind: KindName, { apiVersion, metadata, status }: KubeObject): KubeObject {
  const { namespace, name, resourceVersion, generation, deletionTimestamp, finalizers } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, resourceVersion, generation, deletionTimestamp, finalizers },
    status,
  };
}
