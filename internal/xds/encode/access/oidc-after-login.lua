-- Runs after an `oidc` rule has let a request through, and keeps the login's tokens from later filters. Envoy's OAuth2
-- filter decrypts the request's cookies in place, so this puts back those that belong to no login, which
-- oidc-before-login.lua saved. oidc-session.ts makes the filter.

local SESSION_METADATA = "postern.session"
local ID_TOKEN_HEADER = "x-postern-id-token"

function envoy_on_request(handle)
  local headers = handle:headers()
  local otherCookies = handle:streamInfo():dynamicMetadata():get(SESSION_METADATA).others
  headers:remove(ID_TOKEN_HEADER)
  if otherCookies == "" then
    headers:remove("cookie")
  else
    headers:replace("cookie", otherCookies)
  end
end
