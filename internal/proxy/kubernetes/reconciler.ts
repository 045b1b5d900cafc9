// Makes each Gateway's Kubernetes objects agree with its plan, which lists the Deployment, Service and so on that it
// should have (plan.ts). Whenever the plan or the cluster changes, it applies what is missing or has drifted, and then
// deletes what the plan no longer has. Only the leader among the controller replicas runs it. A `gateway` string is a
// Gateway's key, as "namespace/name".
import type { V1ServiceSpec } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { type Observable, ReplaySubject, Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Input } from "../../collection/input.ts";
import { hasStatus } from "../../kube/api-error.ts";
import type { KubeClient } from "../../kube/client.ts";
import { WriteQueue } from "../../kube/write-queue.ts";
import { PROXY_LABEL } from "../../object/proxy-label.ts";
import type { NamespacedName } from "../../object/ref.ts";
import type { Provider } from "../../provider/provider.ts";
import { satisfies } from "./drift.ts";
import { type Generated, objectTitle } from "./kinds.ts";
import { generatedName } from "./names.ts";
import type { Observed } from "./observed.ts";
import type { Plan } from "./plan.ts";
import { applyObject, deleteObject, NameTaken } from "./writes.ts";

export interface ReconcilerOptions {
  readonly client: KubeClient;
  readonly plans: Collection<Plan>;
  /** The Gateways that Postern serves. One whose translation failed has no plan, but keeps its objects. */
  readonly served: Collection<unknown>;
  /** Every Gateway in the cluster, including those whose class is missing or not served. */
  readonly allGateways: Provider["allGateways"];
  /** The generated objects and proxy pods that are in the cluster. */
  readonly observed: Observed;
  /** The reconciler writes here, by Gateway, why one of its objects was refused. That goes into its status. */
  readonly writeErrors: Input<string>;
  /**
   * Rejects unless the cached Gateway, class and ProxyConfigs agree with the API server. It is called before any
   * deletion, which cannot be taken back.
   */
  readonly confirmView: (gateway: NamespacedName) => Promise<void>;
  readonly log: Logger;
}

const WORKLOAD_KINDS = ["Deployment", "DaemonSet"];

/**
 * The kinds that cannot simply be made again: the Service has the load balancer's address, and the ConfigMap has the
 * last valid ProxyConfig settings.
 */
const IRREPLACEABLE_KINDS = ["Service", "ConfigMap"];

/** Starts work when it is made, and goes on until `stop`. */
export class Reconciler {
  /** Emits once every Gateway has been looked at, and `writeErrors` is known. */
  readonly triedAll = new ReplaySubject<void>(1);
  readonly #untried: Set<string>;
  readonly #queue: WriteQueue;
  readonly #subscription = new Subscription();

