// Decides whether to accept a proxy's ServiceAccount token while the API server does not answer a TokenReview, so that
// proxies can reconnect during an outage. It goes by the server's last answer for that token, or else by the token's
// signature. token-authenticator.ts calls it, and has the token reviewed properly as soon as it can.
import { createHash } from "node:crypto";
import type { Collection } from "../../collection/collection.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import type { Claims } from "./token.ts";

/**
 * How many TokenReview results are kept for each ServiceAccount. A Gateway has at most 1,000 proxies. The limit is per
 * account, so that one account's tokens cannot evict another's.
 */
const RESULTS_PER_ACCOUNT = 1024;

/** The ServiceAccounts and pods of the Gateways' proxies, as this replica's watches last saw them. */
export interface KnownProxies {
  /** The Gateway, as "namespace/name", of each ServiceAccount that Postern owns, by the account's UID. */
  readonly accounts: Collection<string>;
  /** The Gateway of each proxy pod that is not being deleted, by the pod's UID. */
  readonly pods: Collection<string>;
}

/** The API server's answer to the review of one token. */
interface ReviewResult {
  /** The hash of the whole token that was accepted. Undefined if it was refused. */
  readonly accepted: string | undefined;
  readonly expiresAt: number;
}

/** Remembers the answers to TokenReviews, and checks tokens without the API server. */
export class OfflineCheck {
  /** The last answer for each token: by the account's UID, then by `hashWithoutSignature`, oldest first. */
  readonly #results = new Map<string, Map<string, ReviewResult>>();

  constructor(
    private readonly proxies: KnownProxies,
    private readonly keys: IssuerKeys,
  ) {
    // A change with no value is the deletion of an account.
    proxies.accounts.changes.subscribe((batch) => {
      for (const { key, value } of batch) if (value === undefined) this.#results.delete(key);
    });
  }

  /** Whether a token may be accepted for now. The caller must have checked its audience, expiry and account. */
  async passes(token: string, { accountUid, boundTo }: Claims): Promise<boolean> {
    const { accounts, pods } = this.proxies;
    // A pod's token counts only while that pod exists, and belongs to the account's Gateway.
    if (boundTo?.kind === "pod" && pods.get(boundTo.uid) !== accounts.get(accountUid)) return false;
    const result = this.#results.get(accountUid)?.get(hashWithoutSignature(token));
    if (result) return result.accepted === sha256(token);
    // Nothing here shows whether a token's Secret or Node still exists.
    if (boundTo && boundTo.kind !== "pod") return false;
    return this.keys.verify(token);
  }

  /** Remembers the answer to a review. */
  async record(token: string, { accountUid, expiresAt }: Claims, isAccepted: boolean): Promise<void> {
    const identity = hashWithoutSignature(token);
    const hash = sha256(token);
    const wasAccepted = this.#results.get(accountUid)?.get(identity)?.accepted === hash;
    // A forged token needs no record, and must not replace or push out that of a real one.
    if (!isAccepted && !wasAccepted && !(await this.keys.verify(token))) return;
    if (this.proxies.accounts.get(accountUid) === undefined) return;

    const results = this.#results.get(accountUid) ?? new Map<string, ReviewResult>();
    this.#results.set(accountUid, results);
    results.delete(identity);
    // The oldest results go while they have expired, or while there is no room.
    for (const [oldest, result] of results) {
      if (results.size < RESULTS_PER_ACCOUNT && result.expiresAt > Date.now()) break;
      results.delete(oldest);
    }
    results.set(identity, { accepted: isAccepted ? hash : undefined, expiresAt });
  }
}

/**
 * Identifies a JWT by its header and claims. A valid signature can be written in several ways, and a refusal must hold
 * for all.
 */
function hashWithoutSignature(token: string): string {
  return sha256(token.slice(0, token.lastIndexOf(".")));
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}
