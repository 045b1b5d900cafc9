import { RateLimit_ActionSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import type { RateLimit } from "../../../ir/checkpoint.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction, type Init, seconds } from "../common.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter } from "../lua.ts";
import { MAPPED } from "../address-ranges.ts";
import { CLIENT_HEADER } from "./checks.ts";

type Action = Init<typeof RateLimit_ActionSchema>;

/** For each limit and proxy. Past it, the client that has been quiet for longest starts afresh. */
const MOST_CLIENTS = 100_000;

/** Together they say which bucket a request draws from. Each gives the key that it is paired with, or else no bucket. */
type Way = readonly (readonly [key: string, action: Action])[];

const valueOf = (headerName: string): Way[number] => [
  headerName,
  { actionSpecifier: { case: "requestHeaders", value: { headerName, descriptorKey: headerName } } },
];

function only(expectMatch: boolean, name: string, pattern: string): Way[number] {
  const headers = [headerMatcher({ name, type: "regex", value: pattern })];
  const value = { descriptorKey: `${name}_matches`, descriptorValue: String(expectMatch), expectMatch, headers };
  return [value.descriptorKey, { actionSpecifier: { case: "headerValueMatch", value } }];
}

/** One IPv6 client has a whole /64 to choose from. IPv4 clients in IPv6's form are all in the same one. */
const BY_ADDRESS: readonly Way[] = [
  [
    only(false, CLIENT_HEADER, `${MAPPED}.*`),
    [
      "masked_remote_address",
      { actionSpecifier: { case: "maskedRemoteAddress", value: { v4PrefixMaskLen: 32, v6PrefixMaskLen: 64 } } },
    ],
  ],
  [only(true, CLIENT_HEADER, `${MAPPED}.*`), valueOf(CLIENT_HEADER)],
];

const KEY_HEADER = "x-postern-key";

/** Envoy keeps each value whole, and a client can send 60 KB of it. */
const SHORT_KEY = `
function envoy_on_request(handle)
  local headers = handle:headers()
  local key = headers:get(handle:filterContext():get("header")) or ""
  if key == "" then return headers:remove("${KEY_HEADER}") end
  if #key > 100 then
    local sum = 0
    for index = 1, #key do sum = (sum * 257 + key:byte(index)) % 17592186044399 end
    key = key:sub(1, 40) .. key:sub(-40) .. string.format("%021.0f", sum)
  end
  headers:replace("${KEY_HEADER}", key)
end
`;

export function rateLimitFilters(limit: RateLimit): Extension[] {
  const { header } = limit;
  return [...(header ? [luaFilter("postern.rate_key", SHORT_KEY, { header })] : []), limiter(limit)];
}

function limiter({ requests, seconds: period, header }: RateLimit): Extension {
  const tokenBucket = { maxTokens: requests, tokensPerFill: requests, fillInterval: seconds(period) };
  const ways = header
    ? [[valueOf(KEY_HEADER)], ...BY_ADDRESS.map((way) => [only(false, KEY_HEADER, ".+"), ...way])]
    : BY_ADDRESS;
  return extension("postern.rate_limit", LocalRateLimitSchema, {
    statPrefix: "policy",
    filterEnabled: fraction(MILLION),
    filterEnforced: fraction(MILLION),
    tokenBucket,
    alwaysConsumeDefaultTokenBucket: false,
    rateLimits: ways.map((way) => ({ actions: way.map(([, action]) => action) })),
    // An entry with no value gives each value a bucket of its own.
    descriptors: ways.map((way) => ({ entries: way.map(([key]) => ({ key })), tokenBucket })),
    maxDynamicDescriptors: MOST_CLIENTS,
    enableRetryAfterHeader: true,
  });
}
