-- Gives a response the headers RateLimit-Limit, RateLimit-Remaining and RateLimit-Reset, for the shared limit that has
-- the least left. If the response has such headers already, from the backend or from a narrower policy, they stay unless
-- one of these limits has less left. shared-limit.ts makes the filter.

-- Holds "LIMIT REMAINING RESET", once for each limit.
local LIMIT_STATE_HEADER = "x-postern-rate-limit"

function envoy_on_response(handle)
  local headers = handle:headers()
  local states = headers:get(LIMIT_STATE_HEADER)
  if not states then return end
  headers:remove(LIMIT_STATE_HEADER)

  local least = tonumber(headers:get("ratelimit-remaining") or "") or math.huge
  local longest = tonumber(headers:get("ratelimit-reset") or "") or 0
  for limit, remaining, reset in states:gmatch("(%d+) (%d+) (%d+)") do
    if tonumber(remaining) < least or (tonumber(remaining) == least and tonumber(reset) > longest) then
      least, longest = tonumber(remaining), tonumber(reset)
      headers:replace("ratelimit-limit", limit)
      headers:replace("ratelimit-remaining", remaining)
      headers:replace("ratelimit-reset", reset)
    end
  end
end
