-- Checks a user's password by HTTP Basic authentication, with the help of the policy service.
-- basic-auth.ts makes the filter, and puts consent.lua, verified-user.lua and base64.lua before this file.
--
-- Filter context: `hashes`, an htpasswd file with a line break at each end, `challenge` for WWW-Authenticate, an
-- optional `identity` header, the `service`'s cluster, the policy's `namespace`, and the `serviceToken`.
--# selene: allow(undefined_variable)

local MAX_CREDENTIALS_LENGTH = 2048

-- Returns the user's name and password, or nil.
local function credentialsIn(authorization)
  if not authorization or #authorization > MAX_CREDENTIALS_LENGTH then return nil end
  local encoded = authorization:match("^[Bb][Aa][Ss][Ii][Cc] +([%w+/]+=?=?)$")
  if encoded then return decodeBase64(encoded):match("^([^:%c]+):(.*)$") end
end

local function hashOf(hashes, user)
  local _, last = hashes:find("\n" .. user .. ":", 1, true)
  return last and hashes:match("^[^\n]*", last + 1)
end

function envoy_on_request(handle)
  -- The context is invalid once the script has waited for the service, so it is read first.
  local context = handle:filterContext()
  local unauthorized = {[":status"] = "401", ["www-authenticate"] = context:get("challenge")}
  local identityHeader = context:get("identity")
  local user, password = credentialsIn(handle:headers():get("authorization"))
  local hash = user and hashOf(context:get("hashes"), user)
  if not hash then return handle:respond(unauthorized, nil) end

  local answer = handle:httpCall(context:get("service"), {
    [":method"] = "GET", [":authority"] = "policy-service", [":path"] = "/password",
    -- A pod of the service may be stopping, and another can answer as well.
    ["x-envoy-retry-on"] = "connect-failure,reset", ["x-envoy-max-retries"] = "2",
    authorization = "Bearer " .. context:get("serviceToken"),
    ["x-namespace"] = context:get("namespace"), ["x-hash"] = hash, ["x-password"] = handle:base64Escape(password),
  }, nil, {timeout_ms = 10000, send_xff = false})
  if answer[":status"] == "401" then return handle:respond(unauthorized, nil) end
  if answer[":status"] ~= "204" then return handle:respond({[":status"] = "500"}, nil) end
  if identityHeader then handle:headers():replace(identityHeader, user) end
  recordUser(handle, user)
  recordConsent(handle, "basicAuth")
end
