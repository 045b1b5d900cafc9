// Turns a route rule's checks into the HTTP filters that enforce them. Each policy gives its inline rules, and then a call
// to the access listener that has the rest.
//
// The filters go into the route itself, in three *stretches*, each run by a `filter_chain` filter of the listener. There are
// three because the counts of rate limits cannot be in a route (chain-limits.ts), and limits must come in their turn:
//
//   postern.access_0 ─► the Gateway's limits ─► postern.access_1 ─► the route's limits ─► postern.access_2
import { compact, pick } from "es-toolkit";
import { onceEach } from "../../../collection/once-each.ts";
import type { Check } from "../../../ir/access.ts";
import { flatMapAccessRules, type RateLimit } from "../../../ir/access-rules.ts";
import type { Extension } from "../common.ts";
import { headerRemoval } from "../http/header-modifier.ts";
import { luaFilter, readLua } from "../lua.ts";
import { aroundLimits, GATEWAY_LIMITS, limitFilterName, ROUTE_LIMITS } from "./chain-limits.ts";
import { callFilter } from "./checks.ts";
import { counter } from "./counters.ts";
import { exemptionFilter, isMarkedExempt } from "./exemption.ts";
import { type InlinePolicies, type InlinePolicy, limitGroupsOf } from "./inline.ts";
import { ipCondition } from "./ip.ts";
import { or, rbacFilter } from "./rbac.ts";
import { nameInRoute } from "./refusing-policy.ts";
import { ACCESS_RULE_ENCODERS } from "./rules.ts";
import { RATE_LIMIT_HEADERS } from "./shared-limit.ts";
import { AUTHENTICATION_KINDS } from "./split-policy.ts";

/** The groups that count rate limits, in order. The one at index N comes after the filters of stretch N. */
export const LIMIT_GROUPS = [GATEWAY_LIMITS, ROUTE_LIMITS];

/** All that enforces a list of checks. */
export interface AccessFilters {
  /** The filters before, between and after `LIMIT_GROUPS`. */
  readonly stretches: readonly (readonly Extension[])[];
  /** The names of those filters of `LIMIT_GROUPS` that must run. */
  readonly limitFilters: readonly string[];
}

/**
 * Returns the filters for a rule's checks, from the one at index `from`. `ofGateway` are the checks of the policies on the
 * whole Gateway.
 */
export function accessFilters(
  checks: readonly Check[],
  ofGateway: readonly Check[],
  inline: InlinePolicies = {},
  from = 0,
): AccessFilters {
  const groups = limitGroupsOf(checks, ofGateway);
  const stretches: Extension[][] = [[], [], []];
  const limitFilters: string[] = [];
  let stretch = 0;
  for (const [index, check] of checks.entries()) {
    if (index < from) continue;
    const { before, limits, after } = policyFilters(check, inline[check.name], checks.slice(0, index));
    // Envoy lets a route's filter replace a wider level's of the same name, so each name says whose filter it is.
    const named = (filter: Extension): Extension => ({ ...filter, name: nameInRoute(check, filter.name) });

    // A narrower policy comes after the Gateway's limits, whether or not there are any.
    if (stretch === 0 && !ofGateway.some(({ name }) => name === check.name)) stretch = 1;
    if (check.sharesLimits) stretches[stretch]?.push(named(RATE_LIMIT_HEADERS));
    stretches[stretch]?.push(...before.map(named));
    const group = groups.get(check.name);
    if (group && limits.length > 0) {
      limitFilters.push(...limits.map(({ seconds }) => limitFilterName(group.name, seconds)));
      stretch = LIMIT_GROUPS.indexOf(group) + 1;
    }
    stretches[stretch]?.push(...after.map(named));
  }
  return { stretches, limitFilters };
}

/** One policy's filters, on either side of the limits that the filter chain counts for it. */
interface PolicyFilters {
  readonly before: readonly Extension[];
  readonly limits: readonly RateLimit[];
  readonly after: readonly Extension[];
}

/** `policy` is the check's inline rules, if it has any. `earlier` are the checks that the request has passed. */
function policyFilters(check: Check, policy: InlinePolicy | undefined, earlier: readonly Check[]): PolicyFilters {
  if (!policy) return { before: [], limits: [], after: [callFilter(check, earlier)] };

  // To the rest, the inline rules are one more earlier check.
  const inlineCheck = { ...check, identityHeaders: policy.identityHeaders, credentialHeaders: [] };
  const callRest = policy.rest ? [callFilter({ ...check, ...policy.rest }, [...earlier, inlineCheck])] : [];
  // A policy is closed here only after a proxy has rejected its filters.
  if (policy.closed) return { before: [exemptionFilter(policy, check)], limits: [], after: callRest };

  const { rateLimits: limits = [], exemptPaths, ipList } = policy;
  const around = limits.length > 0 ? aroundLimits(policy.policy, limits) : undefined;
  const authentication = authenticationFilters(policy);
  return {
    before: compact([
      counter(policy, "started"),
      around?.before,
      exemptPaths.length > 0 && exemptionFilter(policy, check),
      ipList ? ipListCall(check, ipList) : ipFilter(policy),
    ]),
    limits,
    after: compact([
      around?.after,
      check.httpsOnly && authentication.length > 0 && HTTPS_ONLY,
      ...authentication,
      counter(policy, policy.rest ? "handed_over" : "passed"),
      ...callRest,
    ]),
  };
}

function ipListCall(check: Check, listener: string): Extension {
  return { ...callFilter({ ...check, name: listener, kinds: ["ip"], identityHeaders: [] }, []), name: "postern.ip" };
}

const ipFilter = onceEach((policy: InlinePolicy): Extension | undefined => {
  if (!policy.ip) return undefined;
  const isAllowed = ipCondition(policy.ip);
  return rbacFilter("postern.ip", [
    policy.exemptPaths.length > 0 ? or([isMarkedExempt(policy), isAllowed]) : isAllowed,
  ]);
});

const HTTPS_ONLY = luaFilter("postern.https_only", readLua(new URL("https-only.lua", import.meta.url)));

/** The filters that check credentials, after one that removes any identity that the client claims. */
const authenticationFilters = onceEach((policy: InlinePolicy): Extension[] => {
  const filters = flatMapAccessRules(pick(policy, AUTHENTICATION_KINDS), (kind, rule) =>
    ACCESS_RULE_ENCODERS[kind].filters(rule, policy),
  );
  // Authorization and Cookie carry credentials as well, so they stay for the rules' filters to check.
  const claimed = policy.identityHeaders.filter((name) => name !== "authorization" && name !== "cookie");
  return claimed.length > 0 ? [headerRemoval("postern.identity", claimed), ...filters] : filters;
});
