-- Answers every request with the `status` of its filter context. It takes the place of rules that cannot be used, so
-- that they fail closed. entry-and-exit.ts makes the filter.

function envoy_on_request(handle)
  handle:respond({[":status"] = handle:filterContext():get("status")}, nil)
end
