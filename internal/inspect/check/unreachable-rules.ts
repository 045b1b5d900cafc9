// Finds, for a warning of `postern check`, the rules of accepted routes that no request can reach: an earlier rule
// takes all their requests, their match cannot be met, or their hostname or port belongs to something else. A rule is
// named only if that is certain.
import { type HttpMatch, type HttpRule, nameOf, type Origin, ruleNames } from "../../ir/http.ts";
import { refTo } from "../../object/ref.ts";
import { routesByKind, type Table } from "../../table/table.ts";
import { translateClientSettings } from "../../translator/gateway/clients.ts";
import { covers } from "../../translator/host/match/overlap.ts";
import { Automata } from "../explain/automaton.ts";
import { MatchIndex } from "../explain/match-index.ts";
import { describeAsWritten } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

/** A rule that no request reaches. */
export interface Unreachable {
  readonly origin: Origin;
  /** It completes "can never match: ...", and ends with the remedy. */
  readonly reason: string;
}

/** Returns the rules of fully accepted routes that no request reaches on any virtual host or TCP proxy. */
export function unreachableRules(snapshot: Snapshot): Unreachable[] {
  const { ir, table, statuses } = snapshot;
  // Both are keyed by `nameOf(origin)`, which identifies one rule of one route.
  const reached = new Set(valuesIn(ir.tcpProxies).map(({ origin }) => nameOf(origin)));
  const reasons = new Map<string, string>();
  const automata = new Automata();
  // A `misdirected` host answers 421, because a more specific HTTPS listener has its hostname.
  for (const host of valuesIn(ir.virtualHosts).filter(({ misdirected }) => !misdirected)) {
    const config = ir.gateways.get(host.gateway)?.config ?? {};
    const dropsUnderscores = translateClientSettings(config).underscoreHeaders.value !== "Keep";
    for (const [{ origin }, reason] of whyUnreachable(table, host.rules, dropsUnderscores, automata)) {
      if (reason) reasons.set(nameOf(origin), reason);
      else reached.add(nameOf(origin));
    }
  }
  return (["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"] as const).flatMap((kind) =>
    [...routesByKind(table)[kind].entries()].flatMap(([key, { metadata, spec }]) => {
      const conditions = statuses[kind].get(key)?.parents.flatMap((parent) => parent.conditions) ?? [];
      if (metadata.source) return [];
      const isFullyAccepted =
        conditions.some(({ type, status }) => type === "Accepted" && status === "True") &&
        !conditions.some(({ type }) => type === "PartiallyInvalid");
      return (isFullyAccepted ? ruleNames(spec.rules) : [])
        .map((section) => ({ ...refTo(kind, metadata), section }))
        .filter((origin) => !reached.has(nameOf(origin)))
        .map((origin) => ({
          origin,
          reason:
            reasons.get(nameOf(origin)) ?? (kind === "HTTPRoute" || kind === "GRPCRoute" ? HOST_TAKEN : PORT_TAKEN),
        }));
    }),
  );
}

const HOST_TAKEN =
  "its hostnames belong to other listeners than its own, or those are not served. Attach it to the listeners that have them";
const PORT_TAKEN = "an older route or a narrower listener has all its traffic. Give it another port or hostname";

/** Pairs each of a host's rules with what keeps every request from it, if anything does. */
function whyUnreachable(
  table: Table,
  rules: readonly HttpRule[],
  dropsUnderscores: boolean,
  automata: Automata,
): [HttpRule, string | undefined][] {
  // Leave out the variants that Postern adds: for CORS preflights, for HTTPS redirects, with extra conditions, and for other
  // slashes. One of the last kind follows the rule that it is a copy of.
  const isCopy = ({ ranksAs }: HttpRule, index: number): boolean =>
    !!ranksAs && ranksAs === (rules[index - 1]?.ranksAs ?? rules[index - 1]?.match);
  const written = rules
    .filter((rule, index) => !isCopy(rule, index))
    .filter(({ match }) => !match.preflight && !match.insecure && !match.also)
    .map((rule, rank) => ({ rule, match: rule.match, rank }));
  // Only a rule that gets every request that it matches can shadow another. A rule with `upTo` takes only a random
  // share of them, and one with `yieldsTo` leaves some to older rules of other namespaces.
  const completeRules = new MatchIndex(
    written.filter(({ rule }) => !rule.match.upTo && !rule.yieldsTo?.length),
    automata,
  );

  function whyShadowed(match: HttpMatch, rank: number): string | undefined {
    for (const first of completeRules.mayCover(match)) {
      if (first.rank >= rank) break;
      if (covers(first.match, match))
        return `${describeAsWritten(table, first.rule.origin)} goes first, and takes all that it would. Narrow either match, or remove one`;
    }
    return undefined;
  }
  return written.map(({ rule, match, rank }) => [
    rule,
    whyImpossible(match, dropsUnderscores) ?? whyShadowed(match, rank),
  ]);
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
