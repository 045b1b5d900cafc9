// What every request of a match is known to have, in a form that can be indexed.
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import { outlineOf, WILDCARDS } from "../regex-syntax.ts";
import { onceEach } from "../once-each.ts";

/**
 * For some parts of a request, such as "path" or "header x-tenant", the text that the part begins with. A text that is the
 * whole part ends in `END`. Two matches can share a request only if, for each part that both name, one text begins with the other.
 */
export type MatchKeys = ReadonlyMap<string, string>;

export const END = "\0";

/** Longer texts are cut, and segments further in get no key of their own. That only makes more matches look related. */
const MOST = { characters: 256, segments: 8 };

const WILDCARD = new RegExp(`[${Object.values(WILDCARDS).join("")}]`);

export function areRelated(a: MatchKeys, b: MatchKeys): boolean {
  for (const [part, ours] of a) {
    const theirs = b.get(part) ?? "";
    if (!ours.startsWith(theirs) && !theirs.startsWith(ours)) return false;
  }
  return true;
}

/** For requests as they are sent. */
export const keysOf = onceEach((match: HttpMatch): MatchKeys => {
  const { path, method, headers = [], queryParams = [] } = match;
  const keys = new Map<string, string>();
  // With a slash after every path, a prefix is one text and whatever follows it.
  const outline = `${outlineOfValue(path)}/${path.type === "prefix" ? WILDCARDS.any : ""}`;
  addEnds(keys, "path", outline);
  if (method) keys.set("method", method + END);
  for (const each of headers) addEnds(keys, `header ${each.name}`, outlineOfValue(each));
  for (const each of queryParams) addEnds(keys, `query ${each.name}`, outlineOfValue(each));
  addSegments(keys, outline.split(WILDCARDS.any, 1)[0] as string);
  return keys;
});

function outlineOfValue({ type, value }: HttpMatch["path"] | ValueMatch): string {
  return type === "regex" ? outlineOf(value) : value.toLowerCase();
}

/** Up to its first wildcard. */
export function startOf(outline: string): string {
  return (outline + END).slice(0, MOST.characters).split(WILDCARD, 1)[0] as string;
}

function addEnds(keys: Map<string, string>, part: string, outline: string): void {
  const start = startOf(outline);
  const end = startOf(outline.slice(-MOST.characters).split("").reverse().join(""));
  if (start) keys.set(part, start);
  if (end) keys.set(`end of ${part}`, end);
}

const SEGMENTS = Array.from({ length: MOST.segments }, (_, index) => `segment ${index}`);

/**
 * These tell patterns such as `/(v1|v2)/things/.*` apart. `outline` is the start of a path's, in which no wildcard stands
 * for a slash. Its last segment may go on.
 */
export function addSegments(keys: Map<string, string>, outline: string): void {
  const segments = `${outline}${WILDCARDS.any}`.split("/", MOST.segments + 1).slice(1);
  for (const [index, segment] of segments.entries()) {
    const start = startOf(segment);
    if (start) keys.set(SEGMENTS[index] as string, start);
  }
}
