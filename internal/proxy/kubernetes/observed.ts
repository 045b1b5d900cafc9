// Holds what the cluster has of Postern's generated objects and proxy pods, as inputs of the pipeline. Watches fill it
// through `feeds`. An object's status is kept in collections apart from its spec, so that a change of status does not
// make the reconciler compare or write the object.
import type { V1Deployment, V1Pod, V1Service } from "@kubernetes/client-node";
import type { GatewaySelector } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { Graph } from "../../collection/graph.ts";
import { Index } from "../../collection/index.ts";
import { Input } from "../../collection/input.ts";
import { SUPPORTED_ENVOY } from "../../ir/envoy-version.ts";
import { selects } from "../../ir/label-selector.ts";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { Feed } from "../../provider/kubernetes.ts";
import { GENERATED, type Generated, objectTitle, OTHER_BUDGETS, POD } from "./kinds.ts";
import { owningGatewayKey, owningGatewayName } from "./names.ts";
import { saysOnlyNodeIsCordoned } from "./scheduler-message.ts";

/**
 * Advice for an Envoy that exits with 1. One that is too old cannot read its bootstrap, so it never connects to give
 * its version.
 */
const OLD_ENVOY_ADVICE = `An Envoy older than ${SUPPORTED_ENVOY} exits like this, so check the pod's image and its log.`;

/** The Gateway that a generated object or a pod says it belongs to. */
interface Owned {
  /** The Gateway's key, which is `gatewayName` as "namespace/name". */
  readonly gateway: string;
  readonly gatewayName: NamespacedName;
}

/** A generated object as it is in the cluster, without its status. */
interface ObservedObject extends Owned {
  readonly object: Generated;
}

/** A proxy pod that is neither stopping nor failed. */
export interface Pod extends Owned {
  readonly name: string;
  readonly uid: string;
  /** The kind of workload that it belongs to. */
  readonly workload: string;
  readonly ready: boolean;
  /** How often its Envoy container has restarted. */
  readonly restarts: number;
  /** The addresses of its node. */
  readonly hostIPs: readonly string[];
  /** Why it cannot be scheduled or started. */
  readonly trouble?: string;
  /** It cannot be scheduled, because the one node that could take it is cordoned. */
  readonly isOnlyNodeCordoned: boolean;
}

/** A PodDisruptionBudget that Postern did not make. It may select a Gateway's pods. */
interface OtherBudget {
  readonly namespace: string;
  readonly selector: GatewaySelector | undefined;
}

/**
 * The cluster's state. Each `Input` is a map whose changes rerun the pipeline stages that read it, and is keyed by
 * `objectTitle`, as in "Service shop/main-postern". Each `Index` groups an input by another key.
 */
export class Observed {
  readonly objects: Input<ObservedObject>;
  readonly objectsByGateway: Index<ObservedObject>;
  /** The addresses that each Service's load balancer has. */
  readonly loadBalancerAddresses: Input<readonly string[]>;
  /** Why a Deployment cannot create its pods, as under a quota. */
  readonly podCreationErrors: Input<string>;
  readonly pods: Input<Pod>;
  readonly podsByGateway: Index<Pod>;
  readonly otherBudgets: Input<OtherBudget>;
  /**
   * The PodDisruptionBudgets that Postern did not make, by namespace and by the first of their `matchLabels`, so that a
   * Gateway is compared only with those that may select its pods.
   */
  readonly #otherBudgetsByLabel: Index<OtherBudget>;

