import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiError, type Status } from "./api-error.ts";
import type { ApiResource, KubeObject } from "./object.ts";
import { type Call, Transport } from "./transport.ts";

export { ApiError };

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
  readonly #transport: Transport;

  constructor(config: KubeConfig) {
    this.#transport = new Transport(config);
  }

  /** The pages of one consistent, up-to-date list, across all namespaces. */
  async *list(resource: ApiResource, apiVersion: string, signal: AbortSignal): AsyncGenerator<Page> {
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

  /** Resolves with the stored object. The server answers 409 unless the object's resourceVersion is the latest. */
  async replaceStatus(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    return this.#json({
      method: "PUT",
      path: `${objectPath(resource, object)}/status`,
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ kind: resource.kind, ...object }),
    });
  }

  /** Resolves with the stored object. A resourceVersion in the patch makes it conditional. */
  async mergePatch(resource: ApiResource, object: KubeObject): Promise<KubeObject> {
    return this.#json({
      method: "PATCH",
      path: objectPath(resource, object),
      headers: { "content-type": "application/merge-patch+json" },
      body: JSON.stringify(object),
    });
  }

  /** Ends every connection. Calls under way fail, and so do later ones. */
  close(): void {
    this.#transport.close();
  }

  async #json<T>(call: Omit<Call, "deadlineMs">): Promise<T> {
    return parse(await text(await this.#transport.send({ ...call, deadlineMs: DEADLINE_MS })));
  }
}

function root(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

function collectionPath({ plural, fieldSelector }: ApiResource, apiVersion: string, query: object): string {
  return `${root(apiVersion)}/${plural}?${new URLSearchParams({ ...query, ...(fieldSelector && { fieldSelector }) })}`;
}

function objectPath({ kind, plural, namespaced }: ApiResource, { apiVersion, metadata }: KubeObject): string {
  if (!apiVersion) throw new Error(`${kind} ${metadata.name} has no apiVersion`);
  const scope = namespaced ? `/namespaces/${metadata.namespace}` : "";
  return `${root(apiVersion)}${scope}/${plural}/${encodeURIComponent(metadata.name)}`;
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
