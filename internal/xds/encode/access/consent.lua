-- Records that a script has let a request pass. Envoy lets a request go on after a script that fails, so the last
-- filter of an access listener (entry-and-exit.lua) admits it only if every script that decides has recorded this.
-- This file is put before those scripts.

local CONSENT_METADATA = "postern.consent"

-- `cookies` are for the client, if a server has set any.
-- selene: allow(unused_variable)
local function recordConsent(handle, script, cookies)
  local metadata = handle:streamInfo():dynamicMetadata()
  metadata:set(CONSENT_METADATA, script, true)
  if cookies then metadata:set(CONSENT_METADATA, "cookies", cookies) end
end
