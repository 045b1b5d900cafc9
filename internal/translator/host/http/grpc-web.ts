// Lets browsers call a host's GRPCRoutes with gRPC-Web. It runs on the host's final rules, and adds a copy of each gRPC
// rule that matches gRPC-Web's content types, and rules for CORS preflights. The copies keep the order of the
// originals, so a gRPC-Web call meets the same rule and the same checks as a gRPC call would. This file decides where
// the added rules go, and grpc-web-rules.ts makes them.
import type { HttpRule } from "../../../ir/http.ts";
import { isRoute } from "../../../object/ref.ts";
import { matchesAll } from "../../route/http/matches.ts";
import { coveringHostnames } from "../hostnames.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { NONE } from "../match/selection.ts";
import { grpcWebCopy, grpcWebPreflight, hasIpList, isGrpcRouteRule } from "./grpc-web-rules.ts";
import type { HostDefaults } from "./requirements.ts";

/**
 * Returns a host's rules with those for gRPC-Web among them. `routeHostname` gives the hostname by which a rule's route
 * covers the host.
 *
 * The copies go after the rules of HTTPRoutes, whose backends may speak gRPC-Web themselves, but before the rules of
 * routes with a wider hostname. There is one exception. A gRPC match on the header X-Grpc-Web asks for these calls by
 * name, so its copy goes right after it, and so does the copy of every gRPC rule that takes precedence over it.
 */
export function withGrpcWeb(
  rules: HttpRule[],
  host: HostDefaults,
  routeHostname: (rule: HttpRule) => string | undefined,
): HttpRule[] {
  if (!rules.some(isGrpcRouteRule)) return rules;
  const lastAskingByName = rules.findLastIndex(asksForGrpcWebByName);
  // The listener's catch-all rule, if there is one, stays last.
  const routeRules = rules.slice(0, rules.findLastIndex(({ origin }) => isRoute(origin)) + 1);
  const anyHasIpList = rules.some((rule) => isGrpcRouteRule(rule) && hasIpList(rule, host));
  const copiesOf = (originals: readonly HttpRule[]): HttpRule[] => originals.map((rule) => grpcWebCopy(rule, host));

  /** The output so far, as runs of rules that are flattened at the end. */
  const sections: HttpRule[][] = [];
  /** The gRPC rules whose copies have not been placed yet. */
  let pending: HttpRule[] = [];
  /** The hostname of the GRPCRoutes that those rules are from. */
  let pendingHostname: string | undefined;

  for (const [index, rule] of routeRules.entries()) {
    const reachedWiderHostname =
      pendingHostname !== undefined && !isOutOfPlace(rule) && isWider(routeHostname(rule), pendingHostname);
    if (reachedWiderHostname) {
      // The POSTs that a preflight allows here may fall to the wider route, so it is only for a service's own paths.
      // If any gRPC rule has an IP list, no preflight goes here. They all wait for the end, where those with IP lists
      // go first.
      const forServices = anyHasIpList ? [] : pending.filter(({ match }) => match.grpc?.serviceLength);
      sections.push(copiesOf(pending), preflightsFor(forServices, rules.slice(0, index), host));
      pending = [];
      pendingHostname = undefined;
    }

    sections.push([rule]);
    if (!rule.match.grpc) continue;
    if (index <= lastAskingByName) {
      sections.push([grpcWebCopy(rule, host)]);
      continue;
    }
    pending.push(rule);
    // `readAs` marks a rule that Postern added for other spellings of a protected path, such as `/Admin` for `/admin`.
    if (isGrpcRouteRule(rule) && !rule.readAs) pendingHostname = routeHostname(rule);
  }

  // After a rule that matches everything, more rules would never be reached.
  const hasCatchAll = routeRules.some(({ match }) => matchesAll(match));
  if (!hasCatchAll) sections.push(copiesOf(pending), preflightsFor(rules, rules, host));
  return [...sections.flat(), ...rules.slice(routeRules.length)];
}

/**
 * Whether Postern has put the rule among those of other routes, to keep requests from getting around access control.
 * Its own route's hostname then says nothing of its position.
 */
function isOutOfPlace(rule: HttpRule): boolean {
  const keepsCallsFromGrpcRoute = !!rule.match.grpc && !isGrpcRouteRule(rule);
  const refusesOtherSpellings = !!rule.readAs && rule.action.type === "respond";
  return keepsCallsFromGrpcRoute || refusesOtherSpellings;
}

function isWider(hostname: string | undefined, than: string): boolean {
  return hostname !== undefined && hostname !== than && coveringHostnames(than).includes(hostname);
}

function asksForGrpcWebByName(rule: HttpRule): boolean {
  return isGrpcRouteRule(rule) && !!rule.match.headers?.some(({ name }) => name === "x-grpc-web");
}

/**
 * Returns the preflight rules for the gRPC rules among `rules`, one for each path. A preflight has only the path of the
 * call that it announces, and allows any POST there. So those of rules with an IP list come first, and a path gets none
 * that allows an origin if an HTTPRoute's rule among `earlierRules` could take such a POST.
 */
function preflightsFor(rules: readonly HttpRule[], earlierRules: readonly HttpRule[], host: HostDefaults): HttpRule[] {
  const takingPosts = new MatchIndex(
    earlierRules.filter(({ origin, match }) => origin.kind === "HTTPRoute" && (match.method ?? "POST") === "POST"),
    ({ match }) => matchKeys(match),
  );
  // `insecure` marks a redirect to HTTPS.
  const grpcRules = rules.filter((rule) => isGrpcRouteRule(rule) && !rule.match.insecure);
  const withIpList = grpcRules.filter((rule) => hasIpList(rule, host));
  const others = grpcRules.filter((rule) => !hasIpList(rule, host) && !rule.readAs);

  const byMatch = new Map<string, HttpRule>();
  for (const rule of [...withIpList, ...others]) {
    const preflight = grpcWebPreflight(rule, host);
    const key = JSON.stringify(preflight.match);
    if (byMatch.has(key)) continue;
    const allowsAnOrigin = !!preflight.cors?.origins.length;
    const wouldOpenHttpRoute =
      allowsAnOrigin && takingPosts.related(matchKeys(preflight.match), takingPosts.all) !== NONE;
    if (!wouldOpenHttpRoute) byMatch.set(key, preflight);
  }
  return [...byMatch.values()];
}
