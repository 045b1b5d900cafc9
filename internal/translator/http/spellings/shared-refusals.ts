// For lenient rules that would need too many copies. The other spellings get 400 instead, from rules whose number and
// weight follow those of the host's own: one for each stricter rule, and a few for each lenient one.
import { type HttpMatch, type HttpRule, nameOf, type Origin, type ValueMatch } from "../../../ir/http.ts";
import type { Allowance } from "../../budget/added-rules.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import { groupedBy } from "../../grouped.ts";
import { narrowed, type PlacedRule } from "../host-rule.ts";
import { NONE, type Selection, union } from "../match-index.ts";
import { trimSlash } from "../matches.ts";
import { prefixesOf } from "../overlap.ts";
import { Reused } from "../reused.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import { NEEDLESS_ESCAPE, type PathSpellings, quoted, ROUGH_SPELLINGS } from "./patterns.ts";
import {
  ANY_OVERRIDE,
  canBeLeft,
  type Conditions,
  methodAmong,
  methodsReadAs,
  onPath,
  valueDepartures,
  withoutMethod,
} from "./readings.ts";
import { refusal } from "./refusals.ts";
import { aliasOf } from "./rewritten-paths.ts";
import type { Exposure, StricterRules } from "./stricter-rules.ts";

/** Refusals up to this multiple of what their rule weighs need no allowance. */
const FREE_MULTIPLE = 4;
/** More rules than this that match one query parameter under one prefix share the refusal of its repetition. */
const FEW_RULES = 16;
/** With more first segments than this, a method override is refused on any path. */
const MOST_SEGMENTS = 32;

/** By the rule that they go before. */
export function sharedRefusals(
  exposures: readonly Exposure[],
  rules: StricterRules,
  paths: PathSpellings,
  allowance: Allowance,
): Map<PlacedRule, HttpRule[]> {
  const byRule = new Map<PlacedRule, Exposure>();
  for (const { lenient, stricter, aliased } of exposures.toSorted((a, b) => a.lenient.position - b.lenient.position)) {
    const known = byRule.get(lenient) ?? { stricter: NONE, aliased: NONE };
    byRule.set(lenient, { lenient, stricter: union(stricter, known.stricter), aliased: union(aliased, known.aliased) });
  }
  if (byRule.size === 0) return new Map();
  const refusals = new Refusals([...byRule.keys()], rules, paths, allowance);
  return new Map(Array.from(byRule, ([lenient, exposure]) => [lenient, refusals.before(exposure)]));
}

/** The lenient rules of one namespace. A refusal that they share also meets the requests of the rules after them. */
interface Scope {
  /** What all their requests have, so that it meets few others. */
  readonly match: HttpMatch;
  readonly key: string;
  readonly rules: readonly PlacedRule[];
  /** How many of them match each query parameter, by `parameterKey`. */
  readonly parameters: ReadonlyMap<string, number>;
  /** The stricter rules whose other spellings have been refused within it. */
  refused: Selection;
  /** The names of the other shared refusals that it has. */
  readonly has: Set<string>;
}

const OF_SPELLINGS = new Reused<HttpRule>();
const OF_DEPARTURES = new Reused<HttpRule>();
const OF_ALIASES = new Reused<HttpRule>();

class Refusals {
  readonly #scopes = new Map<string, Scope>();
  /** The stricter rules whose other spellings have been refused within some scope, and without any. */
  #refusedInScope = NONE;
  #refusedForAll = NONE;
  readonly #withMethod: Selection;
  readonly #withQuery: Selection;
  /** A rule with `upTo` has another branch after it, with the same match. */
  readonly #lastBranches: Selection;
  #methodSegments: Set<string> | undefined;

  constructor(
    lenient: readonly PlacedRule[],
    private readonly rules: StricterRules,
    private readonly paths: PathSpellings,
    private readonly allowance: Allowance,
  ) {
    for (const [payer, members] of groupedBy(lenient, (each) => each.payer)) this.#scopes.set(payer, scopeOf(members));
    this.#withMethod = rules.index.where(({ rule: { match } }) => match.method && match.method !== "POST");
    this.#withQuery = rules.index.where(({ rule }) => rule.match.queryParams?.length);
    this.#lastBranches = rules.index.where(({ rule }) => !rule.match.upTo);
  }

