// Finds the rules of accepted routes that no request can reach: an earlier rule takes all their requests, their match cannot be
// met, or their hostname or port belongs to something else. The Gateway API has no status for that, so `check`, `status` and
// `wait` work it out when they are asked. A rule is named only if that is certain.
import { memoize, once } from "es-toolkit";
import type { Steps } from "../../collection/slices.ts";
import { type HttpMatch, type HttpRule, nameOf, type Origin } from "../../ir/http.ts";
import { Problem } from "../../object/problem.ts";
import { isSameObject, type ObjectRef } from "../../object/ref.ts";
import { translateClientSettings } from "../../translator/gateway/clients.ts";
import { covers } from "../../translator/host/match/overlap.ts";
import { Automata } from "../explain/automaton.ts";
import { MatchIndex } from "../explain/match-index.ts";
import { describeAsWritten } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { acceptedRules } from "./accepted-rules.ts";

/** A rule that no request reaches. */
export interface Unreachable {
  /** A warning at the rule's field. */
  readonly problem: Problem;
  /** Whether its own route's rules take its requests, which are then served all the same. */
  readonly isTakenByOwnRoute: boolean;
}

/** What keeps every request from a rule on one host: the rule that goes first, or the end of the sentence "can never match: ...". */
type Obstacle = Origin | string;

/**
 * Finds the rules that no request reaches on any virtual host or port, of every route or of one. It reads the snapshot
 * before it first yields.
 */
export function* unreachableRules(snapshot: Snapshot, only?: ObjectRef): Steps<Unreachable[]> {
  // Another namespace's rules can take a tenant's requests too.
  const ir = snapshot.tenant?.ir ?? snapshot.ir;
  // The rules that are not known to be reached, by `nameOf`.
  const unreached = new Map(acceptedRules(snapshot, only).map((rule) => [nameOf(rule.origin), rule]));
  for (const { origin } of valuesIn(ir.tcpProxies)) unreached.delete(nameOf(origin));
  for (const { udpRoute } of valuesIn(ir.listeners)) if (udpRoute) unreached.delete(nameOf(udpRoute));
  const obstacles = new Map<string, Obstacle>();
  const automata = new Automata();
  const dropsUnderscores = memoize(
    (gateway: string) =>
      translateClientSettings(ir.gateways.get(gateway)?.config ?? {}).underscoreHeaders.value !== "Keep",
  );

  // A `misdirected` host answers 421, because a more specific HTTPS listener has its hostname.
  for (const host of valuesIn(ir.virtualHosts).filter(({ misdirected }) => !misdirected)) {
    if (unreached.size === 0) break;
    const rules = writtenRules(host.rules);
    const firstCovering = coveringRuleFinder(rules, automata);
    for (const [rank, { origin, match }] of rules.entries()) {
      const name = nameOf(origin);
      if (!unreached.has(name)) continue;
      const obstacle = whyImpossible(match, dropsUnderscores(host.gateway)) ?? firstCovering(match, rank);
      if (obstacle) obstacles.set(name, obstacle);
      else unreached.delete(name);
      yield;
    }
  }

  return Array.from(unreached, ([name, { origin, field, isHttp }]) => {
    const obstacle = obstacles.get(name) ?? (isHttp ? HOST_TAKEN : PORT_TAKEN);
    const message = `${field} can never match: ${describeObstacle(snapshot, obstacle)}.`;
    return {
      problem: new Problem(field, "Unreachable", message, "warning"),
      isTakenByOwnRoute: typeof obstacle !== "string" && isSameObject(obstacle, origin),
    };
  });
}

const HOST_TAKEN =
  "its hostnames belong to other listeners than its own, or those are not served. Attach it to the listeners that have them";
const PORT_TAKEN = "an older route or a narrower listener has all its traffic. Give it another port or hostname";

function describeObstacle({ table, tenant }: Snapshot, obstacle: Obstacle): string {
  if (typeof obstacle === "string") return obstacle;
  const isHidden = tenant && obstacle.namespace !== tenant.namespace;
  const first = isHidden ? "a rule of another namespace" : describeAsWritten(table, obstacle);
  return `${first} goes first, and takes all that it would. Narrow either match, or remove one`;
}

/**
 * Leaves out the variants that Postern adds: for CORS preflights, for HTTPS redirects, with extra conditions, for the paths of a
 * login, and for other slashes. One of the last kind follows the rule that it is a copy of.
 */
function writtenRules(rules: readonly HttpRule[]): HttpRule[] {
  const isCopy = ({ ranksAs }: HttpRule, index: number): boolean =>
    !!ranksAs && ranksAs === (rules[index - 1]?.ranksAs ?? rules[index - 1]?.match);
  return rules
    .filter((rule, index) => !isCopy(rule, index))
    .filter(({ match }) => !match.preflight && !match.insecure && !match.also)
    .filter(({ action }) => action.type !== "respond" || action.why !== "login");
}

/** Returns a function that finds the first rule before the one at `rank` that takes all of a match's requests. */
function coveringRuleFinder(
  rules: readonly HttpRule[],
  automata: Automata,
): (match: HttpMatch, rank: number) => Origin | undefined {
  // Only a rule that gets every request that it matches can shadow another. A rule with `upTo` takes only a random
  // share of them, and one with `yieldsTo` leaves some to older rules of other namespaces.
  const index = once(() => {
    const ranked = rules.map((rule, rank) => ({ rule, match: rule.match, rank }));
    return new MatchIndex(
      ranked.filter(({ rule }) => !rule.match.upTo && !rule.yieldsTo?.length),
      automata,
    );
  });
  return (match, rank) => {
    // Most hosts have one rule, and need no index.
    for (const first of rank === 0 ? [] : index().mayCover(match)) {
      if (first.rank >= rank) break;
      if (covers(first.match, match)) return first.rule.origin;
    }
    return undefined;
  };
}

/** Says why no request could meet this match, whatever the other rules are. Undefined if one could. */
function whyImpossible({ path, headers = [] }: HttpMatch, dropsUnderscores: boolean): string | undefined {
  const underscored = dropsUnderscores && headers.find(({ name }) => name.includes("_"));
  if (underscored)
    return `the header ${underscored.name} is dropped for its underscore. Use a hyphen, or set http.underscoreHeaders to Keep`;
  // The regex begins with a word character that no quantifier makes optional, and has no alternative, as in "api/.*".
  const beginsWrong = path.type === "regex" && /^\^?\w(?![?*{])/.test(path.value) && !path.value.includes("|");
  return beginsWrong ? "its pattern must match the whole path, and so begin with a slash. Correct it" : undefined;
}
