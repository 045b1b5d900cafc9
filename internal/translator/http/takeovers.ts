// Keeps a namespace from taking requests, and their cookies, from another namespace's older rule with more access control.
// The Gateway API would give them to whichever rule has the narrower match or hostname.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpRule, type ValueMatch } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import type { Allowance } from "../budget/added-rules.ts";
import { ruleWeight } from "../budget/rule-weight.ts";
import type { Place } from "../listeners.ts";
import { namespaceOf } from "../policy/traffic/missing-targets.ts";
import { type Comparisons, comparisonsFor } from "./comparisons.ts";
import {
  type HostRule,
  inPlace,
  lacking,
  narrowed,
  noStricterIn,
  type PlacedRule,
  type Requirement,
} from "./host-rule.ts";
import { MatchIndex, NONE, type Selection } from "./match-index.ts";
import { keysOf } from "./match-keys.ts";
import { trimSlash } from "./matches.ts";
import { covers, coversPath, mayOverlap, prefixesOf } from "./overlap.ts";
import { Reused } from "./reused.ts";
import { exactly } from "./spellings/patterns.ts";

const COMPARISONS = { perOwnRule: 64, perHost: 4000, perHostRule: 16 };
const COMPARISONS_PER_COPY = 3;
/** A rule that overlaps with more protected ones goes last instead of having copies, if that costs it no requests. */
const FEW_OWNERS = 16;
/** For one rule, in the search for a later one that covers it. */
const MOST_COVERS_TRIED = 16;
/** Copies up to this multiple of what the rules concerned weigh need no allowance. */
const FREE_MULTIPLE = 2;

export interface TakeoverContext {
  readonly read: Read;
  readonly policies: Collection<TrafficPolicy>;
  readonly listener: Place;
  readonly allowance: Allowance;
}

/** A protected rule that comes after the newcomer, and a policy that it has and the newcomer does not, if that is why. */
interface Owner {
  readonly owner: PlacedRule;
  readonly policy?: string;
}

interface Settled {
  /** With what it yields and skips. */
  readonly rule: HttpRule;
  /** They go just before it. Left out if it goes last. */
  readonly copies?: HostRule[];
  /** An older rule keeps all its requests. */
  readonly isCovered?: boolean;
}

/**
 * Takes a host's rules in order of precedence. A rule that would take some requests from a protected one gets a copy of
 * that one ahead of it, for just the requests that both match. A rule that is left with no others goes last, and so does
 * one whose namespace has no room for the comparisons or the copies.
 */
export function preventTakeovers(all: readonly HostRule[], context: TakeoverContext): readonly HostRule[] {
  if (all.every(({ route }) => route.namespace === all[0]?.route.namespace)) return all;
  const rules = inPlace(all);
  const index = new MatchIndex(rules, ({ rule }) => keysOf(rule.match));
  const claims = priorClaims(rules, index, context);
  if (claims.size === 0) return all;
  const takeovers = new Takeovers(rules, index, context);
  const settled: { rules: HostRule[]; newcomer: PlacedRule; goesLast: boolean }[] = [];
  /** For each namespace, where its first protected rule was that goes last and leaves requests to the rules after it. */
  const uncovered = new Map<string, number>();

  // From the end, so that it is known what has become of the later rules.
  for (const each of rules.toReversed()) {
    const candidates = claims.get(each);
    const original = all[each.position] as HostRule;
    const { rule, copies, isCovered }: Settled = candidates
      ? takeovers.settle(each, candidates)
      : { rule: each.rule, copies: [] };
    const self = rule === each.rule ? original : { ...original, rule };
    settled.push({ rules: [...(copies ?? []), self], newcomer: each, goesLast: !copies });
    if (!copies && !isCovered && each.requirements.length > 0) uncovered.set(each.route.namespace, each.position);
  }
  // Its namespace's later rules follow it, or they would be a way to its backends without its checks.
  const isLast = ({ newcomer: { route, position }, goesLast }: (typeof settled)[number]): boolean =>
    goesLast || position > (uncovered.get(route.namespace) ?? Infinity);
  settled.reverse();
  return [...settled.filter((each) => !isLast(each)), ...settled.filter(isLast)].flatMap((each) => each.rules);
}

