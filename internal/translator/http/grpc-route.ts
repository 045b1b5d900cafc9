import type { GRPCRouteMatch, GRPCRouteMethod, HTTPRouteMatch } from "../../../api/gateway/types.ts";
import type { HttpMatch } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import { regexFault } from "../regex.ts";
import { checkPatterns, matchAsWritten, translateMatch, withoutBadPatterns } from "./matches.ts";
import { httpKind } from "./rules.ts";

export const GRPC_ROUTE = httpKind<GRPCRouteMatch>({
  name: "GRPCRoute",
  protocol: "h2c",
  everyRequest: {},
  // A gRPC client gets this as UNAVAILABLE.
  errorStatus: 503,
  translateMatch({ method, headers }, field) {
    // Each pattern must stand alone, or a stray parenthesis could reach outside its part of the path.
    const patterns =
      method?.type === "RegularExpression" ? [method.service, method.method].flatMap((each) => each ?? []) : [];
    const match = checkPatterns(patterns, field) ?? translateMatch({ path: pathOf(method), headers }, field);
    return match instanceof Problem ? match : { ...match, grpc: lengthsOf(method) };
  },
  asWritten: ({ method, headers }) => ({
    ...matchAsWritten({ path: pathOf(method), headers }),
    grpc: lengthsOf(method),
  }),
  widen: ({ method, headers }) => ({
    method: method?.type === "RegularExpression" ? usablePart(method) : method,
    headers: withoutBadPatterns(headers),
  }),
});

function lengthsOf(method: GRPCRouteMethod | undefined): NonNullable<HttpMatch["grpc"]> {
  return { serviceLength: method?.service?.length ?? 0, methodLength: method?.method?.length ?? 0 };
}

/** Two patterns that can each be used may be too large together. */
function usablePart({ type, service, method }: GRPCRouteMethod): GRPCRouteMethod {
  const usable = (pattern?: string): string | undefined => (pattern && regexFault(pattern) ? undefined : pattern);
  const both = { type, service: usable(service), method: usable(method) };
  return [both, { type, service: both.service }].find((each) => !regexFault(pathOf(each).value)) ?? { type };
}

/** A gRPC call's path is /SERVICE/METHOD. */
function pathOf({ type, service, method }: GRPCRouteMethod = { type: "Exact" }): HTTPRouteMatch["path"] {
  if (type === "RegularExpression") {
    const part = (pattern?: string): string => `(?:${(pattern || "[^/]+").replace(/^\^|(?<!\\)\$$/g, "")})`;
    return { type, value: `/${part(service)}/${part(method)}` };
  }
  if (!method) return { type: "PathPrefix", value: `/${service ?? ""}` };
  return service ? { type, value: `/${service}/${method}` } : { type: "RegularExpression", value: `/[^/]+/${method}` };
}
