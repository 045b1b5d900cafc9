-- Repairs three response headers that Envoy's own features get wrong. response-repairs.ts makes the filter, and says
-- what is wrong with each.
--
-- Filter context, each field optional: `cors` asks for `Vary: Origin`, `cookie` names the session cookie to mark Secure
-- over HTTPS, and `port` is the port to drop from a redirect's Location. `dropSlash` drops a slash from its end.

local METADATA = "postern.response_repairs"

local function varyByOrigin(headers)
  local vary = headers:get("vary") or ""
  for name in vary:lower():gmatch("[^%s,]+") do
    if name == "origin" or name == "*" then return end
  end
  headers:replace("vary", vary == "" and "Origin" or vary .. ", Origin")
end

-- Envoy cannot edit one line of a repeated header, so all the Set-Cookie lines are written anew.
local function markCookieSecure(headers, name)
  local cookies, isSet = {}, false
  for index = 1, headers:getNumValues("set-cookie") do
    local cookie = headers:getAtIndex("set-cookie", index - 1)
    if cookie:sub(1, #name + 1) == name .. "=" then
      cookie = cookie .. "; Secure"
      isSet = true
    end
    cookies[index] = cookie
  end
  if not isSet then return end
  headers:remove("set-cookie")
  for _, cookie in ipairs(cookies) do
    headers:add("set-cookie", cookie)
  end
end

local function dropLocationPort(headers, port)
  local origin, path = (headers:get("location") or ""):match("^(%a+://[^/]*):" .. port .. "(/.*)$")
  if origin then headers:replace("location", origin .. path) end
end

local function dropLocationSlash(headers)
  local withoutSlash = (headers:get("location") or ""):match("^([^?]+)/$")
  if withoutSlash then headers:replace("location", withoutSlash) end
end

-- The request's headers are out of reach once the response comes, so its scheme is noted in metadata.
function envoy_on_request(handle)
  if handle:filterContext():get("cookie") and handle:headers():get("x-forwarded-proto") == "https" then
    handle:streamInfo():dynamicMetadata():set(METADATA, "https", true)
  end
end

function envoy_on_response(handle)
  local context = handle:filterContext()
  local cookie, port = context:get("cookie"), context:get("port")
  if context:get("cors") then varyByOrigin(handle:headers()) end
  if cookie and handle:streamInfo():dynamicMetadata():get(METADATA) then
    markCookieSecure(handle:headers(), cookie)
  end
  if port then dropLocationPort(handle:headers(), port) end
  if context:get("dropSlash") then dropLocationSlash(handle:headers()) end
end
