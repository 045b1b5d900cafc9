// Admits HTTP and gRPC routes to their Gateways: first for what each takes on its own hostnames, then for its copies.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import type { Index } from "../../collection/index.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { idOf, type Route } from "../routes.ts";
import type { Budget } from "./budget.ts";
import { checkpointWeights, type Claim, claimsOf } from "./claims.ts";
import { refusalsOf } from "./ledger.ts";
import { type Refusal, refuse } from "./refusal.ts";

/** The HTTPRoutes and the GRPCRoutes. */
export type HttpRoutes = readonly [Collection<Route<HttpRule>>, Collection<Route<HttpRule>>];

/** The routes again, each without the Gateways on which its namespace has no room for it. */
export function withinBudget(
  budgets: Collection<Budget>,
  checkpoints: Collection<CheckpointDefinition>,
  routes: HttpRoutes,
): HttpRoutes {
  const weights = checkpointWeights(checkpoints);
  const claimsIn = (kind: string, source: HttpRoutes[number]): Collection<readonly Claim[]> =>
    derive(`${kind}Claims`, source, (route, read) => claimsOf(route, weights, read));
  const claims: Sources<readonly Claim[]> = [claimsIn("HTTPRoute", routes[0]), claimsIn("GRPCRoute", routes[1])];
  return withRefusals("budgeted", refusalsOf(claims, budgets), routes);
}

export function withRefusals(stage: string, refusals: Index<Refusal>, [http, grpc]: HttpRoutes): HttpRoutes {
  const applied = (name: string, source: HttpRoutes[number]): HttpRoutes[number] =>
    derive(name, source, (route, read) => read.lookup(refusals, idOf(route)).reduce(refuse, route));
  return [applied(`${stage}HTTPRoutes`, http), applied(`${stage}GRPCRoutes`, grpc)];
}
