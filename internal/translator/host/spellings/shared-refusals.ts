// The cheaper way to protect the other spellings of stricter rules, for a namespace with no room for copies (see
// protect-spellings.ts). Copies are needed for each pair of a lenient and a stricter rule. Here the other spellings get
// 400 instead, from refusals that the lenient rules share: about one for each stricter rule, and a few for each lenient
// one. If even those do not fit, the lenient rule answers 500. ../match/selection.ts explains the bit sets.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A "spelling" is
// another way to write a request, such as `/Admin` or `/admin;x` for `/admin`, that a backend may read as the same. An
// `Exposure` is a lenient rule with the stricter rules that it could be a way around: `stricter` by a spelling, and
// `aliased` by its own path rewrite. A namespace's "scope" is a match that all its lenient rules are within. "Rough"
// patterns are cheaper ones that leave out needless escapes, such as `%61` for `a`.
import { sumBy, uniq } from "es-toolkit";
import { groupBy } from "../../../collection/group-by.ts";
import { Reused } from "../../../collection/reused.ts";
import { type HttpMatch, type HttpRule, nameOf, type Origin } from "../../../ir/http.ts";
import { AddedRuleBudget } from "../../budget/added-rules.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import { failClosed } from "../http/fail-closed.ts";
import { type PositionedRule, withConditions } from "../http/host-rule.ts";
import { pathPrefixes } from "../match/overlap.ts";
import { NONE, type Selection, union } from "../match/selection.ts";
import {
  ambiguousValues,
  ANY_METHOD_OVERRIDE,
  canDecodeOutside,
  type Conditions,
  conditionsApartFromMethod,
  methodCondition,
  methodsReadAs,
  pathCondition,
} from "./ambiguous-requests.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import { quoted } from "./pattern-building.ts";
import { NEEDLESS_ESCAPE, PathSpellings, ROUGH_SPELLINGS } from "./patterns.ts";
import { refusalRule } from "./refusal-rule.ts";
import { commonPathPrefix, createScope, parameterKey, type RefusalScope, WHOLE_HOST } from "./refusal-scope.ts";
import { aliasMatch } from "./rewritten-paths.ts";
import { type Exposure, StricterRules } from "./stricter-rules.ts";

/**
 * Refusals whose estimated memory ("weight") is up to this multiple of their rule's are not charged to the budget for
 * added rules.
 */
const FREE_MULTIPLE = 4;
/** If more rules than this match on one query parameter under one prefix, they share the refusal of its repetition. */
const FEW_RULES = 16;
/** With more first path segments than this to name, a method override is refused on any path. */
const MAX_SEGMENTS = 32;
/** The limits on the prefix that is refused in place of a stricter rule's exact spellings. */
const SHORT_PREFIX = { segments: 2, characters: 64 };

/** Returns the refusals that go before each lenient rule. A rule may be in several of the exposures. */
export function sharedRefusals(
  exposures: readonly Exposure[],
  rules: StricterRules,
  paths: PathSpellings,
  ruleBudget: AddedRuleBudget,
): Map<PositionedRule, HttpRule[]> {
  const byRule = new Map<PositionedRule, Exposure>();
  for (const { lenient, stricter, aliased } of exposures.toSorted((a, b) => a.lenient.position - b.lenient.position)) {
    const known = byRule.get(lenient) ?? { stricter: NONE, aliased: NONE };
    byRule.set(lenient, { lenient, stricter: union(stricter, known.stricter), aliased: union(aliased, known.aliased) });
  }
  if (byRule.size === 0) return new Map();
  const builder = new RefusalBuilder([...byRule.keys()], rules, paths, ruleBudget);
  return new Map(Array.from(byRule, ([lenient, exposure]) => [lenient, builder.refusalsBefore(exposure)]));
}

