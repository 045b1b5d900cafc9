// What becomes of a route for which a Gateway has no room. It fails closed: its matches answer 500.
import { type Check, restricts } from "../../ir/checkpoint.ts";
import type { HttpMatch, HttpRule, ValueMatch } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import { isWildcard } from "../hostnames.ts";
import { isFixedRefusal } from "../http/host-rule.ts";
import { literalStartOf } from "../http/matches.ts";
import type { ParentListener } from "../listeners.ts";
import { refusedBy } from "../route-status.ts";
import { type RefusedOn, type Route, servedOn } from "../routes.ts";
import { OVER_BUDGET } from "./budget.ts";

export interface Refusal {
  readonly gateway: string;
  /** As `idOf` gives it. */
  readonly route: string;
  /** Names the limit and the remedy. */
  readonly message: string;
  /** False if there is no room even for the rules that answer 500. */
  readonly keepsMatches: boolean;
}

/** Whether the rule keeps out requests that the rest of its listener lets in. */
export function isProtected(rule: HttpRule, listener: ParentListener): boolean {
  return !!rule.auth || isFixedRefusal(rule) || ownRestrictions(rule, listener).length > 0;
}

function ownRestrictions({ checks = [] }: HttpRule, { policy }: ParentListener): Check[] {
  return checks.filter((each) => restricts(each) && !policy?.guards.some(({ check }) => check.name === each.name));
}

/** The route without that Gateway. */
export function refuse(route: Route<HttpRule>, { gateway, message, keepsMatches }: Refusal): Route<HttpRule> {
  const refusedOn = route.listeners
    .filter((listener) => listener.gateway === gateway)
    .map((listener) => {
      const guarded = servedOn(route, listener).rules.filter((rule) => isProtected(rule, listener));
      return {
        listener,
        rules: keepsMatches ? closedRules(route, listener) : [],
        keepsMatches: keepsMatches && guarded.every(({ match }) => withoutPatterns(match)),
        isProtected: guarded.length > 0,
      };
    });
  const closesOthers = refusedOn.some((on) => on.isProtected && (!on.keepsMatches || route.hostnames.some(isWildcard)));
  const consequence = closesOthers
    ? " It has rules that keep requests out, so until then, rules of its namespace that might get those requests answer 500."
    : "";
  return withoutGateway(route, gateway, refusedOn, message + consequence);
}

/** For a route of any kind. `refusedOn` is what stands in for it on that Gateway's listeners. */
export function withoutGateway<Rule>(
  route: Route<Rule>,
  gateway: string,
  refusedOn: readonly RefusedOn<Rule>[],
  message: string,
): Route<Rule> {
  return {
    ...route,
    listeners: route.listeners.filter((listener) => listener.gateway !== gateway),
    refusedOn: [...(route.refusedOn ?? []), ...refusedOn],
    status: refusedBy(route, gateway, new Problem(OVER_BUDGET, message)),
  };
}

const CLOSED = new WeakMap<readonly HttpRule[], HttpRule[]>();

/**
 * A rule that answers 500 for each match. Patterns may be what took the room, so they count as bad ones do: a protected
 * rule's match is widened to do without them, and an open rule's is left out.
 */
export function closedRules(route: Route<HttpRule>, listener: ParentListener): HttpRule[] {
  const { rules } = servedOn(route, listener);
  const closed =
    CLOSED.get(rules) ??
    rules
      // The last of a match's branches has no share, and stands for them all.
      .filter(({ match }) => !match.upTo && !match.preflight)
      .flatMap((rule) => closedRule(rule, listener) ?? []);
  CLOSED.set(rules, closed);
  return closed;
}

function closedRule(rule: HttpRule, listener: ParentListener): HttpRule | undefined {
  const { origin, match, auth } = rule;
  const action = { type: "respond", status: match.grpc ? 503 : 500 } as const;
  if (!isProtected(rule, listener)) return hasPatterns(match) ? undefined : { origin, match, action };
  const plain = withoutPatterns(match);
  const closedUnder =
    auth || isFixedRefusal(rule) ? undefined : ownRestrictions(rule, listener).map(({ policy }) => policy);
  return plain && { origin, match: plain, ranksAs: plain === match ? undefined : match, action, auth: [], closedUnder };
}

function hasPatterns({ path, headers = [], queryParams = [] }: HttpMatch): boolean {
  return [path, ...headers, ...queryParams].some(({ type }) => type === "regex");
}

/** Undefined if nothing would be left to tell its requests from those of other namespaces' routes. */
function withoutPatterns(match: HttpMatch): HttpMatch | undefined {
  if (!hasPatterns(match)) return match;
  const { path, headers, queryParams } = match;
  const start = path.type === "regex" ? literalStartOf(path.value) : path.value;
  if (path.type !== "exact" && start.length <= 1) return undefined;
  const isExact = ({ type }: ValueMatch): boolean => type === "exact";
  return {
    ...match,
    path: path.type === "regex" ? { ...path, value: `${start}.*` } : path,
    headers: headers?.filter(isExact),
    queryParams: queryParams?.filter(isExact),
  };
}
