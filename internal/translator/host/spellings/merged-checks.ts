// Gives a lenient rule the access control of some stricter rules on top of its own. copies.ts uses the result for the
// requests that go to the lenient rule, but that a backend could read as belonging to the stricter ones. Where the
// checks cannot be combined, those requests get 400.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A rule's
// `checks` enforce its TrafficPolicies' access rules, one for each policy, and `auth` is its ExternalAuth filters.
import { uniq } from "es-toolkit";
import { consumedCredentialHeaders, MAX_CHECKS } from "../../../ir/access.ts";
import { checksOf } from "../../../ir/http.ts";
import { rewrittenPathLength } from "../../route/http/apply-policy.ts";
import { combineHeaderChanges } from "../../route/http/header-changes.ts";
import type { HostRule } from "../http/host-rule.ts";
import { type HostDefaults, isFixedRefusal, missingRequirements } from "../http/requirements.ts";
import { refusalRule } from "./refusal-rule.ts";

/**
 * Whether the stricter rule is in another namespace, and has access rules that the lenient rule lacks. The lenient rule
 * cannot borrow those: passing a check yields identities and tokens, which are not for another namespace's backend.
 */
export function needsForeignChecks(lenient: HostRule, stricter: HostRule): boolean {
  return (
    stricter.route.namespace !== lenient.route.namespace &&
    missingRequirements(lenient, stricter).some((requirement) => requirement.restricts)
  );
}

/**
 * Returns the lenient rule with all that the stricter ones require, or else a rule that answers 400. `readAs` records
 * the first stricter rule, for `postern explain` to name.
 */
export function withChecksOf(
  lenient: HostRule,
  stricterRules: readonly [HostRule, ...HostRule[]],
  host: HostDefaults,
): Pick<HostRule, "rule" | "httpsRedirect"> {
  const { rule } = lenient;
  const readAs = stricterRules[0].rule.origin;
  const ownChecks = checksOf(rule, host);
  const stricterChecks = new Map(
    stricterRules.flatMap((stricter) => checksOf(stricter.rule, host)).map((check) => [check.name, check]),
  );
  // The added checks must know how much of the path this rule rewrites, and not the rule that they came from.
  const rewritten = rewrittenPathLength(rule) || undefined;
  const addedChecks = [...stricterChecks.values()]
    .filter(({ name }) => !ownChecks.some((check) => check.name === name))
    .map((check) => ({ ...check, rewritten }));
  const checks = [...ownChecks, ...addedChecks];

  // A rule has one list of ExternalAuth filters, so all that have one must agree. An empty list marks a refused rule.
  const authLists = [lenient, ...stricterRules].flatMap(({ rule: { auth } }) => (auth ? [auth] : []));
  const cannotCombine =
    checks.length > MAX_CHECKS ||
    authLists.some((auth) => auth.length === 0 || JSON.stringify(auth) !== JSON.stringify(authLists[0])) ||
    stricterRules.some((stricter) => isFixedRefusal(stricter.rule) || needsForeignChecks(lenient, stricter));
  if (cannotCombine) return { rule: refusalRule(readAs, rule.match) };

  const redirect = [lenient, ...stricterRules].find(({ httpsRedirect }) => httpsRedirect)?.httpsRedirect;
  const policies = uniq([...(rule.policies ?? []), ...addedChecks.map(({ policy }) => policy)]);
  const requestHeaders = combineHeaderChanges(
    { set: [], add: [], remove: consumedCredentialHeaders(checks) },
    rule.requestHeaders,
  );
  return {
    rule: { ...rule, readAs, policies, checks, auth: authLists[0], requestHeaders },
    // `insecure` limits the redirect to plain HTTP.
    httpsRedirect: redirect && { ...redirect, readAs, match: { ...rule.match, insecure: true } },
  };
}
