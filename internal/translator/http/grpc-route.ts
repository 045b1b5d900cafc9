import type { GRPCRouteMatch, GRPCRouteMethod, HTTPRouteMatch } from "../../../api/gateway/types.ts";
import { Problem } from "../conditions.ts";
import { regexFault } from "../regex.ts";
import { checkPatterns, translateMatch, withoutBadPatterns } from "./matches.ts";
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
    if (match instanceof Problem) return match;
    return {
      ...match,
      grpc: { serviceLength: method?.service?.length ?? 0, methodLength: method?.method?.length ?? 0 },
    };
  },
  widen({ method, headers }) {
    const usable = (pattern?: string): string | undefined => (pattern && regexFault(pattern) ? undefined : pattern);
    const isPattern = method?.type === "RegularExpression";
    return {
      method: isPattern ? { ...method, service: usable(method.service), method: usable(method.method) } : method,
      headers: withoutBadPatterns(headers),
    };
  },
});

/** A gRPC call's path is /SERVICE/METHOD. */
function pathOf({ type, service, method }: GRPCRouteMethod = { type: "Exact" }): HTTPRouteMatch["path"] {
  if (type === "RegularExpression") {
    const part = (pattern?: string): string => `(?:${(pattern || "[^/]+").replace(/^\^|(?<!\\)\$$/g, "")})`;
    return { type, value: `/${part(service)}/${part(method)}` };
  }
  if (!method) return { type: "PathPrefix", value: `/${service ?? ""}` };
  return service ? { type, value: `/${service}/${method}` } : { type: "RegularExpression", value: `/[^/]+/${method}` };
}
