// The copies of lenient rules that match just the other spellings of stricter ones, and have the checks of both.
import { consumedBy, MAX_CHECKS } from "../../../ir/checkpoint.ts";
import { checksOf, type HttpRule, type ValueMatch, type VirtualHost } from "../../../ir/http.ts";
import { CHECK_WEIGHT, ruleWeight } from "../../budget/rule-weight.ts";
import { onceEach } from "../../once-each.ts";
import { patternWeight } from "../../budget/pattern-weight.ts";
import type { Comparisons } from "../comparisons.ts";
import { followedBy } from "../header-modifier.ts";
import { type HostRule, isFixedRefusal, lacking, narrowed, type PlacedRule, rulesOf } from "../host-rule.ts";
import { countOf, MatchIndex, NONE } from "../match-index.ts";
import { keysOf } from "../match-keys.ts";
import { mayOverlap } from "../overlap.ts";
import { Reused } from "../reused.ts";
import { rewrittenBy } from "../under-policy.ts";
import type { PathSpellings } from "./patterns.ts";
import { type Conditions, departuresFrom, readingsAs } from "./readings.ts";
import { refusal } from "./refusals.ts";
import { aliasOf } from "./rewritten-paths.ts";
import type { Exposure, StricterRules } from "./stricter-rules.ts";

type Host = Pick<VirtualHost, "gatewayWide">;

export interface CopyContext {
  readonly rules: StricterRules;
  readonly host: Host;
  readonly paths: PathSpellings;
}

/** What one namespace may use on the host. */
export interface Room {
  readonly comparisons: Comparisons;
  readonly copies: number;
  readonly weight: number;
}

/** A stricter rule, and the ways in which a request of a lenient one could be read as its own. */
interface Reading {
  readonly stricter: PlacedRule;
  /** The match of the requests that a rewrite turns into the stricter rule's. */
  readonly alias?: HttpRule["match"];
  /** The lenient rule is meant to take the requests that both match as they are sent. */
  readonly isMeant?: boolean;
  readonly ways: readonly Conditions[];
}

/**
 * The copies that go before each lenient rule, and their weight. Undefined if they do not all fit. Each exposure comes with
 * the stricter rules whose own copies go after these, and whose checks these must therefore have too.
 */
export function copiesFor(
  exposures: readonly (Exposure & { readonly later?: Exposure })[],
  room: Room,
  context: CopyContext,
): { copies: Map<PlacedRule, HttpRule[]>; weight: number } | undefined {
  // Nothing is made until it is known to fit, which on a large host it often does not.
  let pairs = 0;
  for (const { stricter, aliased } of exposures) {
    pairs += countOf(stricter) + countOf(aliased);
    if (!room.comparisons.has(pairs)) return undefined;
  }
  const planned: Reading[][] = [];
  let [count, weight] = [0, 0];
  for (const exposure of exposures) {
    const readings: Reading[] = [];
    for (const reading of readingsOf(exposure, room.comparisons, context)) {
      readings.push(reading);
      count += reading.ways.length;
      for (const way of reading.ways) weight += weightOfCopy(exposure.lenient, reading.stricter, way);
      if (count > room.copies || weight > room.weight) return undefined;
    }
    planned.push(readings);
  }

  const copies = new Map<PlacedRule, HttpRule[]>();
  for (const [index, { lenient, later }] of exposures.entries()) {
    if (room.comparisons.isSpent) return undefined;
    copies.set(lenient, copiesOf(lenient, planned[index] as Reading[], later, room.comparisons, context));
  }
  return room.comparisons.isSpent ? undefined : { copies, weight };
}

/** Aliases come first, since the lenient rule was not meant to take them. It ends early if the comparisons run out. */
function* readingsOf(
  { lenient, stricter, aliased }: Exposure,
  comparisons: Comparisons,
  { rules, paths }: CopyContext,
): Generator<Reading> {
  const sent = lenient.rule.match;
  for (const other of rules.index.in(aliased)) {
    if (!comparisons.take()) return;
    const alias = lacking(lenient, other).length > 0 && aliasOf(other.rule, lenient.rule);
    if (alias) yield { stricter: other, alias, ways: readingsAs(alias, sent, paths) };
  }
  for (const other of rules.index.in(stricter)) {
    if (!comparisons.take()) return;
    if (lacking(lenient, other).length === 0) continue;
    const wanted = other.rule.match;
    // An earlier rule is meant to take the requests that both match, as long as a backend reads them as its own.
    const isMeant = other.position > lenient.position && mayOverlap(sent, wanted, comparisons);
    const departures = isMeant ? departuresFrom(sent, wanted, paths) : [[]];
    const ways = departures.flatMap((departure) =>
      readingsAs(wanted, sent, paths).map((each) => [...departure, ...each]),
    );
    if (ways.length > 0) yield { stricter: other, isMeant, ways };
  }
}

