// The rules of accepted routes that no request can reach. A rule is named only if that is certain.
import { describeOrigin, type HttpMatch, type HttpRule, nameOf, type Origin, ruleNames } from "../ir/http.ts";
import { routesOf } from "../table/table.ts";
import { covers, prefixesOf } from "../translator/http/overlap.ts";
import { valuesIn, type World } from "./world.ts";

export interface Unreachable {
  readonly origin: Origin;
  readonly reason: string;
}

export function unreachableRules(world: World): Unreachable[] {
  const { ir, table, statuses } = world;
  const reached = new Set(valuesIn(ir.tcpProxies).map(({ origin }) => nameOf(origin)));
  const reasons = new Map<string, string>();
  for (const host of valuesIn(ir.virtualHosts).filter(({ ceded }) => !ceded)) {
    const dropsUnderscores = ir.gateways.get(host.gateway)?.config.http?.underscoreHeaders !== "Keep";
    for (const [{ origin }, reason] of obstaclesIn(host.rules, dropsUnderscores)) {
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
function obstaclesIn(rules: readonly HttpRule[], dropsUnderscores: boolean): [HttpRule, string | undefined][] {
  const byPath = new Map<string, HttpRule[]>();
  return rules
    .filter(({ match }) => !match.preflight && !match.insecure && !match.also)
    .map((rule) => {
      const paths = prefixesOf(rule.match);
      const first = paths.flatMap((path) => byPath.get(path) ?? []).find(({ match }) => covers(match, rule.match));
      const own = paths.at(-1) as string;
      // A rule that yields to others does not get all that it matches.
      if (!first && !rule.match.upTo && !rule.yieldsTo?.length) byPath.set(own, [...(byPath.get(own) ?? []), rule]);
      const shadowed =
        first &&
        `${describeOrigin(first.origin)} goes first, and takes all that it would. Narrow either match, or remove one`;
      return [rule, impossibility(rule.match, dropsUnderscores) ?? shadowed];
    });
}

function impossibility({ path, headers = [] }: HttpMatch, dropsUnderscores: boolean): string | undefined {
  const underscored = dropsUnderscores && headers.find(({ name }) => name.includes("_"));
  if (underscored)
    return `the header ${underscored.name} is dropped for its underscore. Use a hyphen, or set http.underscoreHeaders to Keep`;
  const beginsWrong = path.type === "regex" && /^\^?\w(?![?*{])/.test(path.value) && !path.value.includes("|");
  return beginsWrong ? "its pattern must match the whole path, and so begin with a slash. Correct it" : undefined;
}
