-- The last filter of a credential store, which only a request with a valid password or API key reaches. It answers 200,
-- with the client's identity in the header that the asking policy names. credential-store.ts makes the filter.

-- Names the policy's identity header.
local IDENTITY_IN_HEADER = "x-postern-identity-in"
-- Where the store's own filter has written the identity. The answer has it too, for the access log.
local USER_HEADER = "x-postern-user"

function envoy_on_request(handle)
  local headers = handle:headers()
  local answer = {[":status"] = "200", [USER_HEADER] = headers:get(USER_HEADER)}
  local identityHeader = headers:get(IDENTITY_IN_HEADER)
  if identityHeader then answer[identityHeader] = headers:get(USER_HEADER) end
  handle:respond(answer, nil)
end
