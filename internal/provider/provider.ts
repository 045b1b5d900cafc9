// The provider is the start of the pipeline. A source (the API server's watches, or YAML files) hands it whole
// Kubernetes objects. It trims each to the fields that Postern reads, and elects the GatewayClasses to serve. The
// result is the table, which has one keyed collection for each kind and is all that the translator reads. An `Input` is
// such a collection that is set from outside the pipeline. Setting a key reruns whatever has read it.
import type { Collection } from "../collection/collection.ts";
import { workOn } from "../collection/current-work.ts";
import type { Graph } from "../collection/graph.ts";
import { Input } from "../collection/input.ts";
import { interned } from "../collection/interned.ts";
import type { KubeObject } from "../kube/object.ts";
import { keyOf } from "../object/ref.ts";
import { KIND_NAMES, type KindName, KINDS, STATUS_KIND_NAMES, type StatusKind, type Trimmed } from "../table/kinds.ts";
import type { Gateway, Issuer, Pod } from "../table/resources.ts";
import { type ConfigMapData, trimConfigMapData } from "../table/ingress.ts";
import { createTable, type KindCollections, type ProvidedTable } from "../table/table.ts";
import { type AcceptClasses, type Candidate, elect } from "./election.ts";
import type { Sink } from "./source.ts";

type InputsByKind = { readonly [Name in KindName]: Input<Trimmed<Name>> };

/** Fills the table from what a source reads. */
export class Provider implements Sink {
  readonly table: ProvidedTable;
  /** The GatewayClasses that name Postern's controller, whether or not they were elected. */
  readonly candidates: Collection<Candidate>;
  /** Every Gateway, including those that the table leaves out because Postern does not serve their class. */
  readonly allGateways: Collection<Gateway>;
  /** The Pods that XBackends may select. pods.ts fills this. */
  readonly pods: Input<Pod>;
  /** The results of OIDC discovery, by `issuerKey`. issuers.ts fills this. */
  readonly issuers: Input<Issuer>;
  /** The whole data of ConfigMaps, for Ingresses. In a cluster, ingresses.ts fills this. */
  readonly configMapData: Input<ConfigMapData>;
  /** Everything that the table is made from, by kind, as it is before the election. */
  readonly inputs: InputsByKind & {
    readonly Pod: Input<Pod>;
    readonly Issuer: Input<Issuer>;
    readonly ConfigMapData: Input<ConfigMapData>;
  };
  readonly #stored: ReadonlyMap<KindName, Input<KubeObject>>;

  /** `keepsConfigMapData` is for a source that reads each object only once, whether or not Ingresses are served. */
  constructor(
    graph: Graph,
    accept: AcceptClasses,
    private readonly keepsConfigMapData = true,
  ) {
    const inputs = Object.fromEntries(KIND_NAMES.map((kind) => [kind, new Input(graph, kind)])) as InputsByKind;
    const { candidates, gatewayClasses, gateways } = elect(inputs.GatewayClass, inputs.Gateway, accept);
    this.pods = new Input(graph, "Pod");
    this.issuers = new Input(graph, "Issuer");
    this.configMapData = new Input(graph, "ConfigMapData");
    this.inputs = { ...inputs, Pod: this.pods, Issuer: this.issuers, ConfigMapData: this.configMapData };
    this.#stored = new Map(STATUS_KIND_NAMES.map((kind) => [kind, new Input(graph, `stored${kind}`)]));
    this.candidates = candidates;
    this.allGateways = inputs.Gateway;
    const collections = Object.fromEntries(KIND_NAMES.map((kind) => [KINDS[kind].collection, inputs[kind]]));
    this.table = createTable({
      ...(collections as unknown as KindCollections),
      gatewayClasses,
      gateways,
      pods: this.pods,
      issuers: this.issuers,
      configMapData: this.configMapData,
    });
  }

  /**
   * The objects of a kind with the status that the source has for them, and without their spec. The status writer
   * compares against these. They are kept out of the table, so that writing status causes no translation.
   */
  stored(kind: StatusKind): Collection<KubeObject> {
    return this.#stored.get(kind) as Collection<KubeObject>;
  }

  put(kind: KindName, object: KubeObject): void {
    const key = keyOf(object.metadata);
    // `workOn` tells the watchdog which object is being worked on, in case that blocks the event loop.
    const trimmed = workOn("trim", kind, key, () => KINDS[kind].trim(object));
    (this.inputs[kind] as Input<unknown>).set(key, trimmed);
    this.#stored.get(kind)?.set(key, withoutSpec(kind, object));
    if (kind === "ConfigMap" && this.keepsConfigMapData) this.configMapData.set(key, trimConfigMapData(object));
  }

  hasGeneration(kind: KindName, { metadata }: KubeObject): boolean {
    const known = this.#stored.get(kind)?.get(keyOf(metadata));
    return known !== undefined && known.metadata.generation === metadata.generation;
  }

  remove(kind: KindName, key: string): void {
    this.inputs[kind].set(key, undefined);
    this.#stored.get(kind)?.set(key, undefined);
    if (kind === "ConfigMap" && this.keepsConfigMapData) this.configMapData.set(key, undefined);
  }
}

/** Keeps what is needed to write an object's status and finalizers. */
function withoutSpec(kind: KindName, { apiVersion, metadata, status }: KubeObject): KubeObject {
  const { namespace, name, resourceVersion, generation, deletionTimestamp, finalizers } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, resourceVersion, generation, deletionTimestamp, finalizers },
    status: interned(status),
  };
}
