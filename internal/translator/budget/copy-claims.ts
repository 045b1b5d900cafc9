// What a hostless or wildcard route asks of the budget for copies, and who gets what if that is too much.
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import type { HttpRule } from "../../ir/http.ts";
import { compareText, type ObjectMeta } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { ANY_HOST, covering, intersect, isWildcard } from "../hostnames.ts";
import { type Entry, groupOf } from "../hosts.ts";
import { idOf, type Route, servedOn } from "../routes.ts";
import { type Account, type Budget, describeWeight, MIB } from "./budget.ts";
import { byAge } from "./ledger.ts";
import type { NarrowerHost } from "./narrower-hosts.ts";
import { isProtected, type Refusal } from "./refusal.ts";
import { weightOfRules } from "./rule-weight.ts";

export const COPIES_REMEDY =
  "Give it exact spec.hostnames, fewer or smaller rules, or a sectionName, or ask the operator to raise budget.copiesMiB in the ProxyConfig.";

/** So many of each namespace get their copies first, so that one namespace's flood of hostnames leaves the others theirs. */
const FEW_HOSTNAMES = 16;

/** Routes that are copied into the same hosts. */
export interface CopyGroup {
  /** From `groupOf`. */
  readonly wildcard: string;
  /** As `mayProtect` has it. */
  readonly isProtected: boolean;
}

/** A route's rules under one wildcard on one listener. */
export interface CopyClaim extends Account, CopyGroup {
  readonly route: string;
  readonly metadata: ObjectMeta;
  /** Of one copy. */
  readonly weight: number;
}

export interface Allotment {
  readonly refusals: readonly Refusal[];
  /** From `grantKey`. */
  readonly granted: readonly string[];
  /** The routes that some host goes without. */
  readonly incomplete: readonly string[];
}

export function groupKey({ wildcard, isProtected: kind }: CopyGroup): string {
  return `${wildcard}|${kind ? "protected" : "open"}`;
}

/** Says that a host gets an account's open routes, or its protected ones. */
export function grantKey(host: string, kind: boolean): string {
  return groupKey({ wildcard: host, isProtected: kind });
}

export function namespacesWithRoutePolicies(table: Table): Collection<string> {
  return expand(
    "namespacesWithRoutePolicies",
    [table.trafficPolicies],
    ({ metadata, spec }) => (spec.targetRefs.some(({ kind }) => kind.endsWith("Route")) ? [metadata.namespace] : []),
    String,
  );
}

/**
 * Whether a route may keep requests from a narrower host's own rules, and so is copied even where one of those takes every
 * request. An open route may too, where it can have a prior claim: a policy's missing target may protect it, or it may make an
 * exception to a protected route.
 */
export function mayProtect({
  rules,
  listener,
  hostname,
  besideRoutePolicies,
}: Pick<Entry<HttpRule>, "rules" | "listener" | "hostname" | "besideRoutePolicies">): boolean {
  const isFallback = hostname === ANY_HOST && listener.hostname === ANY_HOST;
  return (!!besideRoutePolicies && !isFallback) || rules.some((rule) => isProtected(rule, listener));
}

export function copyClaimsOf(route: Route<HttpRule>): CopyClaim[] {
  const { metadata, hostnames, besideRoutePolicies } = route;
  if (!hostnames.some(isWildcard)) return [];
  return route.listeners.flatMap((listener) => {
    const { rules } = servedOn(route, listener);
    const wildcards = [...new Set(hostnames.flatMap((each) => intersect(each, listener.hostname) ?? []))].filter(
      isWildcard,
    );
    // A host that two of the route's hostnames cover gets one copy.
    const widest = wildcards.filter((each) =>
      covering(each)
        .slice(1)
        .every((wider) => !wildcards.includes(wider)),
    );
    return widest.map((hostname) => ({
      gateway: listener.gateway,
      namespace: metadata.namespace,
      wildcard: groupOf(listener, hostname),
      isProtected: mayProtect({ rules, listener, hostname, besideRoutePolicies }),
      route: idOf(route),
      metadata,
      weight: weightOfRules(rules),
    }));
  });
}

