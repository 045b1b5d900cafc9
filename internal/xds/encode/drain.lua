-- Drains a proxy pod before it stops. The pod's preStop hook sends a request to Envoy itself, and this script holds
-- that request open until the drain is over. drain.ts makes the filter.
--
-- Filter context: `secret`, which the request must carry, and `delaySeconds` and `timeSeconds` of the ProxyConfig.

local DRAIN_HEADER = "x-postern-drain"
local ADMIN_CLUSTER = "admin"
-- This cluster answers after PAUSE_SECONDS. A call to it is a script's only way to sleep.
local PAUSE_CLUSTER = "pause"
local PAUSE_SECONDS = 0.25

-- Regular expressions for the gauges of HTTP requests in flight, and of the connections of TCP and TLS routes.
local ACTIVE_REQUESTS = "^http\\.https?-\\d+\\.downstream_rq_active$"
local ACTIVE_CONNECTIONS = "^cluster\\.[^.]+/\\d+/tcp[^.]*\\.upstream_cx_active$"

local function call(handle, cluster, method, path)
  local headers = {[":method"] = method, [":path"] = path, [":authority"] = cluster}
  local _, body = handle:httpCall(cluster, headers, "", 5000)
  return body or ""
end

local function pause(handle)
  call(handle, PAUSE_CLUSTER, "GET", "/")
end

local function percentEncoded(character)
  return string.format("%%%02X", character:byte())
end

local function hasTrafficInFlight(handle)
  local filter = (ACTIVE_REQUESTS .. "|" .. ACTIVE_CONNECTIONS):gsub("[^%w._*-]", percentEncoded)
  local gauges = call(handle, ADMIN_CLUSTER, "GET", "/stats?filter=" .. filter)
  return gauges:find(": [1-9]")
end

function envoy_on_request(handle)
  local context = handle:filterContext()
  local givenSecret = handle:headers():get(DRAIN_HEADER)
  if not givenSecret or givenSecret ~= context:get("secret") then return end
  local delaySeconds, timeSeconds = context:get("delaySeconds"), context:get("timeSeconds")

  -- From here the health check fails and each response closes its connection, but new connections are still served.
  call(handle, ADMIN_CLUSTER, "POST", "/healthcheck/fail")
  for _ = 1, delaySeconds / PAUSE_SECONDS do
    pause(handle)
  end

  for _ = 1, timeSeconds / PAUSE_SECONDS do
    if not hasTrafficInFlight(handle) then break end
    pause(handle)
  end
  handle:respond({[":status"] = "200"}, "drained")
end
