// Which requests a backend could read otherwise than Envoy does. Each way is a list of conditions, all of which must hold.
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { prefixesOf } from "../overlap.ts";
import { exactly, otherThan, quoted, type PathSpellings, withParameter, withRepeatedParameter } from "./patterns.ts";

export type Conditions = readonly ValueMatch[];

/** With one of these, many frameworks take a POST for the method that it names. */
const METHOD_OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

export function onPath(value: string): ValueMatch {
  return { name: ":path", type: "regex", value };
}

/** The ways in which a request that `sent` matches could be read as one that `wanted` does. */
export function readingsAs(wanted: HttpMatch, sent: HttpMatch, paths: PathSpellings): Conditions[] {
  const { path, method, headers = [], queryParams = [], also = [] } = wanted;
  const conditions = [
    ...(isAnyPath(path) ? [] : [onPath(paths.anySpellingOf(path))]),
    ...headers.map(anySpellingOfHeader),
    ...queryParams.map((each) => onPath(withParameter(each))),
    ...(wanted.grpc ? [GRPC] : []),
    ...also,
  ];
  return (method ? methodReadings(method, sent.method) : [[]]).map((ofMethod) => [...ofMethod, ...conditions]);
}

/** A gRPC server also takes `application/grpc;x` and gRPC-Web, which Envoy's match does not. */
const GRPC: ValueMatch = { name: "content-type", type: "regex", value: "(?i)application/grpc.*" };

/** Such as `/api/.*` and `^/api(/.*)?$`, which take all that a path below them can be decoded to. */
const LIKE_A_PREFIX = /^(\(\?i\))?\^?[\w/~-]*(\.\*|\(\/\.\*\)\?)\$?$/;

/** The ways in which a request that `sent` matches could be read as one that it does not, and so fall to `later`. */
export function departuresFrom(sent: HttpMatch, later: HttpMatch, paths: PathSpellings): Conditions[] {
  const { path, method, headers = [], queryParams = [] } = sent;
  const outsideLater = isAnyPath(later.path) ? [] : [[{ ...onPath(exactly(later.path)), inverted: true }]];
  const ofPattern = [[onPath(paths.withHiddenSeparator())], ...outsideLater];
  return [
    ...(path.type === "regex" && !LIKE_A_PREFIX.test(path.value) ? ofPattern : []),
    // Envoy takes any one line of a repeated header, and a backend the first, the last or all.
    ...headers
      .filter(({ type }) => type === "exact")
      .map(({ name, value }): Conditions => [{ name, type: "regex", value: otherThan(value) }]),
    ...queryParams.map(({ name }) => [onPath(withRepeatedParameter(name))]),
    ...(method === "POST" ? ANY_OVERRIDE : []),
  ];
}

const ANY_OVERRIDE = overrides(".+");

function isAnyPath({ type, value }: HttpMatch["path"]): boolean {
  return type === "prefix" && value === "";
}

function methodReadings(wanted: string, sent: string | undefined): Conditions[] {
  // A HEAD runs the handler for GET.
  const methods = wanted === "GET" ? ["GET", "HEAD"] : [wanted];
  const among = (names: readonly string[]): ValueMatch => ({
    name: ":method",
    type: "regex",
    value: `(?i)${names.join("|")}`,
  });
  const mayBePost = wanted !== "POST" && (sent ?? "POST") === "POST";
  return [
    ...(!sent || methods.includes(sent) ? [[among(methods)]] : []),
    ...(mayBePost ? overrides(methods.join("|")).map((each) => [among(["POST"]), ...each]) : []),
  ];
}

function overrides(methods: string): Conditions[] {
  return [
    ...METHOD_OVERRIDES.map((name) => [anySpellingOfHeader({ name, type: "regex", value: methods })]),
    [onPath(withParameter({ name: "_method", type: "regex", value: methods }))],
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

/** As `prefixesOf`, but equal for any two spellings of a path. */
export function decodedPrefixesOf(match: HttpMatch): string[] {
  const decode = (text: string): string =>
    text.replace(/(?:%(?:25)*[0-9a-f]{2})+/gi, (run) =>
      Buffer.from(run.replace(/%(?:25)*(?=[0-9a-f]{2})/gi, ""), "hex").toString(),
    );
  const [path = ""] = decode(prefixesOf(match).at(-1) ?? "").split(/[?#]/);
  const segments = path
    .toLowerCase()
    .split(/[/\\]/)
    .map((segment) => segment.replace(/;.*/s, "").replace(/[.\s]+$/, ""))
    .filter(Boolean);
  return ["", ...segments.map((_, index) => `/${segments.slice(0, index + 1).join("/")}`)];
}