  constructor(graph: Graph) {
    this.objects = new Input(graph, "generatedObjects");
    this.objectsByGateway = new Index(this.objects, ({ gateway }) => gateway);
    this.loadBalancerAddresses = new Input(graph, "ingresses");
    this.podCreationErrors = new Input(graph, "workloadFailures");
    this.pods = new Input(graph, "proxyPods");
    this.podsByGateway = new Index(this.pods, ({ gateway }) => gateway);
    this.otherBudgets = new Input(graph, "otherBudgets");
    this.#otherBudgetsByLabel = new Index(this.otherBudgets, ({ namespace, selector }) =>
      labelKey(namespace, Object.entries(selector?.matchLabels ?? {})[0]),
    );
  }

  /** Whether a budget that Postern did not make selects pods with these labels. */
  hasOtherBudget(read: Read, namespace: string, labels: Readonly<Record<string, string>>): boolean {
    // A budget whose selector requires no label is indexed under undefined.
    return [undefined, ...Object.entries(labels)].some((label) =>
      read
        .lookup(this.#otherBudgetsByLabel, labelKey(namespace, label))
        .some(({ selector }) => selects(selector, labels)),
    );
  }

  /**
   * Returns the watches that fill these collections. They select by Postern's label. An object that loses the label
   * seems to be deleted, so the reconciler applies it again by its name, which restores the label.
   */
  feeds(): Feed[] {
    const generated = [...Object.values(GENERATED), POD].map((resource): Feed => ({
      resource,
      put: (object) => this.#set(resource.kind, objectTitle(resource.kind, object.metadata), object),
      remove: (key) => this.#set(resource.kind, `${resource.kind} ${key}`, undefined),
    }));
    const { kind } = OTHER_BUDGETS;
    const otherBudgets: Feed = {
      resource: OTHER_BUDGETS,
      put: (object) => this.otherBudgets.set(objectTitle(kind, object.metadata), trimBudget(object)),
      remove: (key) => this.otherBudgets.set(`${kind} ${key}`, undefined),
    };
    return [...generated, otherBudgets];
  }

  /** Stores an object, or with undefined removes it. One that names no Gateway is not kept. */
  #set(kind: string, id: string, object: KubeObject | undefined): void {
    const owner = object && ownerOf(object);
    if (kind === "Pod") return this.pods.set(id, owner && trimPod(owner, object));
    this.objects.set(id, owner && { ...owner, object: withoutStatus(object as Generated) });
    if (kind === "Service") this.loadBalancerAddresses.set(id, object && loadBalancerAddresses(object as V1Service));
    if (kind === "Deployment") this.podCreationErrors.set(id, object && podCreationError(object as V1Deployment));
  }
}

function ownerOf(object: KubeObject): Owned | undefined {
  const name = owningGatewayName(object);
  if (!name) return undefined;
  const gatewayName = { namespace: object.metadata.namespace ?? "", name };
  return { gateway: keyOf(gatewayName), gatewayName };
}

function labelKey(namespace: string, label: readonly [string, string] | undefined): string {
  return `${namespace} ${label?.join("=") ?? ""}`;
}

function withoutStatus({ status: _, metadata, ...rest }: Generated): Generated {
  const { namespace, name, uid, labels, annotations, ownerReferences, deletionTimestamp } = metadata;
  return { ...rest, metadata: { namespace, name, uid, labels, annotations, ownerReferences, deletionTimestamp } };
}

function loadBalancerAddresses({ status }: V1Service): string[] {
  return (status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => ip ?? hostname ?? []);
}

function podCreationError({ status }: V1Deployment): string | undefined {
  return status?.conditions?.find((condition) => condition.type === "ReplicaFailure" && condition.status === "True")
    ?.message;
}

/** Returns undefined for a budget of Postern's own that has lost its label, since it is about to get it back. */
function trimBudget(object: KubeObject): OtherBudget | undefined {
  const { selector } = (object.spec ?? {}) as { selector?: GatewaySelector };
  return owningGatewayKey(object) ? undefined : { namespace: object.metadata.namespace ?? "", selector };
}

/** Keeps what Postern reads of a pod. Undefined for one that is stopping or has failed. */
function trimPod(owner: Owned, object: KubeObject): Pod | undefined {
  const { name, uid = "", deletionTimestamp, ownerReferences = [] } = object.metadata;
  const { conditions = [], containerStatuses = [], hostIPs = [], phase } = (object as V1Pod).status ?? {};
  if (deletionTimestamp || phase === "Failed") return undefined;

  const unscheduled = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const stuck = containerStatuses.map(({ state }) => state?.waiting).find((waiting) => waiting?.message);
  const obstacle = unscheduled ?? stuck;
  const envoy = containerStatuses.find((container) => container.name === "envoy");
  const advice = envoy?.lastState?.terminated?.exitCode === 1 ? `. ${OLD_ENVOY_ADVICE}` : "";
  return {
    ...owner,
    name,
    uid,
    workload: ownerReferences.some(({ kind }) => kind === "DaemonSet") ? "DaemonSet" : "Deployment",
    ready: conditions.some(({ type, status }) => type === "Ready" && status === "True"),
    restarts: envoy?.restartCount ?? 0,
    hostIPs: hostIPs.map(({ ip }) => ip),
    trouble: obstacle && `Pod ${name} is ${obstacle.reason}: ${obstacle.message}${advice}`,
    isOnlyNodeCordoned: saysOnlyNodeIsCordoned(unscheduled?.message ?? ""),
  };
}
