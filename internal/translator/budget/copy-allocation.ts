// Shares out `budget.copiesMiB` when the copies of a namespace's wildcard and hostless routes do not all fit (see
// copies.ts). First it refuses each route that was already too heavy for the hosts that existed when it was created.
// Then it goes through the hosts, mostly oldest first, and gives each its copies until the room is used up.
//
// Envoy never falls back from one virtual host to another, which is why such a route is copied into each narrower host.
// A "weight" is an estimate of what something costs Envoy, in bytes of memory. A route is "protected" if it has access
// control of its own. A "group" is the protected routes, or the unprotected ones, under one wildcard on one listener.
import { uniq } from "es-toolkit";
import { compareText } from "../../table/resources.ts";
import { type Budget, describeWeight, MIB, oldestRoutesFirst, overBudget } from "./budget.ts";
import { type CopyCost, copyGroupKey } from "./copy-cost.ts";
import type { NarrowerHost } from "./narrower-hosts.ts";
import type { BudgetRefusal } from "./refusal.ts";

/** The end of every message about copies that do not fit. */
export const COPIES_REMEDY =
  "Give it exact spec.hostnames, fewer or smaller rules, or a sectionName, or ask the operator to raise budget.copiesMiB in the ProxyConfig.";

/**
 * This many of each namespace's oldest hostnames get their copies first, so that a namespace with very many hostnames
 * cannot crowd out those of other namespaces.
 */
const FEW_HOSTNAMES = 16;

/** Who gets which of one namespace's copies on one Gateway. */
interface CopyAllocation {
  readonly refusals: readonly BudgetRefusal[];
  /** The `grantKey` of each host that gets copies. */
  readonly granted: readonly string[];
  /** The ids of the routes that some host goes without. */
  readonly incomplete: readonly string[];
}

/** Returns the key which says that a host gets a namespace's protected routes, or that it gets the unprotected ones. */
export function grantKey(hostKey: string, isProtected: boolean): string {
  return copyGroupKey({ wildcard: hostKey, isProtected });
}

/**
 * Decides which routes are refused, and which hosts get copies of the rest. It takes the costs of one namespace's
 * routes on one Gateway, and all the hosts of that Gateway.
 */
export function allocateCopies(
  budget: Budget,
  costs: readonly CopyCost[],
  hosts: readonly NarrowerHost[],
): CopyAllocation {
  const refusals = refuseTooHeavyWhenCreated(budget, costs, hosts);
  const refused = new Set(refusals.map(({ route }) => route));
  const admitted = costs.filter(({ route }) => !refused.has(route));
  const weightByGroup = new Map<string, number>();
  for (const cost of admitted) {
    const group = copyGroupKey(cost);
    weightByGroup.set(group, (weightByGroup.get(group) ?? 0) + cost.weight);
  }

  const queue = inOrderOfPriority(hosts, costs[0]?.namespace);
  const granted: string[] = [];
  const incompleteGroups = new Set<string>();
  let room = budget.copiesMiB * MIB;
  // A host that goes without a protected route answers 500 there, so protected routes are allocated first, and
  // unprotected routes get what is left.
  for (const isProtected of [true, false]) {
    for (const host of queue) {
      const groups = groupsCopiedTo(host, isProtected).filter((group) => weightByGroup.has(group));
      if (groups.length === 0) continue;
      // Once the room is negative it stays so, and no later host gets copies either.
      for (const group of groups) room -= weightByGroup.get(group) ?? 0;
      if (room >= 0) granted.push(grantKey(host.key, isProtected));
      else for (const group of groups) incompleteGroups.add(group);
    }
  }
  const incomplete = admitted.filter((cost) => incompleteGroups.has(copyGroupKey(cost))).map(({ route }) => route);
  return { refusals, granted, incomplete: uniq(incomplete) };
}

/**
 * Sorts hosts into the order in which they get copies. The hostnames of the namespace that owns the copied routes come
 * first, together with the oldest few of every other namespace.
 */
function inOrderOfPriority(hosts: readonly NarrowerHost[], payingNamespace: string | undefined): NarrowerHost[] {
  const tier = ({ namespace, olderHostnames }: NarrowerHost): number =>
    olderHostnames < FEW_HOSTNAMES || namespace === payingNamespace ? 0 : 1;
  // By hostname before listener, so that a hostname has its copies on all its listeners or on none.
  return hosts.toSorted(
    (a, b) =>
      tier(a) - tier(b) || a.since - b.since || a.olderHostnames - b.olderHostnames || compareText(a.key, b.key),
  );
}

/** Returns the keys of the protected groups, or of the unprotected ones, that a host needs copies of. */
function groupsCopiedTo({ wildcards, hasCatchAll }: NarrowerHost, isProtected: boolean): string[] {
  // The host's own catch-all rule would take every request before an unprotected copy could.
  if (hasCatchAll && !isProtected) return [];
  return wildcards.map((wildcard) => copyGroupKey({ wildcard, isProtected }));
}

/**
 * Takes the routes oldest first, and refuses those that do not fit the hosts that are certain to have come before them.
 */
function refuseTooHeavyWhenCreated(
  { copiesMiB }: Budget,
  costs: readonly CopyCost[],
  hosts: readonly NarrowerHost[],
): BudgetRefusal[] {
  /** The hosts that have not been counted yet, with the oldest at the end. */
  const newerHosts = hosts.toSorted((a, b) => b.certainSince - a.certainSince);
  const hostCountByGroup = new Map<string, number>();
  const chargeByRoute = new Map<string, { cost: CopyCost; charge: number }>();
  for (const cost of oldestRoutesFirst(costs)) {
    // Count the hosts that certainly existed when this route was created.
    while ((newerHosts.at(-1)?.certainSince ?? Infinity) < cost.metadata.createdAt) {
      const host = newerHosts.pop() as NarrowerHost;
      for (const group of [...groupsCopiedTo(host, true), ...groupsCopiedTo(host, false)])
        hostCountByGroup.set(group, (hostCountByGroup.get(group) ?? 0) + 1);
    }
    const charge = cost.weight * (hostCountByGroup.get(copyGroupKey(cost)) ?? 0);
    chargeByRoute.set(cost.route, { cost, charge: charge + (chargeByRoute.get(cost.route)?.charge ?? 0) });
  }

  const refusals: BudgetRefusal[] = [];
  let room = copiesMiB * MIB;
  for (const { cost, charge } of chargeByRoute.values()) {
    if (charge <= room) {
      room -= charge;
      continue;
    }
    const { gateway, namespace, route, weight } = cost;
    const message =
      `This route is copied into every hostname that it covers, at ${describeWeight(weight)} of proxy memory each. ` +
      `That would take namespace ${namespace} past its limit of ${copiesMiB} MiB for copies on Gateway ${gateway}. ${COPIES_REMEDY}`;
    refusals.push({ gateway, route, problem: overBudget(cost, message, ["spec", "hostnames"]), keepsMatches: true });
  }
  return refusals;
}
