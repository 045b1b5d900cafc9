// How a route asks a checkpoint: as it would an authorization server, though one inside Envoy.
import { isDeepStrictEqual } from "node:util";
import type { Any } from "@bufbuild/protobuf/wkt";
import { HttpUriSchema } from "../../../../api/envoy/envoy/config/core/v3/http_uri_pb.ts";
import {
  ExtAuthzPerRouteSchema,
  ExtAuthzSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import { type Check, consumedBy, isLogin, MAX_CHECKS } from "../../../ir/checkpoint.ts";
import { extension, httpUri, type Init, literal, pack, seconds } from "../common.ts";
import { LOGIN_COOKIES } from "../http/login-cookies.ts";
import { anyOf } from "../http/matches.ts";

/** Carries the client's address to the checkpoint. */
export const CLIENT_HEADER = "x-postern-client";

/** Carries `rewritten` there. */
export const REWRITTEN_HEADER = "x-postern-rewritten";

/** Carries the client's scheme there, if the check is `httpsOnly`. */
export const SCHEME_HEADER = "x-postern-scheme";

/** Carries the cookies of logins to a login. They are no longer in Cookie. */
export const LOGIN_COOKIES_HEADER = "x-postern-cookies";

/** Lists for forward auth the headers to keep from its server: consumed credentials, and identities that nothing verified. */
export const CONSUMED_HEADER = "x-postern-consumed";

/** Lists for rate limits the headers that an access rule has set. */
export const VOUCHED_HEADER = "x-postern-vouched";

export const ALL_HEADERS: Init<typeof ListStringMatcherSchema> = {
  patterns: [{ matchPattern: { case: "safeRegex", value: { regex: "[^:].*" } } }],
};

/**
 * All but these are sent. With a gRPC Content-Type, Envoy would turn the checkpoint's refusal into a 200. The others are
 * about a body or a connection that the checkpoint does not get, or could steer it.
 */
const WITHHELD: Init<typeof ListStringMatcherSchema> = {
  patterns: [
    ...(anyOf(["content-type", "content-length", "transfer-encoding", "connection", "upgrade", "expect"])?.patterns ??
      []),
    { matchPattern: { case: "prefix", value: "x-envoy-" } },
    { matchPattern: { case: "prefix", value: "x-postern-" } },
  ],
};

/** Not composite slots, which would take Envoy ten times as long to rebuild. Without any settings, these refuse. */
export const CHECK_FILTERS = Array.from({ length: MAX_CHECKS }, (_, index) =>
  extension(`postern.check_${index}`, ExtAuthzSchema, {
    services: { case: "httpService", value: { serverUri: serverUri("no-checkpoint") } },
    allowedHeaders: ALL_HEADERS,
    disallowedHeaders: WITHHELD,
    statusOnError: { code: StatusCode.InternalServerError },
    chargeClusterResponseStats: false,
    emitClientSpan: false,
  }),
);

/** For the filters in which `checks` differ from those that wider settings have, or for all if there are none of those. */
export function checkSettings(checks: readonly Check[], inherited?: readonly Check[]): Record<string, Any> {
  const settings = CHECK_FILTERS.flatMap(({ name }, index) => {
    const question = questionAt(checks, index);
    return inherited && isDeepStrictEqual(question, questionAt(inherited, index))
      ? []
      : [[name, question ? asking(question) : IDLE] as const];
  });
  return Object.fromEntries(settings);
}

/** A check, with what it needs to know of those before it. */
interface Question extends Check {
  readonly consumed: string;
  readonly vouched: string;
}

function questionAt(checks: readonly Check[], index: number): Question | undefined {
  const [check, earlier] = [checks[index], checks.slice(0, index)];
  return (
    check && {
      ...check,
      consumed: check.kinds.includes("forwardAuth") ? [...consumedBy(earlier), ...(check.withheld ?? [])].join() : "",
      vouched: check.kinds.includes("rateLimits") ? earlier.flatMap((each) => each.identityHeaders).join() : "",
    }
  );
}

const IDLE = pack(ExtAuthzPerRouteSchema, { override: { case: "disabled", value: true } });

function asking(question: Question): Any {
  const { name, identityHeaders, rewritten, httpsOnly, consumed, vouched } = question;
  const service = {
    serverUri: serverUri(name),
    authorizationRequest: {
      headersToAdd: [
        { key: CLIENT_HEADER, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" },
        ...(isLogin(question) ? [{ key: LOGIN_COOKIES_HEADER, value: LOGIN_COOKIES }] : []),
        ...(consumed ? [{ key: CONSUMED_HEADER, value: literal(consumed) }] : []),
        ...(vouched ? [{ key: VOUCHED_HEADER, value: literal(vouched) }] : []),
        ...(rewritten ? [{ key: REWRITTEN_HEADER, value: String(rewritten) }] : []),
        ...(httpsOnly ? [{ key: SCHEME_HEADER, value: "%REQ(X-FORWARDED-PROTO)%" }] : []),
      ],
    },
    authorizationResponse: {
      allowedUpstreamHeaders: anyOf(identityHeaders),
      // Beside Location and WWW-Authenticate. By default it would be all, with Envoy's own about the inner hop.
      allowedClientHeaders: anyOf(["content-type", "content-encoding", "retry-after", "set-cookie", "cache-control"]),
      // A session may have been renewed.
      allowedClientHeadersOnSuccess: anyOf(["set-cookie"]),
    },
  };
  return pack(ExtAuthzPerRouteSchema, {
    override: { case: "checkSettings", value: { serviceOverride: { case: "httpService", value: service } } },
  });
}

/** The timeout is above the 10 s that a checkpoint gives the servers that it asks. */
function serverUri(cluster: string): Init<typeof HttpUriSchema> {
  return httpUri("http://checkpoint", cluster, seconds(30));
}
