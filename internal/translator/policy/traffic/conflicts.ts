// Decides which TrafficPolicy applies when several on one target set the same field. The oldest that locks the field
// wins it, or else the oldest. The others keep their other fields. Access rules never conflict, since they all apply.
import { takesCredentials } from "../../../ir/access.ts";
import { type CheckedPolicy, isAccessRule, isLockedBy, type SettingName } from "./checked-policy.ts";

/** For each setting that is not an access rule, the policy whose value applies on one target. */
export type Winners = ReadonlyMap<SettingName, CheckedPolicy>;

/** Picks the winning policy for each field. `policies` are all those on one target, oldest first. */
export function winnersAmong(policies: readonly CheckedPolicy[]): Winners {
  const winners = new Map<SettingName, CheckedPolicy>();
  for (const policy of policies) {
    for (const { field } of policy.settings) {
      if (isAccessRule(field)) continue;
      const older = winners.get(field);
      if (!older || (isLockedBy(policy, field) && !isLockedBy(older, field))) winners.set(field, policy);
    }
  }
  // A policy that asks for credentials keeps its HTTPS redirect, unless another locks the redirect on. Otherwise an
  // older policy could turn the redirect off, and the credentials would travel over plain HTTP.
  const needingHttps = policies.find(locksRedirectOn) ?? policies.find(needsHttps);
  if (needingHttps) winners.set("httpsRedirect", needingHttps);
  return winners;
}

function locksRedirectOn(policy: CheckedPolicy): boolean {
  return isLockedBy(policy, "httpsRedirect") && policy.spec.httpsRedirect?.enabled !== false;
}

/** Returns the other policy whose `field` applies in place of this policy's, if there is one. */
export function overriddenBy(policy: CheckedPolicy, field: SettingName, winners?: Winners): CheckedPolicy | undefined {
  const winner = winners?.get(field);
  return winner?.metadata.name === policy.metadata.name ? undefined : winner;
}

/** Whether the policy both asks for credentials and redirects to HTTPS. No other policy may undo that redirect. */
export function needsHttps({ settings }: CheckedPolicy): boolean {
  const accessRules = settings.map(({ field }) => field).filter(isAccessRule);
  return takesCredentials(accessRules) && settings.some(({ field, value }) => field === "httpsRedirect" && value);
}
