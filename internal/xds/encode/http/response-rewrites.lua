-- Rewrites the Location and the cookies of a response, and adds the headers that only successes get.
-- response-changes.ts makes the filter, and puts template.lua before this file.
--
-- Filter context: `location`, `cookieDomain` and `cookiePath` list {from, template}, and `successHeaders` {name,
-- template}.

local METADATA = "postern.response_rewrites"
local LISTS = {"location", "cookieDomain", "cookiePath", "successHeaders"}
local SUCCESS = "200 201 204 206 301 302 303 304 307 308"

-- The request is out of reach once the response comes, so the templates are filled in now.
function envoy_on_request(handle)
  for _, name in ipairs(LISTS) do
    local list = handle:filterContext():get(name)
    for _, entry in ipairs(list) do
      -- selene: allow(undefined_variable)
      entry.text, entry.template = fillTemplate(handle, entry.template), nil
    end
    if #list > 0 then handle:streamInfo():dynamicMetadata():set(METADATA, name, list) end
  end
end

local function replaceStart(text, replacements)
  for _, replacement in ipairs(replacements or {}) do
    if text:sub(1, #replacement.from) == replacement.from then
      return replacement.text .. text:sub(#replacement.from + 1)
    end
  end
  return text
end

-- A dot at the start of a cookie's domain means nothing.
local function replaceDomain(domain, replacements)
  local dot, name = domain:match("^(%.?)(.*)$")
  for _, replacement in ipairs(replacements or {}) do
    if name:lower() == replacement.from:lower():gsub("^%.", "") then return dot .. replacement.text:gsub("^%.", "") end
  end
  return domain
end

local function rewriteCookie(cookie, filled)
  local function rewriteAttribute(start, name, value)
    if name:lower() == "domain" then value = replaceDomain(value, filled.cookieDomain) end
    if name:lower() == "path" then value = replaceStart(value, filled.cookiePath) end
    return start .. name .. "=" .. value
  end
  return (cookie:gsub("(;%s*)(%a+)=([^;]*)", rewriteAttribute))
end

-- Envoy cannot edit one line of a repeated header, so all the Set-Cookie lines are written anew.
local function rewriteCookies(headers, filled)
  local cookies = {}
  for index = 1, headers:getNumValues("set-cookie") do
    cookies[index] = rewriteCookie(headers:getAtIndex("set-cookie", index - 1), filled)
  end
  headers:remove("set-cookie")
  for _, cookie in ipairs(cookies) do
    headers:add("set-cookie", cookie)
  end
end

function envoy_on_response(handle)
  local headers, filled = handle:headers(), handle:streamInfo():dynamicMetadata():get(METADATA) or {}
  local location = headers:get("location")
  if location and filled.location then headers:replace("location", replaceStart(location, filled.location)) end
  if filled.cookieDomain or filled.cookiePath then rewriteCookies(headers, filled) end
  if not SUCCESS:find(headers:get(":status"), 1, true) then return end
  for _, header in ipairs(filled.successHeaders or {}) do
    if header.text ~= "" then headers:add(header.name, header.text) end
  end
end
