-- Refuses plain HTTP before a policy's inline rules ask for credentials. route-filters.ts makes the filter.

local HTTPS_ONLY_MESSAGE = "This needs credentials, so it is served only over HTTPS."

function envoy_on_request(handle)
  if handle:headers():get("x-forwarded-proto") == "http" then
    handle:respond({[":status"] = "403", ["content-type"] = "text/plain"}, HTTPS_ONLY_MESSAGE)
  end
end
