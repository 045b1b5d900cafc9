// Counts the requests that reach a policy's inline access rules, and those that pass them. The difference is what the rules
// refused, since most of Envoy's filters cannot name their own counters. stats.ts turns the counters into the metric
// `envoy_policy_requests`.
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import type { AccessListener } from "../../../ir/access.ts";
import { withoutDots } from "../../../ir/backend.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction } from "../common.ts";

/** Begins the name of each counter. */
export const POLICY_REQUESTS = "policy_requests";

/**
 * How far a request has come. One that passes the inline rules is `handed_over` if the policy has more rules in an access
 * listener, whose cluster counts how those end.
 */
type Stage = "started" | "passed" | "handed_over";

/** Returns a filter that counts each request. A rate limit with no bucket is the cheapest filter that does. */
export function counter({ owner }: Pick<AccessListener, "owner">, stage: Stage): Extension {
  return extension(`postern.${stage}`, LocalRateLimitSchema, {
    statPrefix: [POLICY_REQUESTS, owner.namespace, withoutDots(owner.name), stage].join("."),
    filterEnabled: fraction(MILLION),
  });
}
