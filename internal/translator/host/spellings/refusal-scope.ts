// Works out what the lenient rules of one namespace on one host have in common, for shared-refusals.ts. A rule is
// "lenient" if it lacks the access control of a "stricter" one, and a "refusal" is an added rule that answers 400 to
// requests such as `/Admin`, which a backend could read as the stricter rule's. A refusal that the lenient rules share
// goes before the first of them that needs it, and so also sees requests for other namespaces' later rules. Limiting it
// to the namespace's "scope", such as the prefix `/shop` that all its rules are under, keeps it from matching most of
// those requests.
import type { HttpMatch, ValueMatch } from "../../../ir/http.ts";
import { trimSlash } from "../../route/http/matches.ts";
import type { PositionedRule } from "../http/host-rule.ts";
import { pathPrefixes } from "../match/overlap.ts";
import { NONE, type Selection } from "../match/selection.ts";

/** The lenient rules of one namespace, and which shared refusals they have been given so far. */
export interface RefusalScope {
  /** A match that all requests of the rules meet. */
  readonly match: HttpMatch;
  /** Equal for two scopes with the same match. */
  readonly key: string;
  readonly rules: readonly PositionedRule[];
  /** How many of the rules match on each query parameter, by `parameterKey`. */
  readonly parameterCounts: ReadonlyMap<string, number>;
  /** The stricter rules whose other spellings have been refused within the scope, as a bit set. */
  refusedSpellings: Selection;
  /** The names of the other shared refusals that have been added for it. */
  readonly addedRefusals: Set<string>;
}

/** Returns a new scope for some rules. It has their common path prefix, and one header that all of them match on. */
export function createScope(rules: readonly PositionedRule[]): RefusalScope {
  const matches = rules.map(({ rule }) => rule.match);
  const commonHeader = matches[0]?.headers?.find(({ name }) =>
    matches.every(({ headers }) => headers?.some((header) => header.name === name)),
  );
  // Requires only that the header is present, since the rules may want different values.
  const also = commonHeader && [{ name: commonHeader.name, type: "regex", value: ".*" } as const];
  const match = { path: commonPathPrefix(matches), also };

  const parameterCounts = new Map<string, number>();
  for (const ruleMatch of matches) {
    for (const parameter of ruleMatch.queryParams ?? []) {
      const key = parameterKey(ruleMatch, parameter);
      parameterCounts.set(key, (parameterCounts.get(key) ?? 0) + 1);
    }
  }
  return {
    match,
    key: JSON.stringify(match),
    rules,
    parameterCounts,
    refusedSpellings: NONE,
    addedRefusals: new Set(),
  };
}

/** The scope that takes every request. */
export const WHOLE_HOST: Pick<RefusalScope, "match" | "key"> = createScope([]);

/** Returns a key that is equal for matches on one query parameter under one path prefix. */
export function parameterKey(match: HttpMatch, { name }: ValueMatch): string {
  return `${pathPrefixes(match).at(-1)}?${name}`;
}

/** Returns the longest path prefix that all requests of all the matches are under. */
export function commonPathPrefix(matches: readonly HttpMatch[]): HttpMatch["path"] {
  const prefixes = matches[0] ? pathPrefixes(matches[0]) : [""];
  let depth = prefixes.length - 1;
  // Shorten the first match's prefix, a segment at a time, until every match is under it.
  for (const match of matches) while (depth > 0 && pathPrefixes(match)[depth] !== prefixes[depth]) depth--;
  return { type: "prefix", value: trimSlash(prefixes[depth] as string) };
}
