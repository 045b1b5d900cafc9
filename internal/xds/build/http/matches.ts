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

/** Behind a trusted load balancer that ends TLS, the header says https. */
const INSECURE: Init<typeof HeaderMatcherSchema>[] = [
  headerMatcher({ name: "x-forwarded-proto", type: "exact", value: "http" }),
  {
    name: ":path",
    headerMatchSpecifier: { case: "stringMatch", value: { matchPattern: { case: "prefix", value: ACME_PREFIX } } },
    invertMatch: true,
  },
];

/** Envoy takes `shop.test:80@other.test` for shop.test with a port, and a backend for other.test. It matches no route. */
const WITHOUT_USER: Init<typeof HeaderMatcherSchema> = {
  name: ":authority",
  headerMatchSpecifier: { case: "stringMatch", value: { matchPattern: { case: "contains", value: "@" } } },
  invertMatch: true,
};

export function routeMatch(match: HttpMatch): RouteMatch {
  const { path, queryParams = [], grpc, insecure, upTo } = match;
  return {
    pathSpecifier: pathSpecifier(path),
    grpc: grpc && {},
    runtimeFraction: upTo ? fraction(upTo) : undefined,
    headers: [...headerConditions(match).map(headerMatcher), ...(insecure ? INSECURE : []), WITHOUT_USER],
    queryParameters: queryParams.map((each) => ({
      name: each.name,
      queryParameterMatchSpecifier: { case: "stringMatch", value: stringMatcher(each) },
    })),
  };
}

export function headerMatcher(match: ValueMatch): Init<typeof HeaderMatcherSchema> {
  const { name, inverted } = match;
  return { name, headerMatchSpecifier: { case: "stringMatch", value: stringMatcher(match) }, invertMatch: inverted };
}

function pathSpecifier({ type, value }: HttpMatch["path"]): RouteMatch["pathSpecifier"] {
  // Envoy's merging leaves two slashes in a path that has nothing else.
  if (type === "exact" && value === "/") return { case: "safeRegex", value: { regex: "//?" } };
  if (type === "regex") return { case: "safeRegex", value: { regex: value } };
  if (hasLetterInEscape(value))
    return { case: "safeRegex", value: { regex: patternOfPath(value) + (type === "prefix" ? "(?:/.*)?" : "") } };
  if (type === "exact") return { case: "path", value };
  return value === "" ? { case: "prefix", value: "/" } : { case: "pathSeparatedPrefix", value };
}

/** Such a path has several spellings, which only a pattern can match. */
export function hasLetterInEscape(path: string): boolean {
  return /%[A-F]|%\d[A-F]/.test(path);
}

/** Matches the path, with its escapes in either case. */
export function patternOfPath(path: string): string {
  return `\\Q${path.replace(/(%[0-9A-F]{2})+/g, String.raw`\E(?i:$&)\Q`)}\\E`;
}

export function stringMatcher({ type, value }: Omit<ValueMatch, "name">): Init<typeof StringMatcherSchema> {
  return { matchPattern: type === "exact" ? { case: "exact", value } : { case: "safeRegex", value: { regex: value } } };
}

/** Header names, in any case. */
export function anyOf(names: readonly string[]): Init<typeof ListStringMatcherSchema> | undefined {
  return names.length > 0
    ? { patterns: names.map((value) => ({ matchPattern: { case: "exact", value }, ignoreCase: true })) }
    : undefined;
}
