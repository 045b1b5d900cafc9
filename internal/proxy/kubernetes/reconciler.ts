import type { V1ServiceSpec } from "@kubernetes/client-node";
import type { Logger } from "pino";
import { ReplaySubject, Subscription } from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import type { Input } from "../../collection/input.ts";
import { hasStatus } from "../../kube/api-error.ts";
import type { KubeClient } from "../../kube/client.ts";
import { WriteQueue } from "../../kube/write-queue.ts";
import { PROXY_LABEL } from "../../provider/pod-zones.ts";
import type { Provider } from "../../provider/provider.ts";
import { satisfies } from "./drift.ts";
import { type Generated, idOf } from "./kinds.ts";
import { homeOf } from "./names.ts";
import type { Observed } from "./observed.ts";
import type { Plan } from "./plan.ts";
import { applyObject, deleteObject, NameTaken } from "./writes.ts";

export interface ReconcilerOptions {
  readonly client: KubeClient;
  readonly plans: Collection<Plan>;
  /** The Gateways in the table. One whose translation failed has no plan, but keeps its objects. */
  readonly served: Collection<unknown>;
  /** Those whose class is missing or not served too. */
  readonly allGateways: Provider["allGateways"];
  readonly observed: Observed;
  /** For each Gateway, why one of its objects cannot be written. */
  readonly faults: Input<string>;
  /** Fails unless what is known of this Gateway is surely up to date. A deletion cannot be taken back. */
  readonly confirmView: (gateway: string) => Promise<void>;
  readonly log: Logger;
}

const WORKLOADS = ["Deployment", "DaemonSet"];

/** What cannot be made again: the Service has the load balancer's address, and the ConfigMap the saved settings. */
const OUTLIVE_CLASS = ["Service", "ConfigMap"];

/** Makes each Gateway's objects agree with its plan, whichever of the two has changed. Only the leader runs one. */
export class Reconciler {
  /** Emits once every Gateway has been looked at, and `faults` is known. */
  readonly triedAll = new ReplaySubject<void>(1);
  readonly #untried: Set<string>;
  readonly #queue: WriteQueue;
  readonly #subscription = new Subscription();