/** For each rule, the later and stricter ones that may share requests with it and have a claim, as in `hasPriorClaim`. */
function priorClaims(
  rules: readonly PlacedRule[],
  index: MatchIndex<PlacedRule>,
  context: TakeoverContext,
): Map<PlacedRule, Selection> {
  const byNamespace = index.groupedBy(({ route }) => route.namespace);
  const noStricter = noStricterIn(index, ({ restrictions }) => restrictions);
  const withHostname = index.where(({ isFallback }) => !isFallback);
  const protectedRules = rules.filter(({ restrictions }) => restrictions);
  const byRouteAge = olderThan(index, protectedRules, ({ route }) => route.createdAt);
  const byProtectionAge = olderThan(index, protectedRules, (each) => protectedSince(each, context));

  const claims = new Map<PlacedRule, Selection>();
  for (const each of rules.toSorted((a, b) => a.route.createdAt - b.route.createdAt)) {
    const { route, position, isFallback } = each;
    // An old policy must not let a new route take what is protected already, so between two such rules only the routes count.
    const older = (hasOwnProtection(each) ? byRouteAge : byProtectionAge)(route.createdAt);
    const foreign =
      older & index.after(position) & ~byNamespace(route.namespace) & (isFallback ? index.all : withHostname);
    const found = foreign && index.related(keysOf(each.rule.match), foreign & ~noStricter(each));
    if (found) claims.set(each, found);
  }
  return claims;
}

/** Gives a function from a time to the rules that are no newer. It must be asked for the times in rising order. */
function olderThan(
  index: MatchIndex<PlacedRule>,
  rules: readonly PlacedRule[],
  ageOf: (rule: PlacedRule) => number,
): (time: number) => Selection {
  let waiting: { since: number; position: number }[] | undefined;
  let older = NONE;
  return (time) => {
    waiting ??= rules
      .map((each) => ({ since: ageOf(each), position: each.position }))
      .sort((a, b) => b.since - a.since);
    for (let next = waiting.at(-1); next && next.since <= time; next = waiting.at(-1)) {
      older |= index.only(next.position);
      waiting.pop();
    }
    return older;
  };
}

function hasOwnProtection({ requirements, route }: HostRule): boolean {
  return requirements.some(
    ({ policy, restricts }) => restricts && (!policy || namespaceOf(policy) === route.namespace),
  );
}

/** The creation of the route, or of an older policy on it: a route that is renamed or made again is a new object. */
function protectedSince({ route, requirements }: HostRule, { read, policies }: TakeoverContext): number {
  const ages = requirements
    .flatMap(({ policy, restricts }) => (policy && restricts ? (read.get(policies, policy) ?? []) : []))
    .filter(({ spec }) => spec.targetRefs.every(({ kind }) => kind.endsWith("Route")))
    .map(({ metadata }) => metadata.createdAt);
  return Math.min(route.createdAt, ...ages);
}

class Takeovers {
  readonly #comparisonsOf: (namespace: string) => Comparisons;
  readonly #byRestrictions: (restrictions: string) => Selection;
  /** Among the rules that have been settled: those that yield to any, and those of them that go last. */
  #hindered = NONE;
  #last = NONE;
  readonly #copied = new Set<PlacedRule>();

  constructor(
    rules: readonly PlacedRule[],
    private readonly index: MatchIndex<PlacedRule>,
    private readonly context: TakeoverContext,
  ) {
    const namespaces = rules.map(({ route }) => route.namespace);
    this.#comparisonsOf = comparisonsFor(namespaces, COMPARISONS);
    this.#byRestrictions = index.groupedBy(({ restrictions }) => restrictions);
  }

  settle(newcomer: PlacedRule, candidates: Selection): Settled {
    const comparisons = this.#comparisonsOf(newcomer.route.namespace);
    const { owners, exempted } = this.#ownersAmong(candidates, newcomer, comparisons);
    const isUncertain = comparisons.isSpent && !answersChallenges(newcomer, this.context);
    if (isUncertain && owners.length === 0) {
      const owner = this.index.first(candidates) as PlacedRule;
      owners.push({ owner, policy: lacking(newcomer, owner)[0]?.policy });
    }
    if (owners.length === 0) return { rule: yielding(newcomer.rule, [], exempted), copies: [] };

    const self = this.index.only(newcomer.position);
    const isCovered =
      !isUncertain && owners.some(({ owner }) => covers(owner.rule.match, newcomer.rule.match, comparisons));
    const copies = isUncertain || isCovered ? undefined : this.#copiesOf(owners, newcomer, candidates, comparisons);
    this.#hindered |= self;
    if (!copies) this.#last |= self;
    return {
      rule: yielding(newcomer.rule, copies ? owners : owners.slice(0, FEW_OWNERS), exempted),
      copies,
      isCovered,
    };
  }

