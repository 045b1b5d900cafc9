-- Runs in the cluster of an ExternalAuth server, between Envoy's ext_authz filter and that server. It corrects the
-- scheme of the check request, and which headers of the answer reach the backend. auth-server.ts makes the filter.
--
-- Filter context: `scheme`, that of the connection to the server.

-- In the check request, lists the headers that the server may set.
local LISTED_HEADER = "x-postern-listed"
-- In the answer, names the headers that ext_authz is to take out of the client's request.
local TO_REMOVE_HEADER = "x-envoy-auth-headers-to-remove"

function envoy_on_request(handle)
  local headers = handle:headers()
  handle:streamInfo():dynamicMetadata():set("postern", "listed", headers:get(LISTED_HEADER) or "")
  headers:remove(LISTED_HEADER)
  headers:replace(":scheme", handle:filterContext():get("scheme"))
end

function envoy_on_response(handle)
  local headers = handle:headers()
  -- The Gateway API forbids copying a header that the answer's Connection names, and ext_authz would.
  for name in (headers:get("connection") or ""):gmatch("[^%s,:]+") do
    headers:remove(name)
  end
  if headers:get(":status") ~= "200" then return end

  -- Where the server does not set a header that it may, the client's own value must not pass for the server's.
  local listed = handle:streamInfo():dynamicMetadata():get("postern").listed
  for name in listed:gmatch("[^,]+") do
    if not headers:get(name) then headers:add(TO_REMOVE_HEADER, name) end
  end
end