  constructor(private readonly options: ReconcilerOptions) {
    const { plans, allGateways, observed, log } = options;
    this.#queue = new WriteQueue({
      write: (key, gateway) => this.#reconcile(key, gateway),
      onError(gateway, error) {
        // A conflict only means that someone else has written the object since it was read.
        const level = hasStatus(error, 409) ? "debug" : "warn";
        log[level]({ gateway, error: String(error) }, "cannot update a proxy's objects, and will retry");
      },
    });
    this.#untried = new Set(Array.from(plans.entries(), ([gateway]) => gateway));
    if (this.#untried.size === 0) this.triedAll.next();

    this.#subscription.add(
      // A renamed Service's predecessor can be deleted once the new one has an address.
      observed.loadBalancerAddresses.changes.subscribe((batch) => {
        for (const { key } of batch) {
          const service = observed.objects.get(key);
          if (service) this.#queue.add(service.gatewayName);
        }
      }),
    );
    this.#reconcileOn(plans.watch(), (plan) => plan.gateway);
    this.#reconcileOn(allGateways.changes, (gateway) => gateway.metadata);
    this.#reconcileOn(observed.objects.watch(), (object) => object.gatewayName);
    this.#reconcileOn(observed.pods.watch(), (pod) => pod.gatewayName);
  }

  stop(): void {
    this.#subscription.unsubscribe();
    this.#queue.stop();
  }

  /** Queues the Gateway of each value that changes. An object may move to another Gateway, and then both are queued. */
  #reconcileOn<T>(
    changes: Observable<readonly { previous?: T; value?: T }[]>,
    gatewayOf: (value: T) => NamespacedName,
  ): void {
    this.#subscription.add(
      changes.subscribe((batch) => {
        for (const { previous, value } of batch) {
          if (previous) this.#queue.add(gatewayOf(previous));
          if (value) this.#queue.add(gatewayOf(value));
        }
      }),
    );
  }

  /**
   * Applies one Gateway's plan, and then deletes its leftovers. `gateway` is the key of `gatewayName`. If this rejects,
   * the queue retries.
   */
  async #reconcile(gateway: string, gatewayName: NamespacedName): Promise<void> {
    const { plans, served, observed, writeErrors } = this.options;
    const plan = plans.get(gateway);
    const planned = plan?.objects ?? [];

    // While a DaemonSet replaces a Deployment, or the reverse, the old workload and its Service stay until a new pod is ready.
    const hasOldWorkload = this.#unplannedObjects(gateway, planned).some(({ kind }) => WORKLOAD_KINDS.includes(kind));
    const isSwitching = hasOldWorkload && !this.#hasReadyPod(gateway, planned);
    const isExistingService = ({ kind, metadata }: Generated): boolean =>
      kind === "Service" && !!observed.objects.get(objectTitle(kind, metadata));
    const toApply = isSwitching ? planned.filter((object) => !isExistingService(object)) : planned;

    const refusals = await this.#applyAll(toApply, plan?.defaultReplicas).finally(() => this.#markTried(gateway));
    writeErrors.set(gateway, refusals.join(" ") || undefined);
    if (refusals.length > 0) throw new Error(refusals.join(" "));

    // An incomplete plan lists only some of the objects. With no plan,
    // the objects go only if the Gateway is not served.
    const mayDelete = plan ? plan.complete : !served.get(gateway);
    if (mayDelete && !isSwitching) await this.#deleteUnplanned(gateway, gatewayName, plan);
  }

  #markTried(gateway: string): void {
    if (this.#untried.delete(gateway) && this.#untried.size === 0) this.triedAll.next();
  }

  /**
   * Applies the objects that differ from the cluster's. Returns the refusals that the Gateway's owner must hear of. One
   * refused object does not hold back the rest.
   */
  async #applyAll(objects: readonly Generated[], defaultReplicas: number | undefined): Promise<string[]> {
    const refusals: string[] = [];
    for (const wanted of objects) {
      const id = objectTitle(wanted.kind, wanted.metadata);
      if (satisfies(this.options.observed.objects.get(id)?.object, wanted)) continue;
      try {
        await applyObject(this.options.client, wanted, defaultReplicas);
      } catch (error) {
        if (error instanceof NameTaken) {
          refusals.push(error.message);
          // Pods must not start on someone else's ServiceAccount or ConfigMap, so nothing after it is written.
          if (wanted.kind !== "Service") return refusals;
        } else if (isRefusal(error)) {
          refusals.push(`${id} was refused: ${(error as Error).message}`);
        } else {
          throw error;
        }
      }
    }
    return refusals;
  }

  /** Lists the Gateway's objects in the cluster that are not among `planned`, and are not being deleted already. */
  #unplannedObjects(gateway: string, planned: readonly Generated[]): Generated[] {
    const wanted = new Set(planned.map(({ kind, metadata }) => objectTitle(kind, metadata)));
    return this.options.observed.objectsByGateway
      .lookup(gateway)
      .map(({ object }) => object)
      .filter(({ kind, metadata }) => !wanted.has(objectTitle(kind, metadata)) && !metadata.deletionTimestamp);
  }

  /** Whether the planned workload has a ready pod. It is true if no workload is planned, as there is nothing to wait for. */
  #hasReadyPod(gateway: string, planned: readonly Generated[]): boolean {
    const workload = planned.find(({ kind }) => WORKLOAD_KINDS.includes(kind))?.kind;
    if (!workload) return true;
    return this.options.observed.podsByGateway.lookup(gateway).some((pod) => pod.ready && pod.workload === workload);
  }

  /** Deletes what the plan does not have. With no plan, the Gateway is gone or no longer served. */
  async #deleteUnplanned(gateway: string, gatewayName: NamespacedName, plan: Plan | undefined): Promise<void> {
    const { client, plans, observed, confirmView } = this.options;
    const planned = plan?.objects ?? [];
    // A renamed Service's old load balancer stays until the new one has an address.
    const service = planned.find(({ kind }) => kind === "Service");
    const awaitsAddress =
      service !== undefined &&
      (service.spec as V1ServiceSpec).type === "LoadBalancer" &&
      !observed.loadBalancerAddresses.get(objectTitle("Service", service.metadata))?.length;
    const mustStay = (object: Generated): boolean =>
      plan ? awaitsAddress && object.kind === "Service" : this.#outlivesClass(gateway, object);
    const toDelete = (): Generated[] => this.#unplannedObjects(gateway, planned).filter((object) => !mustStay(object));

    if (toDelete().length === 0) return;
    await confirmView(gatewayName);
    // A new plan has come meanwhile, and has queued another run.
    if (plans.get(gateway) !== plan) return;
    for (const object of toDelete()) await deleteObject(client, object);
  }

  /**
   * Whether an object stays although its Gateway is not served, as when the GatewayClass was deleted by mistake. That very
   * Gateway must still exist, and name the same class.
   */
  #outlivesClass(key: string, { kind, metadata }: Generated): boolean {
    const gateway = this.options.allGateways.get(key);
    if (!gateway || !IRREPLACEABLE_KINDS.includes(kind)) return false;
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    const isSameGateway = !owner || owner.uid === gateway.metadata.uid;
    const { name } = generatedName({ ref: gateway.metadata, className: gateway.spec.gatewayClassName });
    return isSameGateway && metadata.labels?.[PROXY_LABEL] === name;
  }
}

/**
 * Whether the API server refused the object for what is in it, so that a retry will not help by itself. Server-side
 * apply answers 500 to a field that the kind does not have, as a podPatch may name.
 */
function isRefusal(error: unknown): boolean {
  return hasStatus(error, 400, 403, 422) || (hasStatus(error, 500) && error.message.includes("typed patch object"));
}
