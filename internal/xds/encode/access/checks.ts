// Encodes how a route enforces the access rules of its TrafficPolicies. Each policy's rules run in an internal
// listener, its *access listener*, and a *check* is one ext_authz call to such a listener. Every HTTP filter chain has
// a fixed number of ext_authz filters. A route's `typed_per_filter_config` points the first filter at the listener of
// its first check, the second at that of its second, and so on, and disables the rest.
import { isDeepStrictEqual } from "node:util";
import type { Any } from "@bufbuild/protobuf/wkt";
import type { HttpUriSchema } from "../../../../api/envoy/envoy/config/core/v3/http_uri_pb.ts";
import {
  ExtAuthzPerRouteSchema,
  ExtAuthzSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import type { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import { type Check, consumedCredentialHeaders, isLogin, MAX_CHECKS } from "../../../ir/access.ts";
import { extension, httpUri, type Init, literal, pack, seconds } from "../common.ts";
import { LOGIN_COOKIES } from "../http/login-cookies.ts";
import { anyOf } from "../http/matches.ts";
import {
  ALL_HEADERS,
  ANY_CONTENT_TYPE,
  CLIENT_HEADER,
  CONSUMED_HEADER,
  LOGIN_COOKIES_HEADER,
  REWRITTEN_HEADER,
  SCHEME_HEADER,
  VERIFIED_HEADER,
} from "./headers.ts";

/**
 * The client's headers that an access listener does not get. With a gRPC Content-Type, Envoy would turn the listener's
 * refusal into a 200. The others describe a body or a connection that the listener does not get, or are control headers
 * of Envoy or Postern, which a client must not set.
 */
const UNSENT_HEADERS: Init<typeof ListStringMatcherSchema> = {
  patterns: [
    ...(anyOf(["content-type", "content-length", "transfer-encoding", "connection", "upgrade", "expect"])?.patterns ??
      []),
    { matchPattern: { case: "prefix", value: "x-envoy-" } },
    { matchPattern: { case: "prefix", value: "x-postern-" } },
  ],
};

/**
 * The ext_authz filters of every HTTP filter chain. Each names a cluster that does not exist, so it refuses a request
 * whose route has no settings for it. Composite filters in their place would take Envoy ten times as long to rebuild.
 */
export const CHECK_FILTERS = Array.from({ length: MAX_CHECKS }, (_, index) =>
  extension(`postern.check_${index}`, ExtAuthzSchema, {
    services: { case: "httpService", value: { serverUri: serverUri("no-checkpoint") } },
    allowedHeaders: ALL_HEADERS,
    disallowedHeaders: UNSENT_HEADERS,
    statusOnError: { code: StatusCode.InternalServerError },
    chargeClusterResponseStats: false,
    emitClientSpan: false,
  }),
);

const DISABLED = pack(ExtAuthzPerRouteSchema, { override: { case: "disabled", value: true } });

/**
 * The `typed_per_filter_config` that runs these checks. `inherited` are the checks that a wider level, such as the
 * route configuration, has settings for. If they are given, only the filters that differ get settings.
 */
export function checkSettings(checks: readonly Check[], inherited?: readonly Check[]): Record<string, Any> {
  const settings: Record<string, Any> = {};
  for (const [index, { name }] of CHECK_FILTERS.entries()) {
    const check = checkAt(checks, index);
    if (inherited && isDeepStrictEqual(check, checkAt(inherited, index))) continue;
    settings[name] = check ? settingsToAsk(check) : DISABLED;
  }
  return settings;
}

/** A check, with what its access listener must know of the checks before it. */
interface CheckInSequence extends Check {
  /**
   * The headers that the policy's forward auth server must not get, separated by commas: credentials that earlier
   * checks have used, and identity headers that nothing has verified (`withheld`).
   */
  readonly consumed: string;
  /** The identity headers that earlier checks have set, separated by commas. Only rate limits read this. */
  readonly verified: string;
}

function checkAt(checks: readonly Check[], index: number): CheckInSequence | undefined {
  const check = checks[index];
  if (!check) return undefined;
  const earlier = checks.slice(0, index);
  return {
    ...check,
    consumed: check.kinds.includes("forwardAuth")
      ? [...consumedCredentialHeaders(earlier), ...(check.withheld ?? [])].join()
      : "",
    verified: check.kinds.includes("rateLimits")
      ? earlier.flatMap(({ identityHeaders }) => identityHeaders).join()
      : "",
  };
}

/**
 * Returns the per-route ext_authz settings that call a check's access listener. headers.ts explains each added header.
 */
function settingsToAsk(check: CheckInSequence): Any {
  const { name, identityHeaders, rewritten, httpsOnly, consumed, verified } = check;
  const headersToAdd = [ANY_CONTENT_TYPE, { key: CLIENT_HEADER, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" }];
  if (isLogin(check)) headersToAdd.push({ key: LOGIN_COOKIES_HEADER, value: LOGIN_COOKIES });
  if (consumed) headersToAdd.push({ key: CONSUMED_HEADER, value: literal(consumed) });
  if (verified) headersToAdd.push({ key: VERIFIED_HEADER, value: literal(verified) });
  if (rewritten) headersToAdd.push({ key: REWRITTEN_HEADER, value: String(rewritten) });
  if (httpsOnly) headersToAdd.push({ key: SCHEME_HEADER, value: "%REQ(X-FORWARDED-PROTO)%" });

  const service = {
    serverUri: serverUri(name),
    authorizationRequest: { headersToAdd },
    authorizationResponse: {
      allowedUpstreamHeaders: anyOf(identityHeaders),
      // A refusal also keeps Location and WWW-Authenticate. By default it would keep all, including the headers that
      // Envoy adds about the call to the internal listener.
      allowedClientHeaders: anyOf(["content-type", "content-encoding", "retry-after", "set-cookie", "cache-control"]),
      // An OIDC login or a forward auth server may have renewed the client's session cookie.
      allowedClientHeadersOnSuccess: anyOf(["set-cookie"]),
    },
  };
  return pack(ExtAuthzPerRouteSchema, {
    override: { case: "checkSettings", value: { serviceOverride: { case: "httpService", value: service } } },
  });
}

/**
 * Returns ext_authz's `server_uri`. The URL is a placeholder, since only the cluster decides where the call goes. The
 * timeout is above the 10 s that an access listener gives the servers that it asks.
 */
function serverUri(cluster: string): Init<typeof HttpUriSchema> {
  return httpUri("http://checkpoint", cluster, seconds(30));
}
