// Translates the CORS filter of an HTTPRoute, and makes the extra rule that some routes need to
// answer preflight requests.
import type { HTTPRouteCors } from "../../../../api/gateway/types.ts";
import type { Cors, Forward, HttpMatch, HttpRule } from "../../../ir/http.ts";
import { DEFAULTS } from "../../defaults.ts";
import { locksCorsHeaders } from "../../policy/traffic/locked-headers.ts";
import type { RouteFilter } from "./filter.ts";

export const CORS: RouteFilter<"cors"> = {
  name: "cors",
  translate: (spec, { rule }) => (rule.policy?.locks?.some(locksCorsHeaders) ? {} : { cors: translateCors(spec) }),
};

function translateCors(spec: HTTPRouteCors): Cors {
  const {
    allowOrigins = [],
    allowMethods = [],
    allowHeaders = [],
    exposeHeaders = [],
    allowCredentials = false,
  } = spec;
  return {
    origins: allowOrigins.map(asBrowserSendsIt),
    methods: allowMethods,
    headers: allowHeaders,
    // With credentials, the spec forbids the wildcard, which a browser would take for a header's name.
    exposeHeaders: exposeHeaders.filter((name) => !allowCredentials || name !== "*"),
    credentials: allowCredentials,
    maxAgeSeconds: spec.maxAge,
  };
}

/** Writes an origin as a browser sends it: in lower case, and without the scheme's default port. */
function asBrowserSendsIt(origin: string): string {
  return origin.toLowerCase().replace(/^(http:.*):80$|^(https:.*):443$/, "$1$2");
}

/**
 * Returns an extra rule that answers the preflights of one match, or none if the match's own `rules` can. An extra rule
 * is needed if the match asks for a method or headers, since a preflight has neither the method nor the headers of the
 * request that it announces. It is also needed if the rules redirect or respond directly, since Envoy answers a
 * preflight only on a route that forwards.
 */
export function preflightRules(match: HttpMatch, rules: readonly HttpRule[]): HttpRule[] {
  const rule = rules.find(({ cors }) => cors);
  if (!rule) return [];
  const matchesPreflights = !match.method && !match.headers?.length;
  if (matchesPreflights && rule.action.type === "forward") return [];
  const { origin, cors, responseHeaders } = rule;
  return [{ origin, match: { ...match, preflight: true }, action: preflightAction(), cors, responseHeaders }];
}

/**
 * Returns the action of a rule for preflights. It forwards, or Envoy's CORS filter would not answer,
 * but it has no backend.
 */
export function preflightAction(): Forward {
  return { type: "forward", shares: [{ weight: 1 }], retry: DEFAULTS.retry };
}