// Caches of refusals. `Reused` memoizes by object identity, so that an unchanged rule stays the same object and is not
// encoded for Envoy again.
const OF_SPELLINGS = new Reused<HttpRule>();
const OF_AMBIGUITIES = new Reused<HttpRule>();
const OF_ALIASES = new Reused<HttpRule>();

/**
 * Goes through one host's lenient rules in order, and remembers which refusals earlier rules already have before them.
 */
class RefusalBuilder {
  /** The scope of each namespace that pays for refusals. */
  readonly #scopes = new Map<string, RefusalScope>();
  /** The stricter rules whose other spellings have been refused within some namespace's scope. */
  #refusedInSomeScope = NONE;
  /** The stricter rules whose other spellings have been refused on the whole host. */
  #refusedEverywhere = NONE;
  /** The rules that match on a method which a POST could name as an override. */
  readonly #withMethod: Selection;
  readonly #withQuery: Selection;
  /**
   * All rules but those with `upTo`, which take a random share of a match's requests. Such a rule has another after it
   * with the same match, so refusing that one's spellings is enough.
   */
  readonly #lastBranches: Selection;
  /** The first path segments of `#withMethod`. */
  #methodSegments: Set<string> | undefined;

  constructor(
    lenient: readonly PositionedRule[],
    private readonly rules: StricterRules,
    private readonly paths: PathSpellings,
    private readonly ruleBudget: AddedRuleBudget,
  ) {
    for (const [namespace, members] of groupBy(lenient, ({ chargedTo }) => chargedTo))
      this.#scopes.set(namespace, createScope(members));
    this.#withMethod = rules.index.where(({ rule: { match } }) => match.method && match.method !== "POST");
    this.#withQuery = rules.index.where(({ rule }) => rule.match.queryParams?.length);
    this.#lastBranches = rules.index.where(({ rule }) => !rule.match.upTo);
  }

