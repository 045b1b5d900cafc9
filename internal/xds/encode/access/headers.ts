// The headers in which a route tells an access listener what it needs to know beside the request itself. No client can
// send one, since a route drops every x-postern- header when it asks. The Lua scripts spell these names out.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline. Routes call it by
// ext_authz. A *check* is one such call.
import type { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import type { Init } from "../common.ts";

/** Holds the client's address. */
export const CLIENT_HEADER = "x-postern-client";

/** The Envoy format string that gives that address. */
export const CLIENT_ADDRESS = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%";

/** Holds how many characters at the start of the path the route rewrites. See `rewritten` in `Check`. */
export const REWRITTEN_HEADER = "x-postern-rewritten";

/** Holds the client's scheme. It is sent only if the check must refuse plain HTTP (`httpsOnly`). */
export const SCHEME_HEADER = "x-postern-scheme";

/** Holds the session cookies for an OIDC login. An earlier filter has taken them out of Cookie. */
export const LOGIN_COOKIES_HEADER = "x-postern-cookies";

/**
 * Lists the headers that forward auth must keep from its server: checked credentials,
 * and identities that nothing verified.
 */
export const CONSUMED_HEADER = "x-postern-consumed";

/** Lists the headers that an access rule has set. A rate limit counts such a header as one value, whatever it holds. */
export const VERIFIED_HEADER = "x-postern-vouched";

/**
 * Takes the place of the client's Content-Type on each hop inside Envoy, where a request with the method QUERY and no
 * Content-Type would get 400.
 */
export const ANY_CONTENT_TYPE = { key: "content-type", value: "application/octet-stream" };

/** Matches every header but the pseudo-headers. */
export const ALL_HEADERS: Init<typeof ListStringMatcherSchema> = {
  patterns: [{ matchPattern: { case: "safeRegex", value: { regex: "[^:].*" } } }],
};
