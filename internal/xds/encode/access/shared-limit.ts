// Encodes a rate limit that all of a Gateway's proxies share. It is three filters in the policy's limiter (limiter.ts):
//
//   flood guard ─► Envoy's ratelimit filter, which asks the policy service ─► the same limit, counted in this proxy
//
// If the service gives no answer, the request goes on, and the last filter still limits it. That filter sees only what the
// service has admitted, so while the service answers, it refuses nothing.
import { RateLimitSchema } from "../../../../api/envoy/envoy/extensions/filters/http/ratelimit/v3/rate_limit_pb.ts";
import { ApiVersion } from "../../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import type { AccessListener } from "../../../ir/access.ts";
import type { RateLimit } from "../../../ir/access-rules.ts";
import { LIMIT_SERVICE_BACKEND, LIMIT_STATE_HEADER, type SharedLimit } from "../../../ir/shared-limits.ts";
import { type Extension, extension, optionalMs } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { descriptorsOf, localRateLimit } from "./rate-limit-filter.ts";
import { DETAILS_HEADER } from "./refusal-details.ts";

/** The least that the flood guard lets each client send, so that it never stops one that merely retries. */
const FLOOD = { perSecond: 5, burst: 100 };

/** What a proxy tells the service about one limit. */
export interface Sharing {
  readonly limit: SharedLimit;
  readonly token: string;
  readonly timeoutMs: number | undefined;
}

/**
 * Describes one of an access listener's limits to the service, if it is shared. Its name has its period and its key but
 * none of its numbers, so the counts outlast an edit of those, and of anything else in the policy.
 */
export function sharingOf(listener: AccessListener, limit: RateLimit): Sharing | undefined {
  if (!limit.shared) return undefined;
  const { gateway, owner, rateLimits = [], limitToken: token = "", limitTimeoutMs: timeoutMs } = listener;
  const { requests, burst = requests } = limit;
  const alike = rateLimits.filter((other) => other.shared && kindOf(other) === kindOf(limit));
  const name = `${owner.name}/${kindOf(limit)}/${alike.indexOf(limit)}`;
  return {
    token,
    timeoutMs,
    limit: { gateway, namespace: owner.namespace ?? "", name, requests, seconds: limit.seconds, burst },
  };
}

/** Returns a limit's period and what it tells clients apart by. */
function kindOf({ seconds, header, user, claim }: RateLimit): string {
  return [seconds, header?.toLowerCase(), user && "user", claim?.join(".")].join("/");
}

/** Returns the filters that count for a shared limit. */
export function sharedLimitFilters(limit: RateLimit, sharing: Sharing): Extension[] {
  const { requests, seconds: period, burst } = sharing.limit;
  const spent = [{ key: LIMIT_STATE_HEADER, value: `${burst} 0 ${Math.ceil(period / requests)}` }];
  // A client that is far past the limit is refused in the proxy, so that it cannot overload the service for everyone.
  const floodLimit = {
    ...limit,
    requests: Math.max(2 * requests, FLOOD.perSecond * period),
    burst: Math.max(2 * burst, FLOOD.burst),
  };
  return [
    localRateLimit(floodLimit, "postern.flood_guard", spent),
    askService(limit, sharing),
    localRateLimit(limit, "postern.rate_limit", spent),
  ];
}

function askService(limit: RateLimit, { limit: shared, token, timeoutMs }: Sharing): Extension {
  return extension("postern.shared_limit", RateLimitSchema, {
    domain: JSON.stringify(shared),
    rateLimits: descriptorsOf(limit).map((entries) => ({ actions: entries.map(({ action }) => action) })),
    rateLimitService: {
      transportApiVersion: ApiVersion.V3,
      grpcService: {
        targetSpecifier: { case: "envoyGrpc", value: { clusterName: LIMIT_SERVICE_BACKEND } },
        initialMetadata: [{ key: "authorization", value: `Bearer ${token}` }],
      },
    },
    timeout: optionalMs(timeoutMs),
    responseHeadersToAdd: [{ header: { key: DETAILS_HEADER, value: "request_rate_limited" } }],
    rateLimitedStatus: limit.status ? { code: limit.status } : undefined,
  });
}

/** The filter of a route that turns the state of its shared limits into the response's RateLimit headers. */
export const RATE_LIMIT_HEADERS = luaFilter(
  "postern.rate_limit_headers",
  readLua(new URL("rate-limit-headers.lua", import.meta.url)),
);
