import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Subject } from "rxjs";
import { ApiError, ignoreNotFound, type Status } from "./api-error.ts";
import type { ApiResource, KubeObject } from "./object.ts";
import { type Call, Transport } from "./transport.ts";

/** The API server gives up on a request after a minute, and its own refusal says more than ours. */
const DEADLINE_MS = 65_000;
const PAGE_SIZE = 500;

export interface Page {
  readonly items: readonly KubeObject[];
  /** The same on every page of a list. */
  readonly resourceVersion: string;
}

export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: KubeObject;
}

export interface WatchOptions {
  readonly resourceVersion: string;
  /** When the server is to end the watch. */
  readonly timeoutSeconds: number;
  /** When to give up on a watch that the server has not ended. */
  readonly deadlineMs: number;
  readonly signal: AbortSignal;
}

interface ListBody {
  readonly metadata?: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items?: readonly KubeObject[] | null;
}

/** The calls to the Kubernetes API. An `apiVersion` is as in a manifest: "v1", or "group/v1". */
export class KubeClient {
  /** A watch that had failed works again, or a CRD has changed, so reflectors need not wait out their backoff. */
  readonly nudges = new Subject<void>();
  readonly #transport: Transport;
  readonly #beforeWrite: (() => void) | undefined;

  constructor(server: KubeConfig | Transport, beforeWrite?: () => void) {
    this.#transport = server instanceof Transport ? server : new Transport(server);
    this.#beforeWrite = beforeWrite;
  }

  /** A client on the same connections that asks before every write, since a Lease can run out between any two calls. */
  whileLeading(isLeader: () => boolean): KubeClient {
    return new KubeClient(this.#transport, () => {
      if (!isLeader()) throw new Error("the lease was not renewed in time");
    });
  }

  /** The pages of one consistent, up-to-date list. */
  async *list(resource: ApiResource, apiVersion: string, signal?: AbortSignal): AsyncGenerator<Page> {
    const headers = accept(resource, "PartialObjectMetadataList");
    let token: string | undefined;
    do {
      const path = collectionPath(resource, apiVersion, { limit: `${PAGE_SIZE}`, ...(token && { continue: token }) });
      const { metadata, items } = await this.#json<ListBody>({ path, headers, signal });
      if (!metadata?.resourceVersion) throw new Error("the answer is not a Kubernetes list");
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      token = metadata.continue;
    } while (token);
  }

  /** For a list that is known to be short. */
  async listAll(resource: ApiResource, apiVersion: string, signal?: AbortSignal): Promise<KubeObject[]> {
    const objects: KubeObject[] = [];
    for await (const { items } of this.list(resource, apiVersion, signal)) objects.push(...items);
    return objects;
  }

  /** Resolves once the server has accepted the watch. The events end when it closes; an ERROR event is thrown. */
  async watch(resource: ApiResource, apiVersion: string, options: WatchOptions): Promise<AsyncIterable<WatchEvent>> {
    const { resourceVersion, timeoutSeconds, deadlineMs, signal } = options;
    const query = { watch: "true", allowWatchBookmarks: "true", resourceVersion, timeoutSeconds: `${timeoutSeconds}` };
    const path = collectionPath(resource, apiVersion, query);
    const headers = accept(resource, "PartialObjectMetadata");
    return watchEvents(await this.#transport.send({ path, headers, deadlineMs, signal }));
  }

  /** Whether the server's discovery documents have the kind at this version. */
  async serves(resource: ApiResource, apiVersion: string, signal: AbortSignal): Promise<boolean> {
    if (resource.group) {
      type Groups = { groups: { versions: { groupVersion: string }[] }[] };
      const { groups } = await this.#json<Groups>({ path: "/apis", signal });
      if (!groups.some(({ versions }) => versions.some((each) => each.groupVersion === apiVersion))) return false;
    }
    const { resources } = await this.#json<{ resources: { name: string }[] }>({ path: root(apiVersion), signal });
    return resources.some(({ name }) => name === resource.plural);
  }

  /** Reads JSON that is no object, at one of the server's own paths. */
  async getPath<T>(path: string, type: string): Promise<T> {
    return this.#json<T>({ path, headers: { accept: type } });
  }

  // Each call below finds its object by `apiVersion` and `metadata`, and resolves with the object as stored.
  // A write that carries a resourceVersion gets 409 unless that is the latest.

  /** Undefined if there is none. */
  async get<T extends KubeObject>(resource: ApiResource, object: KubeObject): Promise<T | undefined> {
    return this.#json<T>({ path: objectPath(resource, object) }).catch(ignoreNotFound);
  }

  async create<T extends KubeObject>(resource: ApiResource, object: T): Promise<T> {
    return this.#write("POST", kindPath(resource, object), { kind: resource.kind, ...object });
  }

  async replace<T extends KubeObject>(resource: ApiResource, object: T): Promise<T> {
    return this.#write("PUT", objectPath(resource, object), { kind: resource.kind, ...object });
  }

  async replaceStatus(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    return this.#write("PUT", `${objectPath(resource, object)}/status`, { kind: resource.kind, ...object });
  }

  async mergePatch(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    return this.#write("PATCH", objectPath(resource, object), object, "application/merge-patch+json");
  }

  /** Server-side apply. It takes the object's fields from any other manager, and leaves all other fields alone. */
  async apply(resource: ApiResource, object: KubeObject, fieldManager: string): Promise<KubeObject> {
    const path = `${objectPath(resource, object)}?${new URLSearchParams({ fieldManager, force: "true" })}`;
    return this.#write("PATCH", path, { kind: resource.kind, ...object }, "application/apply-patch+yaml");
  }

  /** Deletes the object with this uid, never a later one of its name. It is no error if there is none. */
  async delete(resource: ApiResource, object: KubeObject): Promise<void> {
    const options = { preconditions: { uid: object.metadata.uid }, propagationPolicy: "Background" };
    await this.#write("DELETE", objectPath(resource, object), options).catch(ignoreNotFound);
  }

  /** Ends every connection. Calls under way fail, and so do later ones. */
  close(): void {
    this.#transport.close();
  }

  async #write<T>(method: string, path: string, body: object, type = "application/json"): Promise<T> {
    const json = JSON.stringify(body);
    // Node sends the body of a DELETE unframed unless it is given the length.
    const headers = { "content-type": type, "content-length": `${Buffer.byteLength(json)}` };
    return this.#json({ method, path, headers, body: json, check: this.#beforeWrite });
  }

  async #json<T>(call: Omit<Call, "deadlineMs">): Promise<T> {
    return parse(await text(await this.#transport.send({ ...call, deadlineMs: DEADLINE_MS })));
  }
}

