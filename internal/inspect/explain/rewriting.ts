// Applies a rule's URL rewrite, header changes or redirect to a request, so that `explain` and `diff` can show the
// request that the backend gets, or the Location that the client gets.
import type { Forward, Header, HeaderChanges, HttpMatch, HttpRule, PathChange, Redirect } from "../../ir/http.ts";
import { CREDENTIAL_NAME } from "../../ir/redaction.ts";
import { matcherOf } from "../../translator/regex/regex.ts";
import { type Request, valuesOf } from "./request.ts";

/** A request as its backend gets it. */
export interface Forwarded {
  readonly host: string;
  /** With the query. */
  readonly path: string;
  /** What is done to its headers, as in "set x-a: 1". */
  readonly headers: readonly string[];
}

/** Returns the request that a forwarding rule sends on. */
export function forwarded(
  { match, requestHeaders }: HttpRule,
  { hostname, path }: Forward,
  request: Request,
): Forwarded {
  return {
    host: hostname ?? request.authority,
    path: rewrittenPath(path, match, request),
    headers: describeChanges(requestHeaders),
  };
}

/** Returns the Location header of a redirect. */
export function locationOf({ match }: HttpRule, redirect: Redirect, request: Request): string {
  const { scheme, hostname, port, isPortImplied, path } = redirect;
  // A redirect's port replaces the one in the request's Host.
  const host = hostname ?? (port ? request.authority.replace(/:\d+$/, "") : request.authority);
  const [requestScheme] = valuesOf(request, "x-forwarded-proto");
  // `isPortImplied` is set if the port is the scheme's default, which Location leaves out.
  const portSuffix = port && !isPortImplied ? `:${port}` : "";
  return `${scheme ?? requestScheme}://${host}${portSuffix}${rewrittenPath(path, match, request)}`;
}

/** Returns the new path, with the query. */
function rewrittenPath(change: PathChange | undefined, match: HttpMatch, { path, query }: Request): string {
  if (!change) return path + query;
  if (change.type === "regex") {
    const groups = matcherOf(change.pattern)(path);
    return (groups ? change.value.replace(/\\(\d)/g, (_, index) => groups[Number(index)] ?? "") : path) + query;
  }
  if (change.type === "full") return (change.value || "/") + query;
  // What is left is ReplacePrefixMatch. If the prefix is stripped, the rest must begin with exactly one slash.
  const rest = path.slice(match.path.value.length);
  const isStripped = change.value === "" && match.path.value !== "";
  return (isStripped ? rest.replace(/^\/*/, "/") : change.value + rest) + query;
}

/** Returns a line for each change, and hides the values of headers that may hold credentials. */
export function describeChanges({ set = [], add = [], remove = [] }: Partial<HeaderChanges> = {}): string[] {
  const line =
    (verb: string) =>
    ({ name, value }: Header): string =>
      `${verb} ${name}: ${CREDENTIAL_NAME.test(name) ? "[redacted]" : value}`;
  return [...remove.map((name) => `remove ${name}`), ...set.map(line("set")), ...add.map(line("add"))];
}
