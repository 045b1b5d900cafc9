// A translated route, of whichever kind: the listeners that it is attached to, its rules in the IR, and its status.
// translate-route.ts makes these. The budgets, the virtual hosts, the backends and status all read them.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy (budget/budget.ts).
import type { Collection } from "../../collection/collection.ts";
import { asSources, type Sources } from "../../collection/expand.ts";
import type { Backend } from "../../ir/backend.ts";
import { keyIn } from "../../ir/keys.ts";
import type { Problem } from "../../object/problem.ts";
import { keyOf } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { TrustedHeader } from "../backend/trusted-headers.ts";
import type { ListenerRef, ParentListener } from "../gateway/listeners.ts";
import type { KeptRedirect } from "../policy/traffic/effective-policy.ts";
import type { RouteStatus } from "../status/route-status.ts";

/** A route's rules as they are served under one listener's policies, and the backends that those rules need. */
export interface Served<Rule> {
  readonly rules: readonly Rule[];
  readonly backends: readonly Backend[];
}

/** What is left of a route on a listener where its namespace's budget has no room for it. */
export interface RefusedOn<Rule> {
  readonly listener: ParentListener;
  /** Rules that answer 500 for the route's matches. It is empty if there was no room for these either. */
  readonly rules: readonly Rule[];
  /** Whether `rules` still cover every request that the route would have denied. */
  readonly keepsMatches?: boolean;
  /** Whether the route would have denied some requests, as with an access rule or an ExternalAuth filter. */
  readonly isProtected: boolean;
}

/**
 * A route with at least one parent of ours. `Rule` is `HttpRule` or `StreamRule`. Its own `rules` and `backends` are those
 * on its first listener: use `servedOn` for those on a given one.
 */
export interface Route<Rule> extends Served<Rule> {
  readonly kind: string;
  readonly metadata: ObjectMeta;
  /** The distinct hostnames of its spec, or `*` if it has none. */
  readonly hostnames: readonly string[];
  /** The listeners that it is attached to. */
  readonly listeners: readonly ParentListener[];
  /** The listeners on which its namespace's budget had no room for it. They are not in `listeners`. */
  readonly refusedOn?: readonly RefusedOn<Rule>[];
  /**
   * Set if it has a wildcard or no hostname, and some TrafficPolicy of its namespace targets any route. Its rules may
   * then affect which requests are protected, so budget/copy-cost.ts counts them as copied into more specific hosts.
   */
  readonly besideRoutePolicies?: boolean;
  /** Its rules on each listener, by Gateway and listener. It is set only if the listeners differ in their policies. */
  readonly variants?: ReadonlyMap<string, Served<Rule>>;
  /** False if no rule can be served. Its matches then answer with an error, and it is not in `attachedRoutes`. */
  readonly valid: boolean;
  readonly status: RouteStatus;
  /** The policies whose opt-out from the HTTPS redirect has no effect here. Their own status reports that. */
  readonly keptRedirects?: readonly KeptRedirect[];
  /** The settings of its policies that a wider policy's lock overrides. Their own status reports those. */
  readonly overridden?: readonly Problem[];
  /**
   * The headers, such as X-User, in which its access checks tell its backends who the client is. Other rules that lead
   * to those backends remove them, so that a client cannot forge them.
   */
  readonly trustedHeaders?: readonly TrustedHeader[];
  /** For each entry of `status.parents`, the key of the Gateway that it attached the route to, if it did. */
  readonly gateways: readonly (string | undefined)[];
}

/** One collection of routes for each of several route sources, by kind. */
export type RoutesByKind<Rule> = Readonly<Record<string, Collection<Route<Rule>>>>;

/** Lists the collections of all the kinds, in the form that `expand` takes. */
export function routeCollections<Rule>(routesByKind: RoutesByKind<Rule>): Sources<Route<Rule>> {
  return asSources(Object.values(routesByKind));
}

/** Gives the rules and backends that a route has on one of its listeners. */
export function servedOn<Rule>(route: Route<Rule>, { gateway, id }: ListenerRef): Served<Rule> {
  return route.variants?.get(keyIn(gateway, id)) ?? route;
}

/** Gives a route's key among the routes of all kinds, such as "HTTPRoute/default/web". */
export function routeKeyOf({ kind, metadata }: Route<unknown>): string {
  return [kind, keyOf(metadata)].join("/");
}
