// Whether one request could meet two matches. Where patterns make that hard to tell, it is taken that one could.
import { isDeepStrictEqual } from "node:util";
import { headerConditions } from "../../ir/header-conditions.ts";
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import { matcherOf } from "../regex.ts";

/** At a pattern's start, up to a slash that no repetition can apply to. RE2 looks past `\Q\E` and `(?i)` for what to repeat. */
const LITERAL_SEGMENTS = /^\^?((?:\/[\w~-]+)*)\/(?![?*{]|\\Q\\E|\(\?[\w-]*\))/;

const KNOWN_PREFIXES = new WeakMap<HttpMatch["path"], readonly string[]>();

/** The whole segments that every matching path begins with, and each path above: "", "/a", "/a/b". */
export function prefixesOf({ path }: HttpMatch): readonly string[] {
  const known = KNOWN_PREFIXES.get(path);
  if (known) return known;
  const { type, value } = path;
  const literal = type !== "regex" ? value : value.includes("|") ? "" : (LITERAL_SEGMENTS.exec(value)?.[1] ?? "");
  const segments = literal.split("/");
  const prefixes = segments.map((_, index) => segments.slice(0, index + 1).join("/"));
  KNOWN_PREFIXES.set(path, prefixes);
  return prefixes;
}

export function mayOverlap(a: HttpMatch, b: HttpMatch): boolean {
  return (
    mayShare(a, b) &&
    mayShare(b, a) &&
    (a.method ?? b.method) === (b.method ?? a.method) &&
    agree(a.headers, b.headers) &&
    agree(a.queryParams, b.queryParams)
  );
}

function mayShare(a: HttpMatch, b: HttpMatch): boolean {
  const [ours, theirs] = [prefixesOf(a), prefixesOf(b)];
  if (a.path.type !== "exact") return ours.includes(theirs.at(-1) as string) || theirs.includes(ours.at(-1) as string);
  if (b.path.type === "regex") return !!matcherOf(b.path.value)(a.path.value);
  return b.path.type === "exact" ? a.path.value === b.path.value : ours.includes(b.path.value);
}

function agree(ours: readonly ValueMatch[] = [], theirs: readonly ValueMatch[] = []): boolean {
  const exact = ours.filter(({ type }) => type === "exact");
  return !exact.some(({ name, value }) =>
    theirs.some((other) => other.type === "exact" && other.name === name && other.value !== value),
  );
}

/** Whether every request that meets `narrow` is certain to meet `wide`. */
export function covers(wide: HttpMatch, narrow: HttpMatch): boolean {
  const implies = (ours: readonly ValueMatch[] = [], theirs: readonly ValueMatch[] = []): boolean =>
    ours.every((each) => theirs.some((other) => isDeepStrictEqual(each, other)));
  return (
    !wide.upTo &&
    (!wide.grpc || !!narrow.grpc) &&
    implies(headerConditions(wide), headerConditions(narrow)) &&
    implies(wide.queryParams, narrow.queryParams) &&
    coversPath(wide.path, narrow.path)
  );
}

export function coversPath(wide: HttpMatch["path"], narrow: HttpMatch["path"]): boolean {
  if (isDeepStrictEqual(wide, narrow)) return true;
  if (wide.type === "exact") return false;
  if (wide.type === "prefix") return prefixesOf({ path: narrow }).includes(wide.value);
  if (narrow.type === "exact") return !!matcherOf(wide.value)(narrow.value);
  // Of patterns, only plain text followed by ".*" is understood.
  const start = /^\^?([\w/~-]*)\.\*\$?$/.exec(wide.value)?.[1];
  const text = narrow.type === "prefix" ? narrow.value || "/" : `${prefixesOf({ path: narrow }).at(-1)}/`;
  return start !== undefined && text.startsWith(start);
}
