// Takes routes off the Gateways on which their namespace's budget has no room for them. The route stage does that in
// two steps: `withinBudget` weighs each route on its own hostnames, and `withRoomForCopies` then accounts for the
// copies of wildcard routes' rules in narrower virtual hosts. Both take translated routes, and give them back under the
// same keys.
//
// A "weight" is an estimate of what something costs Envoy, in bytes of memory. Each step is incremental: `derive` is a
// cached map over a collection, and reruns a route only when that route,
// or something that it looked up through `read`, changes.
import { mapValues } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { asSources } from "../../collection/expand.ts";
import type { Index } from "../../collection/index.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { CheckedGateway } from "../gateway/gateways.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { routeKeyOf, type Route, routeCollections, type RoutesByKind } from "../route/routes.ts";
import type { StreamRule } from "../route/stream/stream-route.ts";
import type { BackendWeigher } from "./backend-cost.ts";
import type { Budgets } from "./budget.ts";
import { overBudgetRoutes, type RouteAdmission } from "./over-budget-routes.ts";
import { type BudgetRefusal, refuseHttpRoute, refuseStreamRoute } from "./refusal.ts";
import { httpRouteCosts, type RouteCost } from "./route-cost.ts";
import { StreamRouteCosts } from "./stream-route-cost.ts";
import { TrustedHeaderLimit } from "./trusted-headers.ts";

/** The translated routes of all kinds: HTTP and gRPC in `http`, and TLS, TCP and UDP in `streams`. */
export interface Routes {
  readonly http: RoutesByKind<HttpRule>;
  readonly streams: RoutesByKind<StreamRule>;
}

/** What it takes to weigh a route, besides the route itself. */
export interface BudgetInputs {
  readonly gateways: Collection<CheckedGateway>;
  readonly budgets: Budgets;
  /** The internal listeners that enforce TrafficPolicies' access rules, by name. */
  readonly accessListeners: Collection<AccessListenerDefinition>;
  /** Estimates what a route's backends cost. */
  readonly backendWeigher: BackendWeigher;
}

/** Gives each route without the Gateways on which its namespace has no room for it. */
export function withinBudget(
  { gateways, budgets, accessListeners, backendWeigher }: BudgetInputs,
  { http, streams }: Routes,
): Routes & { readonly admission: RouteAdmission } {
  const headerLimit = new TrustedHeaderLimit(routeCollections(http));
  const streamCosts = new StreamRouteCosts(gateways, accessListeners, backendWeigher, routeCollections(streams));
  // One collection for each kind of route. It holds each route's cost on each of its Gateways.
  const costs = [
    ...Object.entries(http).map(([kind, routes]) =>
      derive(`${kind}Claims`, routes, (route, read) =>
        httpRouteCosts(route, backendWeigher, headerLimit, accessListeners, read),
      ),
    ),
    ...Object.values(streams).map((routes) =>
      derive(`${routes.name}Claims`, routes, (route, read) => streamCosts.costsOf(route, read)),
    ),
  ];
  const admission = overBudgetRoutes(asSources<readonly RouteCost[]>(costs), budgets);
  const { refusals } = admission;

  // `trustedHeaders` are the headers in which a route tells its backend who the client is. Other routes must strip them
  // even if this route is refused, since its backend goes on trusting them. The exception is a route that is refused
  // for having too many such headers.
  function withoutExcessHeaders(route: Route<HttpRule>, read: Read): Route<HttpRule> {
    const hasTooMany = route.trustedHeaders && headerLimit.problemOf(read, route);
    return hasTooMany ? { ...route, trustedHeaders: undefined } : route;
  }
  return {
    http: applyRefusals("budgeted", http, refusals, refuseHttpRoute, withoutExcessHeaders),
    streams: applyRefusals("budgeted", streams, refusals, refuseStreamRoute),
    admission,
  };
}

/** Gives each HTTP route without the Gateways on which its copies do not fit, as `refusals` names them. */
export function withRoomForCopies(
  refusals: Index<BudgetRefusal>,
  routes: RoutesByKind<HttpRule>,
): RoutesByKind<HttpRule> {
  return applyRefusals("fitted", routes, refusals, refuseHttpRoute);
}

/**
 * Returns the routes with each of their refusals applied, after `prepare`. `step` begins the names of the new
 * collections, as in "budgetedHTTPRoutes".
 */
function applyRefusals<Rule>(
  step: string,
  routesByKind: RoutesByKind<Rule>,
  refusals: Index<BudgetRefusal>,
  applyRefusal: (route: Route<Rule>, refusal: BudgetRefusal) => Route<Rule>,
  prepare: (route: Route<Rule>, read: Read) => Route<Rule> = (route) => route,
): RoutesByKind<Rule> {
  return mapValues(routesByKind, (routes, kind) =>
    derive(`${step}${kind}s`, routes, (route, read) =>
      read.lookup(refusals, routeKeyOf(route)).reduce(applyRefusal, prepare(route, read)),
    ),
  );
}
