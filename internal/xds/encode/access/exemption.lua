-- Marks a request for one of a policy's exempt paths, so that the policy's inline IP list and rate limits let it through.
-- exemption.ts makes the filter, and puts exempt-paths.lua before this file.
--
-- Filter context: `policy` is the policy's name, and `limits` lists the headers that select its rate
-- limits. `rewritten` is set if the route rewrites the path, and `closed` if every other request is to get 500.
-- exempt-paths.lua reads the rest.

local EXEMPT_METADATA = "postern.exempt"

function envoy_on_request(handle)
  local context = handle:filterContext()
  if not isExempt(handle:headers(), context, context:get("rewritten")) then
    if context:get("closed") then handle:respond({[":status"] = "500"}, nil) end
    return
  end
  handle:streamInfo():dynamicMetadata():set(EXEMPT_METADATA, context:get("policy"), true)
  for _, name in ipairs(context:get("limits")) do
    handle:headers():remove(name)
  end
end
