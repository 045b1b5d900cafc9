-- The first and the last filter of an access listener, the internal listener that ext_authz asks whether a request passes
-- a policy's access rules. The first strips identity headers that the client sent, and admits exempt paths at once.
-- The last admits a request that every rule has let through. entry-and-exit.ts makes both filters of this one script.
--
-- Filter context: both have `identity`, the policy's identity headers. Only the first has `exempt` and `loginPaths`,
-- for exempt-paths.lua. The last has `asks`, the scripts that must have recorded their consent (consent.lua).

local CLIENT_HEADER = "x-postern-client"
-- If the route rewrites the path, the length of the prefix that it replaces.
local REWRITTEN_HEADER = "x-postern-rewritten"
-- The client's scheme. It is sent only if the policy is for HTTPS alone.
local SCHEME_HEADER = "x-postern-scheme"
-- In the answer, names the headers that ext_authz is to take out of the client's request.
local TO_REMOVE_HEADER = "x-envoy-auth-headers-to-remove"
local CONSENT_METADATA = "postern.consent"
local HTTPS_ONLY_MESSAGE = "This needs credentials, so it is served only over HTTPS."

-- Answers 200, with the identity headers to set and those to remove.
local function admit(handle, cookies)
  local answer = {[":status"] = "200", ["set-cookie"] = cookies}
  local absent = {}
  for _, name in ipairs(handle:filterContext():get("identity")) do
    local value = handle:headers():get(name)
    if value and value ~= "" then
      answer[name] = value
    else
      table.insert(absent, name)
    end
  end
  answer[TO_REMOVE_HEADER] = table.concat(absent, ",")
  handle:respond(answer, nil)
end

local function onEntry(handle, context)
  local headers = handle:headers()
  -- A load balancer may name an IPv4 client in its IPv4-mapped form, which is turned into the plain one here.
  local client = headers:get(CLIENT_HEADER):gsub("^::ffff:(%d+%.)", "%1")
  headers:replace(CLIENT_HEADER, client)

  local exempt = isExempt(headers, context, tonumber(headers:get(REWRITTEN_HEADER) or ""))
  for _, name in ipairs(context:get("identity")) do
    -- Authorization and Cookie carry credentials as well, so they stay for the rules' filters to check.
    if exempt or (name ~= "authorization" and name ~= "cookie") then headers:remove(name) end
  end
  if exempt then
    admit(handle)
  elseif headers:get(SCHEME_HEADER) == "http" then
    handle:respond({[":status"] = "403", ["content-type"] = "text/plain"}, HTTPS_ONLY_MESSAGE)
  end
end

local function onExit(handle, context)
  local consent = handle:streamInfo():dynamicMetadata():get(CONSENT_METADATA) or {}
  -- Envoy goes on after a script that fails, so each script must have recorded an approval. Without one, this filter
  -- does not answer, and the request reaches the listener's only route, which answers 500.
  for _, script in ipairs(context:get("asks")) do
    if not consent[script] then return end
  end
  admit(handle, consent.cookies)
end

function envoy_on_request(handle)
  local context = handle:filterContext()
  if context:get("exempt") then
    onEntry(handle, context)
  else
    onExit(handle, context)
  end
end
