// Splits a TrafficPolicy's access rules into those that run *inline*, as HTTP filters of the request's own filter chain,
// and the rest. The rest run in an *access listener*, an internal listener that the route calls by ext_authz. That call
// costs about as much as the request itself, so as many of the policy's first rules as possible are inline.
import { difference, omit, partition, pick, sum } from "es-toolkit";
import { onceEach } from "../../../collection/once-each.ts";
import { type AccessListener, IP_LIST_PREFIX } from "../../../ir/access.ts";
import { ACCESS_RULE_KINDS, type AccessRuleKind, flatMapAccessRules, keyOfLimit } from "../../../ir/access-rules.ts";
import { fitsChain, strictestLimits } from "./chain-limits.ts";
import { ACCESS_RULE_ENCODERS } from "./rules.ts";

/** The kinds of rule that say who the client is. They run after the IP list and the rate limits by address. */
export const AUTHENTICATION_KINDS = difference(ACCESS_RULE_KINDS, ["ip", "rateLimits"]) as AccessRuleKind[];

/** A policy's access rules in parts. Each has the type of the whole, with only its own rules and identity headers. */
export interface SplitPolicy {
  /** It keeps the policy's name. Its `rateLimits` are counted in the filter chain (chain-limits.ts). */
  readonly inline: AccessListener;
  /** An IP list that is too long to be inline, but must come before inline limits. It has an access listener to itself. */
  readonly ipList?: AccessListener;
  /** Left out if no rule is left. */
  readonly rest?: AccessListener;
}

/** What the policy's use on a Gateway allows. */
export interface Allowance {
  /** The most bytes that the IP list's filter may have, and again the filters that check credentials. */
  readonly maxBytes: number;
  /** Whether a filter chain can count for the policy's rate limits, because no other chain serves its targets. */
  readonly countsInChain: boolean;
}

/** Returns the parts, or undefined if no rule can be inline. */
export function splitPolicy(policy: AccessListener, { maxBytes, countsInChain }: Allowance): SplitPolicy | undefined {
  // No rule can be inline under `satisfy: Any`, where a refusal is not final, or with `clientCertificate`, which needs
  // the access listener and must run first.
  if (policy.closed || policy.alternatives || policy.clientCertificate) return undefined;
  const { ip, rateLimits = [] } = policy;
  const bytes = inlineBytes(policy);

  // Where a limit is counted depends on none of the policy's other rules, so that no edit of those resets its counts.
  const [chainLimits, otherLimits] = partition(rateLimits, (limit) => countsInChain && fitsChain(limit));
  const isIpInline = bytes.ip <= maxBytes;
  if (!isIpInline && chainLimits.length === 0) return undefined;
  // Credentials are checked after the limits by address, so they are inline only if all of those are. Envoy's filters for
  // credentials cannot skip an exempt path.
  const areCredentialsInline =
    otherLimits.every(keyOfLimit) && policy.exemptPaths.length === 0 && bytes.authentication <= maxBytes;

  const withoutRules: AccessListener = { ...omit(policy, ACCESS_RULE_KINDS), identityHeaders: [] };
  const authentication = pick(policy, [...AUTHENTICATION_KINDS, "identityHeaders"]);
  const inline: AccessListener = {
    ...withoutRules,
    ...(ip && isIpInline && { ip }),
    ...(chainLimits.length > 0 && { rateLimits: strictestLimits(chainLimits) }),
    ...(areCredentialsInline && authentication),
  };
  const rest: AccessListener = {
    ...withoutRules,
    ...(otherLimits.length > 0 && { rateLimits: otherLimits }),
    ...(!areCredentialsInline && authentication),
  };
  if (kindsOf(inline).length === 0) return undefined;
  return {
    inline,
    ipList: isIpInline ? undefined : { ...withoutRules, name: IP_LIST_PREFIX + policy.name, ip },
    rest: kindsOf(rest).length > 0 ? { ...rest, name: nameOfRest(rest, inline) } : undefined,
  };
}

/** The kinds of rule that a policy or a part of one has. */
export function kindsOf(rules: AccessListener): AccessRuleKind[] {
  return flatMapAccessRules(rules, (kind) => [kind]);
}

/**
 * Returns a name such as "policy:shop:staff+ip-oidc+after-ip". It changes when a rule moves between the two parts.
 * Otherwise the listener could lose that rule a moment before the routes gained it.
 */
function nameOfRest(rest: AccessListener, inline: AccessListener): string {
  const hasOnlyLimits = kindsOf(rest).join() === "rateLimits";
  // Routes then call the policy's limiter directly.
  if (hasOnlyLimits && rest.limiter) return rest.limiter;
  return `${rest.name}+after-${kindsOf(inline).join("-")}`;
}

/** The size of the filters that each part of a policy would put in a route. It is infinite if they cannot go there. */
const inlineBytes = onceEach((policy: AccessListener) => {
  const bytesOf = (kinds: readonly AccessRuleKind[]): number =>
    sum(
      flatMapAccessRules(pick(policy, kinds), (kind, rule) => {
        const encoder = ACCESS_RULE_ENCODERS[kind];
        if (!encoder.canBeInline?.(rule, policy)) return [Infinity];
        return encoder.filters(rule, policy).map(({ configType }) => configType.value.value.length);
      }),
    );
  return { ip: bytesOf(["ip"]), authentication: bytesOf(AUTHENTICATION_KINDS) };
});
