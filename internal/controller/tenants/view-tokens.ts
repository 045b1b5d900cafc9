// Issues and checks the tokens with which tenants prove that they may see a namespace (admin/tenant/protocol.ts). A token is
// an expiry and an HMAC, under a key that all replicas share, so any of them can check it and none stores it. It is written
// to the namespace's ViewToken only when someone asks, and nothing but Postern accepts it.
import { createHmac, timingSafeEqual } from "node:crypto";
import { VIEW_TOKENS, viewTokenIn } from "../../admin/tenant/protocol.ts";
import type { KubeClient } from "../../kube/client.ts";

/** A namespace has a new token for each period, which is valid to the end of the next. */
const PERIOD_MS = 60_000;

/** How long a write that failed is not tried again. */
const RETRY_MS = 2000;

export class ViewTokens {
  /** The last write for each namespace. */
  readonly #writes = new Map<string, { readonly token: string; readonly done: Promise<unknown> }>();
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: Pick<KubeClient, "apply">,
    /** Gives the key, once it is known. */
    private readonly key: () => string | undefined,
  ) {}

  isValid(namespace: string, token: string): boolean {
    const expiresAt = Number.parseInt(token, 10);
    const expected = expiresAt > Date.now() && this.#token(namespace, expiresAt);
    const given = Buffer.from(token);
    return !!expected && given.length === expected.length && timingSafeEqual(given, Buffer.from(expected));
  }

  /** Anyone may ask for this. So each namespace is written at most once in a period, and one namespace at a time. */
  async write(namespace: string): Promise<void> {
    const token = this.#token(namespace, (Math.floor(Date.now() / PERIOD_MS) + 2) * PERIOD_MS);
    if (!token) throw new Error("the key for ViewTokens has not been read yet");
    if (this.#writes.get(namespace)?.token !== token) {
      const object = { ...viewTokenIn(namespace), token };
      const done = this.#lastWrite.then(() => this.client.apply(VIEW_TOKENS, object, "postern"));
      this.#writes.set(namespace, { token, done });
      this.#lastWrite = done.catch(() => setTimeout(() => this.#writes.delete(namespace), RETRY_MS).unref());
    }
    await this.#writes.get(namespace)?.done;
  }

  #token(namespace: string, expiresAt: number): string | undefined {
    const key = this.key();
    if (!key) return undefined;
    // The shared key signs other things too, so tokens have a key of their own that is derived from it.
    const ownKey = createHmac("sha256", key).update("ViewToken").digest();
    return `${expiresAt}.${createHmac("sha256", ownKey).update(`${namespace} ${expiresAt}`).digest("base64url")}`;
  }
}