/** Takes one account's claims, and all the hosts of its Gateway. */
export function allot(budget: Budget, claims: readonly CopyClaim[], hosts: readonly NarrowerHost[]): Allotment {
  const refusals = tooHeavyOnArrival(budget, claims, hosts);
  const refused = new Set(refusals.map(({ route }) => route));
  const kept = claims.filter(({ route }) => !refused.has(route));
  const weights = new Map<string, number>();
  for (const claim of kept) weights.set(groupKey(claim), (weights.get(groupKey(claim)) ?? 0) + claim.weight);

  const granted: string[] = [];
  const lacking = new Set<string>();
  let room = budget.copiesMiB * MIB;
  const isLater = ({ namespace, older }: NarrowerHost): number =>
    Number(older >= FEW_HOSTNAMES && namespace !== claims[0]?.namespace);
  // By hostname before listener, so that a hostname has its copies on all its listeners or on none.
  const queue = hosts.toSorted(
    (a, b) => isLater(a) - isLater(b) || a.since - b.since || a.older - b.older || compareText(a.key, b.key),
  );
  // Going without a protected route closes requests, so open routes get only the room that those leave.
  for (const kind of [true, false]) {
    for (const host of queue) {
      const groups = groupsCopiedTo(host, kind).filter((group) => weights.has(group));
      for (const group of groups) room -= weights.get(group) ?? 0;
      if (room < 0) for (const group of groups) lacking.add(group);
      else if (groups.length > 0) granted.push(grantKey(host.key, kind));
    }
  }
  const incomplete = kept.filter((claim) => lacking.has(groupKey(claim))).map(({ route }) => route);
  return { refusals, granted, incomplete: [...new Set(incomplete)] };
}

function groupsCopiedTo({ wildcards, hasCatchAll }: NarrowerHost, kind: boolean): string[] {
  return hasCatchAll && !kind ? [] : wildcards.map((wildcard) => groupKey({ wildcard, isProtected: kind }));
}

/** Takes the routes oldest first, and refuses those that do not fit the hosts that are certain to have come before them. */
function tooHeavyOnArrival(
  { copiesMiB }: Budget,
  claims: readonly CopyClaim[],
  hosts: readonly NarrowerHost[],
): Refusal[] {
  const waiting = hosts.toSorted((a, b) => b.certainSince - a.certainSince);
  const earlierHosts = new Map<string, number>();
  const charges = new Map<string, { claim: CopyClaim; charge: number }>();
  for (const claim of byAge(claims)) {
    while ((waiting.at(-1)?.certainSince ?? Infinity) < claim.metadata.createdAt) {
      const host = waiting.pop() as NarrowerHost;
      for (const group of [...groupsCopiedTo(host, true), ...groupsCopiedTo(host, false)])
        earlierHosts.set(group, (earlierHosts.get(group) ?? 0) + 1);
    }
    const charge = claim.weight * (earlierHosts.get(groupKey(claim)) ?? 0);
    charges.set(claim.route, { claim, charge: charge + (charges.get(claim.route)?.charge ?? 0) });
  }

  const refusals: Refusal[] = [];
  let room = copiesMiB * MIB;
  for (const { claim, charge } of charges.values()) {
    if (charge <= room) {
      room -= charge;
      continue;
    }
    const { gateway, namespace, route, weight } = claim;
    const message =
      `This route is copied into every hostname that it covers, at ${describeWeight(weight)} of proxy memory each. ` +
      `That would take namespace ${namespace} past its limit of ${copiesMiB} MiB for copies on Gateway ${gateway}. ${COPIES_REMEDY}`;
    refusals.push({ gateway, route, message, keepsMatches: true });
  }
  return refusals;
}
