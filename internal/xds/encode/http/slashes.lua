-- Decodes escaped slashes in a request's path, or merges repeated ones, and has Envoy match the route again.
-- slashes.ts makes the filter.
--
-- Filter context: `decode` and `merge`, which say what to do.

function envoy_on_request(handle)
  local context = handle:filterContext()
  local path, query = handle:headers():get(":path"):match("^([^?]*)(.*)$")
  if context:get("decode") then path = path:gsub("%%2[fF]", "/"):gsub("%%5[cC]", "/") end
  if context:get("merge") then path = path:gsub("//+", "/") end

  -- Decoding can bring out a dot segment, which nothing would resolve. Such a path stays as it is, and so gets 400.
  local hasDotSegment = (path .. "/"):find("/%.%.?[/;]")
  if hasDotSegment then return end
  handle:headers():replace(":path", path .. query)
  handle:clearRouteCache()
end
