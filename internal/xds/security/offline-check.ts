// Judges a token from what this replica knows, for when the API server does not answer its review.
import { createHash } from "node:crypto";
import type { Collection } from "../../collection/collection.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import type { Claims } from "./token.ts";

/** A Gateway has at most 1,000 proxies. The limit is for each account, so that none can push out another's. */
const VERDICTS_PER_ACCOUNT = 1024;

export interface KnownProxies {
  /** The Gateway, as "namespace/name", of each ServiceAccount that Postern owns, by the account's UID. */
  readonly accounts: Collection<string>;
  /** The Gateway of each proxy pod that is not being deleted, by the pod's UID. */
  readonly pods: Collection<string>;
}

interface Verdict {
  /** The hash of the whole token that was accepted. Undefined if it was refused. */
  readonly accepted: string | undefined;
  readonly expiresAt: number;
}

export class OfflineCheck {
  /** What the API server last said of each token: by account, then by `identityOf`, oldest first. */
  readonly #verdicts = new Map<string, Map<string, Verdict>>();

  constructor(
    private readonly proxies: KnownProxies,
    private readonly keys: IssuerKeys,
  ) {
    proxies.accounts.changes.subscribe((batch) => {
      for (const { key, value } of batch) if (value === undefined) this.#verdicts.delete(key);
    });
  }

  /** The caller checks the token's audience, expiry and account. */
  async passes(token: string, { accountUid, boundTo }: Claims): Promise<boolean> {
    const { accounts, pods } = this.proxies;
    if (boundTo?.kind === "pod" && pods.get(boundTo.uid) !== accounts.get(accountUid)) return false;
    const verdict = this.#verdicts.get(accountUid)?.get(identityOf(token));
    if (verdict) return verdict.accepted === hashOf(token);
    // Nothing here shows whether a token's Secret or Node still exists.
    if (boundTo && boundTo.kind !== "pod") return false;
    return this.keys.verify(token);
  }

  /** Remembers the answer to a review. */
  async record(token: string, { accountUid, expiresAt }: Claims, isAccepted: boolean): Promise<void> {
    const [identity, hash] = [identityOf(token), hashOf(token)];
    const wasAccepted = this.#verdicts.get(accountUid)?.get(identity)?.accepted === hash;
    // A forged token needs no record, and must not replace or push out that of a real one.
    if (!isAccepted && !wasAccepted && !(await this.keys.verify(token))) return;
    if (this.proxies.accounts.get(accountUid) === undefined) return;

    const verdicts = this.#verdicts.get(accountUid) ?? new Map<string, Verdict>();
    this.#verdicts.set(accountUid, verdicts);
    verdicts.delete(identity);
    for (const [oldest, verdict] of verdicts) {
      if (verdicts.size < VERDICTS_PER_ACCOUNT && verdict.expiresAt > Date.now()) break;
      verdicts.delete(oldest);
    }
    verdicts.set(identity, { accepted: isAccepted ? hash : undefined, expiresAt });
  }
}

/** Leaves out the signature: a valid one can be written in several ways, and a refusal must hold for them all. */
function identityOf(token: string): string {
  return hashOf(token.slice(0, token.lastIndexOf(".")));
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}
