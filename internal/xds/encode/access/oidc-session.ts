// Makes the Lua filters on either side of the OAuth2 filter of an OIDC login (oidc.ts). They hand that filter its
// cookies, keep its tokens from later filters, drop the cookies of abandoned sign-ins, and restart a session whose ID
// token is lost or no longer valid.
import type { Oidc } from "../../../ir/access-rules.ts";
import { SCRIPT_REQUEST_LUA } from "../../../ir/script-request.ts";
import type { Extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { BASE64_LUA } from "./rule-encoder.ts";
import { USER_LUA } from "./verified-user.ts";

/** Takes the ID token from the OAuth2 filter to the JWT filter that checks its claims. No client can send it. */
export const ID_TOKEN_HEADER = "x-postern-id-token";

/** Names the filter that checks the ID token, and the metadata in which that leaves its claims. */
export const ID_TOKEN = "id_token";

/** Marks a request from a page's script, for which the OAuth2 filter answers 401 instead of redirecting to sign in. */
export const SCRIPT_HEADER = "x-postern-script";

const BEFORE = readLua(SCRIPT_REQUEST_LUA, BASE64_LUA, new URL("oidc-before-login.lua", import.meta.url));

const AFTER = readLua(new URL("oidc-after-login.lua", import.meta.url));

/** The filter that records the user of a login whose ID token no JWT filter reads. */
export const READ_SUBJECT = luaFilter(
  "postern.subject",
  readLua(USER_LUA, BASE64_LUA, new URL("oidc-subject.lua", import.meta.url)),
);

/** The filter that comes before the OAuth2 filter, and so also sees its responses. */
export function beforeLogin({ clientId, cookieSuffix, cookieDomain, logoutPath, idToken }: Oidc): Extension {
  return luaFilter("postern.session", BEFORE, {
    client: clientId,
    suffix: cookieSuffix,
    domain: cookieDomain ? `;domain=${cookieDomain}` : "",
    logoutPath,
    needsIdToken: !!idToken,
  });
}

/**
 * The filter that ends the login's part of the chain. The OAuth2 filter decrypts the request's cookies in place, and
 * this one leaves later rules, such as forward auth, only the cookies that belong to no login.
 */
export function afterLogin(): Extension {
  return luaFilter("postern.session_end", AFTER);
}
