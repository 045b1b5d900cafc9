// Decides which of a namespace's routes do not fit its budget on a Gateway. It takes the cost of every route
// (route-cost.ts), and gives a refusal for each that is left out. The oldest routes are admitted first, and other
// namespaces' routes never affect the result. Running totals show at once that most namespaces are within their limits,
// so only the namespaces that exceed one are walked route by route.
//
// An "account" is one namespace on one Gateway. A "weight" is an estimate of what something costs Envoy, in bytes of
// memory. `sum` keeps running totals by key, and `derive` is a cached map that reruns an account when something that it
// has read changes (see collection/collection.ts).
import { sumBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import { Problem } from "../../object/problem.ts";
import {
  type Account,
  accountKey,
  type Budget,
  type Budgets,
  describeWeight,
  KIB,
  MIB,
  oldestRoutesFirst,
  overBudget,
  readBudget,
  REFUSED_SHARE,
} from "./budget.ts";
import { indexRefusals, type BudgetRefusal } from "./refusal.ts";
import type { RouteCost } from "./route-cost.ts";

/**
 * What an ordinary route weighs at most: two hosts with a few rules each, three backends, and a policy. Only the weight
 * beyond this counts as memory, so the limit on memory can be tight without getting in a large team's way.
 */
const ORDINARY = { rules: 56 * KIB, backends: 96 * KIB, policies: 272 * KIB };

/**
 * The cap on the free weight of ordinary rules, over all of an account's routes, as a multiple of `memoryMiB`. There is
 * a cap because Envoy rebuilds ordinary rules on every edit too.
 */
const ORDINARY_RULES_MULTIPLE = 2;

const NO_BACKENDS: ReadonlySet<string> = new Set();

/** Which routes fit, and what they take. */
export interface RouteAdmission {
  /** The routes that do not fit, indexed by the route's id. */
  readonly refusals: Index<BudgetRefusal>;
  /** The accounts that have routes. */
  readonly accounts: Collection<Account>;
  /** Walks an account's routes, and returns what the admitted ones take. `memory` is in bytes. */
  usageOf(read: Read, account: Account): RouteUsage;
}

type RouteUsage = Readonly<Record<"routes" | "memory" | "endpoints", number>>;

/** Decides which routes fit. Each source has the costs of one kind of route. */
export function overBudgetRoutes(costs: Sources<readonly RouteCost[]>, budgets: Budgets): RouteAdmission {
  const totalByAccount = (name: string, amount: (cost: RouteCost) => number): Collection<number> =>
    sum(name, costs, (ofRoute) => ofRoute.map((cost): Amount => [accountKey(cost), amount(cost)]));
  const routeCounts = totalByAccount("routeCounts", () => 1);
  // A shared backend counts again for each route in these totals. So they can only be too high, which is safe.
  const extraWeights = totalByAccount("routeWeights", (cost) => weightBeyondOrdinary(cost, NO_BACKENDS));
  const ordinaryWeights = totalByAccount("ordinaryRuleWeights", ordinaryRulesWeight);
  const endpointCounts = totalByAccount("routeEndpoints", (cost) => newEndpoints(cost, NO_BACKENDS));
  const problemCounts = totalByAccount("routeFaults", ({ problem }) => (problem ? 1 : 0));
  const accounts = expand(
    "accounts",
    costs,
    (ofRoute) => ofRoute.map(({ gateway, namespace }) => ({ gateway, namespace })),
    accountKey,
  );
  // Each value lists one route's costs on its Gateways, so all its entries have the same namespace.
  const byNamespace = costs.map((source) => new Index(source, ([first]) => first?.namespace ?? ""));

  function admit(read: Read, account: Account): ReturnType<typeof admitOldestFirst> {
    const ofNamespace = byNamespace.flatMap((index) => read.lookup(index, account.namespace)).flat();
    const onGateway = ofNamespace.filter(({ gateway }) => gateway === account.gateway);
    return admitOldestFirst(readBudget(budgets, read, account), onGateway);
  }

  const refusals = derive("refusedRoutes", accounts, (account, read, key) => {
    const budget = readBudget(budgets, read, account);
    const isWithin = (totals: Collection<number>, limit: number): boolean => (read.get(totals, key) ?? 0) <= limit;
    const allFit =
      isWithin(routeCounts, budget.routes) &&
      isWithin(extraWeights, budget.memoryMiB * MIB) &&
      isWithin(ordinaryWeights, budget.memoryMiB * MIB * ORDINARY_RULES_MULTIPLE) &&
      isWithin(endpointCounts, budget.endpoints) &&
      isWithin(problemCounts, 0);
    return allFit ? undefined : admit(read, account).refusals;
  });
  return {
    refusals: indexRefusals("routeRefusals", refusals),
    accounts,
    usageOf: (read, account) => admit(read, account).usage,
  };
}

/**
 * Returns the part of a route's weight beyond `ORDINARY`. `paidFor` has the names of the backends that older routes
 * have been charged for.
 */
function weightBeyondOrdinary({ rulesWeight, backends }: RouteCost, paidFor: ReadonlySet<string>): number {
  let backendsWeight = 0;
  let policiesWeight = 0;
  for (const { name, isPolicy, weight } of backends) {
    if (paidFor.has(name)) continue;
    if (isPolicy) policiesWeight += weight;
    else backendsWeight += weight;
  }
  return Math.ceil(
    Math.max(0, rulesWeight - ORDINARY.rules) +
      Math.max(0, backendsWeight - ORDINARY.backends) +
      Math.max(0, policiesWeight - ORDINARY.policies),
  );
}

function ordinaryRulesWeight({ rulesWeight }: RouteCost): number {
  return Math.ceil(Math.min(rulesWeight, ORDINARY.rules));
}

/** Returns the number of endpoints of the route's backends that no older route has been charged for. */
function newEndpoints({ backends }: RouteCost, paidFor: ReadonlySet<string>): number {
  return sumBy(backends, ({ name, endpoints }) => (paidFor.has(name) ? 0 : endpoints));
}

/**
 * Goes through one account's routes, and returns the refusals and what the other routes take. A newer route may still
 * fit after an older one did not.
 */
function admitOldestFirst(
  budget: Budget,
  costs: readonly RouteCost[],
): { refusals: BudgetRefusal[]; usage: RouteUsage } {
  const room = {
    routes: budget.routes,
    endpoints: budget.endpoints,
    memory: budget.memoryMiB * MIB,
    ordinaryRules: budget.memoryMiB * MIB * ORDINARY_RULES_MULTIPLE,
    refusedRules: budget.memoryMiB * MIB * REFUSED_SHARE,
  };
  const paidFor = new Set<string>();
  const refusals: BudgetRefusal[] = [];
  for (const cost of oldestRoutesFirst(costs)) {
    const ordinary = ordinaryRulesWeight(cost);
    const free = Math.min(room.ordinaryRules, ordinary);
    const memory = weightBeyondOrdinary(cost, paidFor) + ordinary - free;
    const endpoints = newEndpoints(cost, paidFor);

    let { problem } = cost;
    if (room.routes === 0) problem ??= tooManyRoutes(cost, budget);
    if (memory > room.memory) problem ??= tooHeavy(cost, budget);
    if (endpoints > room.endpoints) problem ??= tooManyEndpoints(cost, budget);

    if (problem) {
      // If there is room, the refused route's matches stay and answer 500, so its requests reach no other route.
      const keepsMatches = cost.refusedWeight <= room.refusedRules;
      if (keepsMatches) room.refusedRules -= cost.refusedWeight;
      refusals.push({ gateway: cost.gateway, route: cost.route, problem, keepsMatches });
      continue;
    }
    room.routes--;
    room.endpoints -= endpoints;
    room.memory -= memory;
    room.ordinaryRules -= free;
    for (const { name } of cost.backends) paidFor.add(name);
  }
  const usage = {
    routes: budget.routes - room.routes,
    memory: budget.memoryMiB * MIB - room.memory,
    endpoints: budget.endpoints - room.endpoints,
  };
  return { refusals, usage };
}

// No message says how much room is left, or every edit in the namespace would rewrite the status
// of all its refused routes.

function tooManyRoutes(cost: RouteCost, { routes }: Budget): Problem {
  const message =
    `Namespace ${cost.namespace} has reached its limit of ${routes.toLocaleString("en")} routes on Gateway ${cost.gateway}. ` +
    "Join or remove some routes, or ask the operator to raise budget.routes in the ProxyConfig.";
  return overBudget(cost, message);
}

function tooHeavy(cost: RouteCost, { memoryMiB }: Budget): Problem {
  const backendsWeight = sumBy(cost.backends, ({ weight }) => weight);
  const message =
    `This route would take namespace ${cost.namespace} past its limit of ${memoryMiB} MiB of proxy memory on Gateway ${cost.gateway}. ` +
    `Its rules take ${describeWeight(cost.rulesWeight)}, and its backends and policies ${describeWeight(backendsWeight)}. ` +
    "Its rules are built with their patterns, filters and policies for every hostname on every listener. " +
    "Use fewer or smaller ones, or ask the operator to raise budget.memoryMiB in the ProxyConfig.";
  return overBudget(cost, message, ["spec", "parentRefs"]);
}

function tooManyEndpoints(cost: RouteCost, { endpoints }: Budget): Problem {
  const message =
    `This route would take namespace ${cost.namespace} past its limit of ${endpoints.toLocaleString("en")} endpoints on Gateway ${cost.gateway}. ` +
    "A Service's endpoints count again for each port and each set of settings, and several times under a health check. " +
    "Give routes to one Service the same settings, probe less often, or ask the operator to raise budget.endpoints in the ProxyConfig.";
  return overBudget(cost, message);
}
