-- Adds a TrafficPolicy's CORS headers to the responses for an allowed origin, and answers its OPTIONS requests.
-- response-changes.ts makes the filter.
--
-- Filter context: `origins`, in lower case, and `headers`, the other headers by name.

local METADATA = "postern.cors"

-- Returns the value for Access-Control-Allow-Origin, or nil if the request's origin is not allowed.
local function allowedOrigin(origins, origin)
  if origins[1] == "*" then return "*" end
  if not origin then return nil end
  local exact = origin:lower()
  local underWildcard = exact:gsub("://[%w-]+%.", "://*.", 1)
  for _, allowed in ipairs(origins) do
    if allowed == exact or allowed == underWildcard then return origin end
  end
end

local function corsHeaders(context, origin)
  local headers = context:get("headers") or {}
  headers["access-control-allow-origin"] = origin
  return headers
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local origin = allowedOrigin(context:get("origins"), headers:get("origin"))
  if not origin then return end
  if headers:get(":method") ~= "OPTIONS" then
    return handle:streamInfo():dynamicMetadata():set(METADATA, "origin", origin)
  end
  local answer = corsHeaders(context, origin)
  answer[":status"] = "204"
  handle:respond(answer, nil)
end

function envoy_on_response(handle)
  local context, headers = handle:filterContext(), handle:headers()
  -- Without this, a cache would give one site another's answer.
  if context:get("origins")[1] ~= "*" then headers:add("vary", "Origin") end
  local noted = handle:streamInfo():dynamicMetadata():get(METADATA)
  if not noted then return end
  for name, value in pairs(corsHeaders(context, noted.origin)) do
    headers:replace(name, value)
  end
end
