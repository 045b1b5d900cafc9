// What is in the cluster of what Postern generates. Status is kept apart from the rest, so that its churn writes nothing.
import type { V1Deployment, V1Pod, V1Service } from "@kubernetes/client-node";
import type { GatewaySelector } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { Graph } from "../../collection/graph.ts";
import { Index } from "../../collection/index.ts";
import { Input } from "../../collection/input.ts";
import { selects } from "../../ir/label-selector.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Feed } from "../../provider/kubernetes.ts";
import { GENERATED, type Generated, idOf, OTHER_BUDGETS, POD } from "./kinds.ts";
import { gatewayOf } from "./names.ts";
import { saysOnlyNodeIsCordoned } from "./scheduler-message.ts";

export interface Found {
  readonly gateway: string;
  readonly object: Generated;
}

export interface Pod {
  readonly uid: string;
  readonly gateway: string;
  /** The kind of workload that it belongs to. */
  readonly workload: string;
  readonly ready: boolean;
  readonly hostIPs: readonly string[];
  /** Why it cannot be scheduled or started. */
  readonly trouble?: string;
  /** It cannot be scheduled, because the one node that could take it is cordoned. */
  readonly isOnlyNodeCordoned: boolean;
}

export interface OtherBudget {
  readonly namespace: string;
  readonly selector: GatewaySelector | undefined;
}

/** Each collection is keyed by `idOf`. */
export class Observed {
  readonly objects: Input<Found>;
  readonly objectsByGateway: Index<Found>;
  /** The addresses that each Service's load balancer has. */
  readonly ingresses: Input<readonly string[]>;
  /** Why a Deployment cannot create its pods, as under a quota. */
  readonly failures: Input<string>;
  readonly pods: Input<Pod>;
  readonly podsByGateway: Index<Pod>;
  readonly otherBudgets: Input<OtherBudget>;
  /** By namespace and one label that they require, so that a Gateway is compared only with those that may select its pods. */
  readonly #otherBudgetsByLabel: Index<OtherBudget>;

  constructor(graph: Graph) {
    this.objects = new Input(graph, "generatedObjects");
    this.objectsByGateway = new Index(this.objects, ({ gateway }) => gateway);
    this.ingresses = new Input(graph, "ingresses");
    this.failures = new Input(graph, "workloadFailures");
    this.pods = new Input(graph, "proxyPods");
    this.podsByGateway = new Index(this.pods, ({ gateway }) => gateway);
    this.otherBudgets = new Input(graph, "otherBudgets");
    this.#otherBudgetsByLabel = new Index(this.otherBudgets, ({ namespace, selector }) =>
      labelKey(namespace, Object.entries(selector?.matchLabels ?? {})[0]),
    );
  }

  /** Whether a budget that Postern did not make selects pods with these labels. */
  hasOtherBudget(read: Read, namespace: string, labels: Readonly<Record<string, string>>): boolean {
    return [undefined, ...Object.entries(labels)].some((label) =>
      read
        .lookup(this.#otherBudgetsByLabel, labelKey(namespace, label))
        .some(({ selector }) => selects(selector, labels)),
    );
  }

  /** They select by label. An object that loses the label is seen to go, and is then found by its name and mended. */
  feeds(): Feed[] {
    const own = [...Object.values(GENERATED), POD].map((resource): Feed => ({
      resource,
      put: (object) => this.#set(resource.kind, idOf(resource.kind, object.metadata), object),
      remove: (key) => this.#set(resource.kind, `${resource.kind} ${key}`, undefined),
    }));
    const { kind } = OTHER_BUDGETS;
    const otherBudgets: Feed = {
      resource: OTHER_BUDGETS,
      put: (object) => this.otherBudgets.set(idOf(kind, object.metadata), trimBudget(object)),
      remove: (key) => this.otherBudgets.set(`${kind} ${key}`, undefined),
    };
    return [...own, otherBudgets];
  }

  #set(kind: string, id: string, object: KubeObject | undefined): void {
    const gateway = object && gatewayOf(object);
    if (kind === "Pod") return this.pods.set(id, gateway ? trimPod(gateway, object) : undefined);
    this.objects.set(id, gateway ? { gateway, object: withoutStatus(object as Generated) } : undefined);
    if (kind === "Service") this.ingresses.set(id, object && ingressOf(object as V1Service));
    if (kind === "Deployment") this.failures.set(id, object && failureOf(object as V1Deployment));
  }
}

function labelKey(namespace: string, label: readonly [string, string] | undefined): string {
  return `${namespace} ${label?.join("=") ?? ""}`;
}

function withoutStatus({ status: _, metadata, ...rest }: Generated): Generated {
  const { namespace, name, uid, labels, annotations, ownerReferences, deletionTimestamp } = metadata;
  return { ...rest, metadata: { namespace, name, uid, labels, annotations, ownerReferences, deletionTimestamp } };
}

function ingressOf({ status }: V1Service): string[] {
  return (status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => ip ?? hostname ?? []);
}

function failureOf({ status }: V1Deployment): string | undefined {
  return status?.conditions?.find((each) => each.type === "ReplicaFailure" && each.status === "True")?.message;
}

/** One of Postern's that has lost its label is about to get it back. */
function trimBudget(object: KubeObject): OtherBudget | undefined {
  const { selector } = (object.spec ?? {}) as { selector?: GatewaySelector };
  return gatewayOf(object) ? undefined : { namespace: object.metadata.namespace ?? "", selector };
}

function trimPod(gateway: string, object: KubeObject): Pod | undefined {
  const { name, uid = "", deletionTimestamp, ownerReferences = [] } = object.metadata;
  const { conditions = [], containerStatuses = [], hostIPs = [], phase } = (object as V1Pod).status ?? {};
  if (deletionTimestamp || phase === "Failed") return undefined;

  const unscheduled = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const stuck = containerStatuses.map(({ state }) => state?.waiting).find((waiting) => waiting?.message);
  const why = unscheduled ?? stuck;
  return {
    uid,
    gateway,
    workload: ownerReferences.some(({ kind }) => kind === "DaemonSet") ? "DaemonSet" : "Deployment",
    ready: conditions.some(({ type, status }) => type === "Ready" && status === "True"),
    hostIPs: hostIPs.map(({ ip }) => ip),
    trouble: why && `Pod ${name} is ${why.reason}: ${why.message}`,
    isOnlyNodeCordoned: saysOnlyNodeIsCordoned(unscheduled?.message ?? ""),
  };
}
