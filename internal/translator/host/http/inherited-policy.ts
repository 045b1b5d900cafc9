// Adds a TrafficPolicy to a rule that now gets the requests of the policy's "missing target": a route or listener that
// was deleted or renamed (see under-missing-targets.ts). The rule inherits only what keeps requests out: the policy's
// access rules, the redirect to HTTPS that goes with them, and a fixed error response. If those cannot be applied, the
// rule answers 500. A "check" is a call that enforces one TrafficPolicy's access rules, such as a login or an IP list.
import { partition } from "es-toolkit";
import type { Read } from "../../../collection/derive.ts";
import { MAX_CHECKS } from "../../../ir/access.ts";
import { checksOf, type HttpMatch, type HttpRule } from "../../../ir/http.ts";
import { AddedRuleBudget } from "../../budget/added-rules.ts";
import { type EffectivePolicy, withNarrowerPolicy } from "../../policy/traffic/effective-policy.ts";
import { type MissingTarget, MissingTargets } from "../../policy/traffic/missing-targets.ts";
import { withPolicyApplied } from "../../route/http/apply-policy.ts";
import { combineHeaderChanges } from "../../route/http/header-changes.ts";
import type { Host } from "../hosts.ts";
import { failClosed } from "./fail-closed.ts";

/** What is needed to apply the policies of missing targets on one host. */
export interface MissingTargetContext {
  readonly missing: MissingTargets;
  readonly read: Read;
  readonly host: Host;
  /** The merged policies of the host's listener and of the objects above it. */
  readonly listenerPolicy: EffectivePolicy | undefined;
  /** Limits the memory of the rules that Postern adds to the host. */
  readonly ruleBudget: AddedRuleBudget;
  /** Returns about how many hosts the Gateway has. A host that calls it is built again when that number changes. */
  readonly hostCount: () => number;
}

/**
 * Returns the rule with the target's policy added, unless it has that policy already. `protection` is the part of the
 * policy that stays in force, and `route` is set if the target was a route or a rule, and not a listener.
 * `originalMatch` is the rule's match before it was narrowed, which says how much of the path the rule rewrites.
 */
export function withInheritedPolicy(
  { missing, read, listenerPolicy }: MissingTargetContext,
  { policy, protection, route }: MissingTarget,
  rule: HttpRule,
  originalMatch: HttpMatch,
): HttpRule {
  if (rule.policies?.includes(policy)) return rule;
  const { origin, action, auth } = rule;
  const marked = {
    ...rule,
    policies: [...(rule.policies ?? []), policy],
    inherited: [...(rule.inherited ?? []), policy],
  };
  const effective = withNarrowerPolicy(listenerPolicy, protection) ?? protection;
  // Either field holds the reason why no rule can be served under the policy.
  const isPolicyUnusable = effective.refusal ?? protection.httpRefusal;
  if (isPolicyUnusable) return closeUnderPolicies(marked);

  // Apply the policy alone to a bare rule, to see what it adds. `guards` are the checks of a merged policy. The rule
  // skips those from which the policy exempts it.
  const ofPolicy = effective.guards.filter(({ check }) => check.policy === policy);
  const [skipped, required] = partition(ofPolicy, (policyCheck) => missing.skips(read, origin, policyCheck));
  const added = withPolicyApplied(
    { origin, match: originalMatch, action, auth },
    { ...protection, guards: required, skippedChecks: skipped },
  );

  // The added checks run after the listener's, and before the route's own.
  const existing = checksOf(rule, listenerPolicy ?? {});
  const [ofListener, ofRoute] = partition(
    existing,
    ({ name }) => !!listenerPolicy?.guards.some(({ check }) => check.name === name),
  );
  const checks = [...ofListener, ...(added.checks ?? []), ...ofRoute];
  if (checks.length > MAX_CHECKS) return closeUnderPolicies(marked);

  // The policy must not remove an identity header that one of the rule's existing checks sets.
  const verifiedHeaders = existing.flatMap(({ identityHeaders }) => identityHeaders);
  const remove = added.requestHeaders?.remove.filter((name) => !verifiedHeaders.includes(name)) ?? [];
  // `fixedRefusal` is empty, and so has no `type`, unless the policy has `respond`.
  const { headers, ...fixedRefusal } = protection.settings.respond ?? {};
  return {
    ...marked,
    checks: added.checks ? checks : rule.checks,
    skippedChecks: added.skippedChecks ? [...(rule.skippedChecks ?? []), ...added.skippedChecks] : rule.skippedChecks,
    // If the target was a listener, a request that its policy refuses must not reach the server
    // of the rule's error pages.
    errorPages: route ? rule.errorPages : rule.errorPages?.map((page) => ({ ...page, behindChecks: true })),
    httpsRedirect: rule.httpsRedirect ?? added.httpsRedirect,
    requestHeaders: combineHeaderChanges(
      remove.length > 0 ? { set: [], add: [], remove } : undefined,
      rule.requestHeaders,
    ),
    ...("type" in fixedRefusal && {
      action: fixedRefusal,
      responseHeaders: combineHeaderChanges(headers, rule.responseHeaders),
    }),
  };
}

/** Makes a rule answer 500. It keeps its checks, and the names of its policies for status and `explain`. */
export function closeUnderPolicies({ origin, match, policies, inherited, checks, httpsRedirect }: HttpRule): HttpRule {
  return failClosed({ origin, match, policies, inherited, checks, httpsRedirect });
}
