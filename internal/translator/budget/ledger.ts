// Settles which of a namespace's routes fit its budget on a Gateway. The oldest go first, and no other namespace has a say.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/gateway.ts";
import { compareText, oldestFirst } from "../../table/resources.ts";
import { accountKey, type Budget, budgetOf, describeWeight, KIB, MIB } from "./budget.ts";
import type { Claim } from "./claims.ts";
import type { Refusal } from "./refusal.ts";

/**
 * What an ordinary route weighs at most: two hosts with a few rules each, three backends, and a policy. Only the number
 * of routes limits that much of each, so the limit on memory can be tight without getting in a large team's way.
 */
export const ORDINARY = { rules: 56 * KIB, backends: 96 * KIB, policies: 272 * KIB };

/** Envoy builds ordinary rules again on every edit too. So only this multiple of the budget is free for them, over all routes. */
const ORDINARY_RULES_MULTIPLE = 2;

/** The matches of refused routes, which answer 500, may take this share of the budget on top of it. */
export const CLOSED_SHARE = 1 / 8;

/** By route. Each source has the claims of one kind of route. */
export function refusalsOf(claims: Sources<readonly Claim[]>, budgets: Collection<Budget>): Index<Refusal> {
  const amounts = (name: string, amountOf: (claim: Claim) => number): Collection<number> =>
    sum(name, claims, (ofRoute) => ofRoute.map((claim): Amount => [accountKey(claim), amountOf(claim)]));
  const counts = amounts("routeCounts", () => 1);
  // Shared backends count again for each route here. That is only too much, and spares most changes the sorting below.
  const weights = amounts("routeWeights", (claim) => chargeFor(claim, new Set()));
  const ordinary = amounts("ordinaryRuleWeights", ordinaryRulesOf);
  const endpoints = amounts("routeEndpoints", (claim) => endpointsOf(claim, new Set()));
  const faults = amounts("routeFaults", ({ refusal }) => (refusal ? 1 : 0));
  const accounts = expand(
    "accounts",
    claims,
    (ofRoute) => ofRoute.map(({ gateway, namespace }) => ({ gateway, namespace })),
    accountKey,
  );
  const byNamespace = claims.map((source) => new Index(source, ([first]) => first?.namespace ?? ""));

  const refused = derive("refusedRoutes", accounts, (account, read, key) => {
    const budget = budgetOf(budgets, read, account);
    const limits = [
      [counts, budget.routes],
      [weights, budget.memoryMiB * MIB],
      [ordinary, budget.memoryMiB * MIB * ORDINARY_RULES_MULTIPLE],
      [endpoints, budget.endpoints],
      [faults, 0],
    ] as const;
    if (limits.every(([totals, limit]) => (read.get(totals, key) ?? 0) <= limit)) return undefined;
    const own = byNamespace.flatMap((index) => read.lookup(index, account.namespace)).flat();
    return beyond(
      budget,
      own.filter(({ gateway }) => gateway === account.gateway),
    );
  });
  return refusalIndex("routeRefusals", refused);
}

export function refusalIndex(name: string, lists: Collection<readonly Refusal[]>): Index<Refusal> {
  const all = expand(
    name,
    [lists],
    (each) => each,
    ({ gateway, route }) => keyIn(gateway, route),
  );
  return new Index(all, ({ route }) => route);
}

export function byAge<T extends Pick<Claim, "metadata" | "route">>(claims: readonly T[]): T[] {
  return claims.toSorted((a, b) => oldestFirst(a.metadata, b.metadata) || compareText(a.route, b.route));
}

function chargeFor({ rules, backends }: Claim, paidFor: ReadonlySet<string>): number {
  const weights = { rules, backends: 0, policies: 0 };
  for (const { name, isPolicy, weight } of backends)
    if (!paidFor.has(name)) weights[isPolicy ? "policies" : "backends"] += weight;
  const excess = (part: keyof typeof ORDINARY): number => Math.max(0, weights[part] - ORDINARY[part]);
  return Math.ceil(excess("rules") + excess("backends") + excess("policies"));
}

function ordinaryRulesOf({ rules }: Claim): number {
  return Math.ceil(Math.min(rules, ORDINARY.rules));
}

function endpointsOf({ backends }: Claim, paidFor: ReadonlySet<string>): number {
  return backends.reduce((total, { name, endpoints }) => total + (paidFor.has(name) ? 0 : endpoints), 0);
}

function beyond(budget: Budget, claims: readonly Claim[]): Refusal[] {
  const room = {
    routes: budget.routes,
    endpoints: budget.endpoints,
    memory: budget.memoryMiB * MIB,
    ordinary: budget.memoryMiB * MIB * ORDINARY_RULES_MULTIPLE,
    closed: budget.memoryMiB * MIB * CLOSED_SHARE,
  };
  const paidFor = new Set<string>();
  const refusals: Refusal[] = [];
  for (const claim of byAge(claims)) {
    const free = Math.min(room.ordinary, ordinaryRulesOf(claim));
    const charge = chargeFor(claim, paidFor) + ordinaryRulesOf(claim) - free;
    const endpoints = endpointsOf(claim, paidFor);
    const message =
      claim.refusal ||
      (room.routes === 0 && tooMany(claim, budget)) ||
      (charge > room.memory && tooHeavy(claim, budget)) ||
      (endpoints > room.endpoints && tooManyEndpoints(claim, budget));
    if (!message) {
      room.routes--;
      room.endpoints -= endpoints;
      room.memory -= charge;
      room.ordinary -= free;
      for (const { name } of claim.backends) paidFor.add(name);
      continue;
    }
    const keepsMatches = claim.closed <= room.closed;
    if (keepsMatches) room.closed -= claim.closed;
    refusals.push({ gateway: claim.gateway, route: claim.route, message, keepsMatches });
  }
  return refusals;
}

// None says how much room is left, or every edit in the namespace would rewrite the status of all that it has refused.

function tooMany({ gateway, namespace }: Claim, { routes }: Budget): string {
  return (
    `Namespace ${namespace} has reached its limit of ${routes.toLocaleString("en")} routes on Gateway ${gateway}. ` +
    "Join or remove some routes, or ask the operator to raise budget.routes in the ProxyConfig."
  );
}

function tooHeavy({ gateway, namespace, rules, backends }: Claim, { memoryMiB }: Budget): string {
  const ofBackends = backends.reduce((total, { weight }) => total + weight, 0);
  return (
    `This route would take namespace ${namespace} past its limit of ${memoryMiB} MiB of proxy memory on Gateway ${gateway}. ` +
    `Its rules take ${describeWeight(rules)}, and its backends and policies ${describeWeight(ofBackends)}. ` +
    "Its rules are built with their patterns, filters and policies for every hostname on every listener. " +
    "Use fewer or smaller ones, or ask the operator to raise budget.memoryMiB in the ProxyConfig."
  );
}

function tooManyEndpoints({ gateway, namespace }: Claim, { endpoints }: Budget): string {
  return (
    `This route would take namespace ${namespace} past its limit of ${endpoints.toLocaleString("en")} endpoints on Gateway ${gateway}. ` +
    "A Service's endpoints count again for each port and each set of settings, and several times under a health check. " +
    "Give routes to one Service the same settings, probe less often, or ask the operator to raise budget.endpoints in the ProxyConfig."
  );
}