function root(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

function collectionPath(resource: ApiResource, apiVersion: string, query: object): string {
  const { namespace, fieldSelector, labelSelector } = resource;
  const search = new URLSearchParams({
    ...query,
    ...(fieldSelector && { fieldSelector }),
    ...(labelSelector && { labelSelector }),
  });
  return `${kindPath(resource, { apiVersion, metadata: { namespace, name: "" } })}?${search}`;
}

function kindPath({ kind, plural, namespaced }: ApiResource, { apiVersion, metadata }: KubeObject): string {
  if (!apiVersion) throw new Error(`${kind} ${metadata.name} has no apiVersion`);
  const scope = namespaced && metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  return `${root(apiVersion)}${scope}/${plural}`;
}

function objectPath(resource: ApiResource, object: KubeObject): string {
  return `${kindPath(resource, object)}/${encodeURIComponent(object.metadata.name)}`;
}

function accept({ metadataOnly }: ApiResource, partialKind: string): Record<string, string> {
  return metadataOnly ? { accept: `application/json;as=${partialKind};g=meta.k8s.io;v=v1` } : {};
}

async function* watchEvents(response: Readable): AsyncGenerator<WatchEvent> {
  let unfinished = "";
  // With an encoding, the stream holds back a character that a chunk cuts in two.
  for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const event = parse<WatchEvent | { type: "ERROR"; object: Status }>(line);
      if (event.type === "ERROR") throw ApiError.fromStatus(event.object);
      yield event;
    }
  }
}

function parse<T>(json: string): T {
  try {
    return JSON.parse(json) as T;
  } catch {
    // The parser's own message quotes its input, which may be a Secret.
    throw new Error("the answer is not JSON");
  }
}
