// If a backend could read a request as one that has stricter access rules or limits, it is not served without them.
//
// `/Admin`, `/admin;x` and `/admin%2Fx` miss a rule for `/admin`, and go to the one for `/`. So that rule gets a copy ahead
// of it, which matches just those spellings and has the checks of both. The request is still routed and forwarded as it was sent.
import { isDeepStrictEqual } from "node:util";
import { consumedBy, MAX_CHECKS } from "../../../ir/checkpoint.ts";
import { checksOf, type HttpRule, type VirtualHost } from "../../../ir/http.ts";
import {
  comparisonGroups,
  type HostRule,
  isFixedRefusal,
  lacking,
  narrowed,
  type PlacedRule,
  rulesOf,
} from "../host-rule.ts";
import { followedBy } from "../header-modifier.ts";
import { matchesAll } from "../matches.ts";
import { mayOverlap } from "../overlap.ts";
import { PathIndex } from "../path-index.ts";
import { rewrittenBy } from "../under-policy.ts";
import { type PathSpellings, pathSpellings } from "./patterns.ts";
import { type Conditions, decodedPrefixesOf, departuresFrom, readingsAs } from "./readings.ts";
import { blanketRefusals, hiddenParentRefusal, refusal } from "./refusals.ts";
import { aliasOf, replacementOf } from "./rewritten-paths.ts";

/** Past these, the other spellings of a host's protected paths get 400, which takes one rule for each. */
const MOST = { comparisons: 2000, comparisonsPerRule: 20, copies: 200, copiesPerProtectedRule: 4 };

type Host = Pick<VirtualHost, "gatewayWide">;

interface Placed extends PlacedRule {
  /** Of its decoded path. */
  readonly prefixes: readonly string[];
}

/** Takes a host's rules in order of precedence. */
export function guardSpellings(all: readonly HostRule[], host: Host, keepsEscapes: boolean): HttpRule[] {
  const end = all.findIndex(({ rule }) => matchesAll(rule.match)) + 1 || all.length;
  const rules = all
    .slice(0, end)
    .map((each, position): Placed => ({ ...each, position, prefixes: decodedPrefixesOf(each.rule.match) }));
  const forwarding = rules.filter(forwards);
  const hasAll = (id: string): boolean => forwarding.every((each) => each.requirements.some((own) => own.id === id));
  // What every backend is behind anyway needs no guard.
  const common = forwarding[0]?.requirements.map(({ id }) => id).filter(hasAll) ?? [];
  const demanding = rules.filter(
    (each) => canBeMeant(each) && each.requirements.some(({ id }) => !common.includes(id)),
  );
  const demanded = new Set(demanding.flatMap(({ requirements }) => requirements.map(({ id }) => id)));
  const lenient = forwarding.filter(
    (each) => each.requirements.filter(({ id }) => demanded.has(id)).length < demanded.size,
  );
  if (lenient.length === 0) return all.flatMap(rulesOf);

  const paths = pathSpellings(keepsEscapes);
  const guards = copiesFor(lenient, demanding, host, paths) ?? blanketRefusals(lenient, demanding, paths);
  const traversal = hiddenParentRefusal(lenient, demanding, paths);
  return all.flatMap((each, position) => [
    ...(traversal?.position === position ? [traversal.rule] : []),
    ...(guards.get(position) ?? []),
    ...rulesOf(each),
  ]);
}

/** The proxy answers a login's own paths and preflights itself, so no backend has anything there. */
function canBeMeant({ rule: { match, action } }: HostRule): boolean {
  return !match.preflight && !(action.type === "respond" && action.why === "login");
}

function forwards({ rule: { match, action } }: HostRule): boolean {
  return action.type === "forward" && !match.preflight;
}

function concerns(lenient: PlacedRule, stricter: PlacedRule): boolean {
  const groups = comparisonGroups(lenient);
  return stricter.position < lenient.position || comparisonGroups(stricter).some((each) => groups.includes(each));
}

