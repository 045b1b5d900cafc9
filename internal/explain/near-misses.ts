// The rules and routes that someone might have expected to take a request, and why they did not.
import type { Steps } from "../collection/slices.ts";
import {
  describeOrigin,
  type HttpMatch,
  type HttpRule,
  nameOf,
  objectOf,
  type Origin,
  type VirtualHost,
} from "../ir/http.ts";
import { compareText, type RouteKindName } from "../table/resources.ts";
import { routesOf } from "../table/table.ts";
import { HOSTNAMES_LEFT_OUT } from "../translator/budget/copies.ts";
import type { Condition } from "../translator/conditions.ts";
import { ANY_HOST, covering } from "../translator/hostnames.ts";
import { matchesAll } from "../translator/http/matches.ts";
import { decidingCriterion } from "../translator/http/precedence.ts";
import { groupBy } from "./diff/group-by.ts";
import { describeMatch, mismatches } from "./matching.ts";
import { hostnameOf, type Request } from "./request.ts";
import type { Trace, Tracer } from "./trace.ts";
import { parentsOf, routeConditions, type World } from "./world.ts";

export interface NearMiss {
  /** As in "HTTPRoute default/web, rule 0", or a whole route. */
  readonly name: string;
  readonly match?: string;
  readonly reason: string;
}

/** On a host with no more rules than this, each is worth a word. */
const FEW = 8;

const MOST_NEAR_MISSES = 20;

export interface NearMisses {
  /** The nearest come first. */
  readonly nearMisses: readonly NearMiss[];
  readonly moreNearMisses: number;
}

/** One for each trace. They are all of one question. */
export function* nearMissesOf(tracer: Tracer, traces: readonly Trace[]): Steps<NearMisses[]> {
  const { world } = tracer;
  const candidates = new Map<string, Candidates>();
  const all: NearMisses[] = [];
  for (const trace of traces) {
    const { chain, host, request, listener } = trace;
    if (chain && chain.type !== "http") {
      all.push({ nearMisses: [], moreNearMisses: 0 });
      continue;
    }
    const hostname = hostnameOf(request);
    const { named, refusedOn } = candidates.get(hostname) ?? (yield* candidatesFor(world, hostname));
    candidates.set(hostname, { named, refusedOn });

    const known = host ? [...host.rules, ...shadowedRules(tracer, host)] : [];
    const present = new Set(known.map(({ origin }) => objectOf(origin)));
    const refused = (refusedOn.get(listener.gateway) ?? []).filter(({ name }) => !present.has(name));
    const ofRules = yield* missedRules(world, trace, known);
    // Thousands of routes may name the hostname, so those that are not shown are only counted.
    const absent = named.size - [...present].filter((name) => named.has(name)).length + refused.length;
    const nearMisses = [...firstAbsent(named.values(), present), ...refused]
      .sort(byKindAndKey)
      .slice(0, MOST_NEAR_MISSES)
      .map((route): NearMiss => ({ name: route.name, reason: whyAbsent(world, trace, route) }))
      .concat(ofRules)
      .slice(0, MOST_NEAR_MISSES);
    all.push({ nearMisses, moreNearMisses: absent + ofRules.length - nearMisses.length });
    yield;
  }
  return all;
}

function* missedRules(world: World, { branches, request }: Trace, known: readonly HttpRule[]): Steps<NearMiss[]> {
  const winner = branches[0]?.rule;
  const winnerName = winner && nameOf(winner.origin);
  const rules = known.filter(({ origin, match, action }) => {
    const isLogin = action.type === "respond" && action.why === "login";
    const isPosterns = match.insecure || match.preflight || match.also || isLogin;
    return origin.kind.endsWith("Route") && !isPosterns && nameOf(origin) !== winnerName;
  });
  const misses = new Map<string, { miss: NearMiss; distance: number }>();
  for (const rule of rules) {
    yield;
    const lacks = mismatches(asWritten(rule.match), request);
    const isFar =
      lacks.includes("has another path") && firstSegment(rule.match.path.value) !== firstSegment(request.path);
    if (rules.length > FEW && (isFar || lacks.length > 2)) continue;
    const reason =
      lacks.length > 0 ? `The request ${lacks.join(", and ")}.` : winner && whyBeaten(world, request, winner, rule);
    const miss = reason && { name: describeOrigin(rule.origin), match: describeMatch(rule.match), reason };
    if (miss) misses.set(JSON.stringify(miss), { miss, distance: lacks.length + (isFar ? 2 : 0) });
  }
  return [...misses.values()].sort((a, b) => a.distance - b.distance).map(({ miss }) => miss);
}

