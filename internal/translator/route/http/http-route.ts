// Defines HTTPRoute as a kind of route for the translator. Only its matches and its error status are its own: rules.ts
// has the rest, which it shares with GRPCRoute.
import type { HTTPRouteMatch } from "../../../../api/gateway/types.ts";
import { matchAsWritten, translateMatch, widenMatch } from "./matches.ts";
import { httpKind } from "./rules.ts";

/** How an HTTPRoute's rules are translated. `HttpKind` in rules.ts describes each field. */
export const HTTP_ROUTE = httpKind<HTTPRouteMatch>({
  name: "HTTPRoute",
  protocol: "http1",
  everyRequest: { path: { type: "PathPrefix", value: "/" } },
  errorStatus: 500,
  translateMatch,
  asWritten: matchAsWritten,
  widen: widenMatch,
});

/** The route kind of the HTTPRoutes that ../../ingress makes from an Ingress. Messages name a rule by its path. */
export const INGRESS_ROUTE: typeof HTTP_ROUTE = {
  ...HTTP_ROUTE,
  name: "Ingress",
  describeRule: ({ matches }) => `paths[${matches?.[0]?.path.value}]`,
};
