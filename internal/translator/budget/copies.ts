// The budget for copies of routes. Envoy picks one virtual host and never falls back to another, so a route with a
// wildcard or no hostname is copied into every narrower host. The route's own namespace pays for those copies, but
// other namespaces make the hosts. So two things can exceed that budget, `copiesMiB`:
//
// - The route, if it does not fit the hosts that were there before it. It is refused.
// - The hosts. Then the newest hostnames of the namespaces that have many go without the copies, and no route
//   is refused.
//
// A "host" is one hostname on one listener. An "account" is one namespace on one Gateway. A "weight" is an estimate of
// what something costs Envoy, in bytes of memory. `derive` is a cached map over a collection, and `expand` a cached
// flatMap with new keys (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import type { HttpRule } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { isWildcard } from "../host/hostnames.ts";
import { hostKey, type Host } from "../host/hosts.ts";
import { routeKeyOf, type Route } from "../route/routes.ts";
import { condition, type Condition } from "../status/conditions.ts";
import { type Account, accountKey, type Budgets, MIB, overBudget, readBudget } from "./budget.ts";
import { allocateCopies, COPIES_REMEDY, grantKey } from "./copy-allocation.ts";
import { type CopyCost, copyCosts, type CopyGroup, copyGroupKey } from "./copy-cost.ts";
import { NarrowerHosts } from "./narrower-hosts.ts";
import { indexRefusals, type BudgetRefusal } from "./refusal.ts";

/** The condition of a route that some hosts get no copy of. */
export const HOSTNAMES_LEFT_OUT = "postern.dev/HostnamesLeftOut";

/** Decides which routes are refused for their copies, and which hosts get the copies of the others. */
export class RouteCopies {
  /** The routes that are too heavy to copy, indexed by the route's id. */
  readonly refusals: Index<BudgetRefusal>;
  /** By account, the weight of all the copies that its routes need, whether or not they fit. */
  readonly totals: Collection<number>;
  readonly #hosts: NarrowerHosts;
  /** The accounts whose copies some host goes without. Every host gets the copies of all other accounts. */
  readonly #limitedAccounts: Collection<true>;
  /** For those accounts, the hosts that do get copies: the account's key joined to each `grantKey`. */
  readonly #granted: Collection<string>;
  /** The routes that some host goes without, by the route's id. */
  readonly #incomplete: Index<Account & { readonly route: string }>;

