// Encodes the ext_authz calls with which a route asks an *access listener*, the internal listener that runs those of a
// TrafficPolicy's access rules that are not inline. A route normally holds the whole filter (`callFilter`). On a host
// where a request can be matched again, the host holds the filters (`checkFilters`), and each route's
// `typed_per_filter_config` points the first at the listener of its first check, and so on (`checkSettings`).
import { isDeepStrictEqual } from "node:util";
import type { Any } from "@bufbuild/protobuf/wkt";
import type { HttpUriSchema } from "../../../../api/envoy/envoy/config/core/v3/http_uri_pb.ts";
import {
  ExtAuthzPerRouteSchema,
  ExtAuthzSchema,
  type HttpServiceSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import type { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import { type Check, consumedCredentialHeaders, isLogin, MAX_CHECKS } from "../../../ir/access.ts";
import { LIMIT_STATE_HEADER } from "../../../ir/shared-limits.ts";
import { type Extension, extension, httpUri, type Init, literal, pack, seconds } from "../common.ts";
import { LOGIN_COOKIES } from "../http/login-cookies.ts";
import { CONNECTION_HEADERS } from "./client-certificate.ts";
import { anyOf } from "../http/matches.ts";
import {
  ALL_HEADERS,
  ANY_CONTENT_TYPE,
  CLIENT_ADDRESS,
  CLIENT_HEADER,
  CONSUMED_HEADER,
  LOGIN_COOKIES_HEADER,
  REWRITTEN_HEADER,
  SCHEME_HEADER,
  VERIFIED_HEADER,
} from "./headers.ts";
import { DETAILS_HEADER } from "./refusal-details.ts";
import { EARLIER_USER_HEADER, USER, USER_HEADER } from "./verified-user.ts";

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

/** Returns the filter that calls a check's access listener. `earlier` are the checks that the request has passed. */
export function callFilter(check: Check, earlier: readonly Check[]): Extension {
  return extAuthz("postern.check", serviceOf(inSequence(check, earlier)));
}

/**
 * Returns a host's ext_authz filters. Each names a cluster that does not exist, so it refuses a request whose route has
 * no settings for it. Composite filters in their place would take Envoy ten times as long to rebuild.
 */
export function checkFilters(count: number): Extension[] {
  return CHECK_NAMES.slice(0, count).map((name) => extAuthz(name, { serverUri: serverUri("no-checkpoint") }));
}

/** The names of those filters, in order. */
export const CHECK_NAMES = Array.from({ length: MAX_CHECKS }, (_, index) => `postern.check_${index}`);

function extAuthz(name: string, service: Init<typeof HttpServiceSchema>): Extension {
  return extension(name, ExtAuthzSchema, {
    services: { case: "httpService", value: service },
    allowedHeaders: ALL_HEADERS,
    disallowedHeaders: UNSENT_HEADERS,
    statusOnError: { code: StatusCode.InternalServerError },
    chargeClusterResponseStats: false,
    emitClientSpan: false,
  });
}

const UNUSED = pack(ExtAuthzPerRouteSchema, { override: { case: "disabled", value: true } });

/**
 * The `typed_per_filter_config` that has a host's filters run these checks. `inherited` are the checks that the host has
 * settings for. If they are given, only the filters that differ get settings.
 */
export function checkSettings(checks: readonly Check[], inherited?: readonly Check[]): Record<string, Any> {
  const settings: Record<string, Any> = {};
  for (const [index, name] of CHECK_NAMES.entries()) {
    const check = checkAt(checks, index);
    if (inherited && isDeepStrictEqual(check, checkAt(inherited, index))) continue;
    settings[name] = check ? settingsToCall(check) : UNUSED;
  }
  return settings;
}

function settingsToCall(check: CheckInSequence): Any {
  const serviceOverride = { case: "httpService", value: serviceOf(check) } as const;
  return pack(ExtAuthzPerRouteSchema, { override: { case: "checkSettings", value: { serviceOverride } } });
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
  return check && inSequence(check, checks.slice(0, index));
}

function inSequence(check: Check, earlier: readonly Check[]): CheckInSequence {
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

/** Returns the ext_authz service that calls a check's access listener. headers.ts explains each added header. */
function serviceOf(check: CheckInSequence): Init<typeof HttpServiceSchema> {
  const { name, identityHeaders, rewritten, httpsOnly, consumed, verified } = check;
  const headersToAdd = [ANY_CONTENT_TYPE, { key: CLIENT_HEADER, value: CLIENT_ADDRESS }];
  if (isLogin(check)) headersToAdd.push({ key: LOGIN_COOKIES_HEADER, value: LOGIN_COOKIES });
  if (check.kinds.includes("clientCertificate")) headersToAdd.push(...CONNECTION_HEADERS);
  if (consumed) headersToAdd.push({ key: CONSUMED_HEADER, value: literal(consumed) });
  if (verified) headersToAdd.push({ key: VERIFIED_HEADER, value: literal(verified) });
  if (check.kinds.includes("rateLimits")) headersToAdd.push({ key: EARLIER_USER_HEADER, value: USER });
  if (rewritten) headersToAdd.push({ key: REWRITTEN_HEADER, value: String(rewritten) });
  if (httpsOnly) headersToAdd.push({ key: SCHEME_HEADER, value: "%REQ(X-FORWARDED-PROTO)%" });
  const limitState = check.sharesLimits ? [LIMIT_STATE_HEADER] : [];

  return {
    serverUri: serverUri(name),
    authorizationRequest: { headersToAdd },
    authorizationResponse: {
      allowedUpstreamHeaders: anyOf(identityHeaders),
      // A refusal also keeps Location and WWW-Authenticate. By default it would keep all, including the headers that
      // Envoy adds about the call to the internal listener.
      allowedClientHeaders: anyOf([
        "content-type",
        "content-encoding",
        "retry-after",
        "set-cookie",
        "cache-control",
        ...limitState,
      ]),
      // An OIDC login or a forward auth server may have renewed the client's session cookie.
      allowedClientHeadersOnSuccess: anyOf(["set-cookie", ...limitState]),
      dynamicMetadataFromHeaders: anyOf([USER_HEADER, ...(check.kinds.includes("rateLimits") ? [DETAILS_HEADER] : [])]),
    },
  };
}

/**
 * Returns ext_authz's `server_uri`. The URL is a placeholder, since only the cluster decides where the call goes. The
 * timeout is above the 10 s that an access listener gives the servers that it asks.
 */
function serverUri(cluster: string): Init<typeof HttpUriSchema> {
  return httpUri("http://checkpoint", cluster, seconds(30));
}
