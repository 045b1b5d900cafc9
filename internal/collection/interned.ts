// Lets equal values share one copy in memory. Thousands of routes have the same parentRefs and the same status, and
// thousands of Services the same ports, but each arrives as a copy of its own.
import { crc32 } from "node:zlib";
import { isEqual } from "./equal.ts";

/** A value whose JSON is longer than this is seldom repeated, and would push the common ones out of the cache. */
const MAX_JSON_LENGTH = 2048;

const SLOTS = 1024;

/** The last value that was seen for each hash of the JSON. They are held weakly, so a deleted object leaves nothing here. */
const RECENT = Array.from<WeakRef<object> | undefined>({ length: SLOTS });

/** Returns an equal value that was passed in lately, or else `value` itself. Neither may be modified afterwards. */
export function interned<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  const json = JSON.stringify(value);
  if (json.length > MAX_JSON_LENGTH) return value;
  const slot = crc32(json) % SLOTS;
  const known = RECENT[slot]?.deref();
  if (isEqual(known, value)) return known as T;
  RECENT[slot] = new WeakRef(value);
  return value;
}
