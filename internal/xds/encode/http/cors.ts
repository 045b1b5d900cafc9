// Encodes a rule's CORS filter. Envoy's own filter answers preflights and adds the headers on routes that forward.
// Routes that answer by themselves get a copy that adds those headers.
//
// `HttpFilter` (filter.ts) describes it: `inGroup` goes into the filter chain of every listener, and the `on...`
// methods give the `typed_per_filter_config` for a route, a virtual host or a whole Gateway.
import { create } from "@bufbuild/protobuf";
import {
  HeaderValueOption_HeaderAppendAction as AppendAction,
  HeaderValueOptionSchema,
} from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { HeaderMatcherSchema, RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { CorsPolicySchema, CorsSchema } from "../../../../api/envoy/envoy/extensions/filters/http/cors/v3/cors_pb.ts";
import type { Cors } from "../../../ir/http.ts";
import { copyOf, extension, type Init, literal, pack } from "../common.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";
import { headerMatcher, stringMatcher } from "./matches.ts";

const FILTER = extension("envoy.filters.http.cors", CorsSchema, {});

export const CORS: HttpFilter = { inGroup: [FILTER], onRoute: ({ cors }) => cors && corsSettings(cors) };

function corsSettings({ origins, methods, headers, exposeHeaders, credentials, maxAgeSeconds }: Cors): FilterSettings {
  const policy = pack(CorsPolicySchema, {
    allowOriginStringMatch: origins.map((origin) =>
      stringMatcher(
        origin.includes("*") ? { type: "regex", value: wildcardPattern(origin) } : { type: "exact", value: origin },
      ),
    ),
    allowMethods: methods.join(", "),
    allowHeaders: headers.join(", "),
    exposeHeaders: exposeHeaders.join(", "),
    allowCredentials: credentials,
    maxAge: String(maxAgeSeconds),
    forwardNotMatchingPreflights: false,
  });
  return { [FILTER.name]: policy };
}

/**
 * Envoy's filter skips a route that answers by itself, such as a redirect. For such a route, this puts a copy before it
 * that matches the allowed origins and adds the CORS headers.
 */
export function withCorsHeaders(route: Init<typeof RouteSchema>, cors: Cors | undefined): Init<typeof RouteSchema>[] {
  if (!cors?.origins.length || route.action?.case === "route") return [route];
  const copy = copyOf(RouteSchema, route);
  const allowed = headerMatcher({ name: "origin", type: "regex", value: cors.origins.map(wildcardPattern).join("|") });
  copy.match?.headers.push(create(HeaderMatcherSchema, allowed));
  // Envoy leaves out a header whose value is empty.
  const headers = {
    "access-control-allow-origin": "%REQ(origin)%",
    "access-control-allow-credentials": cors.credentials ? "true" : "",
    "access-control-expose-headers": literal(cors.exposeHeaders.join(", ")),
  };
  const appendAction = AppendAction.OVERWRITE_IF_EXISTS_OR_ADD;
  for (const [key, value] of Object.entries(headers))
    copy.responseHeadersToAdd.push(create(HeaderValueOptionSchema, { header: { key, value }, appendAction }));
  return [copy, route];
}

/** Returns an origin as a regular expression. The CRDs let nothing special into an origin but dots and the wildcard. */
function wildcardPattern(origin: string): string {
  return origin.replaceAll(".", String.raw`\.`).replaceAll("*", ".+");
}
