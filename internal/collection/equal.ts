// Decides whether a recomputed value is the same as the old one, which is where a change stops spreading.
import { isDeepStrictEqual } from "node:util";

/**
 * Gives the answer of `isDeepStrictEqual`, for values without cycles or symbol keys. Nearly all that collections hold
 * is plain objects and arrays, and walking those here is several times faster. Node compares the rest.
 */
export function isEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) && Array.isArray(b)) return haveEqualItems(a, b);
  return isPlain(a) && isPlain(b) ? haveEqualFields(a, b) : isDeepStrictEqual(a, b);
}

/** Whether the first items of `list` equal those of `start`. */
export function beginsWith<T>(list: readonly T[], start: readonly T[]): boolean {
  return haveEqualItems(list.slice(0, start.length), start);
}

function isPlain(value: object): value is Record<string, unknown> {
  return Object.getPrototypeOf(value) === Object.prototype;
}

function haveEqualItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => isEqual(item, b[index]));
}

function haveEqualFields(a: Record<string, unknown>, b: Record<string, unknown>): boolean {
  const names = Object.keys(a);
  return (
    names.length === Object.keys(b).length && names.every((name) => Object.hasOwn(b, name) && isEqual(a[name], b[name]))
  );
}
