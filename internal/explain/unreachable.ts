// The rules of accepted routes that no request can reach. A rule is named only if that is certain.
import { describeOrigin, type HttpMatch, type HttpRule, nameOf, type Origin, ruleNames } from "../ir/http.ts";
import { routesOf } from "../table/table.ts";
import { covers } from "../translator/http/overlap.ts";
import { Automata } from "./automaton.ts";
import { MatchIndex } from "./match-index.ts";
import { valuesIn, type World } from "./world.ts";

export interface Unreachable {
  readonly origin: Origin;
  readonly reason: string;
}

export function unreachableRules(world: World): Unreachable[] {
  const { ir, table, statuses } = world;
  const reached = new Set(valuesIn(ir.tcpProxies).map(({ origin }) => nameOf(origin)));
  const reasons = new Map<string, string>();
  const automata = new Automata();
  for (const host of valuesIn(ir.virtualHosts).filter(({ ceded }) => !ceded)) {
    const dropsUnderscores = ir.gateways.get(host.gateway)?.config.http?.underscoreHeaders !== "Keep";
    for (const [{ origin }, reason] of obstaclesIn(host.rules, dropsUnderscores, automata)) {
      if (reason) reasons.set(nameOf(origin), reason);
      else reached.add(nameOf(origin));
    }
  }
  return (["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"] as const).flatMap((kind) =>
    [...routesOf(table)[kind].entries()].flatMap(([object, { spec }]) => {
      const conditions = statuses[kind].get(object)?.parents.flatMap((parent) => parent.conditions) ?? [];
      const isSound =
        conditions.some(({ type, status }) => type === "Accepted" && status === "True") &&
        !conditions.some(({ type }) => type === "PartiallyInvalid");
      return (isSound ? ruleNames(spec.rules) : [])
        .map((section) => ({ kind, object, section }))
        .filter((origin) => !reached.has(nameOf(origin)))
        .map((origin) => ({
          origin,
          reason:
            reasons.get(nameOf(origin)) ?? (kind === "HTTPRoute" || kind === "GRPCRoute" ? TAKEN_HOST : TAKEN_PORT),
        }));
    }),
  );
}

const TAKEN_HOST =
  "its hostnames belong to other listeners than its own, or those are not served. Attach it to the listeners that have them";
const TAKEN_PORT = "an older route or a narrower listener has all its traffic. Give it another port or hostname";

/** Each rule, with what keeps every request from it, if anything does. */
function obstaclesIn(
  rules: readonly HttpRule[],
  dropsUnderscores: boolean,
  automata: Automata,
): [HttpRule, string | undefined][] {
  const written = rules
    .filter(({ match }) => !match.preflight && !match.insecure && !match.also)
    .map((rule, rank) => ({ rule, match: rule.match, rank }));
  // A rule that yields to others does not get all that it matches.
  const takers = new MatchIndex(
    written.filter(({ rule }) => !rule.match.upTo && !rule.yieldsTo?.length),
    automata,
  );

  function shadowOver(match: HttpMatch, rank: number): string | undefined {
    for (const first of takers.mayCover(match)) {
      if (first.rank >= rank) break;
      if (covers(first.match, match))
        return `${describeOrigin(first.rule.origin)} goes first, and takes all that it would. Narrow either match, or remove one`;
    }
    return undefined;
  }
  return written.map(({ rule, match, rank }) => [
    rule,
    impossibility(match, dropsUnderscores) ?? shadowOver(match, rank),
  ]);
}

function impossibility({ path, headers = [] }: HttpMatch, dropsUnderscores: boolean): string | undefined {
  const underscored = dropsUnderscores && headers.find(({ name }) => name.includes("_"));
  if (underscored)
    return `the header ${underscored.name} is dropped for its underscore. Use a hyphen, or set http.underscoreHeaders to Keep`;
  const beginsWrong = path.type === "regex" && /^\^?\w(?![?*{])/.test(path.value) && !path.value.includes("|");
  return beginsWrong ? "its pattern must match the whole path, and so begin with a slash. Correct it" : undefined;
}
