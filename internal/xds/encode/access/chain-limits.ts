// Encodes the rate limits by address that are counted in a Gateway's own HTTP filter chain, with no call to an internal
// listener. Envoy loses a count whenever it rebuilds the filter that holds it, and it rebuilds a route's filters on every
// change of routes. So the counts are in filters that are the same for every Gateway and never change, one for each
// period. A route says in request headers which limit applies, and how many tokens a request takes: for 100 requests a
// minute, a hundredth of a bucket that fills in a minute.
//
// Each filter chain has its own copy of those filters. So this is only for a limit whose targets one chain serves, and
// any other is counted in a limiter (limiter.ts).
import { minBy } from "es-toolkit";
import { HeaderValueOption_HeaderAppendAction as AppendAction } from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import type { HeaderMatcherSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { HeaderMutationSchema } from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import { keyOfLimit, type RateLimit } from "../../../ir/access-rules.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction, type Init, literal, seconds } from "../common.ts";
import { type DiscoveredFilter, discoveredFilter } from "../http/filter-group.ts";
import { headerRemoval } from "../http/header-modifier.ts";
import { CLIENT_ADDRESS, CLIENT_HEADER } from "./headers.ts";
import {
  type Descriptor,
  type DescriptorEntry,
  descriptorSettings,
  headerValue,
  IPV6_NETWORK,
  PERIODS,
} from "./rate-limit-filter.ts";

/** The size of every bucket. It is the most tokens that Envoy lets one request take. */
const BUCKET_TOKENS = 1_000_000_000;

/** A request takes a whole number of tokens. Up to this many requests, rounding down allows at most 0.1% too many. */
const MAX_REQUESTS = 1_000_000;

const MAPPED_PREFIX = "::ffff:";

/** Holds the client's address after `MAPPED_PREFIX`. For an IPv4 client, that is its IPv4-mapped form. */
const MAPPED_HEADER = "x-postern-mapped";

const HAS_COLON = clientMatches({ case: "contains", value: ":" });
const IS_MAPPED = clientMatches({ case: "prefix", value: MAPPED_PREFIX });

/**
 * The ways to name a client, of which exactly one fits its address. An IPv4 client has the same name whether or not a load
 * balancer gives its address in the IPv4-mapped form. One IPv6 client has a whole /64 to choose from.
 */
const CLIENT_NAMES: readonly Descriptor[] = [
  [onlyIf({ ...HAS_COLON, invertMatch: true }), headerValue(MAPPED_HEADER, "client")],
  [onlyIf(IS_MAPPED), headerValue(CLIENT_HEADER, "client")],
  [onlyIf(HAS_COLON, { ...IS_MAPPED, invertMatch: true }), IPV6_NETWORK],
];

/**
 * The filters that count for one policy, from the shortest period to the longest. One filter would do, but it would take
 * from the longest period first, and a burst would use up a whole day's allowance.
 */
export interface LimitGroup {
  readonly name: string;
  readonly filters: readonly DiscoveredFilter[];
}

/** The group for one policy on the whole Gateway. */
export const GATEWAY_LIMITS = limitGroup("postern.gateway_limit");

/** The group for one narrower policy of each route. */
export const ROUTE_LIMITS = limitGroup("postern.route_limit");

/** Whether those filters can count for a limit. */
export function fitsChain(limit: RateLimit): boolean {
  const { requests, shared, burst, exempt, status } = limit;
  return !keyOfLimit(limit) && !shared && !burst && !exempt && !status && requests <= MAX_REQUESTS;
}

/** Returns the strictest limit of each period. Whoever keeps to that one keeps to the others of its period too. */
export function strictestLimits(limits: readonly RateLimit[]): RateLimit[] {
  return PERIODS.flatMap(
    (period) =>
      minBy(
        limits.filter((limit) => limit.seconds === period),
        ({ requests }) => requests,
      ) ?? [],
  );
}

/** Returns the name of a group's filter for one period. */
export function limitFilterName(group: string, period: number): string {
  return `${group}_${period}s`;
}

/** The headers that describe a limit to the filter of its period. Without `limit`, that filter passes the request. */
export function limitHeaders(period: number): Record<"limit" | "tokens" | "retryAfter", string> {
  const limit = `x-postern-limit-${period}s`;
  return { limit, tokens: `${limit}-tokens`, retryAfter: `${limit}-retry-after` };
}

/** Returns the filters that go on either side of a group, to set the headers for a policy's limits and to remove them. */
export function aroundLimits(policy: string, limits: readonly RateLimit[]): Record<"before" | "after", Extension> {
  const values: Record<string, string> = {
    [CLIENT_HEADER]: CLIENT_ADDRESS,
    [MAPPED_HEADER]: MAPPED_PREFIX + CLIENT_ADDRESS,
  };
  for (const { requests, seconds: period } of limits) {
    const { limit, tokens, retryAfter } = limitHeaders(period);
    // An edited limit has another name, and so other counts. refusing-policy.ts reads the policy back from it.
    values[limit] = literal(`${policy}+${requests}`);
    values[tokens] = String(Math.floor(BUCKET_TOKENS / requests));
    values[retryAfter] = String(Math.ceil(period / requests));
  }
  const appendAction = AppendAction.OVERWRITE_IF_EXISTS_OR_ADD;
  const requestMutations = Object.entries(values).map(([key, value]) => ({
    action: { case: "append", value: { header: { key, value }, appendAction } } as const,
  }));
  return {
    before: extension("postern.limits", HeaderMutationSchema, { mutations: { requestMutations } }),
    after: headerRemoval("postern.limits_done", Object.keys(values)),
  };
}

function limitGroup(name: string): LimitGroup {
  const filters = PERIODS.map((period) => limitFilter(limitFilterName(name, period), period));
  return { name, filters: filters.map((filter) => discoveredFilter(filter, LocalRateLimitSchema)) };
}

function limitFilter(name: string, period: number): Extension {
  const { limit, tokens, retryAfter } = limitHeaders(period);
  const descriptors = CLIENT_NAMES.map((client) => [...client, headerValue(limit)]);
  const tokenBucket = { maxTokens: BUCKET_TOKENS, tokensPerFill: BUCKET_TOKENS, fillInterval: seconds(period) };
  return extension(name, LocalRateLimitSchema, {
    statPrefix: "policy",
    filterEnabled: fraction(MILLION),
    filterEnforced: fraction(MILLION),
    ...descriptorSettings(descriptors, tokenBucket, { format: `%REQ(${tokens})%` }),
    // Envoy's own Retry-After is the time until the next token, which is too soon for a request that takes many.
    responseHeadersToAdd: [{ header: { key: "retry-after", value: `%REQ(${retryAfter})%` } }],
  });
}

type HeaderMatcher = Exclude<Init<typeof HeaderMatcherSchema>, { $typeName: string }>;

function clientMatches(matchPattern: { case: "contains" | "prefix"; value: string }): HeaderMatcher {
  return { name: CLIENT_HEADER, headerMatchSpecifier: { case: "stringMatch", value: { matchPattern } } };
}

/** An entry that has the same value for every request that meets the conditions, and none for any other. */
function onlyIf(...headers: HeaderMatcher[]): DescriptorEntry {
  const value = { descriptorKey: "fits", descriptorValue: "true", headers };
  return { key: "fits", action: { actionSpecifier: { case: "headerValueMatch", value } } };
}