  /** `otherHosts` are those that exist without a route, such as each listener's own hostname. */
  constructor(
    private readonly budgets: Budgets,
    otherHosts: Sources<readonly Host[]>,
    routes: Sources<Route<HttpRule>>,
  ) {
    const hosts = new NarrowerHosts(otherHosts, routes);
    this.#hosts = hosts;
    // By wildcard host and route: the weight of one copy of that route.
    const costs = expand("copyClaims", routes, copyCosts, ({ wildcard, route }) => keyIn(wildcard, route));
    const costsByAccount = new Index(costs, accountKey);

    // Allocating reads every host of a Gateway, so it is done only for the accounts whose copies do not all fit.
    const { accounts, totals } = accountsOverBudget(budgets, hosts, costs);
    this.totals = totals;
    const gateways = expand("overdrawnGateways", [accounts], ({ gateway }) => [gateway], String);
    // By Gateway: all its hosts, with their ages. This reruns when any route's hostnames change.
    const hostLists = derive("hostLists", gateways, (gateway, read) => hosts.list(read, gateway));
    // By account: which of its routes are refused, and which hosts get copies of the others.
    const allocations = derive("allotments", accounts, (account, read, key) => {
      const budget = readBudget(budgets, read, account);
      const ownCosts = read.lookup(costsByAccount, key);
      return { ...account, ...allocateCopies(budget, ownCosts, read.get(hostLists, account.gateway) ?? []) };
    });

    const refusalLists = derive("refusedCopies", allocations, ({ refusals }) => refusals);
    this.refusals = indexRefusals("copyRefusals", refusalLists);
    // Only the allocations in which some host goes without a copy.
    const limited = derive("rationedCopies", allocations, (allocation) =>
      allocation.incomplete.length > 0 ? allocation : undefined,
    );
    this.#limitedAccounts = derive("rationedAccounts", limited, () => true);
    this.#granted = expand(
      "grantedCopies",
      [limited],
      (allocation) => allocation.granted.map((grant) => keyIn(accountKey(allocation), grant)),
      String,
    );
    const incompleteRoutes = expand(
      "incompleteRoutes",
      [limited],
      ({ gateway, namespace, incomplete }) => incomplete.map((route) => ({ gateway, namespace, route })),
      ({ gateway, route }) => keyIn(gateway, route),
    );
    this.#incomplete = new Index(incompleteRoutes, ({ route }) => route);
  }

  /** Returns the number of hosts under a wildcard. `wildcard` is the `hostKey` of a listener and that wildcard. */
  hostsUnder(read: Read, wildcard: string): number {
    // `true` asks for the hosts that need protected routes, which is all of them.
    return this.#hosts.count(read, wildcard, true);
  }

  /**
   * Whether a namespace's protected routes (those with access control of their own), or its unprotected ones, are
   * copied into the host.
   */
  areCopiedTo(read: Read, namespace: string, isProtected: boolean, { listener, hostname }: Host): boolean {
    const account = accountKey({ gateway: listener.gateway, namespace });
    if (!read.get(this.#limitedAccounts, account)) return true;
    return !!read.get(this.#granted, keyIn(account, grantKey(hostKey(listener, hostname), isProtected)));
  }

  /** Returns the condition `HostnamesLeftOut` if some hosts go without the route, and otherwise none. */
  warnings(read: Read, route: Route<unknown>): Condition[] {
    const accounts = route.hostnames.some(isWildcard) ? read.lookup(this.#incomplete, routeKeyOf(route)) : [];
    if (accounts.length === 0) return [];
    const sentences = accounts.map(
      (account) =>
        `This route is not served on the newest hostnames that have routes of their own on Gateway ${account.gateway}. ` +
        `Its copies there would take namespace ${account.namespace} past its limit of ${readBudget(this.budgets, read, account).copiesMiB} MiB.`,
    );
    const problem = overBudget(route, [...sentences, COPIES_REMEDY].join(" "), ["spec", "hostnames"]);
    return [condition(route.metadata, HOSTNAMES_LEFT_OUT, "True", problem)];
  }
}

/**
 * Returns the accounts whose copies do not all fit, and the weight of every account's copies. A group is the routes that
 * are copied into the same hosts. Their weights are summed before they are multiplied by its hosts, so a new host reruns
 * one multiplication for each namespace, however many routes cover it.
 */
function accountsOverBudget(
  budgets: Budgets,
  hosts: NarrowerHosts,
  costs: Collection<CopyCost>,
): { accounts: Collection<Account>; totals: Collection<number> } {
  const keyOfGroup = (group: Account & CopyGroup): string => keyIn(accountKey(group), copyGroupKey(group));
  const weightOfOneCopy = sum("copyWeights", [costs], (cost) => [[keyOfGroup(cost), cost.weight]]);
  const groups = expand(
    "copyGroups",
    [costs],
    ({ gateway, namespace, wildcard, isProtected }) => [{ gateway, namespace, wildcard, isProtected }],
    keyOfGroup,
  );
  const weightOfAllCopies = derive("copyProducts", groups, (group, read, key): Amount => [
    accountKey(group),
    (read.get(weightOfOneCopy, key) ?? 0) * hosts.count(read, group.wildcard, group.isProtected),
  ]);
  const totals = sum("copyTotals", [weightOfAllCopies], (amount) => [amount]);
  const accounts = expand("copyAccounts", [groups], ({ gateway, namespace }) => [{ gateway, namespace }], accountKey);
  const overdrawn = derive("overdrawnAccounts", accounts, (account, read, key) => {
    const limit = readBudget(budgets, read, account).copiesMiB * MIB;
    return (read.get(totals, key) ?? 0) > limit ? account : undefined;
  });
  return { accounts: overdrawn, totals };
}
