import { RateLimit_ActionSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { LocalRateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/local_ratelimit/v3/local_rate_limit_pb.ts";
import type { RateLimit } from "../../../ir/checkpoint.ts";
import { MILLION } from "../../../ir/http.ts";
import { type Extension, extension, fraction, type Init, seconds } from "../common.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter } from "../lua.ts";
import { CLIENT_HEADER, VOUCHED_HEADER } from "./checks.ts";

type Action = Init<typeof RateLimit_ActionSchema>;

/** For each limit and proxy. Past it, the client that has been quiet for longest starts afresh. */
const MOST_CLIENTS = 100_000;

/** Together they say which bucket a request draws from. Each gives the key that it is paired with, or else no bucket. */
type Way = readonly (readonly [key: string, action: Action])[];

const valueOf = (headerName: string, descriptorKey = headerName): Way[number] => [
  descriptorKey,
  { actionSpecifier: { case: "requestHeaders", value: { headerName, descriptorKey } } },
];

function only(expectMatch: boolean, name: string, pattern: string): Way[number] {
  const headers = [headerMatcher({ name, type: "regex", value: pattern })];
  const value = { descriptorKey: `${name}_matches`, descriptorValue: String(expectMatch), expectMatch, headers };
  return [value.descriptorKey, { actionSpecifier: { case: "headerValueMatch", value } }];
}

const IPV4 = "[0-9.]+";

/** One IPv6 client has a whole /64 to choose from. Envoy would put IPv4 clients in IPv6's form all in the same one. */
const BY_ADDRESS: readonly Way[] = [
  [
    only(false, CLIENT_HEADER, IPV4),
    [
      "masked_remote_address",
      { actionSpecifier: { case: "maskedRemoteAddress", value: { v4PrefixMaskLen: 32, v6PrefixMaskLen: 64 } } },
    ],
  ],
  [only(true, CLIENT_HEADER, IPV4), valueOf(CLIENT_HEADER)],
];

/** A request with more values than this in a limit's header is refused. */
const MAX_KEYS = 4;

/** With a number from 1, carries each of them to the limiter. */
const KEY_HEADER = "x-postern-key-";

/**
 * A backend may read any line of a repeated header, or any item of a list, so a request counts against each. The lines
 * arrive here as one list. What an access rule or a proxy has written is one value, whatever it holds.
 */
const KEYS = `
-- Envoy keeps each key whole, and a client can send 60 KB of it.
local function shortened(key)
  if #key <= 100 then return key end
  local sum = 0
  for index = 1, #key do sum = (sum * 257 + key:byte(index)) % 17592186044399 end
  return key:sub(1, 40) .. key:sub(-40) .. string.format("%021.0f", sum)
end

local function itemsOf(name, list)
  local items, seen = {}, {}
  -- A comma in a comment, as User-Agent has, separates nothing.
  for item in list:gsub("%([^()]*%)", function(comment) return (comment:gsub(",", ";")) end):gmatch("[^,%s][^,]*") do
    local key = item:match("^.*%S")
    if name == "authorization" then key = key:gsub("^(%S+)%s+", function(scheme) return scheme:lower() .. " " end) end
    if not seen[key] then table.insert(items, key) end
    seen[key] = true
  end
  return items
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local name = context:get("header")
  local value, vouched = headers:get(name) or "", "," .. (headers:get("${VOUCHED_HEADER}") or "") .. ","
  local isWhole = value ~= "" and (context:get("isWhole") or vouched:find("," .. name .. ",", 1, true))
  local keys = isWhole and {value} or itemsOf(name, value)
  if #keys > ${MAX_KEYS} then
    return handle:respond({[":status"] = "400", ["content-type"] = "text/plain"}, "The header " .. name .. " has too many values.")
  end
  for index = 1, ${MAX_KEYS} do
    if keys[index] then headers:replace("${KEY_HEADER}" .. index, shortened(keys[index])) else headers:remove("${KEY_HEADER}" .. index) end
  end
end
`;

/** They all draw from the same buckets. */
const BY_KEY: readonly Way[] = Array.from({ length: MAX_KEYS }, (_, index) => [
  valueOf(`${KEY_HEADER}${index + 1}`, "key"),
]);

export function rateLimitFilters(limit: RateLimit): Extension[] {
  const header = limit.header?.toLowerCase();
  if (!header) return [limiter(limit)];
  // Every client behind a load balancer has that in its X-Forwarded-For, and they must not share one count.
  const isWhole = header === "x-forwarded-for";
  return [luaFilter("postern.rate_key", KEYS, { header, isWhole }), limiter(limit)];
}

function limiter({ requests, seconds: period, header }: RateLimit): Extension {
  const tokenBucket = { maxTokens: requests, tokensPerFill: requests, fillInterval: seconds(period) };
  const ways = header
    ? [...BY_KEY, ...BY_ADDRESS.map((way) => [only(false, `${KEY_HEADER}1`, ".+"), ...way])]
    : BY_ADDRESS;
  const kinds = new Map(ways.map((way) => [way.map(([key]) => key).join(), way]));
  return extension("postern.rate_limit", LocalRateLimitSchema, {
    statPrefix: "policy",
    filterEnabled: fraction(MILLION),
    filterEnforced: fraction(MILLION),
    tokenBucket,
    alwaysConsumeDefaultTokenBucket: false,
    rateLimits: ways.map((way) => ({ actions: way.map(([, action]) => action) })),
    // An entry with no value gives each value a bucket of its own.
    descriptors: [...kinds.values()].map((way) => ({ entries: way.map(([key]) => ({ key })), tokenBucket })),
    maxDynamicDescriptors: MOST_CLIENTS,
    enableRetryAfterHeader: true,
  });
}
