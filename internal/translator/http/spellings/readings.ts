// Which requests a backend could read otherwise than Envoy does. Each way is a list of conditions, all of which must hold.
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { Reused } from "../reused.ts";
import {
  exactly,
  otherThan,
  pathSpellings,
  type PathSpellings,
  quoted,
  type Spellings,
  withRepeatedParameter,
} from "./patterns.ts";

export type Conditions = readonly ValueMatch[];

/** With one of these, many frameworks take a POST for the method that it names. */
const METHOD_OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

export function onPath(value: string): ValueMatch {
  return { name: ":path", type: "regex", value };
}

/** The ways in which a request that `sent` matches could be read as one that `wanted` does. */
export function readingsAs(wanted: HttpMatch, sent: HttpMatch, spellings: Spellings): Conditions[] {
  const conditions = withoutMethod(wanted, spellings);
  const methods = wanted.method ? methodReadings(wanted.method, sent.method) : [[]];
  return methods.map((ofMethod) => [...ofMethod, ...conditions]);
}

const CONDITIONS = new Reused<Conditions>();

/** What a request has that could be read as meeting the match, whatever its method. */
export function withoutMethod(wanted: HttpMatch, spellings: Spellings): Conditions {
  const { path, headers = [], queryParams = [], also = [] } = wanted;
  return CONDITIONS.get(wanted, spellings, [], () => [
    ...(isAnyPath(path) ? [] : [onPath(spellings.anySpellingOf(path))]),
    ...headers.map(anySpellingOfHeader),
    ...queryParams.map((each) => onPath(spellings.withParameter(each))),
    ...(wanted.grpc ? [GRPC] : []),
    ...also,
  ]);
}

/** A gRPC server also takes `application/grpc;x` and gRPC-Web, which Envoy's match does not. */
const GRPC: ValueMatch = { name: "content-type", type: "regex", value: "(?i)application/grpc.*" };

/** Such as `/api/.*` and `^/api(/.*)?$`, which take all that a path below them can be decoded to. */
const LIKE_A_PREFIX = /^(\(\?i\))?\^?[\w/~-]*(\.\*|\(\/\.\*\)\?)\$?$/;

/** The ways in which a request that `sent` matches could be read as one that it does not, and so fall to `later`. */
export function departuresFrom(sent: HttpMatch, later: HttpMatch, paths: PathSpellings): Conditions[] {
  const ofPattern = (): Conditions[] => [
    [onPath(paths.withHiddenSeparator())],
    ...(isAnyPath(later.path) ? [] : [[{ ...onPath(exactly(later.path)), inverted: true }]]),
  ];
  return [
    ...(canBeLeft(sent.path) ? ofPattern() : []),
    ...valueDepartures(sent).map(({ departure }) => [departure]),
    ...(sent.method === "POST" ? ANY_OVERRIDE : []),
  ];
}

/** Whether a path that it matches could be decoded to one that it does not. */
export function canBeLeft({ type, value }: HttpMatch["path"]): boolean {
  return type === "regex" && !LIKE_A_PREFIX.test(value);
}

/** A header or query match, and what a request that meets it has if a backend could read another value there. */
export interface ValueDeparture {
  readonly match: Pick<HttpMatch, "headers" | "queryParams">;
  readonly departure: ValueMatch;
}

const VALUE_DEPARTURES = new WeakMap<HttpMatch, readonly ValueDeparture[]>();

export function valueDepartures(sent: HttpMatch): readonly ValueDeparture[] {
  const { headers = [], queryParams = [] } = sent;
  const departures = VALUE_DEPARTURES.get(sent) ?? [
    // Envoy takes any one line of a repeated header, and a backend the first, the last or all.
    ...headers
      .filter(({ type }) => type === "exact")
      .map((each): ValueDeparture => ({
        match: { headers: [each] },
        departure: { name: each.name, type: "regex", value: otherThan(each.value) },
      })),
    ...queryParams.map((each) => ({
      match: { queryParams: [each] },
      departure: onPath(withRepeatedParameter(each.name)),
    })),
  ];
  VALUE_DEPARTURES.set(sent, departures);
  return departures;
}

export const ANY_OVERRIDE = overrides(".+");

function isAnyPath({ type, value }: HttpMatch["path"]): boolean {
  return type === "prefix" && value === "";
}

/** A HEAD runs the handler for GET. */
export function methodsReadAs(wanted: string): string[] {
  return wanted === "GET" ? ["GET", "HEAD"] : [wanted];
}

export function methodAmong(names: readonly string[]): ValueMatch {
  return { name: ":method", type: "regex", value: `(?i)${names.join("|")}` };
}

/** The CRDs admit nine methods. */
const METHOD_READINGS = new Map<string, Conditions[]>();

function methodReadings(wanted: string, sent: string | undefined): Conditions[] {
  const key = `${wanted} ${sent}`;
  const methods = methodsReadAs(wanted);
  const mayBePost = wanted !== "POST" && (sent ?? "POST") === "POST";
  const readings = METHOD_READINGS.get(key) ?? [
    ...(!sent || methods.includes(sent) ? [[methodAmong(methods)]] : []),
    ...(mayBePost ? overrides(methods.join("|")).map((each) => [methodAmong(["POST"]), ...each]) : []),
  ];
  METHOD_READINGS.set(key, readings);
  return readings;
}

/** The ways in which a request names one of these methods, which are a pattern. */
export function overrides(methods: string): Conditions[] {
  return [
    ...METHOD_OVERRIDES.map((name) => [anySpellingOfHeader({ name, type: "regex", value: methods })]),
    [onPath(pathSpellings(false).withParameter({ name: "_method", type: "regex", value: methods }))],
  ];
}

/** In any case, and as any item of a list, since a backend cannot tell a list from repeated lines. */
function anySpellingOfHeader({ name, type, value }: ValueMatch): ValueMatch {
  const text = type === "regex" ? closingQuotation(value) : quoted(value);
  const pattern = name === "host" ? String.raw`(?:${text})\.?(?::\d*)?` : String.raw`(?:.*,\s*)?(?:${text})(?:\s*,.*)?`;
  return { name, type: "regex", value: `(?i)${pattern}` };
}

/** A `\Q` that a pattern leaves open would swallow what follows the pattern. */
function closingQuotation(pattern: string): string {
  const last = pattern.match(/\\Q.*?(?:\\E|$)|\\./gs)?.at(-1) ?? "";
  return last.startsWith(String.raw`\Q`) && !last.endsWith(String.raw`\E`) ? String.raw`${pattern}\E` : pattern;
}
