import { isDeepStrictEqual } from "node:util";

/** Kubernetes treats these as one value, so an entry that someone adds changes what Postern set. */
const ATOMIC = new Set([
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

/** Whether all that is wanted is there. What else is there belongs to the API server or to other controllers. */
export function satisfies(stored: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    return wanted.every((item) => Array.isArray(stored) && stored.some((each) => satisfies(each, item)));
  }
  // A quantity may be given as a number, and is stored as text.
  if (typeof wanted !== "object" || wanted === null) return stored !== undefined && String(stored) === String(wanted);
  return Object.entries(wanted).every(([name, value]) => {
    const field = (stored as Record<string, unknown> | undefined)?.[name];
    return ATOMIC.has(name) && field ? isDeepStrictEqual(field, value) : satisfies(field, value);
  });
}
