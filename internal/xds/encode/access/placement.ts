// Decides where each TrafficPolicy's access rules run on a Gateway: *inline*, as filters that the routes hold, or in an
// *access listener*, an internal listener that the routes call. split-policy.ts divides one policy. This file finds out
// what it needs for that, which is how the Gateway's virtual hosts use the policy.
//
// A `Collection` is a keyed set of values that is updated incrementally (collection/collection.ts). `expand` lists the
// items inside its values without duplicates, `sum` adds up numbers under keys, and `derive` is a cached map.
import { uniqBy } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { type Amount, sum } from "../../../collection/sum.ts";
import type { AccessListener, Check } from "../../../ir/access.ts";
import { pathsAnsweredBy } from "../../../ir/access-rules.ts";
import type { Listener } from "../../../ir/gateway.ts";
import { checksOf, type VirtualHost } from "../../../ir/http.ts";
import { keyIn, keyInGateway } from "../../../ir/keys.ts";
import { checksInRoute, type InlinePolicies, limitGroupsOf, matchesAgain, type PlacedHost } from "./inline.ts";
import { type Allowance, kindsOf, type SplitPolicy, splitPolicy } from "./split-policy.ts";

/**
 * Envoy holds and rebuilds a copy of the inline filters for each route. So a part of a policy is inline only if its copies
 * take no more than `BYTES_PER_COPY` each, plus `BYTES_PER_POLICY` between them. The budgets charge more than that for a
 * route's check and for a policy's access listener.
 */
const BYTES_PER_COPY = 1024;
const BYTES_PER_POLICY = 16 * 1024;

/** One way in which a filter chain uses a policy. */
interface Use {
  /** The key of the policy's `AccessListener`. */
  readonly policyKey: string;
  /** The key of the filter chain. */
  readonly chainKey: string;
  /**
   * - `inline`: the rule can hold the policy's filters, and have the chain count its limits.
   * - `without-limits`: the same, but the chain counts another policy's limits for the rule.
   * - `call`: the rule calls the access listener for all of the policy.
   */
  readonly form: "inline" | "without-limits" | "call";
}

/** An access listener that a proxy is to run. */
interface PlacedListener extends AccessListener {
  /** The name of the IR's backend that leads to it. It is the listener's own, unless some of the rules are inline. */
  readonly backend: string;
}

/** Where the access rules of all policies run. */
export interface Placement {
  /** Looks up the inline rules of some checks, in a derivation. A route configuration needs those of its Gateway. */
  inlineOf(gateway: string, checks: readonly Check[], read: Read): InlinePolicies;
  readonly virtualHosts: Collection<PlacedHost>;
  readonly accessListeners: Collection<PlacedListener>;
}

/** Returns the virtual hosts with the rules that are inline on them, and the access listeners that they still call. */
export function placeAccessRules(
  policies: Collection<AccessListener>,
  hosts: Collection<VirtualHost>,
  listeners: Collection<Listener>,
): Placement {
  const uses = expand("policyUses", [hosts], usesOf, (use) => keyIn(use.policyKey, use.chainKey, use.form));
  const usesByPolicy = new Index(uses, ({ policyKey }) => policyKey);
  const copiesInRoutes = sum("policyCopies", [hosts], copiesOf);
  const doubledChains = expand("doubledChains", [listeners], doubledChainsOf, (key) => key);

  function allowanceOf(policyKey: string, read: Read): Allowance {
    const ownUses = read.lookup(usesByPolicy, policyKey);
    // A policy on the whole Gateway is copied to each chain's route configuration instead of to the routes.
    const copies = (read.get(copiesInRoutes, policyKey) ?? 0) + ownUses.length;
    const [use, ...others] = ownUses;
    return {
      maxBytes: BYTES_PER_COPY + BYTES_PER_POLICY / copies,
      countsInChain: use?.form === "inline" && others.length === 0 && !read.get(doubledChains, use.chainKey),
    };
  }

  // A credential store has the type of a policy's rules, but no route uses it, so it is never split.
  const splits = derive("splitPolicies", policies, (policy, read, key) =>
    read.count(usesByPolicy, key) > 0 ? splitPolicy(policy, allowanceOf(key, read)) : undefined,
  );
  // Routes get only the name of the rest, so that an edit of those rules encodes no route again.
  const inlinePolicies = derive("inlinePolicies", splits, ({ inline, ipList, rest }) => ({
    ...inline,
    ipList: ipList?.name,
    ownPaths: rest ? pathsAnsweredBy(rest) : [],
    rest: rest && { name: rest.name, kinds: kindsOf(rest), identityHeaders: rest.identityHeaders },
  }));

  const calledListeners = derive("calledListeners", policies, (policy, read, key) => {
    const isCalledWhole = read.lookup(usesByPolicy, key).some(({ form }) => form === "call");
    return listenersOf(policy, read.get(splits, key), isCalledWhole);
  });

  function inlineOf(gateway: string, checks: readonly Check[], read: Read): InlinePolicies {
    const names = new Set(checks.map(({ name }) => name));
    const found = [...names].flatMap((name) => read.get(inlinePolicies, keyIn(gateway, name)) ?? []);
    return Object.fromEntries(found.map((policy) => [policy.name, policy]));
  }

  return {
    inlineOf,
    accessListeners: expand("placedListeners", [calledListeners], (called) => called, keyInGateway),
    virtualHosts: derive("placedHosts", hosts, (host, read): PlacedHost => {
      const checks = host.rules.flatMap((rule) => checksInRoute(rule, host));
      return checks.length > 0 ? { ...host, inline: inlineOf(host.gateway, checks, read) } : host;
    }),
  };
}

function listenersOf(policy: AccessListener, split: SplitPolicy | undefined, isCalledWhole: boolean): PlacedListener[] {
  const needed = split ? [split.ipList, split.rest, isCalledWhole && policy] : [policy];
  return needed.flatMap((listener) => (listener ? [{ ...listener, backend: policy.name }] : []));
}

function usesOf(host: VirtualHost): Use[] {
  const { gateway, gatewayWide, rules } = host;
  const chainKey = keyIn(gateway, host.routeConfiguration);
  const isCalled = matchesAgain(host);
  return rules.flatMap((rule) => {
    const checks = checksOf(rule, host);
    const limitGroups = limitGroupsOf(checks, gatewayWide?.checks);
    return checks.map(({ name, kinds }): Use => {
      const lacksGroup = kinds.includes("rateLimits") && !limitGroups.has(name);
      const inlineForm = lacksGroup ? "without-limits" : "inline";
      return { policyKey: keyIn(gateway, name), chainKey, form: isCalled ? "call" : inlineForm };
    });
  });
}

function copiesOf(host: VirtualHost): Amount[] {
  return host.rules
    .flatMap((rule) => uniqBy(checksInRoute(rule, host), ({ name }) => name))
    .map(({ name }) => [keyIn(host.gateway, name), 1]);
}

/**
 * The keys of the route configurations that several of Envoy's chains serve: those for the proxies in `trustedRanges`
 * and for other peers, or those for hostnames with their own TLS settings.
 */
function doubledChainsOf({ gateway, chains, hostnameChains = [], clients }: Listener): string[] {
  const names = clients.trustedRanges
    ? chains.map(({ name }) => name)
    : hostnameChains.flatMap(({ routes }) => routes ?? []);
  return names.map((name) => keyIn(gateway, name));
}
