-- Records the user that a script has verified, for the access log and for rate limits. This file is put before those
-- scripts. verified-user.ts explains the rest.

local USER_METADATA = "envoy.filters.http.ext_authz"
local USER_HEADER = "x-postern-user"

-- selene: allow(unused_variable)
local function recordUser(handle, user)
  if type(user) ~= "string" or user == "" then return end
  handle:streamInfo():dynamicMetadata():set(USER_METADATA, USER_HEADER, user)
end
