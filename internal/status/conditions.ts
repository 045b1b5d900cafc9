// Merges the conditions that Postern wants into one stored list of conditions, for merge.ts. It follows the Kubernetes
// conventions: other controllers' conditions stay, and `lastTransitionTime` moves only when a condition's status does.
import { printable } from "../text/escape.ts";
import { HOSTNAMES_LEFT_OUT } from "../translator/budget/copies.ts";
import { BYPASSED, OVERRULED } from "../translator/host/http/bypasses.ts";
import type { Condition } from "../translator/status/conditions.ts";
import { UNSUPPORTED_ENVOY } from "../translator/status/gateway-status.ts";
import { POLICY_AFFECTED } from "../translator/status/route-status.ts";

/** A condition as the API server has it. */
export interface StoredCondition extends Omit<Condition, "observedGeneration" | "problem"> {
  readonly observedGeneration?: number;
  readonly lastTransitionTime: string;
}

/** The condition types that Postern sets. One that is no longer wanted is removed; any other type is someone else's. */
const OWN_TYPES = new Set([
  "Accepted",
  "AddressesAssigned",
  "Conflicted",
  "InsecureFrontendValidationMode",
  "OverlappingTLSConfig",
  "PartiallyInvalid",
  "Programmed",
  "ResolvedRefs",
  "SupportedVersion",
  POLICY_AFFECTED,
  BYPASSED,
  HOSTNAMES_LEFT_OUT,
  OVERRULED,
  UNSUPPORTED_ENVOY,
]);

/** The CRDs refuse the whole status if a message is longer than this, which escaping can make it. */
const MAX_MESSAGE_BYTES = 32_768;

/**
 * Returns a condition as it is stored, without `problem`, which is only for Postern's own use. The message is escaped,
 * since it quotes users' values and kubectl prints it, and is cut if it is too long.
 */
function toStoredCondition({ problem: _, ...condition }: Condition, lastTransitionTime: string): StoredCondition {
  const message = printable(condition.message);
  const bytes = Buffer.from(message);
  const fitted = bytes.length > MAX_MESSAGE_BYTES ? `${bytes.toString("utf8", 0, MAX_MESSAGE_BYTES / 2)}...` : message;
  return { ...condition, message: fitted, lastTransitionTime };
}

/** Returns the list to store. Every condition that stays keeps its place, and new ones go last. */
export function mergeConditions(
  stored: readonly StoredCondition[] | undefined = [],
  wanted: readonly Condition[],
  now: string,
): StoredCondition[] {
  const merged: StoredCondition[] = [];
  for (const old of stored) {
    const next = wanted.find(({ type }) => type === old.type);
    if (next) merged.push(toStoredCondition(next, next.status === old.status ? old.lastTransitionTime : now));
    else if (!OWN_TYPES.has(old.type)) merged.push(old);
  }
  for (const next of wanted) {
    if (!stored.some(({ type }) => type === next.type)) merged.push(toStoredCondition(next, now));
  }
  return merged;
}
