-- The first and the last filter of an access listener, the internal listener that ext_authz asks whether a request passes
-- a policy's access rules. The first strips identity headers that the client sent, and admits exempt paths at once.
-- The last admits a request that every rule has let through. entry-and-exit.ts makes both filters of this one script.
--
-- Filter context: both have `identity`, the policy's identity headers. Only the first has `exempt`, the path prefixes that
-- need no check, and `loginPaths`, which are never exempt. The last has `asks`, set if the policy has forward auth.

local CLIENT_HEADER = "x-postern-client"
-- If the route rewrites the path, the length of the prefix that it replaces.
local REWRITTEN_HEADER = "x-postern-rewritten"
-- The client's scheme. It is sent only if the policy is for HTTPS alone.
local SCHEME_HEADER = "x-postern-scheme"
-- In the answer, names the headers that ext_authz is to take out of the client's request.
local TO_REMOVE_HEADER = "x-envoy-auth-headers-to-remove"
-- Where forward-auth.lua records that its server allowed the request.
local FORWARD_AUTH_METADATA = "postern.forward_auth"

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

-- Whether the rest of a path, after an exempt prefix, could lead a backend out of that prefix. Two dots beside an escape or
-- a semicolon could. So could dots that are escaped twice, or in overlong UTF-8.
local function mayLeavePrefix(rest)
  -- A twice-escaped dot (%252e), an overlong UTF-8 lead byte (%c0, %c1), or a %u escape.
  local hidesDots = rest:find("%%25[25]*2[eE]") or rest:find("%%[25]*[cC][01]") or rest:find("%%[25]*[uU]")
  return hidesDots or (rest:find("..", 1, true) and rest:find("[%%;]"))
end

local function isUnder(path, prefix)
  if path:sub(1, #prefix) ~= prefix then return false end
  local rest = path:sub(#prefix + 1)
  return rest == "" or (rest:find("^/") and not mayLeavePrefix(rest))
end

local function isExempt(headers, context)
  local path = headers:get(":path"):match("^[^?]*")
  for _, loginPath in ipairs(context:get("loginPaths")) do
    if path == loginPath then return false end
  end
  local rewritten = headers:get(REWRITTEN_HEADER)
  for _, prefix in ipairs(context:get("exempt")) do
    -- A prefix that the rewrite replaces whole says nothing of the path that the backend gets.
    local outlastsRewrite = not rewritten or #prefix > tonumber(rewritten)
    if outlastsRewrite and isUnder(path, prefix) then return true end
  end
  return false
end

local function onEntry(handle, context)
  local headers = handle:headers()
  -- A load balancer may name an IPv4 client in its IPv4-mapped form, which is turned into the plain one here.
  local client = headers:get(CLIENT_HEADER):gsub("^::ffff:(%d+%.)", "%1")
  headers:replace(CLIENT_HEADER, client)

  local exempt = isExempt(headers, context)
  for _, name in ipairs(context:get("identity")) do
    -- Authorization and Cookie carry credentials as well, so they stay for the rules' filters to check.
    if exempt or (name ~= "authorization" and name ~= "cookie") then headers:remove(name) end
  end
  if exempt then
    admit(handle)
  elseif headers:get(SCHEME_HEADER) == "http" then
    handle:respond({[":status"] = "403", ["content-type"] = "text/plain"}, "This needs credentials, so it is served only over HTTPS.")
  end
end

local function onExit(handle, context)
  local consent = handle:streamInfo():dynamicMetadata():get(FORWARD_AUTH_METADATA)
  -- Envoy goes on after a script that fails, so forward auth must have recorded an approval. Without one, this filter
  -- does not answer, and the request reaches the listener's only route, which answers 500.
  if context:get("asks") and not consent then return end
  admit(handle, consent and consent.cookies)
end

function envoy_on_request(handle)
  local context = handle:filterContext()
  if context:get("exempt") then
    onEntry(handle, context)
  else
    onExit(handle, context)
  end
end
