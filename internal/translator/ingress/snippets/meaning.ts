// Works out what a snippet does, without running it. Only directives that set headers, answer or refuse are understood.
// Any other may guard a path, so the caller closes the paths that the snippet applies to.
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { regexFault } from "../../regex/regex.ts";
import type { FilledBy } from "../../values/template.ts";
import * as is from "../annotations/parsers.ts";
import { quoted } from "../findings.ts";
import { type KnownVariables, toTemplate } from "../variables.ts";
import { type Directive, parseDirectives } from "./syntax.ts";

/** A header with its template. An empty one removes the header. */
export interface HeaderTemplate {
  readonly name: string;
  readonly template: string;
}

type Respond = NonNullable<TrafficPolicySpec["respond"]>;

export interface Snippet {
  /** Those of proxy_set_header. A location never has the server's, since ingress-nginx gives it some of its own. */
  readonly requestHeaders: HeaderTemplate[];
  /** These change the request as it comes in, and a location has the server's too. */
  readonly inputHeaders: HeaderTemplate[];
  /** These replace the backend's. */
  readonly responseHeaders: HeaderTemplate[];
  /** These are added to every response. */
  readonly addedHeaders: HeaderTemplate[];
  /** These are added to successes and redirects. */
  readonly successHeaders: HeaderTemplate[];
  /** The `location` blocks of a server-snippet, each with a pattern for its whole paths. */
  readonly locations: { readonly pattern: string; readonly respond: Respond }[];
  respond?: Respond;
  /** What was not understood, as the rest of a sentence that begins with the annotation's name. */
  fault?: string;
}

/** Matches the directives that only tune nginx. */
const HARMLESS =
  /^((access|error|rewrite)_log|log_not_found|gzip\w*|brotli\w*|chunked_transfer_encoding|tcp_no(delay|push)|sendfile|keepalive_\w+|large_client_header_buffers|client_(body|header)_buffer_size|http2_max_\w+|proxy_(buffer\w*|busy_buffers_size|request_buffering|http_version|max_temp_file_size|cache_bypass|no_cache))$/;

const MAX_PATTERN_LENGTH = 1000;

/** Matches the headers that the proxy manages, which snippets often set for WebSockets. */
const HOP_BY_HOP = /^(upgrade|connection)$/i;

/** `filledBy` says who will fill in the templates of request headers. */
export function readSnippet(text: string, known: KnownVariables, filledBy: FilledBy = "envoy"): Snippet {
  const snippet: Snippet = {
    requestHeaders: [],
    inputHeaders: [],
    responseHeaders: [],
    addedHeaders: [],
    successHeaders: [],
    locations: [],
  };
  const directives = parseDirectives(text);
  if (!directives) return { ...snippet, fault: "is not valid nginx configuration." };

  /** Each of these returns whether it has understood. */
  function addHeader(list: HeaderTemplate[], name = "", value = "", by: FilledBy = "envoy"): boolean {
    if (HOP_BY_HOP.test(name) || (name.toLowerCase() === "content-length" && !value)) return true;
    const converted = toTemplate(value, by, known);
    if (!is.headerName.parse(name) || "unknown" in converted || /\p{Cc}/u.test(value)) return false;
    list.push({ name, template: converted.template });
    return true;
  }

  /** For the directives of the module headers-more, whose arguments are like "Name: value". */
  function addLines(list: HeaderTemplate[], lines: readonly string[], clears: boolean): boolean {
    return lines.every((line) => {
      const [, name = "", value] = /^([^:]*):?\s*(.*)$/s.exec(line) ?? [];
      // An option such as -s makes the directive conditional.
      return (
        !name.startsWith("-") &&
        addHeader(list, name, clears ? "" : value, list === snippet.inputHeaders ? filledBy : "envoy")
      );
    });
  }

  function apply({ name, args, block }: Directive): boolean {
    if (name === "location") return !!block && addLocation(args, block);
    if (block) return false;
    const [, verb, ofRequest] = /^more_(set|clear)(_input)?_headers$/.exec(name) ?? [];
    if (verb) return addLines(ofRequest ? snippet.inputHeaders : snippet.responseHeaders, args, verb === "clear");
    if (name === "proxy_hide_header") return addHeader(snippet.responseHeaders, args[0]);
    if (name === "proxy_set_header" || name === "grpc_set_header")
      return args.length === 2 && addHeader(snippet.requestHeaders, args[0], args[1], filledBy);
    if (name === "add_header" && args[2] === "always")
      return !args[1] || addHeader(snippet.addedHeaders, args[0], args[1]);
    if (name === "add_header")
      return args.length === 2 && (!args[1] || addHeader(snippet.successHeaders, args[0], args[1], "script"));
    const respond = answerOf({ name, args }, known);
    snippet.respond ??= respond;
    return !!respond || HARMLESS.test(name);
  }

  function addLocation(args: readonly string[], block: readonly Directive[]): boolean {
    // A return runs before a deny, wherever it stands.
    const answering = block
      .filter(({ name }) => !HARMLESS.test(name))
      .toSorted((a, b) => Number(a.name === "deny") - Number(b.name === "deny"));
    const answers = answering.map((directive) => answerOf(directive, known));
    const pattern = locationPattern(args);
    const [respond] = answers;
    if (!pattern || !respond || answers.includes(undefined)) return false;
    if (pattern.length > MAX_PATTERN_LENGTH || regexFault(pattern)) return false;
    snippet.locations.push({ pattern, respond });
    return true;
  }

  for (const directive of directives) {
    if (!apply(directive))
      snippet.fault ??= `has ${quoted([directive.name, ...directive.args].join(" "))}, which Postern does not understand.`;
  }
  return snippet;
}

