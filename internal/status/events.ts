// Tells an object's owner that a proxy rejected it. Status cannot: only the replica that serves that proxy knows.
import { createHash } from "node:crypto";
import type { Logger } from "pino";
import { KubeClient } from "../kube/client.ts";
import { type ApiResource, apiVersionsOf, type KubeObject } from "../kube/object.ts";
import { WriteQueue } from "../kube/write-queue.ts";
import { type KindName, KINDS } from "../provider/kinds.ts";
import { CONTROLLER_NAME } from "../table/resources.ts";
import { printable } from "../text/escape.ts";
import { hasStatus, ignoreNotFound } from "../kube/api-error.ts";

export interface Warning {
  /** As in "HTTPRoute default/web". */
  readonly object: string;
  readonly reason: string;
  readonly message: string;
  /** Warnings that agree in this and in their object's version are one Event, however many replicas write them. */
  readonly cause: string;
}

const EVENTS: ApiResource = { group: "", versions: ["v1"], kind: "Event", plural: "events", namespaced: true };
const MESSAGE_LIMIT = 1000;

/** Writes each warning as an Event, with namespaces taking turns. One that cannot be written is logged and dropped. */
export class WarningWriter {
  readonly #waiting = new Map<string, Warning>();
  readonly #queue: WriteQueue;

  constructor(client: KubeClient, log: Logger) {
    this.#queue = new WriteQueue({
      concurrency: 2,
      write: async (key) => {
        const warning = this.#waiting.get(key);
        // This leaves nothing for a retry.
        this.#waiting.delete(key);
        if (warning) await writeWarning(client, warning);
      },
      onError: (key, error) => log.warn({ object: key.split(" ")[0], error: String(error) }, "cannot write an Event"),
    });
  }

  add(warning: Warning): void {
    const [kind, object] = warning.object.split(" ");
    const key = `${object} ${kind} ${warning.cause}`;
    this.#waiting.set(key, warning);
    this.#queue.add(key);
  }

  stop(): void {
    this.#queue.stop();
  }
}

/** Does nothing for an object that is gone, or that has no namespace to hold its Events. */
async function writeWarning(client: KubeClient, { object, reason, message, cause }: Warning): Promise<void> {
  const [, kind = "", namespace, name] = /^(\w+) (.+)\/(.+)$/.exec(object) ?? [];
  const resource = {
    ...KINDS[kind as KindName],
    namespace,
    fieldSelector: `metadata.name=${name}`,
    metadataOnly: true,
  };
  const involved = name && (await find(client, resource));
  if (!involved) return;

  const { uid, generation, resourceVersion } = involved.metadata;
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

/** By a list, which needs no right beyond those for watching. */
async function find(client: KubeClient, resource: ApiResource): Promise<KubeObject | undefined> {
  for (const apiVersion of apiVersionsOf(resource)) {
    const items = await client.listAll(resource, apiVersion, AbortSignal.timeout(60_000)).catch(ignoreNotFound);
    if (items) return items[0] && { ...items[0], apiVersion };
  }
  return undefined;
}