/** By the position of the rule that they go before. Undefined if there would be too many. */
function copiesFor(
  lenient: readonly Placed[],
  demanding: readonly Placed[],
  host: Host,
  paths: PathSpellings,
): Map<number, HttpRule[]> | undefined {
  const index = new PathIndex<Placed>();
  for (const each of demanding) index.add(each.prefixes, each);
  let comparisons = MOST.comparisons + MOST.comparisonsPerRule * (lenient.length + demanding.length);
  let room = MOST.copies + MOST.copiesPerProtectedRule * demanding.length;
  function related(rule: Placed): Placed[] {
    const found = comparisons < 0 ? [] : [...index.related(rule.prefixes)];
    comparisons -= found.length;
    return found.filter((other) => mayShareDecodedPath(rule, other));
  }

  // They count as coming first, since the lenient rule was not meant to take them.
  function aliases(rewriting: Placed): Placed[] {
    if (replacementOf(rewriting.rule) === undefined) return [];
    comparisons -= demanding.length;
    return (comparisons < 0 ? [] : demanding).flatMap((other) => {
      const match = aliasOf(other.rule, rewriting.rule);
      return match
        ? { ...other, rule: { ...other.rule, match }, position: -1, prefixes: decodedPrefixesOf(match) }
        : [];
    });
  }

  const copies = new Map<number, HttpRule[]>();
  for (const each of lenient) {
    const stricter = [...related(each), ...aliases(each)]
      .filter((other) => concerns(each, other) && lacking(each, other).length > 0)
      .sort((a, b) => a.position - b.position);
    const ways = new Map(stricter.map((other) => [other, waysFrom(each, other, paths)]));
    const rules = [...ways].flatMap(([other, conditions]) => {
      if (conditions.length === 0 || comparisons < 0) return [];
      // Another backend could read the same request as one for a further rule.
      const near =
        other.position < 0 ? stricter.filter((next) => mayOverlap(other.rule.match, next.rule.match)) : related(other);
      const further = near.filter(
        (next) => next !== other && next.position >= other.position && ways.get(next)?.length,
      );
      const copy = withChecksOf(each, [other, ...further], host);
      const fresh = conditions.flatMap((way) => rulesOf(copy).map((rule) => narrowed(rule, way)));
      return reused(each.rule, other.rule, fresh);
    });
    room -= rules.length;
    if (room < 0 || comparisons < 0) return undefined;
    copies.set(each.position, rules);
  }
  return copies;
}

const LAST_COPIES = new WeakMap<HttpRule, WeakMap<HttpRule, HttpRule[]>>();

/** Rules are encoded once for each object, so a host's other changes should leave the same copies. */
function reused(lenient: HttpRule, stricter: HttpRule, copies: HttpRule[]): HttpRule[] {
  const byStricter = LAST_COPIES.get(lenient) ?? new WeakMap<HttpRule, HttpRule[]>();
  const last = byStricter.get(stricter);
  if (last && isDeepStrictEqual(last, copies)) return last;
  LAST_COPIES.set(lenient, byStricter.set(stricter, copies));
  return copies;
}

/** The index knows only prefixes. An exact path has none below it. */
function mayShareDecodedPath(a: Placed, b: Placed): boolean {
  const reaches = (from: Placed, to: Placed): boolean =>
    from.rule.match.path.type !== "exact" || from.prefixes.length >= to.prefixes.length;
  return reaches(a, b) && reaches(b, a);
}

/** The ways in which a request that `lenient` takes could be read as one that `stricter` would. */
function waysFrom(lenient: Placed, stricter: Placed, paths: PathSpellings): Conditions[] {
  const [sent, wanted] = [lenient.rule.match, stricter.rule.match];
  const readings = readingsAs(wanted, sent, paths);
  if (stricter.position < lenient.position || !mayOverlap(sent, wanted)) return readings;
  // The lenient rule is meant to take the requests that both match, as long as a backend reads them as its own.
  return departuresFrom(sent, wanted, paths).flatMap((departure) => readings.map((each) => [...departure, ...each]));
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
  // Passing a check yields identities and tokens, which are not for another namespace's backend.
  const isForeign = stricter.some(
    (each) =>
      each.route.namespace !== lenient.route.namespace && lacking(lenient, each).some(({ restricts }) => restricts),
  );
  if (isImpossible || isForeign) return { rule: refusal(readAs, rule.match) };

  const redirect = [lenient, ...stricter].find(({ httpsRedirect }) => httpsRedirect)?.httpsRedirect;
  const policies = [...new Set([...(rule.policies ?? []), ...added.map(({ policy }) => policy)])];
  const checks = [...own, ...added];
  const requestHeaders = followedBy({ set: [], add: [], remove: consumedBy(checks) }, rule.requestHeaders);
  return {
    rule: { ...rule, readAs, policies, checks, auth: filters[0], requestHeaders },
    httpsRedirect: redirect && { ...redirect, readAs, match: { ...rule.match, insecure: true } },
  };
}
