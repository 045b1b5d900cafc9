-- Runs just before Envoy's OAuth2 filter, in the access listener of an `oidc` rule. It hands that filter the login's
-- cookies. On the way back it corrects the redirect of a logout, restarts a session whose ID token is lost or no longer
-- valid, and drops the cookies of abandoned sign-ins.
-- oidc-session.ts makes the filter, and puts ir/script-request.lua and base64.lua before this file.
--
-- Filter context: `client`, the client id; `suffix`, which ends the names of this login's cookies; `domain`, their
-- ";domain=" attribute or ""; `logoutPath`; and `needsIdToken`, set if a later filter checks the ID token.

local LOGIN_COOKIES_HEADER = "x-postern-cookies"
-- Marks a request from a page's script, for which the OAuth2 filter answers 401 instead of redirecting.
local SCRIPT_HEADER = "x-postern-script"
-- Where the request is described for the response, and for oidc-after-login.lua.
local SESSION_METADATA = "postern.session"
-- Where the JWT filter leaves the ID token's claims, or why it refused the token.
local JWT_METADATA = "envoy.filters.http.jwt_authn"
local ID_TOKEN_KEY = "id_token"
local FAILURE_KEY = "failure"

-- Each sign-in that is under way has two cookies, of about 250 bytes together. A browser keeps the newest this many.
local MAX_SIGN_INS = 12
-- The most cookies that one response drops, since a response may have only 100 headers.
local MAX_DROPPED_COOKIES = 64

-- Tells an ID token from an access or refresh token, which is opaque, or is for someone else, or has scopes.
local function isIdToken(token, client)
  local claims = decodeBase64(token:match("^[%w_-]+%.([%w_-]+)%.[%w_-]+$") or "")
  local audience = claims:match('"aud"%s*:%s*(%b[])') or claims:match('"aud"%s*:%s*("[^"]*")') or ""
  local hasScopes = claims:find('"scope"%s*:') or claims:find('"scp"%s*:')
  return audience:find('"' .. client .. '"', 1, true) and not hasScopes
end

local function correctLogoutUrl(location, client)
  -- Envoy appends "?" even if the provider's endpoint has a query already, so the second "?" becomes "&".
  location = location:gsub("^([^?]*%?[^?]*)%?", "%1&")
  -- Envoy decrypts whatever is in the ID token's cookie, and a backend could put another of the cookies there. So the
  -- hint is dropped unless it really is an ID token.
  location = location:gsub("id_token_hint=([^&]*)&?", function(token)
    if not isIdToken(token, client) then return "" end
  end)
  return location
end

local function joinCookieLines(headers)
  local lines = {}
  for index = 1, headers:getNumValues("cookie") do
    lines[index] = headers:getAtIndex("cookie", index - 1)
  end
  return table.concat(lines, "; ")
end

local function dropCookie(headers, name, context)
  headers:add("set-cookie", name .. "=;Max-Age=0;path=/;secure;HttpOnly" .. context:get("domain"))
end

-- Drops the cookies of all but the newest MAX_SIGN_INS unfinished sign-ins. Browsers send older cookies first.
local function dropOldSignIns(headers, cookies, context)
  local names = {}
  for name, kind in cookies:gmatch("%f[%w._-](Postern(%a+)%-" .. context:get("suffix") .. "%.%x+)=") do
    if kind == "Nonce" or kind == "Verifier" then table.insert(names, name) end
  end
  local excess = math.min(#names - 2 * MAX_SIGN_INS, MAX_DROPPED_COOKIES)
  for index = 1, excess do
    dropCookie(headers, names[index], context)
  end
end

-- Drops the session's cookies and redirects to the same URL, so that the person signs in again. That is needed because
-- a renewal need not bring a new ID token, and the key that signed one may be withdrawn.
local function restartSession(headers, request, context)
  -- If the new token is refused too, redirecting again would never end. This cookie marks the first try for a minute.
  local mark = "PosternNonce-" .. context:get("suffix") .. ".restarted=1"
  local isRenewed = headers:get("set-cookie")
  if not isRenewed and (request.isScript or request.cookies:find(mark, 1, true)) then return end

  headers:remove("set-cookie")
  for name in request.cookies:gmatch("%f[%w._-](Postern%a+%-" .. context:get("suffix") .. "[%w._-]*)=") do
    if not name:find("^PosternNonce") and not name:find("^PosternVerifier") then
      dropCookie(headers, name, context)
    end
  end
  if request.isScript then return end
  headers:add("set-cookie", mark .. ";Max-Age=60;path=/;secure;HttpOnly" .. context:get("domain"))
  headers:replace(":status", "302")
  headers:replace("location", request.url)
  headers:remove("www-authenticate")
end

function envoy_on_request(handle)
  local headers, metadata = handle:headers(), handle:streamInfo():dynamicMetadata()
  local otherCookies = joinCookieLines(headers)
  local cookies = (headers:get(LOGIN_COOKIES_HEADER) or "") .. "; " .. otherCookies
  headers:replace("cookie", cookies)
  if isScriptRequest(headers) then
    headers:replace(SCRIPT_HEADER, "true")
    metadata:set(SESSION_METADATA, "isScript", true)
  end
  local path = headers:get(":path")
  metadata:set(SESSION_METADATA, "others", otherCookies)
  metadata:set(SESSION_METADATA, "cookies", cookies)
  metadata:set(SESSION_METADATA, "url", headers:get("x-forwarded-proto") .. "://" .. headers:get(":authority") .. path)
  metadata:set(SESSION_METADATA, "path", path:match("^[^?#]*"))
end

function envoy_on_response(handle)
  local context, headers, metadata = handle:filterContext(), handle:headers(), handle:streamInfo():dynamicMetadata()
  local request = metadata:get(SESSION_METADATA)
  -- An earlier rule has answered, or the path is exempt.
  if not request then return end

  local isLogout = request.path == context:get("logoutPath")
  local location = headers:get("location")
  if isLogout and location then
    headers:replace("location", correctLogoutUrl(location, context:get("client")))
  end

  local jwt = metadata:get(JWT_METADATA) or {}
  local isTokenRefused = headers:get(":status") == "401" and jwt[FAILURE_KEY] and not jwt[ID_TOKEN_KEY]
  if context:get("needsIdToken") and isTokenRefused then
    restartSession(headers, request, context)
  end
  if not isLogout then dropOldSignIns(headers, request.cookies, context) end
end