  constructor(private readonly options: ReconcilerOptions) {
    const { plans, allGateways, observed, log } = options;
    const queue = new WriteQueue({
      write: (gateway) => this.#reconcile(gateway),
      onError: (gateway, error) =>
        log[hasStatus(error, 409) ? "debug" : "warn"](
          { gateway, error: String(error) },
          "cannot update a proxy's objects, and will retry",
        ),
    });
    this.#queue = queue;
    this.#untried = new Set(Array.from(plans.entries(), ([gateway]) => gateway));
    if (this.#untried.size === 0) this.triedAll.next();
    this.#subscription.add(
      observed.ingresses.changes.subscribe((batch) => {
        for (const found of batch.map(({ key }) => observed.objects.get(key))) if (found) queue.add(found.gateway);
      }),
    );
    this.#subscription.add(plans.watch().subscribe((batch) => batch.forEach(({ key }) => queue.add(key))));
    this.#subscription.add(allGateways.changes.subscribe((batch) => batch.forEach(({ key }) => queue.add(key))));
    const owned: Collection<{ readonly gateway: string }>[] = [observed.objects, observed.pods];
    for (const collection of owned) {
      this.#subscription.add(
        collection.watch().subscribe((batch) => {
          for (const each of batch.flatMap(({ previous, value }) => [previous, value]))
            if (each) queue.add(each.gateway);
        }),
      );
    }
  }

  stop(): void {
    this.#subscription.unsubscribe();
    this.#queue.stop();
  }

  async #reconcile(gateway: string): Promise<void> {
    const plan = this.options.plans.get(gateway);
    const objects = plan?.objects ?? [];
    // While one kind of workload replaces the other, the Service stays as the old pods need it.
    const isSwitching =
      this.#others(gateway, objects).some(({ kind }) => WORKLOADS.includes(kind)) && !this.#isUp(gateway, objects);
    const isHeld = ({ kind, metadata }: Generated): boolean =>
      isSwitching && kind === "Service" && !!this.options.observed.objects.get(idOf(kind, metadata));
    const refusals = await this.#applyAll(
      objects.filter((object) => !isHeld(object)),
      plan?.defaultReplicas,
    ).finally(() => this.#tried(gateway));
    this.options.faults.set(gateway, refusals.join(" ") || undefined);
    if (refusals.length > 0) throw new Error(refusals.join(" "));
    if (!isSwitching && (plan?.complete ?? !this.options.served.get(gateway))) await this.#deleteOthers(gateway, plan);
  }

  #tried(gateway: string): void {
    if (this.#untried.delete(gateway) && this.#untried.size === 0) this.triedAll.next();
  }

  /** Returns the refusals that the Gateway's owner must hear of. One refused object does not hold back the rest. */
  async #applyAll(objects: readonly Generated[], defaultReplicas: number | undefined): Promise<string[]> {
    const refusals: string[] = [];
    for (const wanted of objects) {
      const id = idOf(wanted.kind, wanted.metadata);
      if (satisfies(this.options.observed.objects.get(id)?.object, wanted)) continue;
      try {
        await applyObject(this.options.client, wanted, defaultReplicas);
      } catch (error) {
        // Pods must not start on someone else's ConfigMap.
        if (error instanceof NameTaken && wanted.kind !== "Service") return [...refusals, error.message];
        if (!(error instanceof NameTaken) && !isRefusal(error)) throw error;
        refusals.push(error instanceof NameTaken ? error.message : `${id} was refused: ${(error as Error).message}`);
      }
    }
    return refusals;
  }

  #others(gateway: string, objects: readonly Generated[]): Generated[] {
    const wanted = new Set(objects.map(({ kind, metadata }) => idOf(kind, metadata)));
    return this.options.observed.objectsByGateway
      .lookup(gateway)
      .map(({ object }) => object)
      .filter(({ kind, metadata }) => !wanted.has(idOf(kind, metadata)) && !metadata.deletionTimestamp);
  }

  #isUp(gateway: string, objects: readonly Generated[]): boolean {
    const workload = objects.find(({ kind }) => WORKLOADS.includes(kind))?.kind;
    return (
      !workload ||
      this.options.observed.podsByGateway.lookup(gateway).some((pod) => pod.ready && pod.workload === workload)
    );
  }

  async #deleteOthers(gateway: string, plan: Plan | undefined): Promise<void> {
    const { client, plans, observed, confirmView } = this.options;
    const objects = plan?.objects ?? [];
    // A renamed Service's old load balancer stays until the new one has an address.
    const service = objects.find(({ kind }) => kind === "Service");
    const isPending =
      service &&
      (service.spec as V1ServiceSpec).type === "LoadBalancer" &&
      !observed.ingresses.get(idOf("Service", service.metadata))?.length;
    const unwanted = (): Generated[] =>
      this.#others(gateway, objects).filter((object) =>
        plan ? !isPending || object.kind !== "Service" : !this.#awaitsClass(gateway, object),
      );
    if (unwanted().length === 0) return;
    await confirmView(gateway);
    // A new plan has queued another run.
    if (plans.get(gateway) !== plan) return;
    for (const object of unwanted()) await deleteObject(client, object);
  }

  /** Whether an object of a Gateway that is not served stays: that same Gateway must exist, and name the same class. */
  #awaitsClass(key: string, { kind, metadata }: Generated): boolean {
    const gateway = this.options.allGateways.get(key);
    if (!gateway || !OUTLIVE_CLASS.includes(kind)) return false;
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    const { name } = homeOf({ name: key, className: gateway.spec.gatewayClassName });
    return (!owner || owner.uid === gateway.metadata.uid) && metadata.labels?.[PROXY_LABEL] === name;
  }
}

/** Server-side apply answers 500 to a field that the kind does not have, as a podPatch may name. */
function isRefusal(error: unknown): boolean {
  return hasStatus(error, 400, 403, 422) || (hasStatus(error, 500) && error.message.includes("typed patch object"));
}
