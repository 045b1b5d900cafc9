// Charges a namespace's budget extra for hostnames with very many labels. Postern looks a hostname up under each
// wildcard that could cover it (`a.b.c` under `*.b.c`, `*.c` and `*`), so a hostname of 120 labels takes far more
// lookups than most. Budgets are kept in "weight", which is estimated bytes of proxy memory, so that work is charged as
// bytes too.
import { KIB } from "./budget.ts";

/** A hostname with up to this many labels costs nothing extra. */
const ORDINARY_LABELS = 12;
const WEIGHT_PER_EXTRA_LABEL = 8 * KIB;

/** Returns the extra weight, in bytes, of each virtual host or filter chain that has the hostname. */
export function depthWeight(hostname: string): number {
  return WEIGHT_PER_EXTRA_LABEL * Math.max(0, labelCount(hostname) - ORDINARY_LABELS);
}

/** Returns how many times a listener with this hostname counts towards `budget.listeners`. */
export function countsAsListeners(hostname: string): number {
  return Math.ceil(labelCount(hostname) / ORDINARY_LABELS);
}

function labelCount(hostname: string): number {
  return hostname.split(".").length;
}
