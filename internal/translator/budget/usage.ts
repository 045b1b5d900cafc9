// Measures how much of its budget each namespace uses on each Gateway, for `postern status`. It does so only when asked,
// with the code that admits routes and listeners, so a change costs nothing for it.
import { groupBy } from "../../collection/group-by.ts";
import type { Steps } from "../../collection/slices.ts";
import { UNTRACKED_READ } from "../../collection/untracked-read.ts";
import type { CheckedGateway } from "../gateway/gateways.ts";
import type { GatewayStage } from "../gateway/stage.ts";
import { type Account, accountKey, type Budget, type Budgets, MIB, readBudget } from "./budget.ts";
import type { RouteCopies } from "./copies.ts";
import { ListenerBudget } from "./listener-budget.ts";
import type { RouteAdmission } from "./over-budget-routes.ts";

/** What one namespace uses on one Gateway. Its listeners have memory and endpoints apart from those of its routes. */
export interface AccountUsage extends Account {
  readonly budget: Budget;
  readonly used: Budget & Readonly<Record<"listenerMemoryMiB" | "listenerEndpoints", number>>;
}

export class BudgetMeter {
  constructor(
    private readonly budgets: Budgets,
    private readonly gateways: Pick<GatewayStage, "checked" | "backendWeigher">,
    private readonly routes: RouteAdmission,
    private readonly copies: RouteCopies,
  ) {}

  /** Measures every namespace that has a route or a listener on a Gateway. It may be paused after each. */
  *measure(): Steps<AccountUsage[]> {
    const withRoutes = groupBy(
      Array.from(this.routes.accounts.entries(), ([, account]) => account),
      ({ gateway }) => gateway,
    );
    const usages: AccountUsage[] = [];
    for (const [gateway, checked] of Array.from(this.gateways.checked.entries())) {
      const listeners = this.#chargeListeners(gateway, checked);
      const owners = [checked, ...checked.sets].map(({ metadata }) => metadata);
      const namespaces = [...owners, ...(withRoutes.get(gateway) ?? [])].map(({ namespace }) => namespace);
      for (const namespace of new Set(namespaces)) {
        usages.push(this.#usageOf({ gateway, namespace }, listeners));
        yield;
      }
    }
    return usages;
  }

  /** Charges the listeners that were admitted once more, in the same order. */
  #chargeListeners(gateway: string, checked: CheckedGateway): ListenerBudget {
    const budget = new ListenerBudget(
      gateway,
      (namespace) => readBudget(this.budgets, UNTRACKED_READ, { gateway, namespace }),
      (backends) => this.gateways.backendWeigher.weigh(UNTRACKED_READ, backends),
    );
    for (const { metadata, listeners } of [checked, ...checked.sets]) {
      const admitted = listeners.filter(({ isOverBudget }) => !isOverBudget);
      budget.admit(metadata.namespace, admitted);
    }
    return budget;
  }

  #usageOf(account: Account, listenerBudget: ListenerBudget): AccountUsage {
    const ofRoutes = this.routes.usageOf(UNTRACKED_READ, account);
    const ofListeners = listenerBudget.usageOf(account.namespace);
    const used = {
      routes: ofRoutes.routes,
      memoryMiB: ofRoutes.memory / MIB,
      endpoints: ofRoutes.endpoints,
      copiesMiB: (this.copies.totals.get(accountKey(account)) ?? 0) / MIB,
      listeners: ofListeners.listeners,
      listenerMemoryMiB: ofListeners.memory / MIB,
      listenerEndpoints: ofListeners.endpoints,
    };
    return { ...account, budget: ofListeners.budget, used };
  }
}
