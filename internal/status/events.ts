// Writes Kubernetes Events of type Warning, which tell an object's owner that a proxy rejected its configuration.
// Status cannot say so, because the leader writes status and only the controller replica that serves that proxy knows.
import { createHash } from "node:crypto";
import type { Logger } from "pino";
import { hasStatus, ignoreNotFound } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import { type ApiResource, apiVersionsOf, type KubeObject } from "../kube/object.ts";
import { WriteQueue } from "../kube/write-queue.ts";
import { keyOf, type ObjectRef, titleOf } from "../object/ref.ts";
import { type KindName, KINDS } from "../table/kinds.ts";
import { CONTROLLER_NAME } from "../table/resources.ts";
import { printable } from "../text/escape.ts";

/** The contents of one Event. */
export interface WarningEvent {
  /** The Event's `involvedObject`. */
  readonly object: ObjectRef;
  readonly reason: string;
  readonly message: string;
  /**
   * Tells repeats from new warnings, and is not shown. Warnings with the same cause, about the same version of an
   * object, become one Event however many replicas write them.
   */
  readonly cause: string;
}

const EVENTS: ApiResource = { group: "", versions: ["v1"], kind: "Event", plural: "events", namespaced: true };
const MESSAGE_LIMIT = 1000;

/** Writes each warning as an Event, with namespaces taking turns. One that cannot be written is logged and dropped. */
export class WarningWriter {
  readonly #waiting = new Map<string, WarningEvent>();
  readonly #queue: WriteQueue;

  constructor(client: KubeClient, log: Logger) {
    this.#queue = new WriteQueue({
      concurrency: 2,
      write: async (key) => {
        const warning = this.#waiting.get(key);
        // Deleting first drops a warning whose write fails: the queue's retry then finds nothing to write.
        this.#waiting.delete(key);
        if (warning) await writeWarning(client, warning);
      },
      onError: (_key, error, object) =>
        log.warn({ object: keyOf(object), error: String(error) }, "cannot write an Event"),
    });
  }

  add(warning: WarningEvent): void {
    const key = `${titleOf(warning.object)} ${warning.cause}`;
    this.#waiting.set(key, warning);
    this.#queue.add(warning.object, key);
  }

  stop(): void {
    this.#queue.stop();
  }
}

/** Creates the Event. Does nothing for an object that is gone, or that has no namespace to hold its Events. */
async function writeWarning(client: KubeClient, { object, reason, message, cause }: WarningEvent): Promise<void> {
  const { kind, namespace, name } = object;
  if (!namespace) return;
  const resource = {
    ...KINDS[kind as KindName],
    namespace,
    fieldSelector: `metadata.name=${name}`,
    metadataOnly: true,
  };
  const involved = await findByListing(client, resource);
  if (!involved) return;

  const { uid, generation, resourceVersion } = involved.metadata;
  // Every replica computes the same name, so the API server refuses all but the first with a 409.
  const suffix = createHash("sha256")
    .update([uid, generation ?? resourceVersion, cause].join())
    .digest("hex");
  const now = new Date().toISOString();
  const event = {
    apiVersion: "v1",
    metadata: { namespace, name: `postern.${suffix.slice(0, 16)}` },
    involvedObject: { apiVersion: involved.apiVersion, kind, namespace, name, uid },
    type: "Warning",
    reason,
    message: printable(message).slice(0, MESSAGE_LIMIT),
    source: { component: CONTROLLER_NAME },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await client.create(EVENTS, event).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

/**
 * Fetches the one object that `resource` selects. It uses `list`,
 * since `get` would need an RBAC verb beyond those for watching.
 */
async function findByListing(client: KubeClient, resource: ApiResource): Promise<KubeObject | undefined> {
  for (const apiVersion of apiVersionsOf(resource)) {
    const items = await client.listAll(resource, apiVersion, AbortSignal.timeout(60_000)).catch(ignoreNotFound);
    if (items) return items[0] && { ...items[0], apiVersion };
  }
  return undefined;
}
