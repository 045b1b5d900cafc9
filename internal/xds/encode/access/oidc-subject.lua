-- Records the subject of a login's ID token as the user, for a policy that needs no claims and so has no keys to verify
-- the token with. It needs no signature: the proxy got it from the provider itself, and the session's HMAC covers it.
-- oidc-session.ts makes the filter, and puts verified-user.lua and base64.lua before this file.
--# selene: allow(undefined_variable)

local ID_TOKEN_HEADER = "x-postern-id-token"

-- Returns the text of the top-level field "sub" of a JSON object. Any escape but that of a slash stays as it is.
local function subjectIn(json)
  local plain = json:gsub("\\(.)", {['"'] = "\\u0022", ["/"] = "/"})
  local depth, previous = 0, nil
  for between, text in plain:gmatch('([^"]*)"([^"]*)"') do
    depth = depth + select(2, between:gsub("{", "")) - select(2, between:gsub("}", ""))
    if depth == 1 and previous == "sub" and between:find("^%s*:%s*$") then return (text:gsub("%c", "?")) end
    previous = text
  end
end

function envoy_on_request(handle)
  local payload = (handle:headers():get(ID_TOKEN_HEADER) or ""):match("%.([%w_-]+)%.")
  if payload then recordUser(handle, subjectIn(decodeBase64(payload))) end
end
