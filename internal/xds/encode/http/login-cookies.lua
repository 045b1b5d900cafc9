-- Takes the cookies of every OIDC login out of a request, so that no server can see them and replay them.
-- They are kept in metadata, from where they are sent to the login's access listener. login-cookies.ts makes the filter.

local LOGIN_COOKIES_METADATA = "postern.login_cookies"
local COOKIE_KINDS = {Access = true, ID = true, Refresh = true, HMAC = true, Expires = true, Nonce = true, Verifier = true}

-- A login's cookie is named "Postern", its kind, a dash and eight hexadecimal digits. More may follow those.
local function isLoginCookie(cookie)
  local kind = cookie:match("^Postern(%a+)%-%x%x%x%x%x%x%x%x[.=_-]")
  return COOKIE_KINDS[kind]
end

function envoy_on_request(handle)
  local headers = handle:headers()
  local loginCookies, otherCookies = {}, {}
  for index = 0, headers:getNumValues("cookie") - 1 do
    for cookie in headers:getAtIndex("cookie", index):gmatch("[^;%s][^;]*") do
      table.insert(isLoginCookie(cookie) and loginCookies or otherCookies, cookie)
    end
  end
  if #loginCookies == 0 then return end

  if #otherCookies == 0 then
    headers:remove("cookie")
  else
    headers:replace("cookie", table.concat(otherCookies, "; "))
  end
  handle:streamInfo():dynamicMetadata():set(LOGIN_COOKIES_METADATA, "cookies", table.concat(loginCookies, "; "))
end
