-- The `forwardAuth` access rule: asks a server whether a request may pass. A 2xx lets it pass, with the server's identity
-- headers. A 401 may become a redirect to sign in, and any other answer goes to the client.
-- forward-auth.ts makes the filter, and puts the files that define `isScriptRequest`, `fillTemplate`, `consentAs`
-- and `recordUser` before this one.
--
-- Filter context: `server` {backend, host, path}, `identity`, the headers to copy from the answer, and an optional `signIn` URL.
-- `userHeaders` are those of `identity` that may name the user.
-- Optional too are `method`, `strict`, `headers` {name, template}, and the templates `host`, `path` and
-- `signInLocation`.
--# selene: allow(undefined_variable)

local CLIENT_HEADER = "x-postern-client"
-- Lists the headers to keep from the server, such as credentials that another rule has checked.
local CONSUMED_HEADER = "x-postern-consumed"

-- The client's own headers, each as a list of its values.
local function clientHeaders(headers)
  local copied = {}
  for name, value in pairs(headers) do
    if name:sub(1, 1) ~= ":" and not name:find("^x%-postern%-") and not name:find("^x%-envoy%-") then
      copied[name] = copied[name] or {}
      table.insert(copied[name], value)
    end
  end
  for name in (headers:get(CONSUMED_HEADER) or ""):gmatch("[^,]+") do
    copied[name] = nil
  end
  copied["content-length"], copied["content-type"] = nil, nil
  return copied
end

-- The headers of the request to the server. They describe the client's request in each of the ways that such servers read.
local function checkRequest(headers, server, url)
  local method, path, client = headers:get(":method"), headers:get(":path"), headers:get(CLIENT_HEADER)
  local request = clientHeaders(headers)
  for name, value in pairs({
    [":method"] = "GET", [":authority"] = server.host, [":path"] = server.path,
    ["x-forwarded-method"] = method, ["x-forwarded-host"] = headers:get(":authority"), ["x-forwarded-uri"] = path,
    ["x-forwarded-for"] = client, ["x-real-ip"] = client,
    ["x-original-method"] = method, ["x-original-uri"] = path, ["x-original-url"] = url, ["x-auth-request-redirect"] = url,
  }) do
    request[name] = value
  end
  return request
end

-- Applies what the policy says of the request to the server.
local function customize(handle, context, request)
  request[":method"] = context:get("method") or request[":method"]
  if context:get("host") then
    request[":authority"] = fillTemplate(handle, context:get("host"))
    request[":path"] = fillTemplate(handle, context:get("path"))
  end
  for _, header in ipairs(context:get("headers") or {}) do
    local value = fillTemplate(handle, header.template)
    request[header.name] = value ~= "" and value or nil
  end
  return request
end

local function firstValue(answer, names)
  for _, name in ipairs(names) do
    if answer[name] and answer[name] ~= "" then return answer[name] end
  end
end

local function withReturnUrl(signInUrl, url)
  local separator = signInUrl:find("?", 1, true) and "&" or "?"
  return signInUrl .. separator .. "rd=" .. percentEncode(url)
end

local function redirect(handle, answer, location)
  handle:respond({[":status"] = "302", location = location, ["set-cookie"] = answer["set-cookie"]}, nil)
end

local function denyStrictly(handle, answer)
  local status = answer[":status"]
  if status ~= "401" and status ~= "403" then return handle:respond({[":status"] = "500"}, nil) end
  handle:respond({[":status"] = status, ["www-authenticate"] = answer["www-authenticate"]}, nil)
end

local function deny(handle, answer, body)
  local response = {[":status"] = answer[":status"]}
  for _, name in ipairs({"content-type", "content-encoding", "location", "retry-after", "set-cookie", "www-authenticate"}) do
    response[name] = answer[name]
  end
  handle:respond(response, body)
end

function envoy_on_request(handle)
  -- These two objects are invalid once the script has waited for the server, so they are read first.
  local context, headers = handle:filterContext(), handle:headers()
  local server, signInUrl, identityHeaders = context:get("server"), context:get("signIn"), context:get("identity")
  local url = headers:get("x-forwarded-proto") .. "://" .. headers:get(":authority") .. headers:get(":path")

  local isStrict, userHeaders = context:get("strict"), context:get("userHeaders")
  local signInLocation = context:get("signInLocation") and fillTemplate(handle, context:get("signInLocation"))
  local request = customize(handle, context, checkRequest(headers, server, url))
  local options = {timeout_ms = 10000, return_duplicate_headers = true, send_xff = false}
  local answer, body = handle:httpCall(server.backend, request, nil, options)
  local status = answer[":status"]
  if status:sub(1, 1) == "2" then
    recordUser(handle, firstValue(answer, userHeaders))
    consentAs(handle, "forwardAuth", answer, identityHeaders)
  elseif status == "401" and signInUrl and not isScriptRequest(handle:headers()) then
    redirect(handle, answer, withReturnUrl(signInUrl, url))
  elseif status == "401" and signInLocation then
    redirect(handle, answer, signInLocation)
  elseif isStrict then
    denyStrictly(handle, answer)
  else
    deny(handle, answer, body)
  end
end
