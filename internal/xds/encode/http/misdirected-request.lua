-- Runs for a host that belongs to another, more specific HTTPS listener than the one that took the connection.
-- It answers 421 Misdirected Request, unless the connection's SNI is that very host. Then the connection only predates
-- the other listener, so the request is served and the connection drained. misdirected-request.ts makes the filter.

function envoy_on_request(handle)
  -- A port and a final dot are no part of the comparison.
  local host = handle:headers():get(":authority"):lower():gsub(":[^:]*$", ""):gsub("%.$", "")
  local serverName = handle:streamInfo():requestedServerName():gsub("%.$", "")
  if host ~= serverName then return handle:respond({[":status"] = "421"}, nil) end
  handle:streamInfo():drainConnectionUponCompletion()
end
