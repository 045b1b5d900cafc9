-- Runs just before Envoy's JWT filter. It refuses a request whose token is ambiguous, since Envoy picks the tokens that it
-- knows out of a header, and a backend might read another. On the way back, it turns a refusal for want of the issuer's
-- keys into a 500, since that is the proxy's failure and not the client's. jwt.ts makes the filter.
--
-- Filter context: `header`, if the token is not a bearer token in Authorization; `cookie`, if it may be in that cookie;
-- and `isRemote`, set if the keys are fetched from the issuer.

-- Tells the JWT filter where the request has its token: "header", "cookie" or "both".
local TOKEN_IN_HEADER = "x-postern-token-in"
-- Where the JWT filter says why it refused a token.
local JWT_METADATA = "envoy.filters.http.jwt_authn"
local FAILURE_KEY = "failure"
-- Envoy's two reasons when it has no keys. It gives the second when it has NO_KEYS of jwks-cache.lua.
local FETCH_FAILED = "Jwks remote fetch is failed"
local NO_KEY_MATCHES = "Jwks doesn't have key to match kid or alg from Jwt"

-- Returns whether Authorization holds a bearer token, and whether it is ambiguous: it has the word "bearer", but is
-- not just one token. The scheme's case is free, so the scheme is rewritten as Envoy expects it.
local function findBearerToken(headers)
  local line = headers:get("authorization") or ""
  if not line:lower():find("bearer", 1, true) or line:find("^Basic [%w+/=]+$") then
    return false, false
  end
  local token = line:match("^[Bb][Ee][Aa][Rr][Ee][Rr] +([%w._-]+)$")
  if not token then return false, true end
  headers:replace("authorization", "Bearer " .. token)
  return true, false
end

-- Returns whether the last cookie of this name has a value, and how many cookies have the name.
local function findCookie(headers, wanted)
  local cookies = ";" .. (headers:get("cookie") or "")
  local hasValue, count = false, 0
  -- Finds each `name=` that follows a space, a semicolon, a comma or an equals sign, and where its value begins.
  for name, valueStart in cookies:gmatch("%f[^%s;,=]([^%s;,=]+)%s*=%s*()") do
    if name == wanted then
      count = count + 1
      hasValue = cookies:find("^[^;]", valueStart)
    end
  end
  return hasValue, count
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local header, cookie = context:get("header"), context:get("cookie")
  local inHeader, isAmbiguous
  if header then
    inHeader = (headers:get(header) or "") ~= ""
    -- Envoy would verify the token on each line, and keep the claims of only one.
    isAmbiguous = headers:getNumValues(header) > 1
  else
    inHeader, isAmbiguous = findBearerToken(headers)
  end

  if cookie then
    local inCookie, count = findCookie(headers, cookie)
    if count > 1 then isAmbiguous = true end
    local location = "header"
    if inCookie then location = inHeader and "both" or "cookie" end
    headers:replace(TOKEN_IN_HEADER, location)
  end
  if isAmbiguous then
    handle:respond({[":status"] = "401", ["www-authenticate"] = 'Bearer error="invalid_request"'}, nil)
  end
end

function envoy_on_response(handle)
  if handle:headers():get(":status") ~= "401" or not handle:filterContext():get("isRemote") then
    return
  end
  local jwt = handle:streamInfo():dynamicMetadata():get(JWT_METADATA) or {}
  local reason = jwt[FAILURE_KEY] and jwt[FAILURE_KEY].message
  if reason == FETCH_FAILED or reason == NO_KEY_MATCHES then
    handle:headers():replace(":status", "500")
  end
end
