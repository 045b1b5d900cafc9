-- Tells requests that a page's script, an image or a WebSocket makes from those that open a page. Only the latter can
-- follow a redirect to sign in. This file is put before the filter scripts that call its function.
-- script-request.ts has the same rule in TypeScript, for `postern explain`. Change the two together.

local function lowerCaseHeader(headers, name)
  return (headers:get(name) or ""):lower()
end

-- Browsers send Sec-Fetch-Mode only over HTTPS, and some not for a WebSocket, so other headers decide without it.
-- selene: allow(unused_variable)
local function isScriptRequest(headers)
  local mode = lowerCaseHeader(headers, "sec-fetch-mode")
  if mode ~= "" then return mode ~= "navigate" end
  if lowerCaseHeader(headers, "x-requested-with") == "xmlhttprequest" then return true end
  if lowerCaseHeader(headers, "sec-websocket-version") ~= "" then return true end

  local accept = lowerCaseHeader(headers, "accept")
  local wantsData = accept:find("json") or accept:find("event%-stream")
  return wantsData and not accept:find("text/html")
end
