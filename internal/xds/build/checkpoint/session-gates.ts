// The filters on either side of a login. They hand it its cookies, keep its tokens from later filters, drop the cookies
// of abandoned sign-ins, and restart a session whose ID token is lost or no longer valid.
import type { Oidc } from "../../../ir/checkpoint.ts";
import { IS_SCRIPT_REQUEST } from "../../../ir/script-request.ts";
import type { Extension } from "../common.ts";
import { luaFilter } from "../lua.ts";
import { LOGIN_COOKIES_HEADER } from "./checks.ts";
import { FAILURE } from "./jwt.ts";
import { JWT_METADATA } from "./rbac.ts";

/** Takes the ID token from the login filter to the one that checks its claims. No client can send it. */
export const ID_TOKEN_HEADER = "x-postern-id-token";

/** Names the filter that checks the ID token, and the metadata in which that leaves its claims. */
export const ID_TOKEN = "id_token";

/** Tells the login filter to answer 401 where it would redirect. */
export const SCRIPT_HEADER = "x-postern-script";

const SESSION = "postern.session";

/** Each sign-in that is under way has two cookies, of about 250 bytes together. A browser keeps the newest this many. */
const MAX_SIGN_INS = 12;

/** For one response, which may have only 100 headers. */
const MAX_DROPPED_COOKIES = 64;

const BEFORE = `${IS_SCRIPT_REQUEST}
local DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

local function decoded(base64url)
  local bytes, held, bits = {}, 0, 0
  for digit in base64url:gmatch(".") do
    held, bits = held * 64 + DIGITS:find(digit, 1, true) - 1, bits + 6
    if bits >= 8 then
      bits = bits - 8
      table.insert(bytes, string.char(math.floor(held / 2 ^ bits)))
      held = held % 2 ^ bits
    end
  end
  return table.concat(bytes)
end

-- An access or refresh token is opaque, or is for someone else, or has scopes.
local function isIdToken(token, client)
  local claims = decoded(token:match("^[%w_-]+%.([%w_-]+)%.[%w_-]+$") or "")
  local audience = claims:match('"aud"%s*:%s*(%b[])') or claims:match('"aud"%s*:%s*("[^"]*")') or ""
  return audience:find('"' .. client .. '"', 1, true) and not claims:find('"scope"%s*:') and not claims:find('"scp"%s*:')
end

local function all(headers, name)
  local values = {}
  for index = 1, headers:getNumValues(name) do values[index] = headers:getAtIndex(name, index - 1) end
  return table.concat(values, "; ")
end

local function drop(headers, name, context)
  headers:add("set-cookie", name .. "=;Max-Age=0;path=/;secure;HttpOnly" .. context:get("domain"))
end

-- Browsers send older cookies first.
local function dropOldSignIns(headers, cookies, context)
  local names = {}
  for name, kind in cookies:gmatch("%f[%w._-](Postern(%a+)%-" .. context:get("suffix") .. "%.%x+)=") do
    if kind == "Nonce" or kind == "Verifier" then table.insert(names, name) end
  end
  for index = 1, math.min(#names - ${2 * MAX_SIGN_INS}, ${MAX_DROPPED_COOKIES}) do drop(headers, names[index], context) end
end

-- A renewal need not bring a new ID token, and the key that signed one may be withdrawn. The person must then sign in again.
local function restart(headers, request, context)
  -- If that brings a token that is refused too, redirecting again would never end. A cookie marks the first try for a minute.
  local mark, isRenewed = "PosternNonce-" .. context:get("suffix") .. ".restarted=1", headers:get("set-cookie")
  if not isRenewed and (request.isScript or request.cookies:find(mark, 1, true)) then return end
  headers:remove("set-cookie")
  for name in request.cookies:gmatch("%f[%w._-](Postern%a+%-" .. context:get("suffix") .. "[%w._-]*)=") do
    if not name:find("^PosternNonce") and not name:find("^PosternVerifier") then drop(headers, name, context) end
  end
  if request.isScript then return end
  headers:add("set-cookie", mark .. ";Max-Age=60;path=/;secure;HttpOnly" .. context:get("domain"))
  headers:replace(":status", "302")
  headers:replace("location", request.url)
  headers:remove("www-authenticate")
end

function envoy_on_request(handle)
  local headers, metadata = handle:headers(), handle:streamInfo():dynamicMetadata()
  local others = all(headers, "cookie")
  local cookies = (headers:get("${LOGIN_COOKIES_HEADER}") or "") .. "; " .. others
  headers:replace("cookie", cookies)
  if isScriptRequest(headers) then
    headers:replace("${SCRIPT_HEADER}", "true")
    metadata:set("${SESSION}", "isScript", true)
  end
  metadata:set("${SESSION}", "others", others)
  metadata:set("${SESSION}", "cookies", cookies)
  metadata:set("${SESSION}", "url", headers:get("x-forwarded-proto") .. "://" .. headers:get(":authority") .. headers:get(":path"))
  metadata:set("${SESSION}", "path", headers:get(":path"):match("^[^?#]*"))
end

function envoy_on_response(handle)
  local context, headers, metadata = handle:filterContext(), handle:headers(), handle:streamInfo():dynamicMetadata()
  local request, location = metadata:get("${SESSION}"), headers:get("location")
  -- An earlier rule has answered, or the path is exempt.
  if not request then return end

  if location and request.path == context:get("logoutPath") then
    -- Envoy begins a query even where the endpoint has one.
    location = location:gsub("^([^?]*%?[^?]*)%?", "%1&")
    -- It decrypts whatever is in the ID token's cookie, and a backend could put another of the cookies there.
    headers:replace("location", (location:gsub("id_token_hint=([^&]*)&?", function(token)
      if not isIdToken(token, context:get("client")) then return "" end
    end)))
  end

  local verdicts = metadata:get("${JWT_METADATA}") or {}
  local isRefused = headers:get(":status") == "401" and verdicts["${FAILURE}"] and not verdicts["${ID_TOKEN}"]
  if context:get("needsIdToken") and isRefused then restart(headers, request, context) end
  if request.path ~= context:get("logoutPath") then dropOldSignIns(headers, request.cookies, context) end
end
`;

const AFTER = `
function envoy_on_request(handle)
  local headers, others = handle:headers(), handle:streamInfo():dynamicMetadata():get("${SESSION}").others
  headers:remove("${ID_TOKEN_HEADER}")
  if others == "" then headers:remove("cookie") else headers:replace("cookie", others) end
end
`;

export function beforeLogin({ clientId, cookieSuffix, cookieDomain, logoutPath, idToken }: Oidc): Extension {
  return luaFilter(SESSION, BEFORE, {
    client: clientId,
    suffix: cookieSuffix,
    domain: cookieDomain ? `;domain=${cookieDomain}` : "",
    logoutPath,
    needsIdToken: !!idToken,
  });
}

/** The login filter decrypts the request's cookies in place. Later rules, such as forward auth, get only those of no login. */
export function afterLogin(): Extension {
  return luaFilter("postern.session_end", AFTER);
}
