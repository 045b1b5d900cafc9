// Translates the access rule `rateLimits`, which limits how many requests each client may make.
import { sumBy } from "es-toolkit";
import { KIB } from "../../budget/budget.ts";
import { keyOfLimit, type RateLimit } from "../../../ir/access-rules.ts";
import { invalid, Problem } from "../../../object/problem.ts";
import { checkedRanges } from "../../values/address-ranges.ts";
import { BYTES_PER_RANGE } from "./ip.ts";
import { claimPath } from "./jwt.ts";
import { limitServiceBackend } from "../../backend/policy-service.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

const SECONDS_PER = { Second: 1, Minute: 60, Hour: 3600, Day: 86_400 };

/**
 * Estimates of Envoy's memory. The first is for the internal listener that keeps the counters, with its empty slots for
 * further limits.
 */
const LIMITER_BYTES = 150 * KIB;
const LIMIT_BY_ADDRESS_BYTES = 8 * KIB;
const LIMIT_BY_HEADER_BYTES = 20 * KIB;
const SHARED_LIMIT_BYTES = 24 * KIB;

/**
 * The entry for `rateLimits` in the table of access rules.
 * `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const RATE_LIMITS: AccessRuleTranslator<"rateLimits"> = {
  translate(limits, context) {
    const { field } = context;
    const headers = limits.map(({ header }) => header);
    const problem = checkHeaders(field, headers);
    if (problem) return problem;
    const translated: RateLimit[] = [];
    for (const [index, { requests, per = "Second", header, burst, statusCode, ...limit }] of limits.entries()) {
      const exempt = limit.exempt && checkedRanges(limit.exempt, field.child(index, "exempt"));
      if (exempt instanceof Problem) return exempt;
      const claim = limit.claim === undefined ? undefined : claimPath(limit.claim);
      if (claim?.includes(""))
        return invalid(field.child(index, "claim"), "begins or ends with a dot, or has two in a row. Correct it.");
      const [shared, user] = [limit.shared || undefined, limit.user || undefined];
      const seconds = SECONDS_PER[per];
      translated.push({ requests, seconds, shared, header, user, claim, burst, exempt, status: statusCode });
    }
    if (limits.some(({ shared }) => shared)) context.use(limitServiceBackend(context.settings.operatorNamespace));
    return translated;
  },
  weight: (limits) =>
    LIMITER_BYTES +
    sumBy(
      limits,
      (limit) =>
        (keyOfLimit(limit) ? LIMIT_BY_HEADER_BYTES : LIMIT_BY_ADDRESS_BYTES) +
        (limit.shared ? SHARED_LIMIT_BYTES : 0) +
        BYTES_PER_RANGE * (limit.exempt?.length ?? 0),
    ),
};
