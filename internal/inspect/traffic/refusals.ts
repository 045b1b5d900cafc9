// Says why a TrafficPolicy refused a request. Envoy's details name the filter only if the policy's checks run inline.
import type { TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import type { LoggedRequest } from "../../xds/logged-request.ts";
import type { Snapshot } from "../snapshot.ts";

/** `policy` is the name to print. */
export function causeOfRefusal({ table, statuses }: Snapshot, request: LoggedRequest, policy: string): string {
  const { status, details, refusedBy } = request;
  if (details.endsWith("_rate_limited")) return `over the rate limit of ${policy}`;
  if (Number(status) < 500) {
    const reason = reasonOf(request, table.trafficPolicies.get(refusedBy)?.spec);
    return reason ? `refused by ${policy}: ${reason}` : `refused by ${policy}`;
  }
  const conditions = statuses.TrafficPolicy.get(refusedBy)?.ancestors.flatMap((ancestor) => ancestor.conditions) ?? [];
  return conditions.some(({ type, status: isSo }) => type === "Accepted" && isSo !== "True")
    ? `closed by ${policy}, which cannot be used as it is`
    : `${policy} could not check the request, since a server that it asks has failed`;
}

/** By the reason that Envoy's JWT filter puts in the details, as in `jwt_authn_access_denied{Jwt_is_expired}`. */
const TOKEN_FAULTS: readonly (readonly [RegExp, string])[] = [
  [/\{Jwt_is_missing/, "it has no token"],
  [/\{Jwt_is_expired/, "its token has expired"],
  [/\{Jwt_not_yet_valid/, "its token is not valid yet"],
  [/\{Jwt_issuer/, "its token is from another issuer"],
  [/\{Audiences_in_Jwt/, "its token is for another audience"],
  [/\{Jwt_verification_fails|\{Jwks_doesn/, "its token is not signed with the issuer's keys"],
];

function reasonOf({ status, details }: LoggedRequest, spec: TrafficPolicySpec | undefined): string | undefined {
  const ofToken = TOKEN_FAULTS.find(([pattern]) => pattern.test(details))?.[1];
  if (ofToken) return ofToken;
  if (status === "401") return "no valid credentials";
  // An IP list and required claims are both RBAC filters, whose details are the same.
  if (!details.startsWith("rbac_access_denied")) return undefined;
  const lacks = [spec?.ip && "an allowed address", spec?.jwt && "the required claims"].filter(Boolean);
  return lacks.length > 0 ? `it lacks ${lacks.join(" or ")}` : undefined;
}
