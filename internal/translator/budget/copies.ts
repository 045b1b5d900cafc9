// Envoy picks one virtual host and never falls back, so a hostless or wildcard route is copied into the narrower hosts.
// Its own namespace pays for those copies. Other namespaces make the hosts, so two things can outgrow that budget:
//
// - The route, if it does not fit the hosts that were there before it. It is refused.
// - The hosts. Then the newest of the namespaces that have many go without the copies, and no route is refused.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { condition, type Condition } from "../conditions.ts";
import { isWildcard } from "../hostnames.ts";
import { groupOf, type Host } from "../hosts.ts";
import { idOf, type Route } from "../routes.ts";
import { type Account, accountKey, type Budget, budgetOf, MIB, OVER_BUDGET } from "./budget.ts";
import {
  allot,
  COPIES_REMEDY,
  type CopyClaim,
  copyClaimsOf,
  type CopyGroup,
  grantKey,
  groupKey,
} from "./copy-claims.ts";
import { refusalIndex } from "./ledger.ts";
import { NarrowerHosts } from "./narrower-hosts.ts";
import type { Refusal } from "./refusal.ts";

export const HOSTNAMES_LEFT_OUT = "postern.dev/HostnamesLeftOut";

export class Copies {
  /** By route. */
  readonly refusals: Index<Refusal>;
  readonly #hosts: NarrowerHosts;
  /** The accounts whose copies some host goes without. */
  readonly #rationed: Collection<true>;
  /** The key of each of those, joined to each `grantKey` that it does get. */
  readonly #granted: Collection<string>;
  readonly #incomplete: Index<Account & { readonly route: string }>;

  constructor(
    private readonly budgets: Collection<Budget>,
    otherHosts: Sources<readonly Host[]>,
    routes: Sources<Route<HttpRule>>,
  ) {
    const hosts = new NarrowerHosts(otherHosts, routes);
    this.#hosts = hosts;
    const claims = expand("copyClaims", routes, copyClaimsOf, ({ wildcard, route }) => keyIn(wildcard, route));
    const byAccount = new Index(claims, accountKey);
    const overdrawn = overdrawnAccounts(budgets, hosts, claims);
    const gateways = expand("overdrawnGateways", [overdrawn], ({ gateway }) => [gateway], String);
    const hostLists = derive("hostLists", gateways, (gateway, read) => hosts.list(read, gateway));
    const allotments = derive("allotments", overdrawn, (account, read, key) => ({
      ...account,
      ...allot(
        budgetOf(budgets, read, account),
        read.lookup(byAccount, key),
        read.get(hostLists, account.gateway) ?? [],
      ),
    }));

    this.refusals = refusalIndex(
      "copyRefusals",
      derive("refusedCopies", allotments, ({ refusals }) => refusals),
    );
    const rationed = derive("rationedCopies", allotments, (each) => (each.incomplete.length > 0 ? each : undefined));
    this.#rationed = derive("rationedAccounts", rationed, () => true);
    this.#granted = expand(
      "grantedCopies",
      [rationed],
      (each) => each.granted.map((host) => keyIn(accountKey(each), host)),
      String,
    );
    const incomplete = expand(
      "incompleteRoutes",
      [rationed],
      ({ gateway, namespace, incomplete: ids }) => ids.map((route) => ({ gateway, namespace, route })),
      ({ gateway, route }) => keyIn(gateway, route),
    );
    this.#incomplete = new Index(incomplete, ({ route }) => route);
  }

  /** Takes a key from `groupOf`. */
  hostsUnder(read: Read, wildcard: string): number {
    return this.#hosts.count(read, wildcard, true);
  }

  /** Whether the host gets copies of the namespace's open routes, or of its protected ones. */
  reach(read: Read, namespace: string, isProtected: boolean, { listener, hostname }: Host): boolean {
    const account = accountKey({ gateway: listener.gateway, namespace });
    return (
      !read.get(this.#rationed, account) ||
      !!read.get(this.#granted, keyIn(account, grantKey(groupOf(listener, hostname), isProtected)))
    );
  }

  /** For a route that some hosts go without. */
  warnings(read: Read, route: Route<unknown>): Condition[] {
    const accounts = route.hostnames.some(isWildcard) ? read.lookup(this.#incomplete, idOf(route)) : [];
    const sentences = accounts.map(
      (account) =>
        `This route is not served on the newest hostnames that have routes of their own on Gateway ${account.gateway}. ` +
        `Its copies there would take namespace ${account.namespace} past its limit of ${budgetOf(this.budgets, read, account).copiesMiB} MiB.`,
    );
    const problem = { reason: OVER_BUDGET, message: [...sentences, COPIES_REMEDY].join(" ") };
    return accounts.length > 0 ? [condition(route.metadata, HOSTNAMES_LEFT_OUT, "True", problem)] : [];
  }
}

/** A new host reruns one multiplication for each namespace with routes that cover it, however many routes those are. */
function overdrawnAccounts(
  budgets: Collection<Budget>,
  hosts: NarrowerHosts,
  claims: Collection<CopyClaim>,
): Collection<Account> {
  const keyOf = (each: Account & CopyGroup): string => keyIn(accountKey(each), groupKey(each));
  const weights = sum("copyWeights", [claims], (claim) => [[keyOf(claim), claim.weight]]);
  const groups = expand(
    "copyGroups",
    [claims],
    ({ gateway, namespace, wildcard, isProtected }) => [{ gateway, namespace, wildcard, isProtected }],
    keyOf,
  );
  const products = derive("copyProducts", groups, (group, read, key): Amount => [
    accountKey(group),
    (read.get(weights, key) ?? 0) * hosts.count(read, group.wildcard, group.isProtected),
  ]);
  const totals = sum("copyTotals", [products], (product) => [product]);
  const accounts = expand("copyAccounts", [groups], ({ gateway, namespace }) => [{ gateway, namespace }], accountKey);
  return derive("overdrawnAccounts", accounts, (account, read, key) =>
    (read.get(totals, key) ?? 0) > budgetOf(budgets, read, account).copiesMiB * MIB ? account : undefined,
  );
}
