// Turns a route rule's checks into the HTTP filters that enforce them. Each policy gives its inline rules, and then a call
// to the access listener that has the rest.
//
// The filters go into the route itself, in three *stretches*, each run by a `filter_chain` filter of the listener. There are
// three because the counts of rate limits cannot be in a route (chain-limits.ts), and limits must come in their turn:
//
//   postern.access_0 ─► the Gateway's limits ─► postern.access_1 ─► the route's limits ─► postern.access_2
import { pick } from "es-toolkit";
import { onceEach } from "../../../collection/once-each.ts";
import type { Check } from "../../../ir/access.ts";
import { flatMapAccessRules } from "../../../ir/access-rules.ts";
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
import { ACCESS_RULE_ENCODERS } from "./rules.ts";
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
    // A narrower policy comes after the Gateway's limits, whether or not there are any.
    if (stretch === 0 && !ofGateway.some(({ name }) => name === check.name)) stretch = 1;
    // Envoy lets a route's filter replace a wider level's of the same name, so each name says whose filter it is.
    const add = (filters: readonly Extension[]): void => {
      stretches[stretch]?.push(...filters.map((filter) => ({ ...filter, name: `${check.name}/${filter.name}` })));
    };
    const earlier = checks.slice(0, index);
    const policy = inline[check.name];
    if (!policy) {
      add([callFilter(check, earlier)]);
      continue;
    }

    const { rateLimits: limits = [] } = policy;
    const group = limits.length > 0 ? groups.get(check.name) : undefined;
    // A policy is closed here only after a proxy has rejected its filters.
    if (policy.closed) add([exemptionFilter(policy, check)]);
    else {
      const around = group && aroundLimits(policy.policy, limits);
      add([counter(policy, "started"), ...(around ? [around.before] : []), ...beforeLimits(policy, check)]);
      if (group && around) {
        limitFilters.push(...limits.map(({ seconds }) => limitFilterName(group.name, seconds)));
        stretch = LIMIT_GROUPS.indexOf(group) + 1;
        add([around.after]);
      }
      add(afterLimits(policy, check));
    }
    // To the rest, the inline rules are one more earlier check.
    const inlineCheck = { ...check, identityHeaders: policy.identityHeaders, credentialHeaders: [] };
    if (policy.rest) add([callFilter({ ...check, ...policy.rest }, [...earlier, inlineCheck])]);
  }
  return { stretches, limitFilters };
}

function beforeLimits(policy: InlinePolicy, check: Check): Extension[] {
  const filters = policy.exemptPaths.length > 0 ? [exemptionFilter(policy, check)] : [];
  if (policy.ipList) {
    const call = callFilter({ ...check, name: policy.ipList, kinds: ["ip"], identityHeaders: [] }, []);
    filters.push({ ...call, name: "postern.ip" });
  }
  return [...filters, ...ipFilters(policy)];
}

const ipFilters = onceEach((policy: InlinePolicy): Extension[] => {
  if (!policy.ip) return [];
  const isAllowed = ipCondition(policy.ip);
  return [
    rbacFilter("postern.ip", [policy.exemptPaths.length > 0 ? or([isMarkedExempt(policy), isAllowed]) : isAllowed]),
  ];
});

const HTTPS_ONLY = luaFilter("postern.https_only", readLua(new URL("https-only.lua", import.meta.url)));

function afterLimits(policy: InlinePolicy, { httpsOnly }: Check): Extension[] {
  const authentication = authenticationFilters(policy);
  return [
    ...(httpsOnly && authentication.length > 0 ? [HTTPS_ONLY] : []),
    ...authentication,
    counter(policy, policy.rest ? "handed_over" : "passed"),
  ];
}

/** The filters that check credentials, after one that removes any identity that the client claims. */
const authenticationFilters = onceEach((policy: InlinePolicy): Extension[] => {
  const filters = flatMapAccessRules(pick(policy, AUTHENTICATION_KINDS), (kind, rule) =>
    ACCESS_RULE_ENCODERS[kind].filters(rule, policy),
  );
  // Authorization and Cookie carry credentials as well, so they stay for the rules' filters to check.
  const claimed = policy.identityHeaders.filter((name) => name !== "authorization" && name !== "cookie");
  return claimed.length > 0 ? [headerRemoval("postern.identity", claimed), ...filters] : filters;
});
