// Whether one request could meet two matches. Where patterns make that hard to tell, it is taken that one could.
import { headerConditions } from "../../ir/header-conditions.ts";
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import type { Comparisons } from "./comparisons.ts";
import { areRelated, keysOf } from "./match-keys.ts";
import { matcherOf } from "../regex.ts";
import { onceEach } from "../once-each.ts";

/** At a pattern's start, up to a slash that no repetition can apply to. RE2 looks past `\Q\E` and `(?i)` for what to repeat. */
const LITERAL_SEGMENTS = /^\^?((?:\/[\w~-]+)*)\/(?![?*{]|\\Q\\E|\(\?[\w-]*\))/;

type Path = HttpMatch["path"];

/** The whole segments that every matching path begins with, and each path above: "", "/a", "/a/b". */
export function prefixesOf({ path }: HttpMatch): readonly string[] {
  return prefixesOfPath(path);
}

const prefixesOfPath = onceEach(({ type, value }: Path): readonly string[] => {
  const literal = type !== "regex" ? value : value.includes("|") ? "" : (LITERAL_SEGMENTS.exec(value)?.[1] ?? "");
  return [...Array.from(literal.matchAll(/\//g), ({ index }) => literal.slice(0, index)), literal];
});

/** With `comparisons`, a pattern is matched against a path only if they have room for it. */
export function mayOverlap(a: HttpMatch, b: HttpMatch, comparisons?: Comparisons): boolean {
  return (
    areRelated(keysOf(a), keysOf(b)) &&
    agree(a.headers, b.headers) &&
    agree(a.queryParams, b.queryParams) &&
    mayShare(a, b, comparisons) &&
    mayShare(b, a, comparisons)
  );
}

function mayShare(a: HttpMatch, b: HttpMatch, comparisons?: Comparisons): boolean {
  const [ours, theirs] = [prefixesOf(a), prefixesOf(b)];
  if (a.path.type !== "exact") return leadsTo(ours, theirs) || leadsTo(theirs, ours);
  if (b.path.type === "regex") return patternMatches(b.path, a.path, comparisons) ?? true;
  return b.path.type === "exact" ? a.path.value === b.path.value : leadsTo(theirs, ours);
}

function leadsTo(shorter: readonly string[], longer: readonly string[]): boolean {
  return longer[shorter.length - 1] === shorter.at(-1);
}

function agree(ours: readonly ValueMatch[] = [], theirs: readonly ValueMatch[] = []): boolean {
  return !ours.some(
    ({ name, type, value }) =>
      type === "exact" &&
      theirs.some((other) => other.name === name && other.type === "exact" && other.value !== value),
  );
}

/** Whether every request that meets `narrow` is certain to meet `wide`. */
export function covers(wide: HttpMatch, narrow: HttpMatch, comparisons?: Comparisons): boolean {
  const implies = (ours: readonly ValueMatch[] = [], theirs: readonly ValueMatch[] = []): boolean =>
    ours.every((each) => theirs.some((other) => isSameCondition(each, other)));
  return (
    !wide.upTo &&
    (!wide.grpc || !!narrow.grpc) &&
    implies(headerConditions(wide), headerConditions(narrow)) &&
    implies(wide.queryParams, narrow.queryParams) &&
    coversPath(wide.path, narrow.path, comparisons)
  );
}

export function isSameCondition(a: ValueMatch, b: ValueMatch): boolean {
  return a.name === b.name && a.type === b.type && a.value === b.value && a.inverted === b.inverted;
}

export function coversPath(wide: Path, narrow: Path, comparisons?: Comparisons): boolean {
  if (wide.type === narrow.type && wide.value === narrow.value) return true;
  if (wide.type === "exact") return false;
  if (wide.type === "prefix") return leadsTo(prefixesOf({ path: wide }), prefixesOf({ path: narrow }));
  if (narrow.type === "exact") return patternMatches(wide, narrow, comparisons) ?? false;
  // Of patterns, only plain text followed by ".*" is understood.
  const start = /^\^?([\w/~-]*)\.\*\$?$/.exec(wide.value)?.[1];
  const text = narrow.type === "prefix" ? narrow.value || "/" : `${prefixesOf({ path: narrow }).at(-1)}/`;
  return start !== undefined && text.startsWith(start);
}

const MATCHED = new WeakMap<Path, WeakMap<Path, boolean>>();

/** Undefined if there is no room to find out. A known answer is counted too, so that the result does not depend on what came before. */
function patternMatches(pattern: Path, exact: Path, comparisons?: Comparisons): boolean | undefined {
  if (comparisons && !comparisons.takeMatch(pattern.value, exact.value)) return undefined;
  const known = MATCHED.get(pattern) ?? new WeakMap<Path, boolean>();
  const result = known.get(exact) ?? !!matcherOf(pattern.value)(exact.value);
  MATCHED.set(pattern, known.set(exact, result));
  return result;
}
