// Lets equal values share one copy in memory. Thousands of routes have the same parentRefs and the same status, and
// thousands of Services the same ports, but each arrives as a copy of its own.
import { BoundedCache } from "./bounded-cache.ts";
import { isEqual } from "./equal.ts";

/** A value whose JSON is longer than this is seldom repeated, and would push the common ones out of the cache. */
const MAX_JSON_LENGTH = 2048;

/** The values that were seen lately, by their JSON. */
const RECENT = new BoundedCache<object>(128 * 1024, (json) => json.length);

/** Returns an equal value that was passed in lately, or else `value` itself. Neither may be modified afterwards. */
export function interned<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  const json = JSON.stringify(value);
  if (json.length > MAX_JSON_LENGTH) return value;
  const known = RECENT.get(json, () => value);
  // Values can differ in what JSON leaves out, such as their class or a field that is undefined.
  return isEqual(known, value) ? (known as T) : value;
}
