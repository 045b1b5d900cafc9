// Makes the rules that take the place of an HTTPRoute or a GRPCRoute which is over its namespace's budget. They have
// the route's matches and answer 500, so that its requests do not reach another route. They are called "closed", as in
// failing closed. They must be cheap, and the route's regular expressions may be what exceeded the budget, so none is
// kept. As with an invalid expression, an unprotected rule that has one is left out, and a protected rule's match is
// widened to do without it. A rule is "protected" if it has access control beyond its listener's.
import type { HttpMatch, HttpRule, ValueMatch } from "../../ir/http.ts";
import type { ParentListener } from "../gateway/listeners.ts";
import { failClosed } from "../host/http/fail-closed.ts";
import { isFixedRefusal, isProtected, ownRestrictions } from "../host/http/requirements.ts";
import { literalStartOf } from "../route/http/matches.ts";
import { type Route, servedOn } from "../route/routes.ts";

/**
 * Caches `closedRules` by the route's translated rules. The listener need not be in the key: the result depends only on
 * its policies, and listeners that share translated rules have the same policies. The memoizer `onceEach` is not used,
 * since it passes only one argument.
 */
const CLOSED_RULES = new WeakMap<readonly HttpRule[], HttpRule[]>();

/** Returns the rules that a refused route has on one listener. */
export function closedRules(route: Route<HttpRule>, listener: ParentListener): HttpRule[] {
  const { rules } = servedOn(route, listener);
  const known = CLOSED_RULES.get(rules);
  if (known) return known;
  const closed = rules
    // Rules with `upTo` split one match's requests by weight. The last of them has no `upTo`, and matches all those
    // requests. The rules that answer CORS preflights are dropped too.
    .filter(({ match }) => !match.upTo && !match.preflight)
    .flatMap((rule) => closedRule(rule, listener) ?? []);
  CLOSED_RULES.set(rules, closed);
  return closed;
}

function closedRule(rule: HttpRule, listener: ParentListener): HttpRule | undefined {
  const { origin, match, auth } = rule;
  // A gRPC client reads 503 as UNAVAILABLE.
  const status = match.grpc ? 503 : 500;
  if (!isProtected(rule, listener))
    return hasPatterns(match) ? undefined : failClosed({ origin, match }, undefined, status);

  const widened = withoutPatterns(match);
  if (!widened) return undefined;
  // A widened rule keeps the precedence of its original match.
  const ranksAs = widened === match ? undefined : match;
  // The rule no longer runs its TrafficPolicies' access checks, so it records those policies, whose exemptions still
  // hold. `auth` is the rule's ExternalAuth filters.
  const isProtectedByChecksAlone = !auth && !isFixedRefusal(rule);
  const unenforcedPolicies = isProtectedByChecksAlone
    ? ownRestrictions(rule, listener).map(({ policy }) => policy)
    : undefined;
  // The empty `auth` keeps the rule protected, so that no other namespace can take its requests.
  return { ...failClosed({ origin, match: widened, ranksAs }, undefined, status), auth: [], unenforcedPolicies };
}

function hasPatterns({ path, headers = [], queryParams = [] }: HttpMatch): boolean {
  return [path, ...headers, ...queryParams].some(({ type }) => type === "regex");
}

/**
 * Widens a match so that it needs none of the user's regular expressions: `/api/v[12]/keys` becomes its literal start
 * and `.*`. Returns undefined if nothing would be left to tell its requests from those of other namespaces' routes.
 */
export function withoutPatterns(match: HttpMatch): HttpMatch | undefined {
  if (!hasPatterns(match)) return match;
  const { path, headers, queryParams } = match;
  const start = path.type === "regex" ? literalStartOf(path.value) : path.value;
  const wouldMatchEveryPath = path.type !== "exact" && start.length <= 1;
  if (wouldMatchEveryPath) return undefined;
  const isExact = ({ type }: ValueMatch): boolean => type === "exact";
  return {
    ...match,
    path: path.type === "regex" ? { ...path, value: `${start}.*` } : path,
    headers: headers?.filter(isExact),
    queryParams: queryParams?.filter(isExact),
  };
}
