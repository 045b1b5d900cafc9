import type { Any } from "@bufbuild/protobuf/wkt";
import { CorsPolicySchema, CorsSchema } from "../../../api/envoy/envoy/extensions/filters/http/cors/v3/cors_pb.ts";
import type { Cors } from "../../ir/http.ts";
import { extension, pack } from "./common.ts";
import { stringMatcher } from "./matches.ts";

/** Always in the chain, so that a route with CORS changes no listener. Without a route's settings it does nothing. */
export const CORS_FILTER = extension("envoy.filters.http.cors", CorsSchema, {});

export function corsSettings({
  origins,
  methods,
  headers,
  exposeHeaders,
  credentials,
  maxAgeSeconds,
}: Cors): Record<string, Any> {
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
  return { [CORS_FILTER.name]: policy };
}

/** The CRDs let nothing into an origin that a pattern would read as special, but for dots and the wildcard. */
function wildcardPattern(origin: string): string {
  return origin.replaceAll(".", String.raw`\.`).replaceAll("*", ".+");
}
