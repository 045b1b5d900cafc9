// Words a namespace's use of its budget for `postern status`.
import type { BudgetUsage } from "./model.ts";

type Limit = Exclude<keyof BudgetUsage, "gateway" | "namespace">;

/** What follows the numbers of each limit. */
const UNITS: Readonly<Record<Limit, string>> = {
  routes: "routes",
  memoryMiB: "MiB",
  endpoints: "endpoints",
  copiesMiB: "MiB of copies",
  listeners: "listeners",
  listenerMemoryMiB: "MiB for listeners",
  listenerEndpoints: "endpoints for listeners",
};

const LIMITS = Object.keys(UNITS) as Limit[];

/** Returns the share that is used of the limit that the namespace is nearest to. */
export function fullness(usage: BudgetUsage): number {
  return Math.max(...LIMITS.map((name) => usage[name].used / usage[name].limit));
}

/** Lists the limits of which anything is used, as in "3/25,000 routes, 1.5/128 MiB". */
export function describeUsage(usage: BudgetUsage): string {
  const parts = LIMITS.filter((name) => usage[name].used > 0).map((name) => {
    const { used, limit } = usage[name];
    return `${used.toLocaleString("en")}/${limit.toLocaleString("en")} ${UNITS[name]}`;
  });
  return parts.join(", ");
}
