import type { HTTPRouteHeader, HTTPRouteMatch } from "../../../api/gateway/types.ts";
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import { combine, Problem } from "../conditions.ts";
import { abridged } from "../regex-syntax.ts";
import { regexFault } from "../regex.ts";

const TYPES = { Exact: "exact", PathPrefix: "prefix", RegularExpression: "regex" } as const;

/** Its patterns are not checked. */
export function matchAsWritten({ path, method, headers, queryParams }: HTTPRouteMatch): HttpMatch {
  return {
    path: { type: TYPES[path.type], value: pathValue(path) },
    method,
    headers:
      headers && firstOfEachName(headers.map((each) => ({ ...each, name: each.name.toLowerCase() }))).map(valueMatch),
    queryParams: queryParams?.map(valueMatch),
  };
}

export function translateMatch(written: HTTPRouteMatch, field: string): HttpMatch | Problem {
  const match = matchAsWritten(written);
  const all = [match.path, ...(match.headers ?? []), ...(match.queryParams ?? [])];
  return (
    checkPatterns(
      all.flatMap(({ type, value }) => (type === "regex" ? value : [])),
      field,
    ) ?? match
  );
}

export function checkPatterns(patterns: readonly string[], field: string): Problem | undefined {
  return combine(
    patterns.flatMap((pattern) => {
      const fault = regexFault(pattern);
      if (!fault) return [];
      const quoted = JSON.stringify(abridged(pattern));
      return new Problem(
        "UnsupportedValue",
        `${field} has the pattern ${quoted}, which cannot be used: ${fault}. Correct it, in RE2 syntax.`,
      );
    }),
  );
}

/** Leaves out each bad pattern. One for the path gives way to the text that it begins with. */
export function widenMatch(match: HTTPRouteMatch): HTTPRouteMatch {
  const { path, headers, queryParams } = match;
  const value = isBadPattern(path) ? String.raw`\Q${literalStartOf(path.value)}\E.*` : path.value;
  return {
    ...match,
    path: { ...path, value },
    headers: withoutBadPatterns(headers),
    queryParams: withoutBadPatterns(queryParams),
  };
}

type Comparison = { readonly type: string; readonly value: string };

function isBadPattern({ type, value }: Comparison): boolean {
  return type === "RegularExpression" && !!regexFault(value);
}

export function withoutBadPatterns<T extends Comparison>(comparisons: readonly T[] | undefined): T[] | undefined {
  return comparisons?.filter((each) => !isBadPattern(each));
}

/** Empty if a bar outside all parentheses offers another start. */
export function literalStartOf(pattern: string): string {
  let depth = 0;
  for (const [token] of pattern.matchAll(/\\.|[()|]/gs)) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "|" && depth <= 0) return "";
  }
  return /^\^?((?:[\w/~-](?![?*{])){0,200})/.exec(pattern)?.[1] ?? "";
}

function pathValue({ type, value }: HTTPRouteMatch["path"]): string {
  if (type === "RegularExpression") return value;
  const decoded = withCapitalEscapes(withoutNeedlessEscapes(value));
  return type === "PathPrefix" ? trimSlash(decoded) : decoded;
}

/** Envoy decodes those of a request, such as %7E, before it matches. */
export function withoutNeedlessEscapes(path: string): string {
  return path.replace(/%[0-7][0-9a-f]/gi, (escape) => /[\w.~-]/.exec(decodeURIComponent(escape))?.[0] ?? escape);
}

/** The case of an escape's digits means nothing. Browsers send capitals, and curl small letters. */
export function withCapitalEscapes(path: string): string {
  return path.replace(/%[0-9a-f]{2}/gi, (escape) => escape.toUpperCase());
}

function valueMatch({ name, type, value }: HTTPRouteHeader): ValueMatch {
  return { name, type: TYPES[type], value };
}

/** The spec ignores a prefix's final slash. */
export function trimSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** Of entries whose header names differ only in case, the spec counts the first. */
export function firstOfEachName<T extends { readonly name: string }>(entries: readonly T[]): T[] {
  const names = entries.map(({ name }) => name.toLowerCase());
  return entries.filter(({ name }, index) => names.indexOf(name.toLowerCase()) === index);
}

// A GRPCRoute's match takes only gRPC requests, so it can go first without hiding an HTTPRoute's from any other.

export function matchesAll({ path, method, headers = [], queryParams = [], ...rest }: HttpMatch): boolean {
  const conditions = [path.value, method, ...headers, ...queryParams, ...Object.values(rest)];
  return path.type === "prefix" && !conditions.some(Boolean);
}
