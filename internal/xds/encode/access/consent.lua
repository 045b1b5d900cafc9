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

-- The same, with the identity that a server's answer gives. Any other identity header is the client's own, and goes.
-- selene: allow(unused_variable)
local function consentAs(handle, script, answer, identityHeaders)
  local headers = handle:headers()
  for _, name in ipairs(identityHeaders) do
    local value = answer[name]
    -- A repeated header comes as a list.
    if type(value) == "table" then value = table.concat(value, ",") end
    if value then
      headers:replace(name, value)
    else
      headers:remove(name)
    end
  end
  recordConsent(handle, script, answer["set-cookie"])
end
