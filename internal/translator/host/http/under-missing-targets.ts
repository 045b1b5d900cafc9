// Keeps a TrafficPolicy in force after its target is deleted or renamed. Say a policy protected the route for `/admin`,
// and that route is deleted. Its requests now go to the rule for `/`, and must still pass the policy. This step of
// building a virtual host gives the policy to whichever rules now get the requests that the missing target used to
// take. split-rules.ts works out which requests of a rule those are, and inherited-policy.ts adds the policy to a rule.
import type { HttpRule, Origin } from "../../../ir/http.ts";
import { withNarrowerPolicy } from "../../policy/traffic/effective-policy.ts";
import type { MissingTarget } from "../../policy/traffic/missing-targets.ts";
import { loginRules } from "../../route/http/apply-policy.ts";
import type { Host } from "../hosts.ts";
import { closeUnderPolicies, type MissingTargetContext } from "./inherited-policy.ts";
import { RuleSplitter } from "./split-rules.ts";

/**
 * The limits on one namespace's missing routes that had a wider hostname than the host. Every host under that hostname
 * has to compare its rules with all of them.
 */
const MAX_WIDER = { targets: 256, matches: 4096 };

/**
 * Applies the policies of a host's missing targets to its rules. It takes and returns the rules in order of precedence,
 * in one list for each hostname that covers the host, narrowest first. A list's index is its `rank`.
 */
export function underMissingTargets(context: MissingTargetContext, ranked: HttpRule[][]): HttpRule[][] {
  const allTargets = context.missing.on(context.read, context.host);
  if (allTargets.length === 0) return ranked;

  const overLimit = namespacesOverLimit(allTargets, context.host);
  // A target has `route` if it was a route or a rule. The others were listeners, which the limit does not apply to.
  const targets =
    overLimit.size > 0 ? allTargets.filter(({ ref, route }) => !route || !overLimit.has(ref.namespace)) : allTargets;
  const splitter = targets.length > 0 ? new RuleSplitter(targets, ranked.flat(), context) : undefined;
  /** The policies whose OIDC callback and logout paths, if they have any, have been added to the host. */
  const withLoginRules = new Set<string>();

  return ranked.map((rules, rank) => {
    const logins: HttpRule[] = [];
    const protectedRules = rules.flatMap((rule) => {
      // The namespace has too many missing targets to tell which concern this rule, so the rule answers 500.
      const policyOverLimit = overLimit.get(rule.origin.namespace);
      if (policyOverLimit) return closeUnderPolicies({ ...rule, inherited: [policyOverLimit] });
      if (!splitter) return rule;

      const { parts, appliedTargets } = splitter.protect(rule, rank);
      for (const target of appliedTargets) {
        if (withLoginRules.has(target.policy) || rule.policies?.includes(target.policy)) continue;
        withLoginRules.add(target.policy);
        logins.push(...loginRulesOfTarget(context, target, rule.origin));
      }
      return parts;
    });
    return [...logins, ...protectedRules];
  });
}

/** Returns the namespaces that are past `MAX_WIDER`, each with one of the policies concerned, for `explain` to name. */
function namespacesOverLimit(targets: readonly MissingTarget[], host: Host): Map<string, string> {
  const totals = new Map<string, typeof MAX_WIDER>();
  const overLimit = new Map<string, string>();
  for (const { policy, ref, route, hostname, matches } of targets) {
    const { namespace } = ref;
    const wasWiderRoute = !!route && hostname !== host.hostname;
    if (!wasWiderRoute || overLimit.has(namespace)) continue;
    const before = totals.get(namespace) ?? { targets: 0, matches: 0 };
    const total = { targets: before.targets + 1, matches: before.matches + (matches?.length ?? 1) };
    totals.set(namespace, total);
    if (total.targets > MAX_WIDER.targets || total.matches > MAX_WIDER.matches) overLimit.set(namespace, policy);
  }
  return overLimit;
}

/**
 * Returns the rules for the callback and logout paths of the target's policy, which went missing with the target.
 * `protection` is the part of the policy that stays in force.
 */
function loginRulesOfTarget(
  { listenerPolicy }: MissingTargetContext,
  { policy, protection }: MissingTarget,
  origin: Origin,
): HttpRule[] {
  const rules = loginRules(origin, withNarrowerPolicy(listenerPolicy, protection) ?? protection);
  return rules.filter(({ action }) => action.type === "respond" && action.login === policy);
}
