-- The first filter of a credential store: an internal listener that checks passwords or API keys for several policies.
-- What differs between those policies comes in headers. This script copies the API key to the one header that the store's
-- filter reads, and gives a 401 the policy's own WWW-Authenticate. credential-store.ts makes the filter.

-- Names the header in which the policy's clients send their API key.
local KEY_IN_HEADER = "x-postern-key-in"
-- Where the store's own filter reads the key.
local STORE_KEY_HEADER = "x-postern-key"
-- Holds the policy's WWW-Authenticate.
local CHALLENGE_HEADER = "x-postern-challenge"
local METADATA = "postern.store"

function envoy_on_request(handle)
  local headers = handle:headers()
  local keyHeader, challenge = headers:get(KEY_IN_HEADER), headers:get(CHALLENGE_HEADER)
  if keyHeader then headers:replace(STORE_KEY_HEADER, headers:get(keyHeader) or "") end
  if challenge then handle:streamInfo():dynamicMetadata():set(METADATA, "challenge", challenge) end
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local saved = handle:streamInfo():dynamicMetadata():get(METADATA)
  if saved and headers:get(":status") == "401" then
    headers:replace("www-authenticate", saved.challenge)
  end
end