  /** It must be called for the lenient rules in order. */
  before(exposure: Exposure): HttpRule[] {
    const { lenient, stricter, aliased } = exposure;
    const { index } = this.rules;
    const scope = this.#scopes.get(lenient.payer) as Scope;
    const later = stricter & index.after(lenient.position);
    const allEarlier = (stricter ^ later) & this.#lastBranches;
    // Once a repeated header or parameter is refused, no request can be read as one with another value there.
    const earlier = this.rules.withSameValues(lenient, allEarlier);
    const readAs = (index.first(later || stricter || aliased) as PlacedRule).rule.origin;
    const { path, method } = lenient.rule.match;
    const leavesPath = later !== NONE && canBeLeft(path);

    const shared: string[] = [];
    const own = [
      ...(later || earlier !== allEarlier ? this.#ofValues(lenient, scope, readAs, shared) : []),
      ...(leavesPath ? [this.#ofHiddenSeparator(lenient, readAs)] : []),
    ];
    const ofAliases = this.#pay(lenient, own) && this.#ofAliases(exposure);
    if (ofAliases) for (const name of shared) scope.has.add(name);
    const mayOverride = (method ?? "POST") === "POST" && ((earlier | aliased) & this.#withMethod || (method && later));
    const once = (name: string, ways: () => Conditions[]): HttpRule[] => this.#once(scope, name, readAs, ways);
    return [
      ...this.#ofSpellings(earlier, scope),
      ...(earlier || aliased || leavesPath ? once("path", () => [[onPath(NEEDLESS_ESCAPE.inPath)]]) : []),
      ...((earlier | aliased) & this.#withQuery ? once("query", () => [[onPath(NEEDLESS_ESCAPE.inQuery)]]) : []),
      ...(mayOverride ? once("method", () => this.#overrides(scope)) : []),
      ...(ofAliases ? [...own, ...ofAliases] : [closed(lenient.rule)]),
    ];
  }

  #pay({ rule, payer }: PlacedRule, refusals: readonly HttpRule[]): boolean {
    const weight = refusals.reduce((sum, each) => sum + ruleWeight(each), 0);
    return weight === 0 || this.allowance.take(payer, "refusals", weight - FREE_MULTIPLE * ruleWeight(rule));
  }

  /** Each stricter rule has at most two: one within the first scope that needs it, and one for all the others. */
  #ofSpellings(earlier: Selection, scope: Scope): HttpRule[] {
    const needed = earlier & ~scope.refused & ~this.#refusedForAll;
    if (needed === NONE) return [];
    const again = needed & this.#refusedInScope;
    scope.refused |= needed;
    this.#refusedInScope |= needed;
    this.#refusedForAll |= scope.key === ANY_SCOPE.key ? needed : again;
    const { index } = this.rules;
    return [
      ...Array.from(index.in(needed ^ again), (stricter) => this.#ofSpelling(stricter, scope)),
      ...Array.from(index.in(again), (stricter) => this.#ofSpelling(stricter, ANY_SCOPE)),
    ];
  }

  /** With no room for the patterns of its path and query, all is refused that begins as its path does. */
  #ofSpelling(stricter: PlacedRule, scope: Pick<Scope, "match" | "key">): HttpRule {
    const { origin, match } = stricter.rule;
    const whole = OF_SPELLINGS.get(match, scope === ANY_SCOPE ? ANY_SCOPE : origin, [origin, scope.key], () =>
      insteadOfCopy(narrowed(refusal(origin, scope.match), roughly(match))),
    );
    if (this.#pay(stricter, [whole])) return whole;
    const start = prefixesOf(match).findLast((each, depth) => depth <= 2 && each.length <= 64) ?? "";
    const widened = { ...match, path: { type: "prefix", value: start }, queryParams: undefined } as const;
    return insteadOfCopy(narrowed(refusal(origin, scope.match), roughly(widened)));
  }

  /** Adds to `shared` the names of those that later rules of the scope can do without. */
  #ofValues({ rule }: PlacedRule, scope: Scope, readAs: Origin, shared: string[]): HttpRule[] {
    return valueDepartures(rule.match).flatMap(({ match, departure }) => {
      const key = match.queryParams?.map((each) => parameterKey(rule.match, each)).join();
      const isShared = key !== undefined && (scope.parameters.get(key) ?? 0) > FEW_RULES;
      if (isShared && scope.has.has(key)) return [];
      if (isShared) shared.push(key);
      return OF_DEPARTURES.get(departure, rule, [nameOf(readAs), isShared], () =>
        narrowed(refusal(readAs, { path: commonPrefixOf([rule.match]), ...(isShared ? {} : match) }), [departure]),
      );
    });
  }

  #ofHiddenSeparator({ rule }: PlacedRule, readAs: Origin): HttpRule {
    return OF_DEPARTURES.get(this.paths, rule, [nameOf(readAs)], () =>
      narrowed(refusal(readAs, rule.match), [onPath(this.paths.withHiddenSeparator())]),
    );
  }

  /** Undefined if there is no room for them. */
  #ofAliases({ lenient: { rule, payer }, aliased }: Exposure): HttpRule[] | undefined {
    const refusals: HttpRule[] = [];
    for (const { rule: other } of this.rules.index.in(aliased)) {
      const alias = aliasOf(other, rule);
      if (!alias) continue;
      const each = OF_ALIASES.get(alias, rule, [], () => narrowed(refusal(other.origin, rule.match), roughly(alias)));
      if (!this.allowance.take(payer, "refusals", ruleWeight(each))) return undefined;
      refusals.push(each);
    }
    return refusals;
  }

  /** A POST that names another method, where a rule of the host has a method. */
  #overrides(scope: Scope): Conditions[] {
    const { index } = this.rules;
    this.#methodSegments ??= new Set(Array.from(index.in(this.#withMethod), firstSegmentOf));
    const own = scope.rules.filter(
      ({ rule }) => rule.match.method === "POST" || ("path" in rule.action && rule.action.path),
    );
    const segments = [
      ...new Set([...Array.from(this.#methodSegments).slice(0, MOST_SEGMENTS + 1), ...own.map(firstSegmentOf)]),
    ];
    const isNamed = segments.length <= MOST_SEGMENTS && segments.every((each) => /^[\w.~-]{1,64}$/.test(each));
    const path = { type: "regex", value: `/(?:${segments.map(quoted).join("|")})(?:/.*)?` } as const;
    const where = isNamed ? [onPath(ROUGH_SPELLINGS.anySpellingOf(path))] : [];
    return ANY_OVERRIDE.map((each) => [methodAmong(["POST"]), ...each, ...where]);
  }

  #once(scope: Scope, name: string, readAs: Origin, waysOf: () => Conditions[]): HttpRule[] {
    if (scope.has.has(name)) return [];
    scope.has.add(name);
    return waysOf().map((way) => narrowed(refusal(readAs, scope.match), way));
  }
}

/** What a request has that could be read as meeting the match, other than by a needless escape or a method override. */
function roughly(match: HttpMatch): Conditions {
  const ofMethod = match.method ? [methodAmong(methodsReadAs(match.method))] : [];
  return [...ofMethod, ...withoutMethod(match, ROUGH_SPELLINGS)];
}

function insteadOfCopy(rule: HttpRule): HttpRule {
  return { ...rule, insteadOfCopy: true };
}

function closed({ origin, match }: HttpRule): HttpRule {
  return { origin, match, action: { type: "respond", status: 500, why: "unguardable" }, checks: [] };
}

function firstSegmentOf({ rule }: PlacedRule): string {
  return decodedKeysOf(rule.match).prefix.split("/", 2)[1] ?? "";
}

function parameterKey(match: HttpMatch, { name }: ValueMatch): string {
  return `${prefixesOf(match).at(-1)}?${name}`;
}

const ANY_SCOPE = scopeOf([]);

function scopeOf(rules: readonly PlacedRule[]): Scope {
  const matches = rules.map(({ rule }) => rule.match);
  const header = matches[0]?.headers?.find(({ name }) =>
    matches.every(({ headers }) => headers?.some((each) => each.name === name)),
  );
  const also = header && [{ name: header.name, type: "regex", value: ".*" } as const];
  const match = { path: commonPrefixOf(matches), also };
  const parameters = new Map<string, number>();
  for (const key of matches.flatMap(
    (each) => each.queryParams?.map((parameter) => parameterKey(each, parameter)) ?? [],
  ))
    parameters.set(key, (parameters.get(key) ?? 0) + 1);
  return { match, key: JSON.stringify(match), rules, parameters, refused: NONE, has: new Set() };
}

function commonPrefixOf(matches: readonly HttpMatch[]): HttpMatch["path"] {
  const first = matches[0] ? prefixesOf(matches[0]) : [""];
  let depth = first.length - 1;
  for (const each of matches) while (depth > 0 && prefixesOf(each)[depth] !== first[depth]) depth--;
  return { type: "prefix", value: trimSlash(first[depth] as string) };
}
