// Tests a request against one HTTP match of the IR as Envoy would, and says in words why it fails. It also describes a
// match in words. `explain`, `diff` and `check` all match requests through this file. The IR is the translator's
// output. Its matches can ask for more than an HTTPRoute's: `insecure` for plain HTTP, as the redirect to HTTPS does,
// and `preflight` for a CORS preflight.
import { FORWARDING_HEADERS } from "../../ir/forwarding-headers.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpMatch, type HttpRule, type ValueMatch } from "../../ir/http.ts";
import { pathPrefixes } from "../../translator/host/match/overlap.ts";
import { matcherOf } from "../../translator/regex/regex.ts";
import { trimSlash, withCapitalEscapes } from "../../translator/route/http/matches.ts";
import { valuesOf, type Request } from "./request.ts";

type Comparison = Omit<ValueMatch, "name">;

/** Returns a phrase for each condition of the match that the request fails. Each completes "The request ...". */
export function mismatches(match: HttpMatch, request: Request): string[] {
  const headers = headerConditions(match).flatMap((condition) => {
    const { name } = condition;
    const values = valuesOf(request, name);
    if (values.some((value) => valueMatches(condition, value) !== !!condition.inverted)) return [];
    if (name === ":method") return `has the method ${request.method}`;
    return values.length > 0
      ? `has another value in the header ${name}`
      : `lacks the header ${name}${whyDropped(name)}`;
  });
  const parameters = (match.queryParams ?? []).flatMap((condition) => {
    const value = parameterOf(request, condition.name);
    if (value !== undefined && valueMatches(condition, value)) return [];
    return `${value === undefined ? "lacks" : "has another value in"} the query parameter ${condition.name}`;
  });
  const isExemptChallenge = !match.includesAcme && request.path.startsWith(ACME_PREFIX);
  const isInsecure = valuesOf(request, "x-forwarded-proto")[0] === "http" && !isExemptChallenge;
  return [
    ...(pathMatches(match.path, request.path)
      ? []
      : [nearPathMismatch(match.path, request.path) ?? "has another path"]),
    ...(match.grpc && !isGrpc(request) ? ["is not gRPC"] : []),
    ...(match.insecure && !isInsecure ? ["is an ACME challenge, or came over HTTPS"] : []),
    ...headers,
    ...parameters,
  ];
}

/** Returns a remark for a header that the client may have sent, and that Envoy removes before it matches. */
function whyDropped(header: string): string {
  if (header.includes("_")) return " (those with underscores are dropped by default)";
  return FORWARDING_HEADERS.includes(header) ? " (it is removed unless it comes from a trusted proxy)" : "";
}

export function matches(match: HttpMatch, request: Request): boolean {
  return pathMatches(match.path, request.path) && mismatches(match, request).length === 0;
}

/** Whether a path meets a path match. A prefix matches whole segments, and a pattern the whole path. */
export function pathMatches(wanted: HttpMatch["path"], path: string): boolean {
  const { type, value } = wanted;
  // Most patterns begin with plain segments, and need not be compiled to rule a path out.
  if (type === "regex")
    return path.startsWith(pathPrefixes({ path: wanted }).at(-1) ?? "") && valueMatches(wanted as Comparison, path);
  const literal = withCapitalEscapes(value);
  const sent = withCapitalEscapes(path);
  if (type === "exact") return literal === sent;
  return sent === literal || sent.startsWith(`${literal}/`);
}

/** Whether the path fails the match outright, and not for a detail such as its case or a final slash. */
export function isAnotherPath(wanted: HttpMatch["path"], path: string): boolean {
  return wanted.type !== "regex" && !pathMatches(wanted, path) && !nearPathMismatch(wanted, path);
}

/** Takes a path that fails the match. Says how, if it is by a detail that is easy to overlook. */
function nearPathMismatch({ type, value }: HttpMatch["path"], path: string): string | undefined {
  if (type === "regex") return "has a path that the pattern does not match as a whole";
  if (pathMatches({ type, value: value.toLowerCase() }, path.toLowerCase())) return "has a path that differs in case";
  if (type === "exact" && trimSlash(value) === trimSlash(path)) return "has a path that differs in its final slash";
  if (type === "prefix" && path.startsWith(value)) return "has a path that goes on within the prefix's last segment";
  return undefined;
}

/** Caches each regex's result for the last text, since explaining one request tests the same rule several times. */
const LAST_TRIED = new WeakMap<Comparison, { readonly text: string; readonly isMatch: boolean }>();

function valueMatches(comparison: Comparison, text: string): boolean {
  if (comparison.type === "exact") return text === comparison.value;
  const last = LAST_TRIED.get(comparison);
  if (last?.text === text) return last.isMatch;
  const isMatch = !!matcherOf(comparison.value)(text);
  LAST_TRIED.set(comparison, { text, isMatch });
  return isMatch;
}

/** Returns the value of the first query parameter with that name, still encoded. */
function parameterOf({ query }: Request, name: string): string | undefined {
  const pair = query
    .slice(1)
    .split("&")
    .find((candidate) => candidate === name || candidate.startsWith(`${name}=`));
  return pair?.slice(name.length + 1);
}

function isGrpc(request: Request): boolean {
  return /^application\/grpc($|\+)/.test(valuesOf(request, "content-type")[0] ?? "");
}

/** Returns a rule's match with the path that the user wrote, where Postern has widened that or copied it for other slashes. */
export function matchAsWritten({ match, ranksAs }: HttpRule): HttpMatch {
  return ranksAs ? { ...match, path: ranksAs.path } : match;
}

const PATH_TYPES = { exact: "path", prefix: "path prefix", regex: "path pattern" };

/** Returns text such as "path prefix /api, method POST, header x-version = 2". */
export function describeMatch({
  path,
  method,
  headers = [],
  queryParams = [],
  grpc,
  grpcWeb,
  preflight,
  insecure,
}: HttpMatch): string {
  let protocol = "";
  if (grpc) protocol = "gRPC ";
  else if (grpcWeb) protocol = "gRPC-Web ";
  const compared =
    (what: string) =>
    ({ name, type, value }: ValueMatch): string =>
      `${what} ${name} ${type === "exact" ? "=" : "~"} ${value}`;
  return [
    `${protocol}${PATH_TYPES[path.type]} ${path.value || "/"}`,
    ...(method ? [`method ${method}`] : []),
    // A match on a pseudo-header is one that Postern added for a redirect, and not the user's.
    ...headers.filter(({ name }) => !name.startsWith(":")).map(compared("header")),
    ...queryParams.map(compared("query")),
    ...(preflight ? ["as a CORS preflight"] : []),
    ...(insecure ? ["over plain HTTP"] : []),
  ].join(", ");
}
