// Writes status to the API server, at the end of the pipeline. For each kind that has a `status` in table/kinds.ts, it
// merges the status that the translator wants into the stored one (merge.ts), and writes the result if that differs.
// It also keeps the finalizer on GatewayClasses. Only the leader runs it.
import { isDeepStrictEqual } from "node:util";
import { sumBy } from "es-toolkit";
import type { Logger } from "pino";
import { Subscription } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import { hasStatus } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import type { KubeObject } from "../kube/object.ts";
import { WriteQueue } from "../kube/write-queue.ts";
import type { Provider } from "../provider/provider.ts";
import { hasBuiltInStatus, KINDS, STATUS_KIND_NAMES, type StatusKind } from "../table/kinds.ts";
import { mergeFinalizers } from "./finalizer.ts";
import { type Merge, MERGES, type WantedByFormat } from "./merge.ts";

/** What the writer compares. */
export interface WriterInputs {
  /** Has the status that is stored now. */
  readonly provider: Provider;
  /** The status that each object should have. A kind's collection must fit the format that table/kinds.ts gives it. */
  readonly statuses: { readonly [Kind in StatusKind]: Collection<WantedByFormat[(typeof KINDS)[Kind]["status"]]> };
  /** Whether each GatewayClass should have the finalizer. */
  readonly protectedClasses: Collection<boolean>;
}

/**
 * Looks at an object whenever its wanted or its stored status changes, and writes only if the two differ.
 * Both come from one version of the object, and the write is conditional on that version. So it can neither erase
 * another controller's entry nor put an older generation's status over a newer one.
 */
export class StatusWriter {
  readonly #queues: WriteQueue[] = [];
  readonly #subscription = new Subscription();

  constructor(
    private readonly client: KubeClient,
    private readonly inputs: WriterInputs,
    private readonly log: Logger,
  ) {
    for (const kind of STATUS_KIND_NAMES) this.#reconcileStatus(kind);
    this.#reconcileFinalizers();
  }

  /** How many objects are still to be looked at or written. */
  get backlog(): number {
    return sumBy(this.#queues, (queue) => queue.size);
  }

  stop(): void {
    this.#subscription.unsubscribe();
    for (const queue of this.#queues) queue.stop();
  }

  #reconcileStatus(kind: StatusKind): void {
    // The type of `inputs.statuses` ensures that the kind's collection holds what this function takes.
    const merge = MERGES[KINDS[kind].status] as Merge<unknown>;
    this.#reconcile<unknown>(kind, this.inputs.statuses[kind], async (stored, wanted) => {
      // The API server keeps times in whole seconds.
      const now = new Date().toISOString().replace(/\.\d+/, "");
      const status = merge(stored, wanted, now);
      if (!status || isDeepStrictEqual(status, stored.status)) return;
      const object = { ...nameAndVersion(stored), status };
      // Only a patch spares the metadata of a built-in kind, and an Ingress's annotations hold its access rules.
      if (hasBuiltInStatus(kind)) await this.client.patchStatus(KINDS[kind], object);
      else await this.client.replaceStatus(KINDS[kind], object);
    });
  }

  #reconcileFinalizers(): void {
    this.#reconcile("GatewayClass", this.inputs.protectedClasses, async (stored, wanted) => {
      const finalizers = mergeFinalizers(stored, wanted);
      if (!finalizers) return;
      const { apiVersion, metadata } = nameAndVersion(stored);
      await this.client.mergePatch(KINDS.GatewayClass, { apiVersion, metadata: { ...metadata, finalizers } });
    });
  }

  /** Calls `write` for each stored object of a kind, and again whenever it or its value in `wanted` changes. */
  #reconcile<Wanted>(
    kind: StatusKind,
    wanted: Collection<Wanted>,
    write: (stored: KubeObject, wanted: Wanted | undefined) => Promise<void>,
  ): void {
    const stored = this.inputs.provider.stored(kind);
    const queue = new WriteQueue({
      // Let xDS updates go out first, since traffic waits for them and they share this thread. So writes start late,
      // and wait while the incremental engine (`graph`) is in the middle of translating a batch of changes.
      startDelayMs: 25,
      isBusy: () => stored.graph.isBusy,
      async write(key) {
        const object = stored.get(key);
        if (object) await write(object, wanted.get(key));
      },
      onError: (key, error) => {
        // The object has changed or gone, and the watch is about to say so.
        const isOutdated = hasStatus(error, 404, 409);
        this.log[isOutdated ? "debug" : "warn"](
          { kind, object: key, error: String(error) },
          "write failed, and will be retried",
        );
      },
    });
    this.#queues.push(queue);

    const enqueue = (key: string, object: KubeObject | undefined): void => {
      if (object) queue.add({ namespace: object.metadata.namespace ?? "", name: object.metadata.name }, key);
    };
    this.#subscription.add(
      stored.watch().subscribe((batch) => {
        // A deleted object is queued too, which ends the backoff of any failed write for it.
        for (const { key, previous, value } of batch) enqueue(key, value ?? previous);
      }),
    );
    this.#subscription.add(
      wanted.changes.subscribe((batch) => {
        for (const { key } of batch) enqueue(key, stored.get(key));
      }),
    );
  }
}

/** The fields that name an object in a write, and make the write conditional on the version that was read. */
function nameAndVersion({ apiVersion, metadata: { namespace, name, resourceVersion } }: KubeObject): KubeObject {
  return { apiVersion, metadata: { namespace, name, resourceVersion } };
}
