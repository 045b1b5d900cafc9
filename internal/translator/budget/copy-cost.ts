// Works out the "weight", in estimated bytes of proxy memory, of one copy of a route with a wildcard or no hostname.
// Envoy never falls back from one virtual host to another, so a route for `*.example.com` is copied into
// `a.example.com` and every other narrower host. copies.ts multiplies these weights by the number of such hosts, and
// charges the result to the route's namespace.
import { uniq } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import type { HttpRule } from "../../ir/http.ts";
import { isRoute } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { ANY_HOST, coveringHostnames, intersect, isWildcard } from "../host/hostnames.ts";
import { hostKey, type RouteEntry } from "../host/hosts.ts";
import { isProtected } from "../host/http/requirements.ts";
import { routeKeyOf, type Route, servedOn } from "../route/routes.ts";
import type { Account, ChargedRoute } from "./budget.ts";
import { weightOfRules } from "./rule-weight.ts";

/**
 * The routes that are copied into the same hosts: the protected ones, which have access control of their own, or the
 * others, under one wildcard on one listener.
 */
export interface CopyGroup {
  /** The `hostKey` of the listener and the wildcard. */
  readonly wildcard: string;
  /** Whether `mayProtect` is true of the group's routes. */
  readonly isProtected: boolean;
}

/** Returns the key under which collections keep a group. */
export function copyGroupKey(group: CopyGroup): string {
  return `${group.wildcard}|${group.isProtected ? "protected" : "open"}`;
}

/** The cost of a route's rules under one wildcard on one listener. */
export interface CopyCost extends Account, CopyGroup, ChargedRoute {
  /** The weight of one copy. */
  readonly weight: number;
}

/** Returns the namespaces that have a TrafficPolicy on some route. A route's `besideRoutePolicies` is set from this. */
export function namespacesWithRoutePolicies(table: Table): Collection<string> {
  return expand(
    "namespacesWithRoutePolicies",
    [table.trafficPolicies],
    ({ metadata, spec }) => (spec.targetSelectors || spec.targetRefs.some(isRoute) ? [metadata.namespace] : []),
    String,
  );
}

/**
 * Whether a route must be treated as protected. Such a route can override a narrower host's own rules (see
 * ../host/http/takeovers.ts), so it is copied even into a host that has a catch-all rule. If its namespace has
 * TrafficPolicies on routes (`besideRoutePolicies`), a route with no access control counts too: it may inherit the
 * policy of a deleted route, or make an exception to a protected route.
 */
export function mayProtect({
  rules,
  listener,
  hostname,
  besideRoutePolicies,
}: Pick<RouteEntry<HttpRule>, "rules" | "listener" | "hostname" | "besideRoutePolicies">): boolean {
  // A route with no hostname on a listener with none never overrides a route that names a hostname.
  const isFallback = hostname === ANY_HOST && listener.hostname === ANY_HOST;
  return (!!besideRoutePolicies && !isFallback) || rules.some((rule) => isProtected(rule, listener));
}

/** Returns a cost for each of the route's wildcards on each of its listeners. */
export function copyCosts(route: Route<HttpRule>): CopyCost[] {
  const { kind, metadata, hostnames, besideRoutePolicies } = route;
  if (!hostnames.some(isWildcard)) return [];
  return route.listeners.flatMap((listener) => {
    const { rules } = servedOn(route, listener);
    const onListener = uniq(hostnames.flatMap((hostname) => intersect(hostname, listener.hostname) ?? []));
    const wildcards = onListener.filter(isWildcard);
    // A host that two of the route's wildcards cover gets only one copy, so only the widest count.
    const isWidest = (wildcard: string): boolean =>
      coveringHostnames(wildcard)
        .slice(1)
        .every((wider) => !wildcards.includes(wider));
    return wildcards.filter(isWidest).map((hostname) => ({
      gateway: listener.gateway,
      namespace: metadata.namespace,
      wildcard: hostKey(listener, hostname),
      isProtected: mayProtect({ rules, listener, hostname, besideRoutePolicies }),
      route: routeKeyOf(route),
      kind,
      metadata,
      weight: weightOfRules(rules),
    }));
  });
}
