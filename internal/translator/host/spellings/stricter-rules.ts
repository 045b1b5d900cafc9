// Finds the pairs of a host's rules in which one rule could be a way around the other's access control.
//
// Say that `/admin` needs a login and `/` does not. Envoy matches a request for `/Admin` to the rule for `/`, but a backend
// that ignores case serves it as `/admin`. The rule for `/admin` is "stricter": it has an access requirement that the
// "lenient" rule for `/` lacks.
//
// To find such pairs, each rule is indexed by its "decoded" path: the path as a backend may read it, without regard to
// case, escapes or path parameters (decoded-keys.ts). Two rules are "related" in an index if one request could have the
// keys of both. This may find too many pairs, and copies.ts, which adds the protecting rules, checks each pair exactly.
//
// A `Selection` is a set of the host's rules, held as the bits of a bigint: `a & b` is the rules in both sets, and
// `a & ~b` those that are only in the first (see ../match/selection.ts).
import type { HttpMatch } from "../../../ir/http.ts";
import { comparisonGroups, type HostRule, type PositionedRule } from "../http/host-rule.ts";
import { noStricterSelector } from "../http/requirements.ts";
import { MatchIndex } from "../match/match-index.ts";
import { END, type MatchKeys } from "../match/match-keys.ts";
import { NONE, type Selection, union } from "../match/selection.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import { forwardedPath, forwardedServices, prefixReplacement } from "./rewritten-paths.ts";

/** A lenient rule, with the stricter rules that it may be a way around. */
export interface Exposure {
  readonly lenient: PositionedRule;
  /** The stricter rules that a backend could take some of the lenient rule's requests to be for. */
  readonly stricter: Selection;
  /**
   * The stricter rules whose backend and path the lenient rule reaches by rewriting its prefix (see
   * rewritten-paths.ts).
   */
  readonly aliased: Selection;
}

/** Indexes one host's rules by what backends may read their requests as. */
export class StricterRules {
  /** An index of all the rules, by their decoded path and method. The selections of this class refer to its list. */
  readonly index: MatchIndex<PositionedRule>;
  /** The rules that require more than what every rule that forwards requires anyway. */
  readonly strict: readonly PositionedRule[];
  /** The rules that forward requests without something that a `strict` rule requires. */
  readonly lenient: readonly PositionedRule[];
  // More indexes of the same list: by decoded path prefix, by header and query values,
  // and by the path that the backend gets.
  readonly #byPrefix: MatchIndex<PositionedRule>;
  readonly #byValues: MatchIndex<PositionedRule>;
  readonly #byForwardedPath: MatchIndex<PositionedRule>;
  #byService: ((service: string) => Selection) | undefined;

  constructor(rules: readonly PositionedRule[]) {
    const forwarding = rules.filter(forwardsToBackend);
    const isRequiredByAll = (id: string): boolean =>
      forwarding.every(({ requirements }) => requirements.some((requirement) => requirement.id === id));
    const requiredByAll = forwarding[0]?.requirements.map(({ id }) => id).filter(isRequiredByAll) ?? [];
    this.strict = rules.filter(
      (rule) => hasPathsInBackend(rule) && rule.requirements.some(({ id }) => !requiredByAll.includes(id)),
    );
    const requiredBySome = new Set(this.strict.flatMap(({ requirements }) => requirements.map(({ id }) => id)));
    this.lenient = forwarding.filter((rule) => lacksAnyOf(rule, requiredBySome));

    this.index = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofRequest);
    this.#byPrefix = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofPrefix);
    this.#byValues = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofValues);
    this.#byForwardedPath = new MatchIndex(rules, ({ rule }) => pathKey(`${forwardedPath(rule) ?? ""}${END}`));
  }

  /** Returns the exposure of each lenient rule that has one, in the order of the rules. */
  exposures(): Exposure[] {
    const { index } = this;
    const strict = new Set(this.strict);
    const allStrict = index.where((rule) => strict.has(rule));
    const noStricterThan = noStricterSelector(index, ({ requirementsKey }) => requirementsKey);
    const byGroup = index.groupedBy((rule) => (strict.has(rule) ? comparisonGroups(rule) : []));

    const exposures: Exposure[] = [];
    for (const lenient of this.lenient) {
      const { rule, position } = lenient;
      const otherStrictRules = allStrict & ~index.only(position);
      const related = index.related(decodedKeysOf(rule.match).ofRequest, otherStrictRules);
      const reachedByRewrite = this.#reachedByRewrite(lenient, allStrict);
      if (related === NONE && reachedByRewrite === NONE) continue;

      // XOR with all the rules gives the complement: the rules that may require something which this one does not.
      const requiringMore = index.all ^ noStricterThan(lenient);
      // The lenient rule is compared with every rule of higher precedence. It is compared with a rule of lower precedence
      // only if the two share a route hostname or a namespace (a "comparison group"). Otherwise one team's catch-all route
      // could put its access rules on other teams' paths.
      let toCompareWith = index.before(position);
      for (const group of comparisonGroups(lenient)) toCompareWith = union(toCompareWith, byGroup(group));
      const stricter = related & requiringMore & toCompareWith;
      const aliased = reachedByRewrite & requiringMore;
      if (stricter !== NONE || aliased !== NONE) exposures.push({ lenient, stricter, aliased });
    }
    return exposures;
  }

  /**
   * Selects those of `among` whose decoded prefix is above or below the match's,
   * so that one path could be read as both.
   */
  withRelatedPrefix(match: HttpMatch, among: Selection): Selection {
    return this.#byPrefix.related(decodedKeysOf(match).ofPrefix, among);
  }

  /** Selects those of `among` that ask for no other value in a header or a query parameter than the match does. */
  withSameValues(match: HttpMatch, among: Selection): Selection {
    return this.#byValues.related(decodedKeysOf(match).ofValues, among);
  }

  /**
   * Selects those of `among` that share a backend with the rule, and send it paths under the rule's rewritten prefix.
   */
  #reachedByRewrite({ rule }: HostRule, among: Selection): Selection {
    const replacement = prefixReplacement(rule);
    if (replacement === undefined) return NONE;
    this.#byService ??= this.index.groupedBy((other) => forwardedServices(other.rule));
    let sharingBackend = NONE;
    for (const service of forwardedServices(rule)) sharingBackend |= this.#byService(service);
    return this.#byForwardedPath.related(pathKey(`${replacement}/`), among & sharingBackend);
  }
}

/** Whether the rule lacks one or more of the requirements with these ids. */
function lacksAnyOf({ requirements }: HostRule, ids: ReadonlySet<string>): boolean {
  const met = requirements.filter(({ id }) => ids.has(id));
  return met.length < ids.size;
}

function pathKey(text: string): MatchKeys {
  return new Map([["path", text]]);
}

/**
 * Whether a backend may have something to protect at the rule's paths. The proxy itself answers preflights and a
 * login's own paths, so no backend has anything there to protect.
 */
function hasPathsInBackend({ rule: { match, action } }: HostRule): boolean {
  return !match.preflight && !(action.type === "respond" && action.why === "login");
}

function forwardsToBackend({ rule: { match, action } }: HostRule): boolean {
  return action.type === "forward" && !match.preflight;
}
