-- Fills in a template: a list of texts, of {value = NAME} for a value of the request, and of {header = NAME}.
-- This file is put before the filter scripts that call its function, which they can do only while they have the
-- request.

local function percentEncode(text)
  return (text:gsub("[^%w._~-]", function(char) return string.format("%%%02X", char:byte()) end))
end

local function requestValue(handle, name)
  local headers = handle:headers()
  local uri, host = headers:get(":path"), headers:get(":authority")
  if name == "URI" then return uri end
  if name == "EscapedURI" then return percentEncode(uri) end
  if name == "Path" then return uri:match("^[^?]*") end
  if name == "Query" then return uri:match("%?(.*)") end
  if name == "Host" then return host end
  if name == "Hostname" then return (host:gsub(":%d*$", "")) end
  if name == "Method" then return headers:get(":method") end
  if name == "Scheme" then return headers:get("x-forwarded-proto") end
  if name == "RequestID" then return headers:get("x-request-id") end
  -- What is left is ClientAddress. Envoy gives it with a port, and an IPv6 address in brackets.
  local address = handle:streamInfo():downstreamRemoteAddress()
  return address:match("^%[(.*)%]") or address:match("^[^:]*")
end

-- selene: allow(unused_variable)
local function fillTemplate(handle, template)
  local texts = {}
  for index, part in ipairs(template) do
    if type(part) == "string" then
      texts[index] = part
    elseif part.header then
      texts[index] = handle:headers():get(part.header) or ""
    else
      texts[index] = requestValue(handle, part.value) or ""
    end
  end
  return table.concat(texts)
end
