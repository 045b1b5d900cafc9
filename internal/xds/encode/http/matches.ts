// Encodes a rule's match as an Envoy RouteMatch. It also has the helpers for header and string matchers that the other
// encoders use.
import type {
  HeaderMatcherSchema,
  RouteMatchSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type {
  ListStringMatcherSchema,
  StringMatcherSchema,
} from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { headerConditions } from "../../../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpMatch, type ValueMatch } from "../../../ir/http.ts";
import { fraction, type Init } from "../common.ts";

type RouteMatch = Init<typeof RouteMatchSchema>;

/**
 * The conditions of a redirect to HTTPS. Behind a trusted load balancer that ends TLS, X-Forwarded-Proto says https.
 */
const PLAIN_HTTP = headerMatcher({ name: "x-forwarded-proto", type: "exact", value: "http" });
const NOT_ACME: Init<typeof HeaderMatcherSchema> = {
  name: ":path",
  headerMatchSpecifier: { case: "stringMatch", value: { matchPattern: { case: "prefix", value: ACME_PREFIX } } },
  invertMatch: true,
};

/**
 * Every route has this condition, so a Host with `@` matches none. Envoy takes `shop.test:80@other.test` for shop.test
 * with a port, and a backend would take it for other.test.
 */
const WITHOUT_USER: Init<typeof HeaderMatcherSchema> = {
  name: ":authority",
  headerMatchSpecifier: { case: "stringMatch", value: { matchPattern: { case: "contains", value: "@" } } },
  invertMatch: true,
};

/** Returns the Envoy match, with the conditions that Postern adds to the rule's own. */
export function routeMatch(match: HttpMatch): RouteMatch {
  const { path, queryParams = [], grpc, insecure, includesAcme, upTo } = match;
  return {
    pathSpecifier: pathSpecifier(path),
    grpc: grpc && {},
    // The route takes a request only if Envoy's random number for it, out of a million, is below `upTo`.
    runtimeFraction: upTo ? fraction(upTo) : undefined,
    // `insecure` limits a redirect to HTTPS to the requests that came over plain HTTP.
    headers: [
      ...headerConditions(match).map(headerMatcher),
      ...(insecure ? [PLAIN_HTTP] : []),
      ...(insecure && !includesAcme ? [NOT_ACME] : []),
      WITHOUT_USER,
    ],
    queryParameters: queryParams.map((param) => ({
      name: param.name,
      queryParameterMatchSpecifier: { case: "stringMatch", value: stringMatcher(param) },
    })),
  };
}

/** Returns a matcher for one request header. */
export function headerMatcher(match: ValueMatch): Init<typeof HeaderMatcherSchema> {
  const { name, inverted } = match;
  return { name, headerMatchSpecifier: { case: "stringMatch", value: stringMatcher(match) }, invertMatch: inverted };
}

function pathSpecifier({ type, value }: HttpMatch["path"]): RouteMatch["pathSpecifier"] {
  if (type === "regex") return { case: "safeRegex", value: { regex: value } };
  if (hasLetterInEscape(value)) {
    const furtherSegments = type === "prefix" ? "(?:/.*)?" : "";
    return { case: "safeRegex", value: { regex: patternOfPath(value) + furtherSegments } };
  }
  if (type === "exact") return { case: "path", value };
  // The IR's prefixes have no final slash, so the empty one matches every path.
  return value === "" ? { case: "prefix", value: "/" } : { case: "pathSeparatedPrefix", value };
}

/** Whether the path has an escape such as %C3. A client may write that as %c3, so only a pattern can match the path. */
export function hasLetterInEscape(path: string): boolean {
  return /%[A-F]|%\d[A-F]/.test(path);
}

/**
 * Returns an RE2 pattern that matches the path literally, with its escapes in either case. For example,
 * `/a%C3b` gives `\Q/a\E(?i:%C3)\Qb\E`.
 */
export function patternOfPath(path: string): string {
  return `\\Q${path.replace(/(%[0-9A-F]{2})+/g, String.raw`\E(?i:$&)\Q`)}\\E`;
}

/** Returns a matcher for an exact text or a regular expression. */
export function stringMatcher({ type, value }: Omit<ValueMatch, "name">): Init<typeof StringMatcherSchema> {
  return { matchPattern: type === "exact" ? { case: "exact", value } : { case: "safeRegex", value: { regex: value } } };
}

/** Returns a matcher for these header names in any case, or undefined if there are none. */
export function anyOf(names: readonly string[]): Init<typeof ListStringMatcherSchema> | undefined {
  return names.length > 0
    ? { patterns: names.map((value) => ({ matchPattern: { case: "exact", value }, ignoreCase: true })) }
    : undefined;
}
