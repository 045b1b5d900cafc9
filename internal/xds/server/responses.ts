// Encodes xDS responses, and gives them their nonces. The proxies of a Gateway mostly need the same response at the same
// moment, so the last one of each type is kept while it is in flight, and they all get those bytes.
import type { Resource, ResourceType } from "../resource.ts";
import type { Protocol } from "./protocol.ts";
import type { Update } from "./subscription.ts";

/** All that a response's bytes follow from, apart from its nonce. */
interface Content {
  readonly protocol: Protocol;
  readonly type: ResourceType;
  readonly update: Update;
  readonly versionSuffix: string;
}

export interface Response extends Content {
  /** Rises with each response that is encoded. */
  readonly nonce: number;
  readonly bytes: Uint8Array;
  /** How many streams have taken it, and not released it yet. */
  streams: number;
}

const latest = new Map<ResourceType, Response>();
let lastNonce = 0;

/**
 * Returns a response with this content, and with a nonce above `previousNonce`, the last that the stream sent for the
 * type. If a stream used a nonce twice, it could take the answer to the first response for that to the second.
 */
export function takeResponse(content: Content, previousNonce: number): Response {
  const kept = latest.get(content.type);
  const response = kept && kept.nonce > previousNonce && isSameContent(kept, content) ? kept : encode(content);
  response.streams++;
  latest.set(content.type, response);
  return response;
}

/** Call this when the stream has its answer. A response can be megabytes or hold a private key, so none is kept longer. */
export function releaseResponse(response: Response): void {
  response.streams--;
  if (response.streams === 0 && latest.get(response.type) === response) latest.delete(response.type);
}

function encode(content: Content): Response {
  const { protocol, type, update, versionSuffix } = content;
  const nonce = ++lastNonce;
  return { ...content, nonce, bytes: protocol.encode(type, update, String(nonce), versionSuffix), streams: 0 };
}

function isSameContent(a: Content, b: Content): boolean {
  return (
    a.protocol === b.protocol &&
    a.versionSuffix === b.versionSuffix &&
    isSameList(a.update.removed, b.update.removed, Object.is) &&
    isSameList(a.update.complete ?? a.update.changed, b.update.complete ?? b.update.changed, isSameResource)
  );
}

/** Bodies are compared by identity, since proxies that get the same bytes get the same buffer. */
function isSameResource(a: Resource, b: Resource): boolean {
  return a.name === b.name && a.version === b.version && a.body === b.body;
}

function isSameList<T>(a: readonly T[], b: readonly T[], isSame: (a: T, b: T) => boolean): boolean {
  return a.length === b.length && a.every((item, index) => isSame(item, b[index] as T));
}