const conditionWeight = onceEach(({ value }: ValueMatch) => patternWeight(value));

/** A copy has about the lenient rule's settings and the stricter one's checks. A redirect to HTTPS may go before it. */
function weightOfCopy(lenient: HostRule, stricter: HostRule, way: Conditions): number {
  let weight = ruleWeight(lenient.rule) + CHECK_WEIGHT * stricter.requirements.length;
  for (const condition of way) weight += conditionWeight(condition);
  return (lenient.httpsRedirect ?? stricter.httpsRedirect) ? 2 * weight : weight;
}

const COPIES = new Reused<HttpRule[]>();

function copiesOf(
  lenient: PlacedRule,
  readings: readonly Reading[],
  later: Exposure | undefined,
  comparisons: Comparisons,
  { rules, host, paths }: CopyContext,
): HttpRule[] {
  const { index } = rules;
  const aliases = readings.filter(({ alias }) => alias);
  const direct = readings.reduce((all, each) => (each.alias ? all : all | index.only(each.stricter.position)), NONE);
  const matchOf = ({ stricter, alias }: Reading): HttpRule["match"] => alias ?? stricter.rule.match;

  // Another backend could read the same request as one for a further rule.
  function furtherThan(reading: Reading): HostRule[] {
    const { stricter, alias } = reading;
    if (isForeign(lenient, stricter)) return [];
    const candidates = (alias ? direct : direct & index.after(stricter.position)) | (later?.stricter ?? NONE);
    const near = rules.near({ ...stricter, rule: { ...stricter.rule, match: matchOf(reading) } }, candidates);
    const further: HostRule[] = [];
    for (const next of index.in(near | (later?.aliased ?? NONE))) {
      if (!comparisons.take()) break;
      if (!alias || mayOverlap(alias, next.rule.match, comparisons)) further.push(next);
    }
    for (const next of alias ? aliasIndex.in(aliasIndex.related(keysOf(alias), aliasIndex.all)) : []) {
      if (!comparisons.take()) break;
      if (next !== reading) further.push(next.stricter);
    }
    return further;
  }
  const aliasIndex = new MatchIndex(aliases, (each) => keysOf(matchOf(each)));

  return readings.flatMap((reading) => {
    const { stricter, isMeant, ways } = reading;
    const all: [HostRule, ...HostRule[]] = [stricter, ...furtherThan(reading)];
    const parts = [lenient, ...all].flatMap(({ rule, httpsRedirect }) => [rule, httpsRedirect]);
    const inputs = [...parts, host.gatewayWide, paths, isMeant];
    return COPIES.get(matchOf(reading), lenient.rule, inputs, () => {
      const copy = rulesOf(withChecksOf(lenient, all, host));
      return ways.flatMap((way) => copy.map((rule) => narrowed(rule, way)));
    });
  });
}

/** Passing a check yields identities and tokens, which are not for another namespace's backend. */
function isForeign(lenient: HostRule, stricter: HostRule): boolean {
  return (
    stricter.route.namespace !== lenient.route.namespace &&
    lacking(lenient, stricter).some(({ restricts }) => restricts)
  );
}

/** The lenient rule with all that the others demand, or else a refusal. */
function withChecksOf(
  lenient: HostRule,
  stricter: readonly [HostRule, ...HostRule[]],
  host: Host,
): Pick<HostRule, "rule" | "httpsRedirect"> {
  const { rule } = lenient;
  const readAs = stricter[0].rule.origin;
  const own = checksOf(rule, host);
  const rewritten = rewrittenBy(rule) || undefined;
  const theirs = new Map(stricter.flatMap((each) => checksOf(each.rule, host)).map((check) => [check.name, check]));
  const added = [...theirs.values()]
    .filter(({ name }) => !own.some((check) => check.name === name))
    .map((check) => ({ ...check, rewritten }));
  const filters = [rule, ...stricter.map((each) => each.rule)].flatMap(({ auth }) => (auth ? [auth] : []));

  const isImpossible =
    own.length + added.length > MAX_CHECKS ||
    filters.some((auth) => auth.length === 0 || JSON.stringify(auth) !== JSON.stringify(filters[0])) ||
    stricter.some((each) => isFixedRefusal(each.rule));
  if (isImpossible || stricter.some((each) => isForeign(lenient, each))) return { rule: refusal(readAs, rule.match) };

  const redirect = [lenient, ...stricter].find(({ httpsRedirect }) => httpsRedirect)?.httpsRedirect;
  const policies = [...new Set([...(rule.policies ?? []), ...added.map(({ policy }) => policy)])];
  const checks = [...own, ...added];
  const requestHeaders = followedBy({ set: [], add: [], remove: consumedBy(checks) }, rule.requestHeaders);
  return {
    rule: { ...rule, readAs, policies, checks, auth: filters[0], requestHeaders },
    httpsRedirect: redirect && { ...redirect, readAs, match: { ...rule.match, insecure: true } },
  };
}
