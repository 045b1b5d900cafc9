-- Changes a response's status to 503 when a retry budget denied the retry, as the Gateway API requires.
-- Envoy tells of that only by the response flag UO (upstream overflow). A script cannot read the flags, so the route
-- copies them into a header, which is removed here. retry-budget.ts makes the filter.

local FLAGS_HEADER = "x-postern-flags"

function envoy_on_response(handle)
  local headers = handle:headers()
  local flags = headers:get(FLAGS_HEADER) or ""
  if flags:find("UO") then headers:replace(":status", "503") end
  headers:remove(FLAGS_HEADER)
end
