// Postern looks a hostname up under each wildcard that could cover it, so one of 120 labels costs it far more than most.
import { KIB } from "./budget.ts";

const ORDINARY_LABELS = 12;
const PER_LABEL = 8 * KIB;

/** In bytes, for each host or filter chain that has the hostname. */
export function depthWeight(hostname: string): number {
  return PER_LABEL * Math.max(0, hostname.split(".").length - ORDINARY_LABELS);
}

/** How many listeners one with this hostname counts as. */
export function depthCount(hostname: string): number {
  return Math.ceil(hostname.split(".").length / ORDINARY_LABELS);
}
