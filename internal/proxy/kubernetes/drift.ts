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

/** Each is a quantity or a map of them, which the API server stores in its own spelling: 0.5 becomes "500m". */
const QUANTITIES = new Set(["limits", "requests", "overhead", "sizeLimit", "divisor"]);

/** Whether all that is wanted is there. What else is there belongs to the API server or to other controllers. */
export function satisfies(stored: unknown, wanted: unknown, spell: (value: unknown) => unknown = String): boolean {
  if (Array.isArray(wanted)) {
    return wanted.every((item) => Array.isArray(stored) && stored.some((each) => satisfies(each, item)));
  }
  if (typeof wanted !== "object" || wanted === null) return stored !== undefined && spell(stored) === spell(wanted);
  return Object.entries(wanted).every(([name, value]) => {
    const field = (stored as Record<string, unknown> | undefined)?.[name];
    if (ATOMIC.has(name) && field) return isDeepStrictEqual(field, value);
    return satisfies(field, value, QUANTITIES.has(name) ? thousandths : spell);
  });
}

/** A quantity rounded up to thousandths, as the API server does. Anything else is left as text. */
export function thousandths(quantity: unknown): number | string {
  const [, digits, prefix = " ", binary] =
    /^([-+.\d]+(?:[eE][-+]?\d+)?)([numkKMGTPE])?(i)?$/.exec(String(quantity)) ?? [];
  const power = "num KMGTPE".indexOf(prefix === "k" ? "K" : prefix) - 3;
  // Fifteen digits hide the errors of binary fractions.
  const value = Number((Number(digits) * (binary ? 1024 : 1000) ** power * 1000).toPrecision(15));
  return Number.isNaN(value) ? String(quantity) : Math.ceil(value);
}
