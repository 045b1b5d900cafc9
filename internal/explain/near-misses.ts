// The rules and routes that someone might have expected to take a request, and why they did not.
import { describeOrigin, type HttpMatch, type HttpRule, nameOf, objectOf, type VirtualHost } from "../ir/http.ts";
import { compareText, type RouteKindName } from "../table/resources.ts";
import { routesOf } from "../table/table.ts";
import { ANY_HOST, covering } from "../translator/hostnames.ts";
import { matchesAll } from "../translator/http/matches.ts";
import { decidingCriterion } from "../translator/http/precedence.ts";
import { describeMatch, mismatches } from "./matching.ts";
import { hostnameOf, type Request } from "./request.ts";
import type { Trace } from "./trace.ts";
import { routeConditions, valuesIn, type World } from "./world.ts";

export interface NearMiss {
  /** As in "HTTPRoute default/web, rule 0", or a whole route. */
  readonly name: string;
  readonly match?: string;
  readonly reason: string;
}

/** On a host with no more rules than this, each is worth a word. */
const FEW = 8;

/** The nearest come first. */
export function nearMissesOf(world: World, trace: Trace): NearMiss[] {
  const { chain, host, branches, request } = trace;
  if (chain && chain.type !== "http") return [];
  const winner = branches[0]?.rule;
  const known = host ? [...host.rules, ...shadowedRules(world, host)] : [];
  const rules = known.filter(({ origin, match, action }) => {
    const isLogin = action.type === "respond" && action.why === "login";
    const isPosterns = match.insecure || match.preflight || match.also || isLogin;
    return origin.kind.endsWith("Route") && !isPosterns && !(winner && nameOf(origin) === nameOf(winner.origin));
  });
  const misses = rules.flatMap((rule) => {
    const lacks = mismatches(asWritten(rule.match), request);
    const isFar =
      lacks.includes("has another path") && firstSegment(rule.match.path.value) !== firstSegment(request.path);
    if (rules.length > FEW && (isFar || lacks.length > 2)) return [];
    const reason =
      lacks.length > 0 ? `The request ${lacks.join(", and ")}.` : winner && whyBeaten(world, request, winner, rule);
    const miss = reason && { name: describeOrigin(rule.origin), match: describeMatch(rule.match), reason };
    return miss ? { miss, distance: lacks.length + (isFar ? 2 : 0) } : [];
  });
  const ofRules = misses
    .sort((a, b) => a.distance - b.distance)
    .map(({ miss }) => [JSON.stringify(miss), miss] as const);
  return [...absentRoutes(world, trace, known), ...new Map(ofRules).values()];
}

/** A host with a rule that takes every request gets no copies of wider open routes, though they cover it. */
function shadowedRules({ ir }: World, { gateway, origin: listener, hostname, rules }: VirtualHost): HttpRule[] {
  if (!rules.some(({ origin, match }) => origin.kind.endsWith("Route") && matchesAll(match))) return [];
  const present = new Set(rules.map(({ origin }) => objectOf(origin)));
  const wider = covering(hostname).slice(1);
  return valuesIn(ir.virtualHosts)
    .filter(
      (each) => wider.includes(each.hostname) && each.gateway === gateway && nameOf(each.origin) === nameOf(listener),
    )
    .sort((a, b) => b.hostname.length - a.hostname.length)
    .flatMap((each) => each.rules.filter(({ origin }) => !present.has(objectOf(origin))));
}

function firstSegment(path: string): string | undefined {
  return path.toLowerCase().split("/")[1];
}

/** In the order of virtual-hosts.ts. */
function whyBeaten({ table }: World, request: Request, winner: HttpRule, loser: HttpRule): string {
  const [ours, theirs] = [winner, loser].map(({ origin }) =>
    routesOf(table)[origin.kind as RouteKindName]?.get(origin.object),
  );
  const rank = (hostnames: readonly string[] = []): number =>
    covering(hostnameOf(request)).findIndex((each) => hostnames.includes(each) || each === ANY_HOST);
  const but = (advantage: string): string => `It matches too, but ${advantage}.`;
  if (!ours || !theirs || (winner.action.type === "respond" && winner.action.why === "ambiguous-path"))
    return but("the request does not get that far");
  if (loser.yieldsTo?.some(({ origin }) => nameOf(origin) === nameOf(winner.origin)))
    return but("the winner is another namespace's, is older, and has more access control");
  if (rank(ours.spec.hostnames) !== rank(theirs.spec.hostnames))
    return but("the winner's route has a more specific hostname");
  const criterion = decidingCriterion(asWritten(winner.match), asWritten(loser.match));
  if (criterion) return but(`the winner has ${criterion[0]}`);
  if (ours === theirs) return but("the winner is earlier in the route");
  return but(
    ours.metadata.createdAt === theirs.metadata.createdAt
      ? "the winner's route is as old, and first by name"
      : "the winner's route is older",
  );
}

/** A redirect has a header match of Postern's own making. */
function asWritten(match: HttpMatch): HttpMatch {
  return { ...match, headers: match.headers?.filter(({ name }) => !name.startsWith(":")) };
}

/** The routes that name the hostname, or that were refused and name none, and whose rules the request never meets. */
function absentRoutes(
  world: World,
  { listener: { gateway, port }, request }: Trace,
  rules: readonly HttpRule[],
): NearMiss[] {
  const hostnames = covering(hostnameOf(request));
  const present = new Set(rules.map(({ origin }) => objectOf(origin)));
  return (["HTTPRoute", "GRPCRoute"] as const).flatMap((kind) =>
    [...routesOf(world.table)[kind].entries()]
      .filter(
        ([object, { spec }]) =>
          !present.has(`${kind} ${object}`) && (spec.hostnames?.some((each) => hostnames.includes(each)) ?? true),
      )
      .sort(([a], [b]) => compareText(a, b))
      .flatMap(([object, { spec }]) => {
        const conditions = routeConditions(world, { kind, object }, gateway);
        const refusal = conditions.find(({ type, status }) => type === "Accepted" && status === "False");
        const name = `${kind} ${object}`;
        if (refusal) return { name, reason: `It is not accepted. ${refusal.message}` };
        if (!spec.hostnames) return [];
        if (conditions.length > 0)
          return { name, reason: `It has the hostname, but not on the listener that takes it on port ${port}.` };
        return { name, reason: `It has the hostname, but its parentRefs do not lead to Gateway ${gateway}.` };
      }),
  );
}
