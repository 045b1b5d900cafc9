// Reduces an HTTP match to keys for a `MatchIndex`, as ../match/match-keys.ts does, but for requests as a backend may
// read them and not as Envoy does. `/Admin;x/` and `/admin` get the same keys here. Two matches have related keys if a
// request of one could be read as a request of the other, which is how stricter-rules.ts finds the rules to look at.
//
// A key is the text that one part of a request must begin with, and `END` marks a text that is the whole part. A
// pattern's "outline" is its literal characters, with one of `WILDCARDS` wherever it varies.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { WILDCARDS } from "../../regex/pattern-parts.ts";
import { outlineOf } from "../../regex/regex-syntax.ts";
import { addSegmentKeys, END, keyText, type MatchKeys } from "../match/match-keys.ts";
import { pathPrefixes } from "../match/overlap.ts";
import { tokensOfPattern } from "./tokens.ts";

/** The keys of one match, in three sets that are indexed apart. */
interface DecodedKeys {
  /** The whole segments that every path begins with, in a form that is equal for any two spellings. */
  readonly prefix: string;
  /** The key of that prefix alone. */
  readonly ofPrefix: MatchKeys;
  /** The keys of the path and the method. */
  readonly ofRequest: MatchKeys;
  /** The keys of headers and query parameters. They hold only for a request in which none of those is repeated. */
  readonly ofValues: MatchKeys;
}

/**
 * Matches the start of a pattern's outline that no decoding changes,
 * and in which every segment therefore keeps its place.
 */
const STABLE_START = new RegExp(String.raw`^(?:/(?!/)|[\w~${WILDCARDS.word}-]|\.(?=[\w~-]))*`);

/** Matches a segment of an outline that has no literal character. */
const VARIABLE_SEGMENT = new RegExp(`/${WILDCARDS.word}+/`);

/** Returns the keys of a match, memoized by its identity. */
export const decodedKeysOf = onceEach((match: HttpMatch): DecodedKeys => {
  const { path, method } = match;
  const prefix = decodePath(pathPrefixes(match).at(-1) ?? "");
  const isExact = path.type === "exact";
  const ofPrefix = new Map([["path", keyText(`${prefix}/${isExact ? "" : WILDCARDS.any}`)]]);

  const ofRequest = new Map(ofPrefix);
  // A regular expression may say more about the path than its literal prefix does.
  const stableStart = path.type === "regex" ? stableStartOf(path.value) : "";
  if (stableStart.startsWith(`${prefix}/`)) {
    ofRequest.set("path", keyText(stableStart + WILDCARDS.any));
    addSegmentKeys(ofRequest, stableStart);
  } else {
    // An exact path gets an empty segment after its last, which is related to no segment of a longer path.
    addSegmentKeys(ofRequest, `${prefix}/${isExact ? "/" : ""}`);
  }
  // A POST can name any other method, and a HEAD runs the handler for GET.
  if (method && method !== "POST") ofRequest.set("method", (method === "HEAD" ? "GET" : method) + END);

  return { prefix, ofPrefix, ofRequest, ofValues: valueKeys(match) };
});

/**
 * Returns the start of a pattern's outline that decoding leaves as it is. It stops before a segment that can be empty,
 * since a backend that merges slashes would then shift the later segments.
 */
function stableStartOf(pattern: string): string {
  const start = STABLE_START.exec(outlineOf(pattern))?.[0] ?? "";
  const variable = VARIABLE_SEGMENT.exec(start);
  return variable && hasOptionalPart(pattern) ? start.slice(0, variable.index + 1) : start;
}

/** Matches syntax that matches nothing itself: a change of flags, an empty group or an empty quotation. */
const INERT_SYNTAX = /^\(\?.*\)$|^\\Q/;
/** Matches `*`, `?`, a count from 0, or an empty alternative. */
const OPTIONAL_SYNTAX = /\*|[^(]\?|\{0|[:|][|)]/;

/**
 * Whether some part of the pattern can match nothing. It looks only up to the first class that has a slash, after which
 * no segment has a known place anyway.
 */
function hasOptionalPart(pattern: string): boolean {
  const tokens = tokensOfPattern(pattern);
  const firstWithSlash = tokens.findIndex((token) => token.type === "class" && token.ascii.includes("/"));
  // The pattern's syntax, with an x for each character and class.
  const skeleton = tokens
    .slice(0, firstWithSlash < 0 ? undefined : firstWithSlash)
    .map((token) => (token.type === "syntax" ? token.source : "x"))
    .filter((source) => !INERT_SYNTAX.test(source))
    .join("");
  return OPTIONAL_SYNTAX.test(skeleton);
}

/** Decodes a path as far as any backend might: `/A%2Fb;x//c./` becomes `/a/b/c`. */
function decodePath(path: string): string {
  // Decodes each run of escapes as UTF-8. `(?:25)*` allows for escapes that were escaped again, such as `%252F`.
  const unescaped = path.replace(/(?:%(?:25)*[0-9a-f]{2})+/gi, (escapes) =>
    Buffer.from(escapes.replace(/%(?:25)*(?=[0-9a-f]{2})/gi, ""), "hex").toString(),
  );
  const [beforeQuery = ""] = unescaped.split(/[?#]/, 1);
  return beforeQuery
    .toLowerCase()
    .split(/[/\\]/)
    .map(trimSegment)
    .map((segment) => (segment ? `/${segment}` : ""))
    .join("");
}

/** Drops a segment's `;parameters`, and the dots and white space at its end. */
function trimSegment(segment: string): string {
  // The lookbehind starts the match only at the beginning of a run, which keeps the search linear.
  return segment.replace(/;.*/s, "").replace(/(?<![.\s])[.\s]+$/, "");
}

/** Matches a header value that is no list, and is within the 100 characters that `anyTextBut` compares. */
const SIMPLE_HEADER_VALUE = /^[!-+\--~]{1,100}$/;
/** Matches a query value that no decoding changes. */
const SIMPLE_QUERY_VALUE = /^[\w.~-]+$/;

function valueKeys({ headers = [], queryParams = [] }: HttpMatch): MatchKeys {
  const keys = new Map<string, string>();
  for (const { name, type, value } of headers)
    if (type === "exact" && name !== "host" && SIMPLE_HEADER_VALUE.test(value))
      keys.set(`header ${name}`, value.toLowerCase() + END);
  for (const { name, type, value } of queryParams)
    if (type === "exact" && SIMPLE_QUERY_VALUE.test(value)) keys.set(`query ${name}`, value.toLowerCase() + END);
  return keys;
}
