// Splits a TrafficPolicy's access rules into those that run *inline*, as HTTP filters of the request's own filter chain,
// and the rest. The rest run in an *access listener*, an internal listener that the route calls by ext_authz. That call
// costs about as much as the request itself, so as many of the policy's first rules as possible are inline.
import { difference, omit, pick, sumBy } from "es-toolkit";
import { onceEach } from "../../../collection/once-each.ts";
import type { AccessListener } from "../../../ir/access.ts";
import { ACCESS_RULE_KINDS, type AccessRuleKind, flatMapAccessRules } from "../../../ir/access-rules.ts";
import { limitsForChain } from "./chain-limits.ts";
import { ACCESS_RULE_ENCODERS } from "./rules.ts";

/** The kinds of rule that say who the client is. They run after the IP list and the rate limits by address. */
export const AUTHENTICATION_KINDS = difference(ACCESS_RULE_KINDS, ["ip", "rateLimits"]) as AccessRuleKind[];

/** A policy's access rules in two parts. Each has the type of the whole, with only its own rules and identity headers. */
export interface SplitPolicy {
  /** It keeps the policy's name. Its `rateLimits` are counted in the filter chain (chain-limits.ts). */
  readonly inline: AccessListener;
  /** Left out if all the rules are inline. */
  readonly rest?: AccessListener;
}

/** What the policy's use on a Gateway allows. */
export interface Allowance {
  /** The most bytes that the IP list's filter may have, and again the filters that check credentials. */
  readonly maxBytes: number;
  /** Whether a filter chain can count for the policy's rate limits, because no other chain serves its targets. */
  readonly countsInChain: boolean;
}

/** Returns the two parts, or undefined if no rule can be inline. */
export function splitPolicy(policy: AccessListener, { maxBytes, countsInChain }: Allowance): SplitPolicy | undefined {
  if (policy.closed) return undefined;
  const { ip, rateLimits = [] } = policy;
  const bytes = inlineBytes(policy);

  const isIpInline = bytes.ip <= maxBytes;
  // Where a limit is counted depends on none of the policy's other rules, so that no edit of those resets its counts.
  const chainLimits = countsInChain ? limitsForChain(rateLimits) : [];
  const otherLimits = difference(rateLimits, chainLimits);
  // Credentials are checked after the IP list and the limits by address, so they are inline only if all of those are.
  // Envoy's filters for credentials cannot skip an exempt path.
  const areCredentialsInline =
    isIpInline &&
    otherLimits.every(({ header }) => header) &&
    policy.exemptPaths.length === 0 &&
    bytes.authentication <= maxBytes;

  const withoutRules = omit(policy, ACCESS_RULE_KINDS);
  const authentication = { ...pick(policy, AUTHENTICATION_KINDS), identityHeaders: policy.identityHeaders };
  const inline: AccessListener = {
    ...withoutRules,
    ...(ip && isIpInline && { ip }),
    ...(chainLimits.length > 0 && { rateLimits: chainLimits }),
    ...(areCredentialsInline ? authentication : { identityHeaders: [] }),
  };
  const rest: AccessListener = {
    ...withoutRules,
    ...(!isIpInline && { ip }),
    ...(otherLimits.length > 0 && { rateLimits: otherLimits }),
    ...(areCredentialsInline ? { identityHeaders: [] } : authentication),
  };

  if (kindsOf(inline).length === 0) return undefined;
  if (kindsOf(rest).length === 0) return { inline };
  return { inline, rest: { ...rest, name: nameOfRest(rest, inline) } };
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
    sumBy(
      flatMapAccessRules(pick(policy, kinds), (kind, rule) => {
        const encoder = ACCESS_RULE_ENCODERS[kind];
        if (!encoder.canBeInline?.(rule, policy)) return [Infinity];
        return encoder.filters(rule, policy).map(({ configType }) => configType.value.value.length);
      }),
      (bytes) => bytes,
    );
  return { ip: bytesOf(["ip"]), authentication: bytesOf(AUTHENTICATION_KINDS) };
});
