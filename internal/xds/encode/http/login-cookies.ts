// The Lua filter that takes the session cookies of OIDC logins out of a request, before any server can see and replay
// them. It keeps them in the request's metadata, from where they are sent only to the internal
// listener that runs each login.
//
// `optionalLuaFilter` gives a `filter` that is in every chain but idle, and `settings`, which makes the
// `typed_per_filter_config` that turns it on.
import { isLogin } from "../../../ir/access.ts";
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { HttpFilter } from "./filter.ts";

/** The cookies that one login sets. login-cookies.lua has the same list. */
export const LOGIN_COOKIE_KINDS = ["Access", "ID", "Refresh", "HMAC", "Expires", "Nonce", "Verifier"] as const;

export type LoginCookieKind = (typeof LOGIN_COOKIE_KINDS)[number];

/**
 * Returns the name of one of a login's cookies. `suffix` tells logins apart. Envoy adds a dot and more to the name, for
 * each part of a large token and for each sign-in that is under way.
 */
export function loginCookie(kind: LoginCookieKind, suffix: string): string {
  return `Postern${kind}-${suffix}`;
}

const NAME = "postern.login_cookies";

/** The Envoy format string that gives the cookies which were taken out. */
export const LOGIN_COOKIES = `%DYNAMIC_METADATA(${NAME}:cookies)%`;

const SCRIPT = readLua(new URL("login-cookies.lua", import.meta.url));

const { filter, settings } = optionalLuaFilter(NAME, "hide", SCRIPT, { clearRouteCache: false });

const SETTINGS = settings();

export const LOGIN_COOKIE_REMOVAL: HttpFilter = {
  inGroup: [filter],
  onGateway: ({ checks }) => (checks.some(isLogin) ? SETTINGS : undefined),
  // `getsLoginCookies` is set if browsers may send this host the cookies of a login, its own or another host's. If a
  // policy on the whole Gateway has a login, the host inherits the settings and needs none.
  onHost: ({ getsLoginCookies, gatewayWide }) =>
    getsLoginCookies && !gatewayWide?.checks.some(isLogin) ? SETTINGS : undefined,
};
