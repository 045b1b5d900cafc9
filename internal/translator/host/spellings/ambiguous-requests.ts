// Describes, as conditions that Envoy can match, the requests that a backend could read otherwise than Envoy does.
// For a rule on `DELETE /admin`, those include `DELETE /Admin` and a POST with `X-HTTP-Method-Override: DELETE`.
// copies.ts and shared-refusals.ts put these conditions on the rules that they add. In this file, `sent` is the match
// that Envoy sees a request meet, and `wanted` is the match that a backend might take it to meet.
import { onceEach } from "../../../collection/once-each.ts";
import { Reused } from "../../../collection/reused.ts";
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { pathAsSent } from "./as-sent.ts";
import { anyTextBut, quoted } from "./pattern-building.ts";
import { PathSpellings, pathSpellings, Spellings, withRepeatedParameter } from "./patterns.ts";

/** Conditions on a request, all of which must hold. Envoy has no "or", so each alternative needs a rule of its own. */
export type Conditions = readonly ValueMatch[];

/** With one of these headers, many frameworks take a POST for the method that the header names. */
const METHOD_OVERRIDE_HEADERS = ["x-http-method-override", "x-http-method", "x-method-override"];

/** Returns the condition that the `:path` header, which includes the query, matches a regular expression. */
export function pathCondition(pattern: string): ValueMatch {
  return { name: ":path", type: "regex", value: pattern };
}

/** Returns the condition that the method is one of these, in any case. */
export function methodCondition(methods: readonly string[]): ValueMatch {
  return { name: ":method", type: "regex", value: `(?i)${methods.join("|")}` };
}

/**
 * Returns the ways in which a request that `sent` matches could be read as one that `wanted` does. Each "way" is one
 * set of conditions. `spellings` builds the patterns for other ways to write a path or a query.
 */
export function waysToBeReadAs(wanted: HttpMatch, sent: HttpMatch, spellings: Spellings): Conditions[] {
  const conditions = conditionsApartFromMethod(wanted, spellings);
  // `[[]]` is a single way with no conditions.
  const waysOfMethod = wanted.method ? waysToBeReadAsMethod(wanted.method, sent.method) : [[]];
  return waysOfMethod.map((ofMethod) => [...ofMethod, ...conditions]);
}

/** Memoizes by the identity of a match, so that its conditions stay the same objects. */
const CONDITIONS = new Reused<Conditions>();

/** A gRPC server also takes `application/grpc;x` and gRPC-Web, which Envoy's own gRPC match does not. */
const ANY_GRPC_CONTENT_TYPE: ValueMatch = { name: "content-type", type: "regex", value: "(?i)application/grpc.*" };

/** Returns what a request has if it could be read as meeting the match, whatever its method. */
export function conditionsApartFromMethod(wanted: HttpMatch, spellings: Spellings): Conditions {
  const { path, headers = [], queryParams = [], also = [] } = wanted;
  return CONDITIONS.get(wanted, spellings, [], () => [
    ...(isAnyPath(path) ? [] : [pathCondition(spellings.anySpellingOf(path))]),
    ...headers.map(anySpellingOfHeader),
    ...queryParams.map((parameter) => pathCondition(spellings.withParameter(parameter))),
    ...(wanted.grpc ? [ANY_GRPC_CONTENT_TYPE] : []),
    ...also,
  ]);
}

/**
 * Returns the ways in which a request that `sent` matches could be read as one that it does not, and so as belonging to
 * a `later` rule. For example, `/files/[^/]+` matches `/files/a%2Fsecret`, which a backend may read as
 * `/files/a/secret`.
 */
export function waysToBeReadOutside(sent: HttpMatch, later: HttpMatch, paths: PathSpellings): Conditions[] {
  const ways: Conditions[] = [];
  if (canDecodeOutside(sent.path)) {
    ways.push([pathCondition(paths.withHiddenSeparator())]);
    // A path that does not match `later` as it is sent can get there only by being decoded.
    if (!isAnyPath(later.path)) ways.push([{ ...pathCondition(pathAsSent(later.path)), inverted: true }]);
  }
  for (const { condition } of ambiguousValues(sent)) ways.push([condition]);
  if (sent.method === "POST") ways.push(...ANY_METHOD_OVERRIDE);
  return ways;
}

/** Matches patterns such as `/api/.*` and `^/api(/.*)?$`, which take all that a path below them can be decoded to. */
const LIKE_A_PREFIX = /^(\(\?i\))?\^?[\w/~-]*(\.\*|\(\/\.\*\)\?)\$?$/;

