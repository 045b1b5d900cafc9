import { printable } from "../text/escape.ts";
import { HOSTNAMES_LEFT_OUT } from "../translator/budget/copies.ts";
import type { Condition } from "../translator/conditions.ts";
import { BYPASSED, OVERRULED } from "../translator/http/bypasses.ts";
import { AFFECTED } from "../translator/route-status.ts";

export interface StoredCondition extends Omit<Condition, "observedGeneration"> {
  readonly observedGeneration?: number;
  readonly lastTransitionTime: string;
}

/** The types that Postern sets. One of these that is no longer wanted is removed; any other type is someone else's. */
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
  AFFECTED,
  BYPASSED,
  HOSTNAMES_LEFT_OUT,
  OVERRULED,
]);

/** The CRDs refuse the whole status if a message is longer, as escapes can make it. */
const LONGEST_MESSAGE = 32_768;

/** A message quotes users' values, and kubectl prints it. */
function toStore(condition: Condition, lastTransitionTime: string): StoredCondition {
  const message = printable(condition.message);
  const bytes = Buffer.from(message);
  const fitted = bytes.length > LONGEST_MESSAGE ? `${bytes.toString("utf8", 0, LONGEST_MESSAGE / 2)}...` : message;
  return { ...condition, message: fitted, lastTransitionTime };
}

/** Every condition keeps its place, and its `lastTransitionTime` unless its status flips. */
export function mergeConditions(
  stored: readonly StoredCondition[] | undefined = [],
  wanted: readonly Condition[],
  now: string,
): StoredCondition[] {
  const kept = stored.flatMap((old) => {
    const next = wanted.find(({ type }) => type === old.type);
    if (!next) return OWN_TYPES.has(old.type) ? [] : [old];
    return [toStore(next, next.status === old.status ? old.lastTransitionTime : now)];
  });
  const added = wanted.filter(({ type }) => !stored.some((old) => old.type === type));
  return [...kept, ...added.map((next) => toStore(next, now))];
}
