-- Answers every request with 500. It takes the place of a rate limit that a proxy has rejected, so that the limit fails
-- closed (limiter.ts). entry-and-exit.ts makes the filter.

function envoy_on_request(handle)
  handle:respond({[":status"] = "500"}, nil)
end
