-- Removes headers from a request before the first ExternalAuth server is asked about it. external-auth.ts makes the filter.
-- The script must never wait, or the composite filter that holds it would skip the check that follows it.
--
-- Filter context: `names`, the headers to remove.

function envoy_on_request(handle)
  for _, name in ipairs(handle:filterContext():get("names")) do
    handle:headers():remove(name)
  end
end
