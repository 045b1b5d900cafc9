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
  OVERRULED,
]);

/** Every condition keeps its place, and its `lastTransitionTime` unless its status flips. */
export function mergeConditions(
  stored: readonly StoredCondition[] | undefined = [],
  wanted: readonly Condition[],
  now: string,
): StoredCondition[] {
  const kept = stored.flatMap((old) => {
    const next = wanted.find(({ type }) => type === old.type);
    if (!next) return OWN_TYPES.has(old.type) ? [] : [old];
    return [{ ...next, lastTransitionTime: next.status === old.status ? old.lastTransitionTime : now }];
  });
  const added = wanted.filter(({ type }) => !stored.some((old) => old.type === type));
  return [...kept, ...added.map((next) => ({ ...next, lastTransitionTime: now }))];
}
