// Finds the rules of a virtual host that nearly took a request, for the near misses of `postern explain`. For each, it
// says which conditions the request failed or, if it matched too, why another rule has precedence.
import type { Steps } from "../../collection/slices.ts";
import { type HttpMatch, type HttpRule, nameOf, type VirtualHost } from "../../ir/http.ts";
import { isRoute, keyOf, type RouteKindName, titleOf } from "../../object/ref.ts";
import { routesByKind } from "../../table/table.ts";
import { ANY_HOST, coveringHostnames } from "../../translator/host/hostnames.ts";
import { decidingCriterion } from "../../translator/host/match/precedence.ts";
import { matchesAll } from "../../translator/route/http/matches.ts";
import { describeAsWritten, sourceOf } from "../ingress-names.ts";
import type { Snapshot } from "../snapshot.ts";
import { describeMatch, isAnotherPath, matchAsWritten, mismatches } from "./matching.ts";
import { hostnameOf, type Request } from "./request.ts";
import type { Trace, Tracer } from "./trace.ts";

/** A rule or a route that did not take the request, as `postern explain -o json` prints it. */
export interface NearMiss {
  /** As in "HTTPRoute default/web, rule 0", or the title of a whole route. */
  readonly name: string;
  readonly match?: string;
  readonly reason: string;
}

/** On a host with no more rules than this, every rule is listed, however far it is from matching. */
const FEW_RULES = 8;

/**
 * Returns the near misses among a host's rules, those that fail the fewest conditions first. It yields before each
 * rule, so that a controller can do other work.
 */
export function* missedRules(
  snapshot: Snapshot,
  { branches, request, answer }: Trace,
  hostRules: readonly HttpRule[],
): Steps<NearMiss[]> {
  const winner = branches[0]?.rule;
  const winnerName = winner && nameOf(winner.origin);
  const rules = hostRules.filter(({ origin, match, action }) => {
    // Postern adds rules for the HTTPS redirect (`insecure`), for CORS preflights, with extra conditions (`also`), and
    // for the paths of an OIDC login. The user wrote none of them, so they are not listed.
    const isLogin = action.type === "respond" && action.why === "login";
    const isAddedByPostern = match.insecure || match.preflight || match.also || isLogin;
    // Nor did anyone write the default server of Ingresses, or the rule for the paths that an Ingress's host lacks.
    const source = sourceOf(snapshot.table, origin);
    if (source && (source.kind !== "Ingress" || (action.type === "respond" && action.why === "last-resort")))
      return false;
    return isRoute(origin) && !isAddedByPostern && nameOf(origin) !== winnerName;
  });
  const misses: { miss: NearMiss; distance: number }[] = [];
  const seen = new Set<string>();
  for (const rule of rules) {
    yield;
    // A rule comes before its copies, which differ only in the slashes that they take.
    const name = describeAsWritten(snapshot.table, rule.origin);
    const match = describeMatch(matchAsWritten(rule));
    const key = JSON.stringify([name, match]);
    if (seen.has(key)) continue;
    seen.add(key);
    const failures = mismatches(asWritten(rule.match), request);
    const isFar =
      isAnotherPath(rule.match.path, request.path) &&
      firstSegment(rule.match.path.value) !== firstSegment(request.path);
    if (rules.length > FEW_RULES && (isFar || failures.length > 2)) continue;
    const whyLost = (): string | undefined =>
      answer?.status === "withheld"
        ? "It matches too, but another namespace's rule comes first."
        : winner && whyBeaten(snapshot, request, winner, rule);
    const reason = failures.length > 0 ? `The request ${failures.join(", and ")}.` : whyLost();
    if (reason) misses.push({ miss: { name, match, reason }, distance: failures.length + (isFar ? 2 : 0) });
  }
  return misses.sort((a, b) => a.distance - b.distance).map(({ miss }) => miss);
}

/**
 * Returns the rules of wider hostnames that cover this host and are not in it. The translator does not copy those into
 * a host that has a rule for every request, but a user would still expect to hear of them.
 */
export function shadowedRules(tracer: Tracer, host: VirtualHost): HttpRule[] {
  const { gateway, routeConfiguration, origin: listener, hostname, rules } = host;
  if (!rules.some(({ origin, match }) => isRoute(origin) && matchesAll(match))) return [];
  const present = new Set(rules.map(({ origin }) => titleOf(origin)));
  return coveringHostnames(hostname)
    .slice(1)
    .flatMap((wider) => tracer.hostAt(gateway, routeConfiguration, wider) ?? [])
    .filter(({ origin }) => nameOf(origin) === nameOf(listener))
    .flatMap((widerHost) => widerHost.rules.filter(({ origin }) => !present.has(titleOf(origin))));
}

function firstSegment(path: string): string | undefined {
  return path.toLowerCase().split("/")[1];
}

/**
 * Names the first rule of precedence that puts `winner` before `loser`. It tries them in the order in which the
 * translator sorts a host.
 */
function whyBeaten({ table }: Snapshot, request: Request, winner: HttpRule, loser: HttpRule): string {
  const [winnersRoute, losersRoute] = [winner, loser].map(({ origin }) =>
    routesByKind(table)[origin.kind as RouteKindName]?.get(keyOf(origin)),
  );
  const rank = (hostnames: readonly string[] = []): number =>
    coveringHostnames(hostnameOf(request)).findIndex((name) => hostnames.includes(name) || name === ANY_HOST);
  const but = (advantage: string): string => `It matches too, but ${advantage}.`;
  if (!winnersRoute || !losersRoute || (winner.action.type === "respond" && winner.action.why === "ambiguous-path"))
    return but("the request does not get that far");
  // `yieldsTo` lists the older rules of other namespaces that keep their requests from this rule.
  if (loser.yieldsTo?.some(({ origin }) => nameOf(origin) === nameOf(winner.origin)))
    return but("the winner is another namespace's, is older, and has more access control");
  if (rank(winnersRoute.spec.hostnames) !== rank(losersRoute.spec.hostnames))
    return but("the winner's route has a more specific hostname");
  if (loser.action.type === "respond" && loser.action.why === "last-resort") return but("it is only a last resort");
  const criterion = decidingCriterion(asWritten(matchAsWritten(winner)), asWritten(matchAsWritten(loser)));
  if (criterion) return but(`the winner has ${criterion[0]}`);
  if (winnersRoute === losersRoute) return but("the winner is earlier in the route");
  return but(
    winnersRoute.metadata.createdAt === losersRoute.metadata.createdAt
      ? "the winner's route is as old, and first by name"
      : "the winner's route is older",
  );
}

/** Drops the match on a pseudo-header that Postern adds for a redirect. */
function asWritten(match: HttpMatch): HttpMatch {
  return { ...match, headers: match.headers?.filter(({ name }) => !name.startsWith(":")) };
}
