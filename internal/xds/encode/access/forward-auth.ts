// Encodes the access rule `forwardAuth` as a Lua filter that asks the user's server about each request. Envoy's
// ext_authz filter will not do: it accepts only a 200 as approval, and no other 2xx, and cannot turn a 401 into a
// redirect to a sign-in page.
import { SCRIPT_REQUEST_LUA } from "../../../ir/script-request.ts";
import { forScript, headersForScript, TEMPLATE_LUA } from "../template.ts";
import { luaFilter, readLua } from "../lua.ts";
import { type AccessRuleEncoder, CONSENT_LUA } from "./rule-encoder.ts";
import { USER_LUA } from "./verified-user.ts";

/** The first file defines `isScriptRequest`, which tells a page's fetch, which is not redirected, from a navigation. */
const SCRIPT = readLua(
  SCRIPT_REQUEST_LUA,
  TEMPLATE_LUA,
  CONSENT_LUA,
  USER_LUA,
  new URL("forward-auth.lua", import.meta.url),
);

/** Matches the identity headers that name a user. Others may hold a token, which must stay out of the access log. */
const NAMES_USER = /(^|-)(user|username|user-?id|email)$/;

export const FORWARD_AUTH: AccessRuleEncoder<"forwardAuth"> = {
  filters({ server, url, method, headers, strict, signInUrl, signInLocation, identityHeaders }) {
    const context = {
      server: { ...server },
      identity: [...identityHeaders],
      userHeaders: identityHeaders.filter((name) => NAMES_USER.test(name)),
      ...(url && { host: forScript(url.host), path: forScript(url.path) }),
      ...(method && { method }),
      ...(headers && { headers: headersForScript(headers) }),
      ...(strict && { strict }),
      ...(signInUrl && { signIn: signInUrl }),
      ...(signInLocation && { signInLocation: forScript(signInLocation) }),
    };
    return [luaFilter("postern.forward_auth", SCRIPT, context)];
  },
  needsConsent: () => true,
};
