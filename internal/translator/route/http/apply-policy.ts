// Applies a rule's effective TrafficPolicy (all the policies above it, merged) to the IR rules that were translated
// from an HTTPRoute or a GRPCRoute. It adds the access checks and the policy's settings, removes the headers that a
// client must not send, and adds the rules for the paths of an OIDC login. The settings for a rule's action and
// backends are applied earlier, as those are translated.
//
// A policy's `guards` are its access checks, one for each TrafficPolicy with access rules. Its `skippedChecks` are
// inherited ones that `skipInheritedAccess` turned off.
import { isDeepStrictEqual } from "node:util";
import { pickBy, uniqBy } from "es-toolkit";
import { onceEach } from "../../../collection/once-each.ts";
import type { HeaderChanges, HttpRule, Origin } from "../../../ir/http.ts";
import { keyOf } from "../../../object/ref.ts";
import type { EffectivePolicy } from "../../policy/traffic/effective-policy.ts";
import { withoutLockedChanges } from "../../policy/traffic/locked-headers.ts";
import type { Lock } from "../../policy/traffic/locks.ts";
import { ruleFields, shapingFields } from "../../policy/traffic/settings/apply.ts";
import { combineHeaderChanges } from "./header-changes.ts";

/**
 * Returns the rule with the policy's checks and settings. Whatever equals `gatewayWide`, the result of the policies on
 * the whole Gateway, is left out, since the Envoy route inherits it.
 */
export function withPolicyApplied(rule: HttpRule, policy: EffectivePolicy | undefined): HttpRule {
  if (!policy) return rule;
  const { guards, skippedChecks = [], settings, gatewayWide, locks } = policy;
  const rewritten = rewrittenPathLength(rule);
  const checks = guards.map(({ check }) => (rewritten ? { ...check, rewritten } : check));
  // "Shaping" is the settings for request and response bodies, such as compression (ir/shaping.ts).
  const shaping = pickBy(
    shapingFields(settings, rule),
    (value, name) => !isDeepStrictEqual(value, gatewayWide?.[name]),
  );
  const responseHeaders = rule.responseHeaders && locks?.reduce(withoutLockedChanges, rule.responseHeaders);
  const fields = ruleFields(settings, responseHeaders ? { ...rule, responseHeaders } : rule);
  return {
    ...rule,
    ...shaping,
    policies: [...new Set(policy.policies.map(({ key }) => key))],
    checks: isDeepStrictEqual(checks, gatewayWide?.checks ?? []) ? undefined : checks,
    skippedChecks: skippedChecks.length > 0 ? skippedChecks.map(({ check }) => check.name) : undefined,
    ...(locks && { locks: lockingPolicies(locks) }),
    ...fields,
    requestHeaders: combineHeaderChanges(unsafeHeaderRemoval(policy, rule), fields.requestHeaders),
  };
}

/** Names the widest policy that locks each setting. It is memoized by identity, so the rules under them share one copy. */
const lockingPolicies = onceEach((locks: readonly Lock[]): NonNullable<HttpRule["locks"]> =>
  Object.fromEntries(uniqBy(locks, ({ setting }) => setting).map(({ setting, policy }) => [setting, keyOf(policy)])),
);

/**
 * Applies the policy to all the IR rules of one route rule. Those with the same action differ only in their matches, so
 * they are given the same objects for their headers and error pages, which the encoder then encodes once.
 */
export function applyPolicyToRules(rules: readonly HttpRule[], policy: EffectivePolicy): HttpRule[] {
  const firstByAction = new Map<HttpRule["action"], HttpRule>();
  return rules.map((rule) => {
    const applied = withPolicyApplied(rule, policy);
    const first = firstByAction.get(rule.action) ?? applied;
    firstByAction.set(rule.action, first);
    const { requestHeaders, responseHeaders, errorPages } = first;
    return { ...applied, requestHeaders, responseHeaders, ...(errorPages && { errorPages }) };
  });
}

/** A length greater than that of any path, for a rewrite that replaces the whole path. */
const WHOLE_PATH = 1_000_000;

/**
 * Returns how many characters at the start of the path a rule rewrites. A path that a check exempts must be longer than
 * this, or the backend could not tell it from a protected path after the rewrite. A rule for one exact path counts as
 * rewriting none, since it cannot make another path look exempt.
 */
export function rewrittenPathLength({ match, action }: HttpRule): number {
  if (action.type !== "forward" || !action.path || match.path.type === "exact") return 0;
  return action.path.type === "prefix" ? match.path.value.length : WHOLE_PATH;
}

/**
 * Returns the change that removes the headers which must not reach the rule's backend: the credentials that its checks
 * have consumed, and identity headers that only the client can have set,
 * as when the rule skips the check that sets them.
 */
function unsafeHeaderRemoval(policy: EffectivePolicy, { auth = [] }: HttpRule): HeaderChanges | undefined {
  const { guards, skippedChecks = [], forbiddenHeaders = [], listenerIdentityHeaders = [] } = policy;
  const setByChecks = [
    ...guards.flatMap(({ check }) => check.identityHeaders),
    ...auth.flatMap(({ responseHeaders }) => responseHeaders.map((name) => name.toLowerCase())),
  ];
  const remove = [
    ...guards.flatMap(({ check }) => check.credentialHeaders),
    ...skippedChecks.flatMap(({ check }) => check.identityHeaders),
    ...forbiddenHeaders.filter((name) => !listenerIdentityHeaders.includes(name)),
  ].filter((name) => !setByChecks.includes(name));
  return remove.length > 0 ? { set: [], add: [], remove: [...new Set(remove)] } : undefined;
}

/**
 * Returns a rule for the callback and the logout path (`ownPaths`) of each OIDC login, since the route's matches need
 * not cover those. The login's check answers such a request, so the rule's own 404 is only a fallback. The route's
 * other checks (`ofRoute`) are left off these rules, since users of other routes with the same login come here too.
 */
export function loginRules(origin: Origin, policy: EffectivePolicy): HttpRule[] {
  return policy.guards.flatMap((login) => {
    const guards = policy.guards.filter((guard) => guard === login || !guard.ofRoute);
    const action = { type: "respond", status: 404, why: "login", login: login.check.policy } as const;
    return login.ownPaths.map((value) =>
      withPolicyApplied({ origin, match: { path: { type: "exact", value } }, action }, { ...policy, guards }),
    );
  });
}
