// What becomes of a route for which a Gateway has no room. It fails closed: its matches answer 500.
import { restricts } from "../../ir/checkpoint.ts";
import type { HttpMatch, HttpRule, ValueMatch } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import { isWildcard } from "../hostnames.ts";
import { isFixedRefusal } from "../http/host-rule.ts";
import { literalStartOf } from "../http/matches.ts";
import type { ParentListener } from "../listeners.ts";
import { refusedBy } from "../route-status.ts";
import { type Route, servedOn } from "../routes.ts";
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
export function isProtected(rule: HttpRule, { policy }: Pick<ParentListener, "policy">): boolean {
  const isOwn = (name: string): boolean => !policy?.guards.some(({ check }) => check.name === name);
  return !!rule.auth || isFixedRefusal(rule) || !!rule.checks?.some((each) => restricts(each) && isOwn(each.name));
}

/** The route without that Gateway. */
export function refuse(route: Route<HttpRule>, { gateway, message, keepsMatches }: Refusal): Route<HttpRule> {
  const refusedOn = route.listeners
    .filter((listener) => listener.gateway === gateway)
    .map((listener) => ({
      listener,
      rules: keepsMatches ? closedRules(route, listener) : [],
      isProtected: servedOn(route, listener).rules.some((rule) => isProtected(rule, listener)),
    }));
  const closesOthers = (!keepsMatches || route.hostnames.some(isWildcard)) && refusedOn.some((on) => on.isProtected);
  const consequence = closesOthers
    ? " It has rules that keep requests out, so until then, rules of its namespace that might get those requests answer 500."
    : "";
  return {
    ...route,
    listeners: route.listeners.filter((listener) => listener.gateway !== gateway),
    refusedOn: [...(route.refusedOn ?? []), ...refusedOn],
    status: refusedBy(route, gateway, new Problem(OVER_BUDGET, message + consequence)),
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
      .flatMap((rule): HttpRule[] => {
        const { origin, match } = rule;
        const stub = { origin, match, action: { type: "respond", status: match.grpc ? 503 : 500 } } as const;
        if (!hasPatterns(match)) return [isProtected(rule, listener) ? { ...stub, auth: [] } : stub];
        return isProtected(rule, listener) ? [{ ...stub, auth: [], match: widened(match), ranksAs: match }] : [];
      });
  CLOSED.set(rules, closed);
  return closed;
}

function hasPatterns({ path, headers = [], queryParams = [] }: HttpMatch): boolean {
  return [path, ...headers, ...queryParams].some(({ type }) => type === "regex");
}

function widened(match: HttpMatch): HttpMatch {
  const { path, headers, queryParams } = match;
  const isExact = ({ type }: ValueMatch): boolean => type === "exact";
  return {
    ...match,
    path: path.type === "regex" ? { ...path, value: `${literalStartOf(path.value)}.*` } : path,
    headers: headers?.filter(isExact),
    queryParams: queryParams?.filter(isExact),
  };
}
