// Compares two HTTP matches: could one request meet both (`mayOverlap`), and does every request of one meet the other
// (`covers`)? Regular expressions can make either hard to tell. In doubt, two matches do overlap and neither covers the
// other, which is the safe answer for the steps that keep a request from getting around a protected rule.
import { onceEach } from "../../../collection/once-each.ts";
import { headerConditions } from "../../../ir/header-conditions.ts";
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { matcherOf } from "../../regex/regex.ts";
import { ComparisonBudget } from "./comparisons.ts";
import { areRelated, matchKeys } from "./match-keys.ts";

/**
 * Captures the literal path segments at the start of a regular expression, up to a slash that no repetition can apply
 * to. RE2 looks back past `\Q\E` and `(?i)` for what to repeat, so neither may follow that slash.
 */
const LITERAL_SEGMENTS = /^\^?((?:\/[\w~-]+)*)\/(?![?*{]|\\Q\\E|\(\?[\w-]*\))/;

/** Captures the text of a regular expression that is only plain text followed by `.*`. */
const TEXT_THEN_ANYTHING = /^\^?([\w/~-]*)\.\*\$?$/;

type Path = HttpMatch["path"];

/**
 * Returns the path prefixes that all requests of a match are under, shortest first. For the prefix `/a/b`, and for the
 * regular expression `/a/b/[0-9]+`, they are "", "/a" and "/a/b".
 */
export function pathPrefixes({ path }: HttpMatch): readonly string[] {
  return prefixesOfPath(path);
}

/** `pathPrefixes` for a path alone. `onceEach` memoizes a function by its argument's identity. */
const prefixesOfPath = onceEach(({ type, value }: Path): readonly string[] => {
  const literal = type === "regex" ? literalSegments(value) : value;
  const shorter = Array.from(literal.matchAll(/\//g), ({ index }) => literal.slice(0, index));
  return [...shorter, literal];
});

function literalSegments(pattern: string): string {
  // Another alternative could begin with anything.
  if (pattern.includes("|")) return "";
  return LITERAL_SEGMENTS.exec(pattern)?.[1] ?? "";
}

/**
 * Whether one request could meet both matches. `comparisons` is a budget of work. Once it is used up, no regular
 * expression is run, and the matches count as overlapping.
 */
export function mayOverlap(a: HttpMatch, b: HttpMatch, comparisons?: ComparisonBudget): boolean {
  return (
    areRelated(matchKeys(a), matchKeys(b)) &&
    exactValuesAgree(a.headers, b.headers) &&
    exactValuesAgree(a.queryParams, b.queryParams) &&
    maySharePath(a, b, comparisons) &&
    maySharePath(b, a, comparisons)
  );
}

/**
 * Whether one path could meet both matches. It is precise only if the path of `a` is exact, so `mayOverlap` asks both
 * ways round.
 */
function maySharePath(a: HttpMatch, b: HttpMatch, comparisons?: ComparisonBudget): boolean {
  const prefixesOfA = pathPrefixes(a);
  const prefixesOfB = pathPrefixes(b);
  if (a.path.type !== "exact") return isUnder(prefixesOfB, prefixesOfA) || isUnder(prefixesOfA, prefixesOfB);
  if (b.path.type === "regex") return patternMatches(b.path, a.path, comparisons) ?? true;
  return b.path.type === "exact" ? a.path.value === b.path.value : isUnder(prefixesOfA, prefixesOfB);
}

/** Whether one path is at or below another. Each is given as the list of its prefixes. */
function isUnder(path: readonly string[], parent: readonly string[]): boolean {
  return path[parent.length - 1] === parent.at(-1);
}

/** False if the two lists ask for different exact values of one header or query parameter. */
function exactValuesAgree(a: readonly ValueMatch[] = [], b: readonly ValueMatch[] = []): boolean {
  return !a.some(
    ({ name, type, value }) =>
      type === "exact" && b.some((other) => other.name === name && other.type === "exact" && other.value !== value),
  );
}

/** Whether every request that meets `narrow` is certain to meet `wide`. */
export function covers(wide: HttpMatch, narrow: HttpMatch, comparisons?: ComparisonBudget): boolean {
  return (
    // A match with `upTo` takes only a random share of its requests.
    !wide.upTo &&
    (!wide.grpc || !!narrow.grpc) &&
    isSubset(headerConditions(wide), headerConditions(narrow)) &&
    isSubset(wide.queryParams, narrow.queryParams) &&
    coversPath(wide.path, narrow.path, comparisons)
  );
}

function isSubset(some: readonly ValueMatch[] = [], all: readonly ValueMatch[] = []): boolean {
  return some.every((condition) => all.some((other) => isSameCondition(condition, other)));
}

/** Whether two conditions on a header or a query parameter are equal. */
export function isSameCondition(a: ValueMatch, b: ValueMatch): boolean {
  return a.name === b.name && a.type === b.type && a.value === b.value && a.inverted === b.inverted;
}

/** Whether every path that `narrow` matches is certain to match `wide`. */
export function coversPath(wide: Path, narrow: Path, comparisons?: ComparisonBudget): boolean {
  if (wide.type === narrow.type && wide.value === narrow.value) return true;
  if (wide.type === "exact") return false;
  if (wide.type === "prefix") return isUnder(prefixesOfPath(narrow), prefixesOfPath(wide));
  if (narrow.type === "exact") return patternMatches(wide, narrow, comparisons) ?? false;

  // A regular expression is known to cover many paths only if it is like `/api/.*`.
  const startOfWide = TEXT_THEN_ANYTHING.exec(wide.value)?.[1];
  const startOfNarrow = narrow.type === "prefix" ? narrow.value || "/" : `${prefixesOfPath(narrow).at(-1)}/`;
  return startOfWide !== undefined && startOfNarrow.startsWith(startOfWide);
}

/**
 * Whether a regular expression matches an exact path, or undefined if the budget has no room to find out. A remembered
 * answer uses the budget too, so that the outcome does not depend on what was translated before.
 */
function patternMatches(pattern: Path, exact: Path, comparisons?: ComparisonBudget): boolean | undefined {
  if (comparisons && !comparisons.takeMatch(pattern.value, exact.value)) return undefined;
  return rememberingMatcher(pattern)(exact);
}

/** Runs a pattern on an exact path, and memoizes the answer for that pair. */
const rememberingMatcher = onceEach((pattern: Path) =>
  onceEach((exact: Path): boolean => matcherOf(pattern.value)(exact.value) !== undefined),
);
