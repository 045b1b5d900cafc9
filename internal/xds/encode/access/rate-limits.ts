// Encodes the access rule `rateLimits` in a TrafficPolicy that has other access rules too. Those rules run in an
// internal listener, the policy's *access listener*. The counts are in a second one, its *limiter* (limiter.ts), so
// that they survive edits of the other rules. This file makes the ext_authz filters with which
// the first calls the second.
import type { AccessListener } from "../../../ir/access.ts";
import type { RateLimit } from "../../../ir/access-rules.ts";
import { type Extension, literal } from "../common.ts";
import { anyOf } from "../http/matches.ts";
import { ALL_HEADERS, CLIENT_HEADER, VERIFIED_HEADER } from "./headers.ts";
import { askListener } from "./internal-listener.ts";
import { limiterClusterName, type LimitStage, STAGE_HEADER, stageOfLimit } from "./limiter.ts";
import type { AccessRuleEncoder } from "./rule-encoder.ts";
import { USER, USER_HEADER } from "./verified-user.ts";

export const RATE_LIMITS: AccessRuleEncoder<"rateLimits"> = {
  // Limits by address come before the checks of credentials, and so slow down guessing.
  filters: (limits, accessListener) => askLimiter(limits, accessListener, "address"),
  // A limit by header may count by an identity that another rule has yet to set.
  lateFilters: (limits, accessListener) => askLimiter(limits, accessListener, "header"),
};

/** The filter that has the limiter count a request against the limits of one stage, if the policy has any. */
function askLimiter(
  limits: readonly RateLimit[],
  { limiter, identityHeaders }: AccessListener,
  stage: LimitStage,
): Extension[] {
  if (!limiter || !limits.some((limit) => stageOfLimit(limit) === stage)) return [];
  const added: { key: string; value: string }[] = [{ key: STAGE_HEADER, value: stage }];
  // `VERIFIED_HEADER` lists the headers that access rules have set, which the limiter counts whole and does not split
  // at commas. The route has listed those of earlier policies, and this appends this policy's own.
  if (stage === "header")
    added.push(
      { key: VERIFIED_HEADER, value: `%REQ(${VERIFIED_HEADER})%,${literal(identityHeaders.join())}` },
      { key: USER_HEADER, value: USER },
    );
  const sent = stage === "header" ? ALL_HEADERS : anyOf([CLIENT_HEADER]);
  return [askListener(`postern.limits_by_${stage}`, { cluster: limiterClusterName(limiter), sent, added })];
}
