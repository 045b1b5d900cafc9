// Applies a rule's URL rewrite, header changes or redirect to a request, so that `explain` and `diff` can show the
// request that the backend gets, or the Location that the client gets.
import type {
  Forward,
  Header,
  HeaderChanges,
  HttpMatch,
  HttpRule,
  PathChange,
  Redirect,
  Respond,
} from "../../ir/http.ts";
import { CREDENTIAL_NAME } from "../../ir/redaction.ts";
import { matcherOf } from "../../translator/regex/regex.ts";
import { type Request, valuesOf } from "./request.ts";
import { fillTemplate } from "./templates.ts";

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
  { hostname, backendHost, path }: Forward,
  request: Request,
): Forwarded {
  return {
    host: hostname ?? ((backendHost && fillTemplate(backendHost, request)) || request.authority),
    path: rewrittenPath(path, match, request),
    headers: describeChanges(requestHeaders, request),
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
  const location = `${scheme ?? requestScheme}://${host}${portSuffix}${rewrittenPath(path, match, request)}`;
  return redirect.dropsTrailingSlash ? withoutFinalSlash(location) : location;
}

/** Returns the Location header of a fixed response, if its policy gives one. */
export function fixedLocationOf({ responseHeaders }: HttpRule, respond: Respond, request: Request): string | undefined {
  if (respond.location === undefined) return undefined;
  const template = responseHeaders?.set.findLast(({ name }) => name.toLowerCase() === "location")?.template;
  const location = template ? fillTemplate(template, request) : respond.location;
  return respond.dropsTrailingSlash ? withoutFinalSlash(location) : location;
}

/** A slash that ends the query stays. */
function withoutFinalSlash(location: string): string {
  return location.includes("?") ? location : location.replace(/\/$/, "");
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

/**
 * Returns a line for each change, and hides the values of headers that may hold credentials. With a request, templates are
 * filled in.
 */
export function describeChanges(
  { set = [], add = [], remove = [] }: Partial<HeaderChanges> = {},
  request?: Request,
): string[] {
  const line =
    (verb: string) =>
    ({ name, value, template, ifAbsent }: Header): string => {
      const filled = template && request ? fillTemplate(template, request) : value;
      const shown = CREDENTIAL_NAME.test(name) ? "[redacted]" : filled || "(empty)";
      return `${verb} ${name}: ${shown}${ifAbsent ? ", if it is absent" : ""}`;
    };
  return [...remove.map((name) => `remove ${name}`), ...set.map(line("set")), ...add.map(line("add"))];
}
