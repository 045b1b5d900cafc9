// Turns the path of an Ingress into the match of an HTTPRoute that takes the same requests, and `rewrite-target` into a rewrite.
import type { HTTPRouteFilter, HTTPRouteMatch } from "../../../api/gateway/types.ts";
import { withoutLookahead } from "../regex/lookahead.ts";
import { groupCount, regexFault } from "../regex/regex.ts";
import { literalStartOf, PATH, trimSlash } from "../route/http/matches.ts";
import * as is from "./annotations/parsers.ts";
import type { IngressContext } from "./context.ts";
import type { PolicySpec } from "./drafts.ts";
import { quoted } from "./findings.ts";
import { type Location, rewrites, type Server } from "./servers.ts";

type PathMatch = HTTPRouteMatch["path"];

/** The longest path that an HTTPRoute may have. */
const MAX_LENGTH = 1024;

export const EVERY_PATH: PathMatch = { type: "PathPrefix", value: "/" };

/** Returns the match for a location. If its pattern cannot be served, this closes it, and returns a match that takes at least as much. */
export function pathMatch(
  context: IngressContext,
  location: Location,
  { usesPatterns }: Server,
): PathMatch | undefined {
  const { values, findings } = context;
  const { path, isExact, hasExactTwin } = location;
  if (!usesPatterns)
    return plainMatch(isExact ? "Exact" : "PathPrefix", isExact ? path : trimSlash(path) || "/", context);
  if (path === "/") return EVERY_PATH;

  const isOwnPattern = values["use-regex"] || rewrites(values, path);
  const text = asSent(hasExactTwin && !isOwnPattern ? `${trimSlash(path)}/` : path);
  const value = patternFor(text);
  const fault =
    value.length > MAX_LENGTH
      ? "it is too long"
      : (regexFault(withoutLookahead(text)) ?? regexFault(withoutLookahead(value)));
  if (!fault) return { type: "RegularExpression", value };
  const isClosed = findings.close(
    "use-regex",
    `makes the path ${quoted(path)} a pattern, which cannot be used: ${fault}.`,
  );
  return isClosed ? { type: "RegularExpression", value: paddedTo(value.length, widened(text)) } : undefined;
}

/** nginx compares the decoded path, and Envoy the one that was sent. */
export function plainMatch(
  type: "Exact" | "PathPrefix",
  path: string,
  { findings }: IngressContext,
): PathMatch | undefined {
  const value = path.replace(/[^\w/.~!$&'()*+,;=:@-]+/g, percentEncoded);
  if (value.length <= MAX_LENGTH && !/\/\/|\/\.\.?(\/|$)/.test(value)) return { type, value };
  findings.skip(
    `The path ${quoted(path)} is not served: it is too long, or has // or a dot segment, which no request matches.`,
  );
  return undefined;
}

function percentEncoded(text: string): string {
  return Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
}

/** Matches a class, or a character that is sent encoded with any quantifier after it, or another escaped character. */
const PATTERN_TOKEN = /\[\^?\]?(?:\\.|[^\]\\])*\]|\\?([ "#%`\P{ASCII}])(?=([?*+{]?))|\\./gsu;

/** Returns the pattern with its plain characters as a client sends them, since Envoy does not decode a path to match it. */
function asSent(pattern: string): string {
  return pattern.replace(PATTERN_TOKEN, (token, character?: string, quantifier?: string) => {
    if (!character) return token;
    return quantifier ? `(?:${percentEncoded(character)})` : percentEncoded(character);
  });
}

/** nginx ignores case, and anchors a pattern only at its start. Both add the same length to each, so the longest still wins. */
function patternFor(path: string): string {
  const hasAlternativesAtTop = literalStartOf(path) === "" && path.includes("|");
  return `(?i)${hasAlternativesAtTop ? `(?:${path})` : path}.*`;
}

/** Returns a pattern for all that a PCRE pattern can match, by leaving out the conditions that RE2 lacks. */
function widened(path: string): string {
  const loosened = patternFor(
    path
      .replace(/\(\?<?[=!][^()]*\)/g, "")
      .replace(/\\[1-9]/g, ".*")
      .replaceAll("(?>", "(?:")
      .replace(/([*+?}])\+/g, "$1"),
  );
  return loosened.length <= MAX_LENGTH && !regexFault(loosened) ? loosened : patternFor(literalStartOf(path) || "/");
}

/** Of two patterns, the longer has precedence. So this makes one longer, with groups that match nothing more. */
export function paddedTo(length: number, pattern: string): string {
  const missing = Math.min(length, MAX_LENGTH - 2) - pattern.length;
  return pattern + "()".repeat(Math.max(0, Math.ceil(missing / 2)));
}

/** A wildcard host of an Ingress stands for one label, and an HTTPRoute's for any number. So its rules also match the Host. */
export function hostCondition(hostname: string): NonNullable<HTTPRouteMatch["headers"]> {
  if (!hostname.startsWith("*.")) return [];
  const domain = hostname.slice(1).replaceAll(".", String.raw`\.`);
  return [{ name: "Host", type: "RegularExpression", value: String.raw`(?i)[^.]+${domain}\.?(:\d*)?` }];
}

/** What a location's rule needs for its `rewrite-target`. */
export interface Rewrite {
  readonly filter?: HTTPRouteFilter;
  readonly policy?: PolicySpec;
}

/** nginx rewrites the path once it has decoded it and merged its slashes. */
export const CLEANED_SLASHES: PolicySpec = { slashes: { repeated: "Merge", escaped: "Decode" } };

export function pathRewrite({ values, findings }: IngressContext, location: Location, match: PathMatch): Rewrite {
  const target = values["rewrite-target"];
  if (!target || !rewrites(values, location.path)) return {};
  const groups = match.type === "RegularExpression" ? groupCount(withoutLookahead(match.value)) : 0;
  const [, scheme, hostname, port, written = ""] =
    /^(?:(https?):\/\/([^/:$]+)(?::(\d{1,5}))?)?(.*)$/.exec(target) ?? [];
  // To nginx, a group that the pattern lacks is empty.
  const replacement =
    written
      .replace(/\$\{?(\d)\}?/g, (_, group: string) => (Number(group) <= groups && group !== "0" ? `$${group}` : ""))
      .replaceAll(" ", "%20") || "/";
  const isUsable =
    PATH.test(replacement.replace(/^\$\d/, "/")) && !/\$(?!\d)/.test(replacement) && replacement.length <= MAX_LENGTH;
  if (!isUsable || (hostname && !is.hostname.parse(hostname)) || Number(port ?? 1) > 65_535) {
    findings.close(
      "rewrite-target",
      `is ${quoted(target)}. Postern can rewrite to a path with $1 to $9 in it, but with no query and no other variable.`,
    );
    return {};
  }

  const hasGroups = replacement.includes("$");
  const path = hasGroups ? {} : { path: { type: "ReplaceFullPath", replaceFullPath: replacement } as const };
  const policy = hasGroups ? { rewrite: { replacement }, ...CLEANED_SLASHES } : undefined;
  if (!hostname) return { policy, filter: hasGroups ? undefined : { type: "URLRewrite", urlRewrite: path } };
  // A target with a scheme is a redirect.
  const origin = {
    scheme: scheme as "http" | "https",
    hostname: hostname.toLowerCase(),
    ...(port && { port: Number(port) }),
  };
  return { policy, filter: { type: "RequestRedirect", requestRedirect: { ...origin, ...path, statusCode: 302 } } };
}
