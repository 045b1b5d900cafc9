// Defines GRPCRoute as a kind of route for the translator. A gRPC call is an HTTP/2 request for /SERVICE/METHOD, so a
// match on a service and a method becomes a match on the path. The rest is shared with HTTPRoute, in ../http/rules.ts.
import type { GRPCRouteMatch, GRPCRouteMethod, HTTPRouteMatch } from "../../../../api/gateway/types.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { Problem } from "../../../object/problem.ts";
import { regexFault } from "../../regex/regex.ts";
import { checkPatterns, matchAsWritten, translateMatch, withoutBadPatterns } from "../http/matches.ts";
import { httpKind } from "../http/rules.ts";

/** How a GRPCRoute's rules are translated. `HttpKind` in ../http/rules.ts describes each field. */
export const GRPC_ROUTE = httpKind<GRPCRouteMatch>({
  name: "GRPCRoute",
  protocol: "h2c",
  everyRequest: {},
  // A gRPC client gets this as UNAVAILABLE.
  errorStatus: 503,
  translateMatch({ method, headers }, field) {
    // Each pattern must be valid by itself. Once the two are joined into one path pattern, an unbalanced parenthesis
    // could escape its own part.
    const parts = method?.type === "RegularExpression" ? [method.service, method.method] : [];
    const patterns = parts.filter((pattern) => pattern !== undefined);
    const match = checkPatterns(patterns, field) ?? translateMatch({ path: pathOf(method), headers }, field);
    return match instanceof Problem ? match : { ...match, grpc: lengthsOf(method) };
  },
  asWritten: ({ method, headers }) => ({
    ...matchAsWritten({ path: pathOf(method), headers }),
    grpc: lengthsOf(method),
  }),
  // A refused rule that denies requests drops its invalid patterns, so as to match all that it may have been meant for.
  widen: ({ method, headers }) => ({
    method: method?.type === "RegularExpression" ? usablePart(method) : method,
    headers: withoutBadPatterns(headers),
  }),
});

/** Returns the lengths of the service and the method, by which the Gateway API ranks gRPC matches. */
function lengthsOf(method: GRPCRouteMethod | undefined): NonNullable<HttpMatch["grpc"]> {
  return { serviceLength: method?.service?.length ?? 0, methodLength: method?.method?.length ?? 0 };
}

/**
 * Leaves out each pattern that Envoy could not use. If the two are too large only when joined, the method's is dropped
 * first, and then the service's.
 */
function usablePart({ type, service, method }: GRPCRouteMethod): GRPCRouteMethod {
  const usable = (pattern?: string): string | undefined => (pattern && regexFault(pattern) ? undefined : pattern);
  const both = { type, service: usable(service), method: usable(method) };
  const serviceOnly = { type, service: both.service };
  return [both, serviceOnly].find((candidate) => !regexFault(pathOf(candidate).value)) ?? { type };
}

/** Matches a ^ at the start of a pattern, and an unescaped $ at its end. */
const ANCHORS = /^\^|(?<!\\)\$$/g;

/** Returns the match on the path /SERVICE/METHOD. A part that is left out matches any name. */
function pathOf({ type, service, method }: GRPCRouteMethod = { type: "Exact" }): HTTPRouteMatch["path"] {
  if (type === "RegularExpression") {
    // An anchor at either end of a part would now stand in the middle of the path, so it is dropped.
    const part = (pattern?: string): string => `(?:${(pattern || "[^/]+").replace(ANCHORS, "")})`;
    return { type, value: `/${part(service)}/${part(method)}` };
  }
  if (!method) return { type: "PathPrefix", value: `/${service ?? ""}` };
  return service ? { type, value: `/${service}/${method}` } : { type: "RegularExpression", value: `/[^/]+/${method}` };
}
