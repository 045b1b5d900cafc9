// The translator's stage for routes, which comes after Gateways and before virtual hosts (see translator.ts). It
// translates the routes of every kind, and then takes each route off the Gateways on which its
// namespace is over budget.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy (budget/budget.ts). A collection is a keyed
// map that recomputes only the affected entries when its inputs change (collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import type { Index } from "../../collection/index.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { RouteKindName } from "../../object/ref.ts";
import { withinBudget, withRoomForCopies } from "../budget/admission.ts";
import { type Budgets, budgetsOf } from "../budget/budget.ts";
import { RouteCopies } from "../budget/copies.ts";
import { namespacesWithRoutePolicies } from "../budget/copy-cost.ts";
import { BudgetMeter } from "../budget/usage.ts";
import type { GatewayStage } from "../gateway/stage.ts";
import type { Host } from "../host/hosts.ts";
import { HttpsRedirects } from "../host/http/https-redirect.ts";
import { listenerHosts } from "../host/http/listener-hosts.ts";
import type { Ownership } from "../ownership/ownership.ts";
import type { PolicyStage } from "../policy/stage.ts";
import type { DefaultGateway } from "./default-gateways.ts";
import { type Route, routeCollections, type RoutesByKind } from "./routes.ts";
import { ROUTE_SOURCES, type RouteSource } from "./sources.ts";
import type { StreamRule } from "./stream/stream-route.ts";
import type { RouteInputs } from "./translate-route.ts";

/** The collections of this stage. The budgets have already been applied to its routes. */
export interface RouteStage {
  /** The routes with HTTP rules, in one collection for each kind (HTTPRoute and GRPCRoute). */
  readonly http: Sources<Route<HttpRule>>;
  /** The routes for TLS, TCP and UDP, in one collection for each kind. */
  readonly streams: Sources<Route<StreamRule>>;
  /** The collections of `http` and `streams`, by kind. */
  readonly byKind: Readonly<Record<RouteKindName, Collection<Route<HttpRule | StreamRule>>>>;
  /** The limits that each Gateway sets for a namespace. */
  readonly budgets: Budgets;
  /** Says how much of those limits each namespace uses. */
  readonly budgetMeter: BudgetMeter;
  /** The virtual hosts that each Gateway's listeners have even without routes. */
  readonly ofListeners: Collection<readonly Host[]>;
  /** The redirects from HTTP to HTTPS, and the virtual hosts that they need. */
  readonly redirects: HttpsRedirects;
  /** Says which wildcard routes have room in their budget to be copied into more specific virtual hosts. */
  readonly copies: RouteCopies;
}

/** Makes this stage's collections. */
export function routeStage(
  policies: PolicyStage,
  gateways: GatewayStage,
  defaultGateways: Index<DefaultGateway>,
  ownership: Ownership,
): RouteStage {
  const { table, secrets, trafficPolicies } = policies;
  const inputs: RouteInputs = {
    ...policies,
    parents: gateways.parents,
    // For each object, the TrafficPolicies that target it or its rules.
    targetPolicies: trafficPolicies.layers,
    defaultGateways,
    ownership,
    namespacesWithRoutePolicies: namespacesWithRoutePolicies(table),
  };
  const budgets = budgetsOf(table, gateways.checked);
  // `backendWeigher` estimates what a route's backends cost. `accessListeners` are the internal Envoy listeners that run the
  // access rules of TrafficPolicies, which have a cost too.
  const budgeted = withinBudget(
    {
      gateways: gateways.checked,
      budgets,
      accessListeners: trafficPolicies.accessListeners,
      backendWeigher: gateways.backendWeigher,
    },
    { http: translateSources(ROUTE_SOURCES.http, inputs), streams: translateSources(ROUTE_SOURCES.streams, inputs) },
  );

  // Envoy searches only one virtual host for a request, so the rules of a route for *.example.com are copied into the
  // virtual host for a.example.com. The copies count against the budget too. Counting them needs every hostname: those
  // of listeners, of redirects to HTTPS, and of the routes that fit so far.
  const budgetedHttp = routeCollections(budgeted.http);
  const ofListeners = derive("httpListenerHosts", gateways.checked, listenerHosts);
  const redirects = new HttpsRedirects(gateways.checked, secrets, budgetedHttp);
  const copies = new RouteCopies(budgets, [ofListeners, ...redirects.hosts], budgetedHttp);
  const http = withRoomForCopies(copies.refusals, budgeted.http);

  return {
    http: routeCollections(http),
    streams: routeCollections(budgeted.streams),
    byKind: { ...http, ...budgeted.streams } as RouteStage["byKind"],
    budgets,
    budgetMeter: new BudgetMeter(budgets, gateways, budgeted.admission, copies),
    ofListeners,
    redirects,
    copies,
  };
}

function translateSources<Rule>(sources: readonly RouteSource<Rule>[], inputs: RouteInputs): RoutesByKind<Rule> {
  return Object.fromEntries(sources.map((source) => [source.kind, source.translate(inputs)]));
}
