// Translates the matches of an HTTPRoute's rule (path, method, headers and query) to the IR, and checks their regular
// expressions. It also has the helpers that bring a path into the form in which Envoy compares it.
import type { HTTPRouteHeader, HTTPRouteMatch } from "../../../../api/gateway/types.ts";
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { combine, Problem } from "../../../object/problem.ts";
import { abridged } from "../../regex/pattern-text.ts";
import { withoutLookahead } from "../../regex/lookahead.ts";
import { regexFault } from "../../regex/regex.ts";

const TYPES = { Exact: "exact", PathPrefix: "prefix", RegularExpression: "regex" } as const;

/**
 * Translates a match without checking its patterns,
 * so the result serves to rank the match but may not be sent to Envoy.
 */
export function matchAsWritten({ path, method, headers, queryParams }: HTTPRouteMatch): HttpMatch {
  const inLowerCase = headers?.map((header) => ({ ...header, name: header.name.toLowerCase() }));
  return {
    path: { type: TYPES[path.type], value: pathValue(path) },
    method,
    headers: inLowerCase && firstOfEachName(inLowerCase).map(valueMatch),
    queryParams: queryParams?.map(valueMatch),
  };
}

/** Translates a match, or returns the problems with its patterns. */
export function translateMatch(written: HTTPRouteMatch, field: Field): HttpMatch | Problem {
  const asWritten = matchAsWritten(written);
  const { type, value } = asWritten.path;
  const match = type === "regex" ? { ...asWritten, path: { type, value: withoutLookahead(value) } } : asWritten;
  const conditions = [match.path, ...(match.headers ?? []), ...(match.queryParams ?? [])];
  const patterns = conditions.filter((each) => each.type === "regex").map((each) => each.value);
  return checkPatterns(patterns, field) ?? match;
}

/** Returns one problem for all the patterns that Envoy could not use, or undefined if there are none. */
export function checkPatterns(patterns: readonly string[], field: Field): Problem | undefined {
  return combine(
    patterns.flatMap((pattern) => {
      const fault = regexFault(pattern);
      if (!fault) return [];
      const quoted = JSON.stringify(abridged(pattern));
      return new Problem(
        field,
        "UnsupportedValue",
        `${field} has the pattern ${quoted}, which cannot be used: ${fault}. Correct it, in RE2 syntax.`,
      );
    }),
  );
}

/**
 * Returns a match for all the requests that a match with an invalid pattern may have been meant for. It is for a
 * refused rule that denies requests, which must not fall through to another rule. An invalid pattern for a header or
 * the query is left out, and one for the path becomes its literal start: `/admin/(` matches all of `/admin/`.
 */
export function widenMatch(match: HTTPRouteMatch): HTTPRouteMatch {
  const { path, headers, queryParams } = match;
  const value = isBadPattern({ ...path, value: withoutLookahead(path.value) })
    ? String.raw`\Q${literalStartOf(path.value)}\E.*`
    : path.value;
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

/** Leaves out the header or query matches whose patterns Envoy could not use. */
export function withoutBadPatterns<T extends Comparison>(comparisons: readonly T[] | undefined): T[] | undefined {
  return comparisons?.filter((comparison) => !isBadPattern(comparison));
}

/**
 * Returns up to 200 characters of literal text that every match of the pattern begins with, even if the pattern is
 * malformed. A top-level alternation (`a|b`) has none. The text stops before a character with the quantifier ?, * or {.
 */
export function literalStartOf(pattern: string): string {
  let depth = 0;
  // An escaped character is matched as one token, so that it is not taken for a parenthesis or a bar.
  for (const [token] of pattern.matchAll(/\\.|[()|]/gs)) {
    if (token === "(") depth++;
    if (token === ")") depth--;
    if (token === "|" && depth <= 0) return "";
  }
  // After an optional ^, this takes the plain path characters that no such quantifier follows.
  return /^\^?((?:[\w/~-](?![?*{])){0,200})/.exec(pattern)?.[1] ?? "";
}

/** Returns a match's path in the normalized form in which it is compared. A pattern stays as it is written. */
function pathValue({ type, value }: HTTPRouteMatch["path"]): string {
  if (type === "RegularExpression") return value;
  const decoded = withCapitalEscapes(withoutNeedlessEscapes(value));
  return type === "PathPrefix" ? trimSlash(decoded) : decoded;
}

/**
 * Decodes the escapes of characters that need none, such as %7E for ~. Envoy does so to a request before it matches.
 */
export function withoutNeedlessEscapes(path: string): string {
  return path.replace(/%[0-7][0-9a-f]/gi, (escape) => /[\w.~-]/.exec(decodeURIComponent(escape))?.[0] ?? escape);
}

/** Writes %c3 as %C3. The case of an escape's digits means nothing: browsers send capitals, and curl small letters. */
export function withCapitalEscapes(path: string): string {
  return path.replace(/%[0-9a-f]{2}/gi, (escape) => escape.toUpperCase());
}

function valueMatch({ name, type, value }: HTTPRouteHeader): ValueMatch {
  return { name, type: TYPES[type], value };
}

/** Drops a final slash, which the Gateway API ignores in a prefix. */
export function trimSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** Keeps only the first of entries whose header names differ in nothing but case, as the Gateway API requires. */
export function firstOfEachName<T extends { readonly name: string }>(entries: readonly T[]): T[] {
  const names = entries.map(({ name }) => name.toLowerCase());
  return entries.filter(({ name }, index) => names.indexOf(name.toLowerCase()) === index);
}

/** Whether the match takes every request: it has the empty prefix, and no other condition. */
export function matchesAll({ path, method, headers = [], queryParams = [], ...rest }: HttpMatch): boolean {
  const conditions = [path.value, method, ...headers, ...queryParams, ...Object.values(rest)];
  return path.type === "prefix" && !conditions.some(Boolean);
}

/** Matches an absolute path as RFC 3986 has it, or the empty text. The CRDs let any text through. */
export const PATH = /^(?:\/(?:[A-Za-z0-9/._~!$&'()*+,;=:@-]|%[0-9a-fA-F]{2})*)?$/;