/** Returns the fixed response of `deny all`, `return`, or a `rewrite` that redirects every request. */
function answerOf({ name, args, block }: Directive, known: KnownVariables): Respond | undefined {
  const [first = "", second, third] = args;
  if (block) return undefined;
  if (name === "deny" && first === "all") return { statusCode: 403 };
  if (name === "rewrite" && second && (third === "permanent" || third === "redirect"))
    return rewriteRedirect(first, second, third === "permanent" ? 301 : 302, known);
  if (name !== "return" || third !== undefined) return undefined;

  const statusCode = is.statusBetween(200, 599).parse(first);
  if (!statusCode) return is.url.parse(first) ? redirect(302, first, known) : undefined;
  if (second === undefined) return { statusCode: statusCode === 444 ? 403 : statusCode };
  if ([301, 302, 303, 307, 308].includes(statusCode)) return redirect(statusCode, second, known);
  return second.includes("$") ? undefined : { statusCode, ...(second && { body: second }) };
}

export function redirect(statusCode: number, url: string, known: KnownVariables): Respond | undefined {
  // nginx makes a whole URL of a path.
  const converted = toTemplate(url.startsWith("/") ? `$scheme://$http_host${url}` : url, "envoy", known);
  return "template" in converted ? { statusCode, location: converted.template } : undefined;
}

/** Understands a pattern that takes every path, with a target that ends in that path or has a ? to drop the query. */
function rewriteRedirect(
  pattern: string,
  target: string,
  statusCode: number,
  known: KnownVariables,
): Respond | undefined {
  const [, slash, group] = /^\^?(\/?)(\(\.\*\))?(?:\.\*)?\$?$/.exec(pattern) ?? [];
  if (slash === undefined || (!group && pattern.endsWith("$") && !pattern.includes(".*"))) return undefined;
  const wholePath = `${slash}$1`;
  if (group && target.endsWith(wholePath))
    return redirect(statusCode, `${target.slice(0, -wholePath.length)}$request_uri`, known);
  return target.endsWith("?") ? redirect(statusCode, target.slice(0, -1), known) : undefined;
}

function locationPattern(args: readonly string[]): string | undefined {
  const [modifier, path = ""] = args.length === 1 ? ["", ...args] : args;
  if (args.length > 2 || !path || !/^(|=|\^~|~\*?)$/.test(modifier ?? "")) return undefined;
  if (modifier === "~" || modifier === "~*") return `${modifier === "~*" ? "(?i)" : ""}.*(?:${path}).*`;
  if (!/^\/[\w./~-]*$/.test(path)) return undefined;
  return path.replaceAll(".", String.raw`\.`) + (modifier === "=" ? "" : ".*");
}
