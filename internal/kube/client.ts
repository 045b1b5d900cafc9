// Postern's client for the Kubernetes API: list, watch, get and the writes, for any kind that an `ApiResource`
// describes. It builds the paths and parses the answers. transport.ts does the HTTP and the authentication, and
// reflector.ts builds a continuous watch on top.
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Subject } from "rxjs";
import { ApiError, ignoreNotFound, type Status } from "./api-error.ts";
import type { ApiResource, KubeObject } from "./object.ts";
import { type Call, Transport } from "./transport.ts";

/**
 * The deadline of a request other than a watch. It is just over the API server's own minute, whose error says more than
 * a timeout here would.
 */
const DEADLINE_MS = 65_000;
const PAGE_SIZE = 500;

/** One page of a list. */
export interface Page {
  readonly items: readonly KubeObject[];
  /** The version of the whole list, from which a watch can start. It is the same on every page. */
  readonly resourceVersion: string;
}

/** One event of a watch. A BOOKMARK's object has only a newer resourceVersion. */
export interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: KubeObject;
}

/** Where a watch starts, and when it ends. */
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

/**
 * A client for one API server. An `apiVersion` is as in a manifest: "v1", or "group/v1". Refusals throw an `ApiError`.
 */
export class KubeClient {
  /**
   * Tells this client's reflectors to retry now, and not wait out their backoff. It is signalled when a watch that had
   * failed works again, or when a CRD has changed.
   */
  readonly nudges = new Subject<void>();
  readonly #transport: Transport;
  readonly #beforeWrite: (() => void) | undefined;

  constructor(server: KubeConfig | Transport, beforeWrite?: () => void) {
    this.#transport = server instanceof Transport ? server : new Transport(server);
    this.#beforeWrite = beforeWrite;
  }

  /**
   * Returns a client on the same connections whose writes fail unless `isLeader` holds. It asks just before each write,
   * since a Lease can run out between any two calls.
   */
  whileLeading(isLeader: () => boolean): KubeClient {
    return new KubeClient(this.#transport, () => {
      if (!isLeader()) throw new Error("the lease was not renewed in time");
    });
  }

  /** The pages of one consistent, up-to-date list. */
  async *list(resource: ApiResource, apiVersion: string, signal?: AbortSignal): AsyncGenerator<Page> {
    const headers = acceptHeader(resource, "PartialObjectMetadataList");
    let token: string | undefined;
    do {
      const path = listPath(resource, apiVersion, { limit: `${PAGE_SIZE}`, ...(token && { continue: token }) });
      const { metadata, items } = await this.#json<ListBody>({ path, headers, signal });
      if (!metadata?.resourceVersion) throw new Error("the answer is not a Kubernetes list");
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      token = metadata.continue;
    } while (token);
  }

  /** Collects all pages in memory, so use it only for a list that is known to be short. */
  async listAll(resource: ApiResource, apiVersion: string, signal?: AbortSignal): Promise<KubeObject[]> {
    const objects: KubeObject[] = [];
    for await (const { items } of this.list(resource, apiVersion, signal)) objects.push(...items);
    return objects;
  }

  /** Resolves once the server has accepted the watch. The events end when it closes; an ERROR event is thrown. */
  async watch(resource: ApiResource, apiVersion: string, options: WatchOptions): Promise<AsyncIterable<WatchEvent>> {
    const { resourceVersion, timeoutSeconds, deadlineMs, signal } = options;
    const query = { watch: "true", allowWatchBookmarks: "true", resourceVersion, timeoutSeconds: `${timeoutSeconds}` };
    const path = listPath(resource, apiVersion, query);
    const headers = acceptHeader(resource, "PartialObjectMetadata");
    return watchEvents(await this.#transport.send({ path, headers, deadlineMs, signal }));
  }

  /** Whether the server's discovery documents have the kind at this version. */
  async serves(resource: ApiResource, apiVersion: string, signal: AbortSignal): Promise<boolean> {
    if (resource.group) {
      type Groups = { groups: { versions: { groupVersion: string }[] }[] };
      const { groups } = await this.#json<Groups>({ path: "/apis", signal });
      if (!groups.some(({ versions }) => versions.some(({ groupVersion }) => groupVersion === apiVersion)))
        return false;
    }
    const { resources } = await this.#json<{ resources: { name: string }[] }>({ path: apiRoot(apiVersion), signal });
    return resources.some(({ name }) => name === resource.plural);
  }

  /** Reads JSON that is not a Kubernetes object, such as /openid/v1/jwks. `type` is the media type to accept. */
  async getPath<T>(path: string, type: string): Promise<T> {
    return this.#json<T>({ path, headers: { accept: type } });
  }

  /** Sends any request whose answer is JSON, such as one through the API server's proxy to a Service. */
  async call<T>(call: Pick<Call, "method" | "path" | "headers" | "body">): Promise<T> {
    return this.#json<T>(call);
  }

  // Each call below finds its object by `apiVersion` and `metadata`, and resolves with the object as stored.
  // A write that carries a resourceVersion gets 409 unless that is the latest.

  /** Resolves with undefined if there is no such object. */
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

  /**
   * Replaces the status and nothing else, if the object is still at its resourceVersion. `replaceStatus` is like that only for
   * a custom resource: for a built-in kind, it also replaces the labels, annotations and finalizers with those that it is given.
   */
  async patchStatus(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    const patch = [
      { op: "replace", path: "/metadata/resourceVersion", value: object.metadata.resourceVersion },
      { op: "add", path: "/status", value: object.status },
    ];
    return this.#write("PATCH", `${objectPath(resource, object)}/status`, patch, "application/json-patch+json");
  }

  async mergePatch(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    return this.#write("PATCH", objectPath(resource, object), object, "application/merge-patch+json");
  }

  /** Sets a workload's replicas through its `scale` subresource, which needs no right to change its pods. */
  async scale(resource: ApiResource, object: KubeObject, replicas: number): Promise<void> {
    const path = `${objectPath(resource, object)}/scale`;
    await this.#write("PATCH", path, { spec: { replicas } }, "application/merge-patch+json");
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
    return parseJson(await text(await this.#transport.send({ ...call, deadlineMs: DEADLINE_MS })));
  }
}

function apiRoot(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** The path and query for listing or watching a resource. */
function listPath(resource: ApiResource, apiVersion: string, query: object): string {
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
  return `${apiRoot(apiVersion)}${scope}/${plural}`;
}

function objectPath(resource: ApiResource, object: KubeObject): string {
  return `${kindPath(resource, object)}/${encodeURIComponent(object.metadata.name)}`;
}

/** Asks the server to send only the objects' metadata, if the resource wants no more. */
function acceptHeader({ metadataOnly }: ApiResource, partialKind: string): Record<string, string> {
  return metadataOnly ? { accept: `application/json;as=${partialKind};g=meta.k8s.io;v=v1` } : {};
}

/** Parses the response to a watch, which has one JSON event on each line. */
async function* watchEvents(response: Readable): AsyncGenerator<WatchEvent> {
  let unfinished = "";
  // With an encoding, the stream holds back a character that a chunk cuts in two.
  for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const event = parseJson<WatchEvent | { type: "ERROR"; object: Status }>(line);
      if (event.type === "ERROR") throw ApiError.fromStatus(event.object);
      yield event;
    }
  }
}

function parseJson<T>(json: string): T {
  try {
    return JSON.parse(json) as T;
  } catch {
    // The parser's own message quotes its input, which may be a Secret.
    throw new Error("the answer is not JSON");
  }
}
