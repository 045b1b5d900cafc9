// Encodes the rate limits by address that are counted in a Gateway's own HTTP filter chain, with no call to an internal
// listener. Envoy loses a count whenever it rebuilds the filter that holds it, and it rebuilds a route's filters on every
// change of routes. So the counts are in filters that are the same for every Gateway and never change, one for each
// period. A route says in dynamic metadata which limit applies, and how many tokens a request takes: for 100 requests a
// minute, a hundredth of a bucket that fills in a minute.
//
// Each filter chain has its own copy of those filters. So this is only for a limit whose targets one chain serves, and
// any other is counted in a limiter (limiter.ts).
import type {
  RateLimit_Action_RemoteAddressMatchSchema,
  RateLimit_ActionSchema,
  RateLimitSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import { ConfigSchema as SetMetadataSchema } from "../../../../api/envoy/envoy/extensions/filters/http/set_metadata/v3/set_metadata_pb.ts";
import type { RateLimit } from "../../../ir/access-rules.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction, type Init, seconds } from "../common.ts";
import { type DiscoveredFilter, discoveredFilter } from "../http/filter-group.ts";
import { MAX_CLIENTS, PERIODS } from "./rate-limit-filter.ts";

/** The size of every bucket. It is the most tokens that Envoy lets one request take. */
const BUCKET_TOKENS = 1_000_000_000;

/** A request takes a whole number of tokens. Up to this many requests, rounding down allows at most 0.1% too many. */
const MAX_REQUESTS = 1_000_000;

const ADDRESS = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%";
const IPV4 = { addressPrefix: "0.0.0.0", prefixLen: 0 };
const IPV4_MAPPED = { addressPrefix: "::ffff:0.0.0.0", prefixLen: 96 };

/**
 * The ways to name a client, of which exactly one matches its address. An IPv4 client has the same name whether or not a
 * load balancer gives its address in the IPv4-mapped form. One IPv6 client has a whole /64 to choose from.
 */
const CLIENT_NAMES: Init<typeof RateLimit_Action_RemoteAddressMatchSchema>[] = [
  { addressMatcher: { ranges: [IPV4] }, descriptorValue: `::ffff:${ADDRESS}` },
  { addressMatcher: { ranges: [IPV4_MAPPED] }, descriptorValue: ADDRESS },
  {
    addressMatcher: { ranges: [IPV4, IPV4_MAPPED], invertMatch: true },
    descriptorValue: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(64)%",
  },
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

/** Returns the limits that those filters can count: the first limit by address of each period. */
export function limitsForChain(limits: readonly RateLimit[]): RateLimit[] {
  return PERIODS.flatMap((period) => {
    const first = limits.find((limit) => !limit.header && limit.seconds === period);
    return first && first.requests <= MAX_REQUESTS ? [first] : [];
  });
}

/** Returns the name of the group's filter for a period. A route describes its limit in the metadata namespace of that name. */
export function limitFilterName(group: string, period: number): string {
  return `${group}_${period}s`;
}

/** Returns the filter with which a route has the group count its requests against a policy's limits. */
export function selectLimits(group: LimitGroup, policy: string, limits: readonly RateLimit[]): Extension {
  const metadata = limits.map((limit) => ({
    metadataNamespace: limitFilterName(group.name, limit.seconds),
    value: {
      // An edited limit has another name, so its counts start again.
      limit: `${policy}/${limit.requests}`,
      tokens: Math.floor(BUCKET_TOKENS / limit.requests),
      retryAfter: String(Math.ceil(limit.seconds / limit.requests)),
    },
  }));
  return extension("postern.limits", SetMetadataSchema, { metadata });
}

function limitGroup(name: string): LimitGroup {
  const filters = PERIODS.map((period) => limitFilter(limitFilterName(name, period), period));
  return { name, filters: filters.map((filter) => discoveredFilter(filter, LocalRateLimitSchema)) };
}

/** Returns the filter for one period. It passes a request whose metadata names no limit. */
function limitFilter(name: string, period: number): Extension {
  const limit: Init<typeof RateLimit_ActionSchema> = {
    actionSpecifier: {
      case: "metadata",
      value: {
        descriptorKey: "limit",
        metadataKey: { key: name, path: [{ segment: { case: "key", value: "limit" } }] },
      },
    },
  };
  return extension(name, LocalRateLimitSchema, {
    statPrefix: "policy",
    filterEnabled: fraction(MILLION),
    filterEnforced: fraction(MILLION),
    rateLimits: CLIENT_NAMES.map((client): Init<typeof RateLimitSchema> => ({
      actions: [limit, { actionSpecifier: { case: "remoteAddressMatch", value: client } }],
      hitsAddend: { format: `%DYNAMIC_METADATA(${name}:tokens)%` },
    })),
    // Entries with no value give each pair of values a bucket of its own.
    descriptors: [
      {
        entries: [{ key: "limit" }, { key: "remote_address_match" }],
        tokenBucket: { maxTokens: BUCKET_TOKENS, tokensPerFill: BUCKET_TOKENS, fillInterval: seconds(period) },
      },
    ],
    maxDynamicDescriptors: MAX_CLIENTS,
    // Envoy's own Retry-After is the time until the next token, which is too soon for a request that takes many.
    responseHeadersToAdd: [{ header: { key: "retry-after", value: `%DYNAMIC_METADATA(${name}:retryAfter)%` } }],
  });
}
