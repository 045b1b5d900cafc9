-- Judges the certificate that a client showed, from the headers in which the route describes the connection.
-- client-certificate.ts makes the filter, and puts consent.lua and verified-user.lua before this file.
--
-- Filter context: `tag`, which is in the name of each filter chain that verifies by this rule's CAs, `optional`, and
-- perhaps `errorUrl`. `result`, `subject`, `issuer` and `certificate` name the headers for the backend, where those are
-- wanted.
--# selene: allow(undefined_variable)

local function connection(headers, name)
  local value = headers:get("x-postern-tls-" .. name)
  if value ~= "" and value ~= "-" then return value end
end

local function withoutPortAndDot(host)
  return (host:lower():gsub(":%d*$", ""):gsub("%.$", ""))
end

local function refuse(handle, status, message)
  handle:respond({[":status"] = status, ["content-type"] = "text/plain"}, message)
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  if not connection(headers, "version") then
    return refuse(handle, "403", "This needs a client certificate, so it is served only over HTTPS.")
  end

  local isForHost = withoutPortAndDot(connection(headers, "name") or "") == withoutPortAndDot(headers:get(":authority"))
  if not isForHost or not (connection(headers, "chain") or ""):find(context:get("tag"), 1, true) then
    return refuse(handle, "421", "This needs a connection that was made for its hostname.")
  end

  local isValid = connection(headers, "valid") == "true"
  local isAbsent = not connection(headers, "certificate")
  if not isValid and not (isAbsent and context:get("optional")) then
    local errorUrl = context:get("errorUrl")
    if errorUrl then return handle:respond({[":status"] = "302", location = errorUrl}, nil) end
    local message = isAbsent and "This needs a client certificate." or "The client certificate is not valid."
    return refuse(handle, "400", message)
  end

  for _, part in ipairs({"subject", "issuer", "certificate"}) do
    local value = connection(headers, part)
    if value and context:get(part) then headers:replace(context:get(part), value) end
  end
  if context:get("result") then headers:replace(context:get("result"), isValid and "SUCCESS" or "NONE") end
  if isValid then recordUser(handle, connection(headers, "subject")) end
  recordConsent(handle, "clientCertificate")
end
