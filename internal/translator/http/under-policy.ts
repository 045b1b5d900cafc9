// What TrafficPolicies add to a rule that has been translated.
import { isDeepStrictEqual } from "node:util";
import type { HeaderChanges, HttpRule, Origin } from "../../ir/http.ts";
import type { Shaping } from "../../ir/shaping.ts";
import { shapingOf, type Stack } from "../policy/traffic/stack.ts";
import { followedBy } from "./header-modifier.ts";

export function underPolicy(rule: HttpRule, stack: Stack | undefined): HttpRule {
  if (!stack) return rule;
  const { guards, lifted = [], settings, gatewayWide } = stack;
  const rewritten = rewrittenBy(rule);
  const checks = guards.map(({ check }) => (rewritten ? { ...check, rewritten } : check));
  const shaping = Object.entries({ ...shapingOf(settings), errorPages: pagesFor(rule, settings.errorPages) }).filter(
    ([name, value]) => !isDeepStrictEqual(value, gatewayWide?.[name as keyof Shaping]),
  );
  return {
    ...rule,
    ...Object.fromEntries(shaping),
    policies: [...new Set(stack.policies.map(({ key }) => key))],
    checks: isDeepStrictEqual(checks, gatewayWide?.checks ?? []) ? undefined : checks,
    lifted: lifted.length > 0 ? lifted.map(({ check }) => check.name) : undefined,
    httpsRedirect: settings.httpsRedirect || undefined,
    requestHeaders: [hidden(stack, rule), settings.requestHeaders, rule.requestHeaders].reduce(followedBy),
    responseHeaders: followedBy(settings.responseHeaders, rule.responseHeaders),
  };
}

/** The matches of one branch have the same action. They share its headers and pages too, so those are encoded once. */
export function allUnderPolicy(rules: readonly HttpRule[], stack: Stack): HttpRule[] {
  const firsts = new Map<HttpRule["action"], HttpRule>();
  return rules.map((rule) => {
    const own = underPolicy(rule, stack);
    const first = firsts.get(rule.action) ?? own;
    firsts.set(rule.action, first);
    const { requestHeaders, responseHeaders, errorPages } = first;
    return { ...own, requestHeaders, responseHeaders, ...(errorPages && { errorPages }) };
  });
}

const WHOLE_PATH = 1_000_000;

/** A rule for one exact path can open no other by rewriting it. */
export function rewrittenBy({ match, action }: HttpRule): number {
  if (action.type !== "forward" || !action.path || match.path.type === "exact") return 0;
  return action.path.type === "prefix" ? match.path.value.length : WHOLE_PATH;
}

/** A fixed response that has a body keeps it. */
function pagesFor({ action }: HttpRule, pages: Shaping["errorPages"]): Shaping["errorPages"] {
  if (action.type !== "respond" || !action.body) return pages;
  return pages?.map((page) => ({ ...page, codes: page.codes.filter((code) => code !== action.status) }));
}

/** Credentials go no further than the checks, and a rule that skips a check must not pass a client's claim to an identity. */
function hidden(
  { guards, lifted = [], reserved = [], vouchedByListener = [] }: Stack,
  { auth = [] }: HttpRule,
): HeaderChanges | undefined {
  const vouched = [
    ...guards.flatMap(({ check }) => check.identityHeaders),
    ...auth.flatMap(({ responseHeaders }) => responseHeaders.map((name) => name.toLowerCase())),
  ];
  const remove = [
    ...guards.flatMap(({ check }) => check.credentialHeaders),
    ...lifted.flatMap(({ check }) => check.identityHeaders),
    ...reserved.filter((name) => !vouchedByListener.includes(name)),
  ].filter((name) => !vouched.includes(name));
  return remove.length > 0 ? { set: [], add: [], remove: [...new Set(remove)] } : undefined;
}

/**
 * A login ends at a path of its own, which the rule's matches need not cover. The checkpoint answers it. Other routes
 * may share that login, so their users must not meet this route's other checks there.
 */
export function loginRules(origin: Origin, stack: Stack): HttpRule[] {
  return stack.guards.flatMap((login) => {
    const guards = stack.guards.filter((guard) => guard === login || !guard.ofRoute);
    const action = { type: "respond", status: 404, why: "login", login: login.check.policy } as const;
    return login.ownPaths.map((value) =>
      underPolicy({ origin, match: { path: { type: "exact", value } }, action }, { ...stack, guards }),
    );
  });
}
