// Decides about one request under one shared rate limit, and says where the client stands.
import { hash } from "node:crypto";
import type { Rate, SharedLimit } from "../../ir/shared-limits.ts";
import type { Counts, Usage } from "./counts.ts";

export interface Verdict {
  readonly isAdmitted: boolean;
  /** How many more requests the client may make at once. */
  readonly remaining: number;
  /** The seconds until its allowance is whole again, or if none remains, until it may make one request. */
  readonly reset: number;
}

/** Counts the request for each of `clients`. There are several if the limit's header has several values. */
export async function judge(counts: Counts, limit: SharedLimit, clients: readonly string[]): Promise<Verdict> {
  const owner = ownerOf(limit);
  const usages = await Promise.all(clients.map((client) => counts.take(owner, bucketName(limit, client), limit)));
  const isAdmitted = usages.every((usage) => usage.isAdmitted);
  return verdictOf({ isAdmitted, used: Math.max(0, ...usages.map(({ used }) => used)) }, limit);
}

/**
 * Returns whose room a limit's buckets take. A namespace gets no more by having more Gateways or policies. The Gateway's
 * namespace is a part, since whoever runs a Gateway has the tokens of all the policies on it.
 */
function ownerOf({ gateway, namespace }: SharedLimit): string {
  return `${gateway.split("/")[0]}/${namespace}`;
}

/** A digest has a fixed size, and keeps a key that is a credential out of the store. */
function bucketName({ gateway, name }: SharedLimit, client: string): string {
  return hash("sha256", JSON.stringify([gateway, name, client]), "buffer").toString("base64url", 0, 15);
}

function verdictOf({ isAdmitted, used }: Usage, { requests, seconds, burst }: Rate): Verdict {
  const remaining = Math.max(0, Math.floor(burst - used));
  const toDrain = remaining > 0 ? used : used + 1 - burst;
  return { isAdmitted, remaining, reset: Math.max(1, Math.ceil((toDrain * seconds) / requests)) };
}