/** A host with a rule that takes every request gets no copies of wider open routes, though they cover it. */
function shadowedRules(tracer: Tracer, host: VirtualHost): HttpRule[] {
  const { gateway, routeConfiguration, origin: listener, hostname, rules } = host;
  if (!rules.some(({ origin, match }) => origin.kind.endsWith("Route") && matchesAll(match))) return [];
  const present = new Set(rules.map(({ origin }) => objectOf(origin)));
  return covering(hostname)
    .slice(1)
    .flatMap((wider) => tracer.hostAt(gateway, routeConfiguration, wider) ?? [])
    .filter(({ origin }) => nameOf(origin) === nameOf(listener))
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

interface Route extends Omit<Origin, "section"> {
  /** As in "HTTPRoute default/web". */
  readonly name: string;
}

/** The routes that are near misses if the request meets none of their rules. */
interface Candidates {
  /** Those that name the hostname, in order and by name. */
  readonly named: ReadonlyMap<string, Route>;
  /** By Gateway, those that name none and that it refused, or left out of some hosts. */
  readonly refusedOn: ReadonlyMap<string, readonly Route[]>;
}

function* candidatesFor(world: World, hostname: string): Steps<Candidates> {
  const hostnames = covering(hostname);
  const named: Route[] = [];
  const refused: { gateway: string; route: Route }[] = [];
  for (const kind of ["HTTPRoute", "GRPCRoute"] as const) {
    const routes = [...routesOf(world.table)[kind].entries()];
    for (const [object, { spec }] of routes) {
      const route = { kind, object, name: `${kind} ${object}` };
      if (spec.hostnames?.some((each) => hostnames.includes(each))) named.push(route);
      const parents = spec.hostnames
        ? []
        : parentsOf(world, route).filter(({ conditions }) => conditions.some(isRefusal));
      for (const gateway of new Set(parents.map((each) => each.gateway))) refused.push({ gateway, route });
      yield;
    }
  }
  const byGateway = groupBy(refused, ({ gateway }) => gateway);
  return {
    named: new Map(named.sort(byKindAndKey).map((route) => [route.name, route])),
    refusedOn: new Map(Array.from(byGateway, ([gateway, all]) => [gateway, all.map(({ route }) => route)])),
  };
}

/** HTTPRoutes come first. */
function byKindAndKey(a: Route, b: Route): number {
  return compareText(b.kind, a.kind) || compareText(a.object, b.object);
}

function isRefusal({ type, status }: Condition): boolean {
  return type === HOSTNAMES_LEFT_OUT || (type === "Accepted" && status === "False");
}

function firstAbsent(routes: Iterable<Route>, present: ReadonlySet<string>): Route[] {
  const absent: Route[] = [];
  for (const route of routes) if (!present.has(route.name) && absent.push(route) === MOST_NEAR_MISSES) break;
  return absent;
}

function whyAbsent(world: World, { listener: { gateway, port } }: Trace, route: Route): string {
  const conditions = routeConditions(world, route, gateway);
  const refusal = conditions.find(isRefusal);
  if (refusal) return refusal.type === "Accepted" ? `It is not accepted. ${refusal.message}` : refusal.message;
  if (conditions.length > 0) return `It has the hostname, but not on the listener that takes it on port ${port}.`;
  return `It has the hostname, but its parentRefs do not lead to Gateway ${gateway}.`;
}
