// Cuts the record of a policy's protected traffic (protected-traffic.ts) down to what fits in the policy's status.
// Postern itself goes on with the whole record, and reads the shorter one only after a restart.
import type { ProtectedTarget, ProtectedTraffic } from "../../../../api/v1alpha1/traffic-policy/protected.ts";

/** The most targets in the status. Any past these are selected routes, which come last. */
const MAX_TARGETS = 32;

/** An API server stores no object above 1.5 MiB. */
const MAX_TARGET_BYTES = 32 * 1024;

/**
 * Returns the record with each target cut down to `MAX_TARGET_BYTES`. A target that is too large loses its neighbours
 * and backends first, then its matches, and then half of its listeners at a time.
 */
export function withinStatusLimit({ observedGeneration, targets }: ProtectedTraffic): ProtectedTraffic {
  return { observedGeneration, targets: targets.slice(0, MAX_TARGETS).map(shrinkToFit) };
}

function shrinkToFit(record: ProtectedTarget): ProtectedTarget {
  if (fits(record)) return record;
  const { neighbours, backends, ...withMatches } = record;
  if (neighbours || backends) return shrinkToFit(withMatches);
  const { matches, listeners, ...rest } = withMatches;
  if (matches) return shrinkToFit({ ...rest, listeners });
  return shrinkToFit({ ...rest, listeners: listeners.slice(0, Math.floor(listeners.length / 2)) });
}

/**
 * Whether the record's JSON is within the limit. A route's matches can take a megabyte, so they are measured one by
 * one, and only until the limit is passed.
 */
function fits({ matches, ...rest }: ProtectedTarget): boolean {
  let bytes = jsonBytes({ ...rest, matches: matches && [] });
  for (const [index, match] of (matches ?? []).entries()) {
    if (bytes > MAX_TARGET_BYTES) return false;
    const comma = index > 0 ? 1 : 0;
    bytes += comma + jsonBytes(match);
  }
  return bytes <= MAX_TARGET_BYTES;
}

function jsonBytes(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}
