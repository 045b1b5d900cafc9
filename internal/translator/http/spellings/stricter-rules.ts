// Finds, for a lenient rule of a host, the stricter rules as whose requests a backend could read some of its own.
import { comparisonGroups, type HostRule, noStricterIn, type PlacedRule } from "../host-rule.ts";
import { MatchIndex, NONE, type Selection, union } from "../match-index.ts";
import { END, type MatchKeys } from "../match-keys.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import { replacementOf, servedPathOf, servicesOf } from "./rewritten-paths.ts";

/** A lenient rule, with some of the rules that are stricter. */
export interface Exposure {
  readonly lenient: PlacedRule;
  readonly stricter: Selection;
  /** Those whose backend it reaches by rewriting its prefix. */
  readonly aliased: Selection;
}

export class StricterRules {
  readonly index: MatchIndex<PlacedRule>;
  /** The rules that demand more than what every backend is behind anyway. */
  readonly demanding: readonly PlacedRule[];
  /** The rules that forward without something that another demands. */
  readonly lenient: readonly PlacedRule[];
  readonly #byPrefix: MatchIndex<PlacedRule>;
  readonly #byValues: MatchIndex<PlacedRule>;
  readonly #byServedPath: MatchIndex<PlacedRule>;
  #byService: ((service: string) => Selection) | undefined;

  constructor(rules: readonly PlacedRule[]) {
    const forwarding = rules.filter(forwards);
    const hasAll = (id: string): boolean => forwarding.every((each) => each.requirements.some((own) => own.id === id));
    const common = forwarding[0]?.requirements.map(({ id }) => id).filter(hasAll) ?? [];
    this.demanding = rules.filter(
      (each) => canBeMeant(each) && each.requirements.some(({ id }) => !common.includes(id)),
    );
    const demanded = new Set(this.demanding.flatMap(({ requirements }) => requirements.map(({ id }) => id)));
    this.lenient = forwarding.filter(
      (each) => each.requirements.filter(({ id }) => demanded.has(id)).length < demanded.size,
    );
    this.index = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofRequest);
    this.#byPrefix = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofPrefix);
    this.#byValues = new MatchIndex(rules, ({ rule }) => decodedKeysOf(rule.match).ofValues);
    this.#byServedPath = new MatchIndex(rules, ({ rule }) => pathKey(`${servedPathOf(rule) ?? ""}${END}`));
  }

  /** In order. A rule that is exposed to none is left out. */
  exposures(): Exposure[] {
    const { index } = this;
    const demanding = new Set(this.demanding);
    const anyDemanding = index.where((each) => demanding.has(each));
    const noStricter = noStricterIn(index, ({ demands }) => demands);
    const byGroup = index.groupedBy((each) => (demanding.has(each) ? comparisonGroups(each) : []));
    return this.lenient.flatMap((lenient) => {
      const { rule, position } = lenient;
      const related = index.related(decodedKeysOf(rule.match).ofRequest, anyDemanding & ~index.only(position));
      const sharing = this.#aliasedBy(lenient, anyDemanding);
      if (related === NONE && sharing === NONE) return [];
      const lacked = index.all ^ noStricter(lenient);
      const concerned = comparisonGroups(lenient).reduce(
        (all, group) => union(all, byGroup(group)),
        index.before(position),
      );
      const [stricter, aliased] = [related & lacked & concerned, sharing & lacked];
      return stricter || aliased ? { lenient, stricter, aliased } : [];
    });
  }

  /** Those of `among` whose decoded prefix leads to the rule's, or from it. One request could be read as both. */
  near({ rule }: HostRule, among: Selection): Selection {
    return this.#byPrefix.related(decodedKeysOf(rule.match).ofPrefix, among);
  }

  /** Those of `among` that ask for no other value in a header or a query parameter than the rule does. */
  withSameValues({ rule }: HostRule, among: Selection): Selection {
    return this.#byValues.related(decodedKeysOf(rule.match).ofValues, among);
  }

  #aliasedBy({ rule }: HostRule, among: Selection): Selection {
    const replacement = replacementOf(rule);
    if (replacement === undefined) return NONE;
    const byService = (this.#byService ??= this.index.groupedBy((each) => servicesOf(each.rule)));
    const sharing = servicesOf(rule).reduce((all, service) => all | byService(service), NONE);
    return this.#byServedPath.related(pathKey(`${replacement}/`), among & sharing);
  }
}

function pathKey(text: string): MatchKeys {
  return new Map([["path", text]]);
}

/** The proxy answers a login's own paths and preflights itself, so no backend has anything there. */
function canBeMeant({ rule: { match, action } }: HostRule): boolean {
  return !match.preflight && !(action.type === "respond" && action.why === "login");
}

function forwards({ rule: { match, action } }: HostRule): boolean {
  return action.type === "forward" && !match.preflight;
}