/** Whether a path that the match takes could be decoded to one that it does not. */
export function canDecodeOutside({ type, value }: HttpMatch["path"]): boolean {
  return type === "regex" && !LIKE_A_PREFIX.test(value);
}

/** A way in which a request can meet a match on a header or a query parameter, while a backend reads another value. */
interface AmbiguousValue {
  /** The match on that one header or parameter. */
  readonly match: Pick<HttpMatch, "headers" | "queryParams">;
  /** What such a request has: a second value of the header or parameter. */
  readonly condition: ValueMatch;
}

/** Returns one entry for each exact header match and each query match. */
export const ambiguousValues = onceEach(({ headers = [], queryParams = [] }: HttpMatch): readonly AmbiguousValue[] => {
  // Envoy takes any one line of a repeated header, and a backend the first, the last or all.
  const inHeaders = headers
    .filter(({ type }) => type === "exact")
    .map((header): AmbiguousValue => ({
      match: { headers: [header] },
      condition: { name: header.name, type: "regex", value: anyTextBut(header.value) },
    }));
  const inQuery = queryParams.map((parameter) => ({
    match: { queryParams: [parameter] },
    condition: pathCondition(withRepeatedParameter(parameter.name)),
  }));
  return [...inHeaders, ...inQuery];
});

/** The ways in which a request can name any method as an override. */
export const ANY_METHOD_OVERRIDE = waysToOverrideMethod(".+");

function isAnyPath({ type, value }: HttpMatch["path"]): boolean {
  return type === "prefix" && value === "";
}

/** Returns the methods that run a backend's handler for `wanted`. A HEAD runs the handler for GET. */
export function methodsReadAs(wanted: string): string[] {
  return wanted === "GET" ? ["GET", "HEAD"] : [wanted];
}

/** Caches `waysToBeReadAsMethod` by its two arguments. The CRDs admit only nine methods, so this stays small. */
const WAYS_BY_METHODS = new Map<string, Conditions[]>();

/**
 * Returns the ways in which a backend could take a request's method for `wanted`. `sent` is undefined if the rule that
 * gets the request takes any method.
 */
function waysToBeReadAsMethod(wanted: string, sent: string | undefined): Conditions[] {
  const key = `${wanted} ${sent}`;
  const known = WAYS_BY_METHODS.get(key);
  if (known) return known;

  const methods = methodsReadAs(wanted);
  const ways: Conditions[] = [];
  if (!sent || methods.includes(sent)) ways.push([methodCondition(methods)]);
  const canBeOverridden = wanted !== "POST" && (sent ?? "POST") === "POST";
  if (canBeOverridden)
    for (const override of waysToOverrideMethod(methods.join("|"))) ways.push([methodCondition(["POST"]), ...override]);
  WAYS_BY_METHODS.set(key, ways);
  return ways;
}

/** Returns the ways in which a request names, as an override, a method that matches the regular expression. */
function waysToOverrideMethod(pattern: string): Conditions[] {
  const inHeaders = METHOD_OVERRIDE_HEADERS.map((name) => [
    anySpellingOfHeader({ name, type: "regex", value: pattern }),
  ]);
  // The argument says whether `%2F` stays escaped in a path, which does not matter in a query.
  const inQuery = pathSpellings(false).withParameter({ name: "_method", type: "regex", value: pattern });
  return [...inHeaders, [pathCondition(inQuery)]];
}

/**
 * Widens a header match to any case, and to any item of a list, since a backend cannot tell a list from repeated lines.
 * A Host is no list, but may have a final dot and a port.
 */
function anySpellingOfHeader({ name, type, value }: ValueMatch): ValueMatch {
  const text = type === "regex" ? withQuotationClosed(value) : quoted(value);
  const pattern = name === "host" ? String.raw`(?:${text})\.?(?::\d*)?` : String.raw`(?:.*,\s*)?(?:${text})(?:\s*,.*)?`;
  return { name, type: "regex", value: `(?i)${pattern}` };
}

/** Closes a `\Q` that a pattern leaves open, which would otherwise swallow what is put after the pattern. */
function withQuotationClosed(pattern: string): string {
  // Finds each `\Q...\E` quotation and each other escape, and keeps the last.
  const lastEscape = pattern.match(/\\Q.*?(?:\\E|$)|\\./gs)?.at(-1) ?? "";
  const isOpen = lastEscape.startsWith(String.raw`\Q`) && !lastEscape.endsWith(String.raw`\E`);
  return isOpen ? String.raw`${pattern}\E` : pattern;
}
