// Whether a request meets a match, and if not, why.
import { FORWARDING_HEADERS } from "../ir/forwarding-headers.ts";
import { headerConditions } from "../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpMatch, type ValueMatch } from "../ir/http.ts";
import { trimSlash, withCapitalEscapes } from "../translator/http/matches.ts";
import { prefixesOf } from "../translator/http/overlap.ts";
import { matcherOf } from "../translator/regex.ts";
import { valuesOf, type Request } from "./request.ts";

type Comparison = Omit<ValueMatch, "name">;

/** What the match asks for and the request lacks. Each completes "The request ...". */
export function mismatches(match: HttpMatch, request: Request): string[] {
  const headers = headerConditions(match).flatMap((condition) => {
    const { name } = condition;
    const values = valuesOf(request, name);
    if (values.some((value) => holds(condition, value) !== !!condition.inverted)) return [];
    if (name === ":method") return `has the method ${request.method}`;
    const dropped = name.includes("_")
      ? " (those with underscores are dropped by default)"
      : FORWARDING_HEADERS.includes(name)
        ? " (it is removed unless it comes from a trusted proxy)"
        : "";
    return values.length > 0 ? `has another value in the header ${name}` : `lacks the header ${name}${dropped}`;
  });
  const parameters = (match.queryParams ?? []).flatMap((condition) => {
    const value = parameterOf(request, condition.name);
    if (value !== undefined && holds(condition, value)) return [];
    return `${value === undefined ? "lacks" : "has another value in"} the query parameter ${condition.name}`;
  });
  const isInsecure = valuesOf(request, "x-forwarded-proto")[0] === "http" && !request.path.startsWith(ACME_PREFIX);
  return [
    ...(pathMatches(match.path, request.path) ? [] : [pathMismatch(match.path, request.path)]),
    ...(match.grpc && !isGrpc(request) ? ["is not gRPC"] : []),
    ...(match.insecure && !isInsecure ? ["is an ACME challenge, or came over HTTPS"] : []),
    ...headers,
    ...parameters,
  ];
}

export function matches(match: HttpMatch, request: Request): boolean {
  return pathMatches(match.path, request.path) && mismatches(match, request).length === 0;
}

export function pathMatches(wanted: HttpMatch["path"], path: string): boolean {
  const { type, value } = wanted;
  // Most patterns begin with plain segments, and need not be compiled to rule a path out.
  if (type === "regex")
    return path.startsWith(prefixesOf({ path: wanted }).at(-1) ?? "") && holds(wanted as Comparison, path);
  const [literal, sent] = [withCapitalEscapes(value), withCapitalEscapes(path)];
  if (type === "exact") return literal === (sent === "//" ? "/" : sent);
  return sent === literal || sent.startsWith(`${literal}/`);
}

function pathMismatch({ type, value }: HttpMatch["path"], path: string): string {
  if (type === "regex") return "has a path that the pattern does not match as a whole";
  if (pathMatches({ type, value: value.toLowerCase() }, path.toLowerCase())) return "has a path that differs in case";
  if (type === "exact" && trimSlash(value) === trimSlash(path)) return "has a path that differs in its final slash";
  if (type === "prefix" && path.startsWith(value)) return "has a path that goes on within the prefix's last segment";
  return "has another path";
}

/** The last text that each pattern was tried on. One question comes back to a rule several times. */
const LAST_TRIED = new WeakMap<Comparison, { readonly text: string; readonly isMatch: boolean }>();

function holds(comparison: Comparison, text: string): boolean {
  if (comparison.type === "exact") return text === comparison.value;
  const last = LAST_TRIED.get(comparison);
  if (last?.text === text) return last.isMatch;
  const isMatch = !!matcherOf(comparison.value)(text);
  LAST_TRIED.set(comparison, { text, isMatch });
  return isMatch;
}

/** The first of that name, still encoded. */
function parameterOf({ query }: Request, name: string): string | undefined {
  const pair = query
    .slice(1)
    .split("&")
    .find((each) => each === name || each.startsWith(`${name}=`));
  return pair?.slice(name.length + 1);
}

export function isGrpc(request: Request): boolean {
  return /^application\/grpc($|\+)/.test(valuesOf(request, "content-type")[0] ?? "");
}

export function describeMatch({
  path,
  method,
  headers = [],
  queryParams = [],
  grpc,
  preflight,
  insecure,
}: HttpMatch): string {
  const compared =
    (what: string) =>
    ({ name, type, value }: ValueMatch): string =>
      `${what} ${name} ${type === "exact" ? "=" : "~"} ${value}`;
  return [
    `${grpc ? "gRPC " : ""}${{ exact: "path", prefix: "path prefix", regex: "path pattern" }[path.type]} ${path.value || "/"}`,
    ...(method ? [`method ${method}`] : []),
    // A redirect has one of Postern's own making.
    ...headers.filter(({ name }) => !name.startsWith(":")).map(compared("header")),
    ...queryParams.map(compared("query")),
    ...(preflight ? ["as a CORS preflight"] : []),
    ...(insecure ? ["over plain HTTP"] : []),
  ].join(", ");
}
