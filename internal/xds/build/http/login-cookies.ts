// Takes the cookies of every login out of a request, before any server can see them and replay them.
// They wait in metadata, from where each login's checkpoint gets them.
import { optionalLuaFilter } from "../lua.ts";

const KINDS = ["Access", "ID", "Refresh", "HMAC", "Expires", "Nonce", "Verifier"] as const;

export type LoginCookieKind = (typeof KINDS)[number];

/** Envoy adds a dot and more to the name, for each part of a large token and for each sign-in that is under way. */
export function loginCookie(kind: LoginCookieKind, suffix: string): string {
  return `Postern${kind}-${suffix}`;
}

const FILTER = "postern.login_cookies";

/** The format string that gives what was taken out. */
export const LOGIN_COOKIES = `%DYNAMIC_METADATA(${FILTER}:cookies)%`;

const SCRIPT = `
local KINDS = {${KINDS.map((kind) => `${kind} = true`).join(", ")}}

function envoy_on_request(handle)
  local headers, kept, taken = handle:headers(), {}, {}
  for index = 0, headers:getNumValues("cookie") - 1 do
    for cookie in headers:getAtIndex("cookie", index):gmatch("[^;%s][^;]*") do
      table.insert(KINDS[cookie:match("^Postern(%a+)%-%x%x%x%x%x%x%x%x[.=_-]")] and taken or kept, cookie)
    end
  end
  if #taken == 0 then return end
  if #kept == 0 then headers:remove("cookie") else headers:replace("cookie", table.concat(kept, "; ")) end
  handle:streamInfo():dynamicMetadata():set("${FILTER}", "cookies", table.concat(taken, "; "))
end
`;

const { filter, settings } = optionalLuaFilter(FILTER, "hide", SCRIPT, false);

export const LOGIN_COOKIES_FILTER = filter;
export const LOGIN_COOKIES_SETTINGS = settings();