  /**
   * Returns the refusals that one lenient rule needs and no earlier rule has supplied. Call it for the rules in order.
   *
   * An earlier stricter rule has already taken its requests as they are normally written, so all its spellings that get
   * here can be refused. A later stricter rule has not, so for it only the requests that could be read as outside the
   * lenient rule's match are refused.
   */
  refusalsBefore(exposure: Exposure): HttpRule[] {
    const { lenient, stricter, aliased } = exposure;
    const { match } = lenient.rule;
    const { index } = this.rules;
    const scope = this.#scopes.get(lenient.chargedTo) as RefusalScope;
    const later = stricter & index.after(lenient.position);
    const allEarlier = (stricter ^ later) & this.#lastBranches;
    // Once a repeated header or parameter is refused, no request can be read as one with another value there.
    const earlier = this.rules.withSameValues(match, allEarlier);
    // The stricter rule that the refusals are attributed to. `||` picks the first set that is not empty.
    const readAs = (index.first(later || stricter || aliased) as PositionedRule).rule.origin;

    // First the refusals for this rule alone, which its namespace must pay for.
    const needsSingleValues = later !== NONE || earlier !== allEarlier;
    const canLeavePath = later !== NONE && canDecodeOutside(match.path);
    const ofValues = needsSingleValues ? this.#ofAmbiguousValues(lenient, scope, readAs) : undefined;
    const own = [...(ofValues?.refusals ?? []), ...(canLeavePath ? [this.#ofHiddenSeparator(lenient, readAs)] : [])];
    const ofAliases = this.#tryToPay(lenient, own) ? this.#ofAliases(exposure) : undefined;
    const ownRefusalsFit = ofAliases !== undefined;
    if (ownRefusalsFit) for (const name of ofValues?.sharedNames ?? []) scope.addedRefusals.add(name);

    // Then the shared ones. Their rough patterns miss needless escapes and method overrides, which are refused apart.
    const shared = this.#ofEarlierRules(earlier, scope);
    const addOnce = (name: string, ways: () => Conditions[]): void => {
      if (scope.addedRefusals.has(name)) return;
      scope.addedRefusals.add(name);
      for (const way of ways()) shared.push(withConditions(refusalRule(readAs, scope.match), way));
    };
    const roughlyRefused = union(earlier, aliased);
    if (roughlyRefused !== NONE || canLeavePath) addOnce("path", () => [[pathCondition(NEEDLESS_ESCAPE.inPath)]]);
    if ((roughlyRefused & this.#withQuery) !== NONE) addOnce("query", () => [[pathCondition(NEEDLESS_ESCAPE.inQuery)]]);
    const takesPost = (match.method ?? "POST") === "POST";
    const overrideMatters = (roughlyRefused & this.#withMethod) !== NONE || (!!match.method && later !== NONE);
    if (takesPost && overrideMatters) addOnce("method", () => this.#waysToOverrideMethod(scope));

    if (ownRefusalsFit) return [...shared, ...own, ...ofAliases];
    // The rule cannot be served safely without its own refusals, so a rule with its match answers 500 before it.
    return [...shared, { ...failClosed({ origin: lenient.rule.origin, match }, "unguardable"), checks: [] }];
  }

  /** Charges the refusals to the rule's namespace, and returns false if they do not fit. */
  #tryToPay({ rule, chargedTo }: PositionedRule, refusals: readonly HttpRule[]): boolean {
    const weight = sumBy(refusals, ruleWeight);
    return weight === 0 || this.ruleBudget.trySpend(chargedTo, "refusals", weight - FREE_MULTIPLE * ruleWeight(rule));
  }

  /**
   * Returns the refusals, not yet added, of the spellings of earlier stricter rules. Each stricter rule gets at most
   * two refusals: one within the first scope that needs it, and one for the whole host.
   */
  #ofEarlierRules(earlier: Selection, scope: RefusalScope): HttpRule[] {
    const needed = earlier & ~scope.refusedSpellings & ~this.#refusedEverywhere;
    if (needed === NONE) return [];
    const secondTime = needed & this.#refusedInSomeScope;
    scope.refusedSpellings |= needed;
    this.#refusedInSomeScope |= needed;
    this.#refusedEverywhere |= scope.key === WHOLE_HOST.key ? needed : secondTime;
    const { index } = this.rules;
    return [
      ...Array.from(index.in(needed ^ secondTime), (stricter) => this.#ofSpellings(stricter, scope)),
      ...Array.from(index.in(secondTime), (stricter) => this.#ofSpellings(stricter, WHOLE_HOST)),
    ];
  }

  /**
   * Refuses a stricter rule's spellings. With no room for those patterns, it refuses all that begins as its path does.
   */
  #ofSpellings(stricter: PositionedRule, scope: Pick<RefusalScope, "match" | "key">): HttpRule {
    const { origin, match } = stricter.rule;
    const refuse = (wanted: HttpMatch): HttpRule => ({
      ...withConditions(refusalRule(origin, scope.match), roughConditions(wanted)),
      insteadOfCopy: true,
    });
    // The second key differs, so that the cache keeps both of the rule's refusals.
    const cacheKey = scope === WHOLE_HOST ? WHOLE_HOST : origin;
    const precise = OF_SPELLINGS.get(match, cacheKey, [origin, scope.key], () => refuse(match));
    if (this.#tryToPay(stricter, [precise])) return precise;

    const isShort = (prefix: string, segments: number): boolean =>
      segments <= SHORT_PREFIX.segments && prefix.length <= SHORT_PREFIX.characters;
    const start = pathPrefixes(match).findLast(isShort) ?? "";
    return refuse({ ...match, path: { type: "prefix", value: start }, queryParams: undefined });
  }

  /**
   * Refuses the requests that repeat a header or a query parameter which the rule matches on. `sharedNames` are the
   * names of those refusals that will serve the scope's later rules too, if they are added.
   */
  #ofAmbiguousValues(
    { rule }: PositionedRule,
    scope: RefusalScope,
    readAs: Origin,
  ): { refusals: HttpRule[]; sharedNames: string[] } {
    const refusals: HttpRule[] = [];
    const sharedNames: string[] = [];
    for (const { match, condition } of ambiguousValues(rule.match)) {
      const parameter = match.queryParams?.[0];
      const name = parameter && parameterKey(rule.match, parameter);
      const isShared = name !== undefined && (scope.parameterCounts.get(name) ?? 0) > FEW_RULES;
      if (isShared && scope.addedRefusals.has(name)) continue;
      if (isShared) sharedNames.push(name);
      const refusal = OF_AMBIGUITIES.get(condition, rule, [nameOf(readAs), isShared], () => {
        const path = commonPathPrefix([rule.match]);
        return withConditions(refusalRule(readAs, isShared ? { path } : { path, ...match }), [condition]);
      });
      refusals.push(refusal);
    }
    return { refusals, sharedNames };
  }

  /** Refuses the rule's requests whose path a backend could divide into other segments. */
  #ofHiddenSeparator({ rule }: PositionedRule, readAs: Origin): HttpRule {
    return OF_AMBIGUITIES.get(this.paths, rule, [nameOf(readAs)], () =>
      withConditions(refusalRule(readAs, rule.match), [pathCondition(this.paths.withHiddenSeparator())]),
    );
  }

  /** Refuses the requests that the rule would rewrite to a stricter rule's. Returns undefined if there is no room. */
  #ofAliases({ lenient: { rule, chargedTo }, aliased }: Exposure): HttpRule[] | undefined {
    const refusals: HttpRule[] = [];
    for (const { rule: stricter } of this.rules.index.in(aliased)) {
      const alias = aliasMatch(stricter, rule);
      if (!alias) continue;
      const refusal = OF_ALIASES.get(alias, rule, [], () =>
        withConditions(refusalRule(stricter.origin, rule.match), roughConditions(alias)),
      );
      if (!this.ruleBudget.trySpend(chargedTo, "refusals", ruleWeight(refusal))) return undefined;
      refusals.push(refusal);
    }
    return refusals;
  }

  /** Describes the POSTs that name another method, under the first path segments where the method can matter. */
  #waysToOverrideMethod(scope: RefusalScope): Conditions[] {
    this.#methodSegments ??= new Set(Array.from(this.rules.index.in(this.#withMethod), firstSegment));
    const matchingPostOrRewriting = scope.rules.filter(
      ({ rule }) => rule.match.method === "POST" || ("path" in rule.action && rule.action.path),
    );
    const segments = uniq([
      ...Array.from(this.#methodSegments).slice(0, MAX_SEGMENTS + 1),
      ...matchingPostOrRewriting.map(firstSegment),
    ]);
    // The pattern can list the segments only if they are few, short and free of special characters.
    const canNameSegments =
      segments.length <= MAX_SEGMENTS && segments.every((segment) => /^[\w.~-]{1,64}$/.test(segment));
    const path = { type: "regex", value: `/(?:${segments.map(quoted).join("|")})(?:/.*)?` } as const;
    const onPath = canNameSegments ? [pathCondition(ROUGH_SPELLINGS.anySpellingOf(path))] : [];
    return ANY_METHOD_OVERRIDE.map((override) => [methodCondition(["POST"]), ...override, ...onPath]);
  }
}

/**
 * Returns what a request has if it could be read as meeting the match,
 * other than by a needless escape or a method override.
 */
function roughConditions(match: HttpMatch): Conditions {
  const ofMethod = match.method ? [methodCondition(methodsReadAs(match.method))] : [];
  return [...ofMethod, ...conditionsApartFromMethod(match, ROUGH_SPELLINGS)];
}

function firstSegment({ rule }: PositionedRule): string {
  return decodedKeysOf(rule.match).prefix.split("/", 2)[1] ?? "";
}
