-- Asks several access listeners about a request, and lets it pass as soon as one of them does. If none does, the client
-- gets the most useful refusal: one that asks for credentials or redirects to a login, and otherwise the last.
-- alternatives.ts makes the filter, and puts consent.lua and verified-user.lua before this file.
--
-- Filter context: `listeners`, the names of their clusters, and `identity`, the policy's identity headers.
--# selene: allow(undefined_variable)

local function copyOf(headers)
  local copy = {}
  for name, value in pairs(headers) do
    if name:sub(1, 1) == ":" then
      copy[name] = value
    else
      copy[name] = copy[name] or {}
      table.insert(copy[name], value)
    end
  end
  return copy
end

function envoy_on_request(handle)
  local context = handle:filterContext()
  local listeners, identityHeaders = context:get("listeners"), context:get("identity")
  local request = copyOf(handle:headers())
  local refusal, refusalBody
  for _, listener in ipairs(listeners) do
    local options = {timeout_ms = 15000, return_duplicate_headers = true, send_xff = false}
    local answer, body = handle:httpCall(listener, request, nil, options)
    recordUser(handle, answer[USER_HEADER])
    if answer[":status"] == "200" then return consentAs(handle, "alternatives", answer, identityHeaders) end
    local isChallenge = refusal and (refusal[":status"] == "401" or refusal[":status"] == "302")
    if not isChallenge or answer[":status"] == "302" then refusal, refusalBody = answer, body end
  end

  local response = {[":status"] = refusal[":status"]}
  local passedOn = {"content-type", "content-encoding", "location", "retry-after", "set-cookie", "www-authenticate"}
  for _, name in ipairs(passedOn) do
    response[name] = refusal[name]
  end
  handle:respond(response, refusalBody)
end