  /** The rules that the newcomer may take nothing from, and the checks whose policies exempt it. */
  #ownersAmong(
    candidates: Selection,
    newcomer: PlacedRule,
    comparisons: Comparisons,
  ): { owners: Owner[]; exempted: string[] } {
    const { match, lifted } = newcomer.rule;
    const end = this.#firstCover(newcomer, comparisons);
    const owners: Owner[] = [];
    const exempted = new Set<string>();
    this.index.scan(candidates, (owner) => {
      if (!comparisons.take()) return this.index.all;
      const lacked = lacking(newcomer, owner).filter(({ id, restricts }) => restricts && !lifted?.includes(id));
      const unmet = lacked.find((requirement) => !isExempt(newcomer, requirement, this.context));
      if (!unmet) for (const { id } of lacked) exempted.add(id);
      if (!unmet || owner.position > end) return this.#byRestrictions(owner.restrictions);
      if (mayOverlap(match, owner.rule.match, comparisons)) owners.push({ owner, policy: unmet.policy });
      return undefined;
    });
    return { owners, exempted: [...exempted] };
  }

  /** The position of a later rule that has all the newcomer's requests anyway. It takes none from the rules after that. */
  #firstCover({ rule: { match }, position }: PlacedRule, comparisons: Comparisons): number {
    let tried = 0;
    for (const later of this.index.in(
      this.index.related(keysOf(match), this.index.after(position) & ~this.#hindered),
    )) {
      if (covers(later.rule.match, match, comparisons)) return later.position;
      if (++tried === MOST_COVERS_TRIED) break;
    }
    return Infinity;
  }

  #copiesOf(
    owners: readonly Owner[],
    newcomer: PlacedRule,
    candidates: Selection,
    comparisons: Comparisons,
  ): HostRule[] | undefined {
    const { rule, route, position } = newcomer;
    const others = this.index.after(position) & ~candidates & ~this.#last;
    if (owners.length > FEW_OWNERS && this.index.related(keysOf(rule.match), others) === NONE) return undefined;
    if (!comparisons.take(COMPARISONS_PER_COPY * owners.length)) return undefined;

    const copies: HostRule[] = [];
    const room = this.context.allowance.left(route.namespace, "takeovers");
    const isNew = (owner: PlacedRule): boolean => !this.#copied.has(owner);
    let weight = owners.reduce(
      (sum, { owner }) => sum - (isNew(owner) ? FREE_MULTIPLE * ruleWeight(owner.rule) : 0),
      -FREE_MULTIPLE * ruleWeight(rule),
    );
    for (const { owner } of owners) {
      const copy = sharedPart(owner, newcomer, comparisons);
      copies.push(copy);
      weight += ruleWeight(copy.rule);
      if (weight > room) return undefined;
    }
    this.context.allowance.take(route.namespace, "takeovers", weight);
    for (const { owner } of owners) this.#copied.add(owner);
    return copies;
  }
}

const YIELDING = new Reused<HttpRule>();

function yielding(rule: HttpRule, owners: readonly Owner[], exempted: readonly string[]): HttpRule {
  if (owners.length + exempted.length === 0) return rule;
  const inputs = [...owners.flatMap(({ owner, policy }) => [owner.rule.origin, policy]), ...exempted];
  return YIELDING.get(rule, rule, inputs, () => ({
    ...rule,
    lifted: exempted.length > 0 ? [...(rule.lifted ?? []), ...exempted] : rule.lifted,
    yieldsTo: owners.map(({ owner, policy }) => ({ origin: owner.rule.origin, policy })),
  }));
}

/** cert-manager answers challenges from the namespace of the listener's certificate, which can read all traffic anyway. */
function answersChallenges({ rule, route }: HostRule, { listener }: TakeoverContext): boolean {
  const holdsListener = [listener.gateway, listener.origin.object].some((key) => key.startsWith(`${route.namespace}/`));
  return holdsListener && prefixesOf(rule.match).includes(trimSlash(ACME_PREFIX));
}

function isExempt(newcomer: HostRule, { policy }: Requirement, context: TakeoverContext): boolean {
  if (answersChallenges(newcomer, context)) return true;
  const prefixes = prefixesOf(newcomer.rule.match);
  const spec = policy ? context.read.get(context.policies, policy)?.spec : undefined;
  const { exemptPaths = [], exemptNamespaces = [] } = spec ?? {};
  return (
    exemptNamespaces.includes(newcomer.route.namespace) ||
    exemptPaths.some((path) => prefixes.includes(trimSlash(path)))
  );
}

const SHARED_PARTS = new Reused<HttpRule>();

/** The protected rule, for the requests that the newcomer matches too. */
function sharedPart({ position: _, ...owner }: PlacedRule, newcomer: HostRule, comparisons: Comparisons): HostRule {
  const { match } = newcomer.rule;
  const isWithinPath = coversPath(match.path, owner.rule.match.path, comparisons);
  function copy(rule: HttpRule): HttpRule {
    return SHARED_PARTS.get(rule, match, [isWithinPath], () => {
      const path: ValueMatch[] = isWithinPath ? [] : [{ name: ":path", type: "regex", value: exactly(match.path) }];
      const { match: own } = narrowed(rule, [...path, ...headerConditions(match)]);
      const queryParams = [...(own.queryParams ?? []), ...(match.queryParams ?? [])];
      return { ...rule, match: { ...own, queryParams, grpc: own.grpc ?? match.grpc } };
    });
  }
  const httpsRedirect = owner.httpsRedirect && copy(owner.httpsRedirect);
  return { ...owner, rule: copy(owner.rule), httpsRedirect, payer: newcomer.payer };
}
