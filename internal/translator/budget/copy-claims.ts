// What a hostless or wildcard route asks of the budget for copies, and who gets what if that is too much.
import type { HttpRule } from "../../ir/http.ts";
import { compareText, type ObjectMeta } from "../../table/resources.ts";
import { covering, intersect, isWildcard } from "../hostnames.ts";
import { groupOf } from "../hosts.ts";
import { idOf, type Route, servedOn } from "../routes.ts";
import { type Account, type Budget, describeWeight, MIB } from "./budget.ts";
import { byAge } from "./ledger.ts";
import type { NarrowerHost } from "./narrower-hosts.ts";
import { isProtected, type Refusal } from "./refusal.ts";
import { weightOfRules } from "./rule-weight.ts";

export const COPIES_REMEDY =
  "Give it exact spec.hostnames, fewer or smaller rules, or a sectionName, or ask the operator to raise budget.copiesMiB in the ProxyConfig.";

/** Routes that are copied into the same hosts. */
export interface CopyGroup {
  /** From `groupOf`. */
  readonly wildcard: string;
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
  /** The keys of the hosts that get the copies. */
  readonly granted: readonly string[];
  /** The routes that some host goes without. */
  readonly incomplete: readonly string[];
}

export function groupKey({ wildcard, isProtected: kind }: CopyGroup): string {
  return `${wildcard}|${kind ? "protected" : "open"}`;
}

export function copyClaimsOf(route: Route<HttpRule>): CopyClaim[] {
  const { metadata, hostnames } = route;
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
      isProtected: rules.some((rule) => isProtected(rule, listener)),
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
  for (const host of hosts.toSorted((a, b) => a.since - b.since || compareText(a.key, b.key))) {
    const groups = groupsCopiedTo(host).filter((group) => weights.has(group));
    for (const group of groups) room -= weights.get(group) ?? 0;
    if (room < 0) for (const group of groups) lacking.add(group);
    else if (groups.length > 0) granted.push(host.key);
  }
  const incomplete = kept.filter((claim) => lacking.has(groupKey(claim))).map(({ route }) => route);
  return { refusals, granted, incomplete: [...new Set(incomplete)] };
}

function groupsCopiedTo({ wildcards, hasCatchAll }: NarrowerHost): string[] {
  const kinds = hasCatchAll ? [true] : [true, false];
  return wildcards.flatMap((wildcard) => kinds.map((kind) => groupKey({ wildcard, isProtected: kind })));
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
      for (const group of groupsCopiedTo(waiting.pop() as NarrowerHost))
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
