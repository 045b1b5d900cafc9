// Encodes one rate limit as Envoy's local_ratelimit filter, with a token bucket for each client. Clients are told apart
// by their address, a header, the user or a claim. The filter runs in an internal listener that keeps the policy's counts (limiter.ts).
import type { JsonObject } from "@bufbuild/protobuf";
import { compact, uniqBy } from "es-toolkit";
import type {
  RateLimit_ActionSchema,
  RateLimit_HitsAddendSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import type { TokenBucketSchema } from "../../../../api/envoy/envoy/type/v3/token_bucket_pb.ts";
import { keyOfLimit, type RateLimit } from "../../../ir/access-rules.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction, type Init, seconds } from "../common.ts";
import { headerMatcher } from "../http/matches.ts";
import { RBACSchema } from "../../../../api/envoy/envoy/extensions/filters/http/rbac/v3/rbac_pb.ts";
import type { AddressRange } from "../../../ir/clients.ts";
import { digest } from "../../resource.ts";
import { ipCondition } from "./ip.ts";
import { luaFilter, readLua } from "../lua.ts";
import { claimHeader } from "./counted-claims.ts";
import { CLIENT_HEADER } from "./headers.ts";
import { DETAILS_HEADER } from "./refusal-details.ts";
import { EARLIER_USER_HEADER, USER_HEADER } from "./verified-user.ts";

/** The periods that a limit can have, in seconds. */
export const PERIODS = [1, 60, 3600, 86_400];

/** The most buckets in one filter. Past it, the client that has been quiet for longest starts afresh. */
const MAX_CLIENTS = 100_000;

/**
 * A request with more values than this in a limit's header is refused.
 * One with fewer counts against each value's bucket.
 */
export const MAX_KEYS = 4;

/** Followed by a number from 1, names the header in which the script hands each of those values to the filter. */
export const KEY_HEADER = "x-postern-key-";

const KEYS_SCRIPT = readLua(new URL("rate-limit-keys.lua", import.meta.url));

/** One entry of a rate limit descriptor: its key, and the action that finds its value in a request. */
export interface DescriptorEntry {
  readonly key: string;
  readonly action: Init<typeof RateLimit_ActionSchema>;
}

/** The values of its entries pick a request's bucket. If one entry has no value, the descriptor does not apply. */
export type Descriptor = readonly DescriptorEntry[];

export function headerValue(headerName: string, key = headerName): DescriptorEntry {
  return { key, action: { actionSpecifier: { case: "requestHeaders", value: { headerName, descriptorKey: key } } } };
}

/** An entry that only limits its descriptor to the requests whose header matches the pattern, or does not. */
function headerCondition(name: string, pattern: string, { expectMatch }: { expectMatch: boolean }): DescriptorEntry {
  const key = `${name}_matches`;
  const headers = [headerMatcher({ name, type: "regex", value: pattern })];
  const value = { descriptorKey: key, descriptorValue: String(expectMatch), expectMatch, headers };
  return { key, action: { actionSpecifier: { case: "headerValueMatch", value } } };
}

const IPV4 = "[0-9.]+";

export const IPV6_NETWORK: DescriptorEntry = {
  key: "masked_remote_address",
  action: { actionSpecifier: { case: "maskedRemoteAddress", value: { v4PrefixMaskLen: 32, v6PrefixMaskLen: 64 } } },
};

/**
 * The descriptors of a limit by address. One IPv6 client has a whole /64 to choose from, so that is one bucket. IPv4
 * clients are counted by the header's text, since Envoy would put all IPv4-mapped addresses into the same /64.
 */
const BY_ADDRESS: readonly Descriptor[] = [
  [headerCondition(CLIENT_HEADER, IPV4, { expectMatch: false }), IPV6_NETWORK],
  [headerCondition(CLIENT_HEADER, IPV4, { expectMatch: true }), headerValue(CLIENT_HEADER)],
];

const HAS_NO_KEY = headerCondition(`${KEY_HEADER}1`, ".+", { expectMatch: false });

/**
 * The descriptors of a limit by header, one for each numbered header that the script sets. They share one descriptor
 * key, so a value has the same bucket in any position. A request without the header is counted by its address.
 */
const BY_HEADER: readonly Descriptor[] = [
  ...Array.from({ length: MAX_KEYS }, (_, index) => [headerValue(`${KEY_HEADER}${index + 1}`, "key")]),
  ...BY_ADDRESS.map((descriptor) => [HAS_NO_KEY, ...descriptor]),
];

/** Returns the filters that come before those that count for a limit, and find what its descriptors read. */
export function preparingFilters(limit: RateLimit): Extension[] {
  const key = keySource(limit);
  return compact([
    limit.exempt && exemptionFilter(limit.exempt),
    key && luaFilter("postern.rate_key", KEYS_SCRIPT, key),
  ]);
}

/** Returns the context of the script that finds a request's keys, or undefined for a limit by address. */
function keySource({ header, user, claim }: RateLimit): JsonObject | undefined {
  if (user) return { header: USER_HEADER, fallback: EARLIER_USER_HEADER, isWhole: true };
  if (claim) return { header: claimHeader(claim), isWhole: true };
  const name = header?.toLowerCase();
  // X-Forwarded-For is not split into values. Every client behind a load balancer has that balancer's address in it,
  // and they must not share one count.
  return name ? { header: name, isWhole: name === "x-forwarded-for" } : undefined;
}

/** Returns the descriptors that pick a request's buckets. The last entry of each names the client. */
export function descriptorsOf(limit: RateLimit): readonly Descriptor[] {
  const { exempt } = limit;
  const byClient = keyOfLimit(limit) ? BY_HEADER : BY_ADDRESS;
  return exempt ? byClient.map((entries) => [unlessExempt(exempt), ...entries]) : byClient;
}

/**
 * Returns a filter that refuses nobody, and only notes in the request's metadata whether the client counts. A policy's
 * limits share that metadata, so the key begins with a hash of the ranges.
 */
function exemptionFilter(exempt: readonly AddressRange[]): Extension {
  const counted = {
    permissions: [{ rule: { case: "any", value: true } } as const],
    principals: [ipCondition({ deny: exempt })],
  };
  return extension("postern.rate_exemption", RBACSchema, {
    shadowRules: { policies: { counted } },
    shadowRulesStatPrefix: exemptionPrefix(exempt),
  });
}

function exemptionPrefix(exempt: readonly AddressRange[]): string {
  return `exempt_${digest(JSON.stringify(exempt))}_`;
}

/** An entry that has no value for an exempt client. */
function unlessExempt(exempt: readonly AddressRange[]): DescriptorEntry {
  const segment = { case: "key", value: `${exemptionPrefix(exempt)}shadow_effective_policy_id` } as const;
  const value = { descriptorKey: "counted", metadataKey: { key: "envoy.filters.http.rbac", path: [{ segment }] } };
  return { key: "counted", action: { actionSpecifier: { case: "metadata", value } } };
}

/** Returns the filter that counts for a limit in this proxy. A refusal has the `refusalHeaders` too. */
export function localRateLimit(
  limit: RateLimit,
  name = "postern.rate_limit",
  refusalHeaders: readonly { key: string; value: string }[] = [],
): Extension {
  const { requests, seconds: period, burst = requests, exempt, status } = limit;
  const tokenBucket = { maxTokens: burst, tokensPerFill: requests, fillInterval: seconds(period) };
  return extension(name, LocalRateLimitSchema, {
    statPrefix: "policy",
    status: status ? { code: status } : undefined,
    filterEnabled: fraction(MILLION),
    filterEnforced: fraction(MILLION),
    // A request that fits no descriptor takes from this bucket, which an exempt one must not.
    tokenBucket: exempt ? undefined : tokenBucket,
    alwaysConsumeDefaultTokenBucket: false,
    ...descriptorSettings(descriptorsOf(limit), tokenBucket),
    responseHeadersToAdd: [...refusalHeaders, { key: DETAILS_HEADER, value: "local_rate_limited" }].map((header) => ({
      header,
    })),
    enableRetryAfterHeader: true,
  });
}

type LocalRateLimit = Exclude<Init<typeof LocalRateLimitSchema>, { $typeName: string }>;

/** Returns the settings that give each value of the descriptors a bucket. A request takes one token, or `hitsAddend`. */
export function descriptorSettings(
  descriptors: readonly Descriptor[],
  tokenBucket: Init<typeof TokenBucketSchema>,
  hitsAddend?: Init<typeof RateLimit_HitsAddendSchema>,
): Pick<LocalRateLimit, "rateLimits" | "descriptors" | "maxDynamicDescriptors"> {
  // Descriptors with the same keys need only one entry in `descriptors` between them.
  const distinct = uniqBy(descriptors, (entries) => entries.map(({ key }) => key).join());
  return {
    rateLimits: descriptors.map((entries) => ({ actions: entries.map(({ action }) => action), hitsAddend })),
    // An entry with no value gives each value a bucket of its own.
    descriptors: distinct.map((entries) => ({ entries: entries.map(({ key }) => ({ key })), tokenBucket })),
    maxDynamicDescriptors: MAX_CLIENTS,
  };
}
