// The part of the overview that says how much of its budget each namespace uses on each Gateway.
import type { Steps } from "../../collection/slices.ts";
import { compareText } from "../../table/resources.ts";
import type { AccountUsage, BudgetMeter } from "../../translator/budget/usage.ts";
import type { BudgetUsage, Gauge } from "./model.ts";

/** Returns an entry for each Gateway and each namespace that has a route or a listener on it. */
export function* budgetUsages(meter: BudgetMeter): Steps<BudgetUsage[]> {
  const usages = yield* meter.measure();
  return usages.sort((a, b) => compareText(a.gateway, b.gateway) || compareText(a.namespace, b.namespace)).map(entryOf);
}

function entryOf({ gateway, namespace, budget, used }: AccountUsage): BudgetUsage {
  return {
    gateway: `Gateway ${gateway}`,
    namespace,
    routes: gauge(used.routes, budget.routes),
    memoryMiB: gauge(used.memoryMiB, budget.memoryMiB),
    endpoints: gauge(used.endpoints, budget.endpoints),
    copiesMiB: gauge(used.copiesMiB, budget.copiesMiB),
    listeners: gauge(used.listeners, budget.listeners),
    listenerMemoryMiB: gauge(used.listenerMemoryMiB, budget.memoryMiB),
    listenerEndpoints: gauge(used.listenerEndpoints, budget.endpoints),
  };
}

function gauge(used: number, limit: number): Gauge {
  return { used: Math.round(used * 100) / 100, limit };
}
