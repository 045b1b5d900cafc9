// Reduces an HTTP match to a few texts that all its requests are known to have, so that matches can be indexed
// (match-index.ts). The keys are a quick, rough test of whether two matches can share a request. They can say "no" for
// certain, and overlap.ts looks more closely at the rest.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { WILDCARDS } from "../../regex/pattern-parts.ts";
import { outlineOf } from "../../regex/regex-syntax.ts";

/**
 * For some parts of a request, the text that the part begins with. A text that is the whole part
 * finishes with `END`. The prefix `/api` with the method GET has these keys:
 *
 *     "path" → "/api/"      "segment 0" → "api" + END      "method" → "GET" + END
 */
export type MatchKeys = ReadonlyMap<string, string>;

/** Marks the end of a key's text where nothing can follow it in a request. */
export const END = "\0";

// Longer texts are cut, and later path segments get no key of their own. That only makes more matches look related.
const MAX_CHARACTERS = 256;
const MAX_SEGMENTS = 8;

const ANY_WILDCARD = new RegExp(`[${Object.values(WILDCARDS).join("")}]`);

/** Whether two matches may share a request: for each part that both have a key for, one text begins with the other. */
export function areRelated(a: MatchKeys, b: MatchKeys): boolean {
  for (const [part, textOfA] of a) {
    const textOfB = b.get(part) ?? "";
    if (!textOfA.startsWith(textOfB) && !textOfB.startsWith(textOfA)) return false;
  }
  return true;
}

/**
 * Returns the keys of a match, for requests as Envoy reads them. ../spellings/decoded-keys.ts has the keys for requests
 * as backends may decode them. It is memoized by the match's identity.
 */
export const matchKeys = onceEach((match: HttpMatch): MatchKeys => {
  const { path, method, headers = [], queryParams = [] } = match;
  const keys = new Map<string, string>();
  // With a slash after every path, the prefix `/api` is simply "/api/" and whatever follows, and excludes `/apiary`.
  const pathOutline = `${valueOutline(path)}/${path.type === "prefix" ? WILDCARDS.any : ""}`;
  addStartAndEndKeys(keys, "path", pathOutline);
  if (method) keys.set("method", method + END);
  for (const header of headers) addStartAndEndKeys(keys, `header ${header.name}`, valueOutline(header));
  for (const parameter of queryParams) addStartAndEndKeys(keys, `query ${parameter.name}`, valueOutline(parameter));
  // Past a wildcard that can match slashes, no segment has a known index, so the outline is cut there.
  addSegmentKeys(keys, pathOutline.split(WILDCARDS.any, 1)[0] as string);
  return keys;
});

/**
 * Returns the outline of a match's value. An outline is literal text in lower case, with wildcards where a regular
 * expression varies (see `outlineOf`).
 */
function valueOutline({ type, value }: HttpMatch["path"] | ValueMatch): string {
  return type === "regex" ? outlineOf(value) : value.toLowerCase();
}

/** Returns the text of a key for an outline: all up to its first wildcard, or the whole and `END` if it has none. */
export function keyText(outline: string): string {
  return (outline + END).slice(0, MAX_CHARACTERS).split(ANY_WILDCARD, 1)[0] as string;
}

/**
 * Adds one key for how a part begins, and one for how it ends. The key for the end of a part is its text backwards. It
 * tells `.*\.css` from `.*\.js`.
 */
function addStartAndEndKeys(keys: Map<string, string>, part: string, outline: string): void {
  const start = keyText(outline);
  const end = keyText(outline.slice(-MAX_CHARACTERS).split("").reverse().join(""));
  if (start) keys.set(part, start);
  if (end) keys.set(`end of ${part}`, end);
}

const SEGMENT_PARTS = Array.from({ length: MAX_SEGMENTS }, (_, index) => `segment ${index}`);

/**
 * Adds a key for each path segment. These tell apart patterns that begin alike, such as `/(v1|v2)/things/.*` and
 * `/(v1|v2)/users/.*`. `outline` is the start of a path's outline, in which no wildcard can stand for a slash. Its last
 * segment may go on in a request.
 */
export function addSegmentKeys(keys: Map<string, string>, outline: string): void {
  const segments = `${outline}${WILDCARDS.any}`.split("/", MAX_SEGMENTS + 1).slice(1);
  for (const [index, segment] of segments.entries()) {
    const text = keyText(segment);
    if (text) keys.set(SEGMENT_PARTS[index] as string, text);
  }
}
