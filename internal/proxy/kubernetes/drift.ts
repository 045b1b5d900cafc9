// Decides whether a generated object in the cluster still has everything that Postern wants of it. The reconciler writes
// only those that do not, so it must not mistake the API server's defaults or spellings for a difference.
import { isDeepStrictEqual } from "node:util";

/** Kubernetes treats each of these fields as one value, so an entry that someone adds changes what Postern set. */
const ATOMIC_FIELDS = new Set([
  "selector",
  "nodeSelector",
  "tolerations",
  "args",
  "affinity",
  "sysctls",
  "drop",
  "metrics",
  "loadBalancerSourceRanges",
]);

/**
 * Each of these is a quantity or a map of them, which the API server stores in its own spelling: 0.5 becomes "500m".
 */
const QUANTITY_FIELDS = new Set(["limits", "requests", "overhead", "sizeLimit", "divisor"]);

/**
 * Whether every field and list item of `wanted` is in `stored`. Whatever else is there belongs to the API server or to
 * other controllers. `normalize` is applied to two scalars before they are compared.
 */
export function satisfies(stored: unknown, wanted: unknown, normalize: (value: unknown) => unknown = String): boolean {
  if (Array.isArray(wanted)) {
    return wanted.every((item) => Array.isArray(stored) && stored.some((storedItem) => satisfies(storedItem, item)));
  }
  if (typeof wanted !== "object" || wanted === null)
    return stored !== undefined && normalize(stored) === normalize(wanted);
  return Object.entries(wanted).every(([name, value]) => {
    const field = (stored as Record<string, unknown> | undefined)?.[name];
    if (ATOMIC_FIELDS.has(name) && field) return isDeepStrictEqual(field, value);
    return satisfies(field, value, QUANTITY_FIELDS.has(name) ? toThousandths : normalize);
  });
}

/** A number, then perhaps a prefix such as "m" or "G", then an "i" if the prefix is binary. */
const QUANTITY = /^([-+.\d]+(?:[eE][-+]?\d+)?)([numkKMGTPE])?(i)?$/;

/** The power of 1000, or of 1024, that each prefix stands for. */
const POWERS: Readonly<Record<string, number>> = { n: -3, u: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** Returns a Kubernetes quantity in thousandths, rounded up as the API server does. Anything else is returned as text. */
export function toThousandths(quantity: unknown): number | string {
  const [, digits, prefix = "", binary] = QUANTITY.exec(String(quantity)) ?? [];
  const multiplier = (binary ? 1024 : 1000) ** (POWERS[prefix] ?? 0);
  // Rounding to fifteen digits removes floating-point error, which `Math.ceil` would otherwise round up.
  const value = Number((Number(digits) * multiplier * 1000).toPrecision(15));
  return Number.isNaN(value) ? String(quantity) : Math.ceil(value);
}
