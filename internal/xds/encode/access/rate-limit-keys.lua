-- Runs before a rate limit that counts by a header. It splits that header into its values, and puts each in a numbered
-- header, from which Envoy's local_ratelimit filter picks a bucket. rate-limit-filter.ts makes the filter.
-- A backend may read any line of a repeated header, or any item of a list, so a request counts against each. The lines
-- arrive here as one list. What an access rule or a proxy has written is one value, whatever it holds.
--
-- Filter context: `header`, the name in lower case, and `isWhole`, set if the header is never to be split. An optional
-- `fallback` names the header to read if the request lacks that one.

-- Lists the headers that an access rule has set.
local VERIFIED_HEADERS_HEADER = "x-postern-vouched"
-- With a number from 1, carries one value to the local_ratelimit filter.
local RATE_KEY_HEADER = "x-postern-key-"
-- A request with more values than this is refused.
local MAX_RATE_KEYS = 4

-- Envoy keeps each key whole, and a client can send 60 KB of it. So a long key becomes its two ends and a checksum.
local function shorten(key)
  if #key <= 100 then return key end
  local sum = 0
  for index = 1, #key do
    sum = (sum * 257 + key:byte(index)) % 17592186044399
  end
  return key:sub(1, 40) .. key:sub(-40) .. string.format("%021.0f", sum)
end

-- A shared limit sends the key as a protobuf string, and the call would fail if that were not UTF-8.
local function toAscii(key)
  return (key:gsub("[%%\128-\255]", function(byte) return string.format("%%%02X", byte:byte()) end))
end

local function distinctItems(name, list)
  -- A comma in a comment, as User-Agent has, separates nothing.
  list = list:gsub("%([^()]*%)", function(comment) return (comment:gsub(",", ";")) end)
  local items, seen = {}, {}
  for item in list:gmatch("[^,%s][^,]*") do
    local key = item:match("^.*%S")
    -- "Bearer x" and "bearer  x" are one credential.
    if name == "authorization" then
      key = key:gsub("^(%S+)%s+", function(scheme) return scheme:lower() .. " " end)
    end
    if not seen[key] then table.insert(items, key) end
    seen[key] = true
  end
  return items
end

local function isSetByAccessRule(headers, name)
  local names = "," .. (headers:get(VERIFIED_HEADERS_HEADER) or "") .. ","
  return names:find("," .. name .. ",", 1, true)
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local name = context:get("header")
  local value = headers:get(name) or (context:get("fallback") and headers:get(context:get("fallback"))) or ""
  local isWhole = value ~= "" and (context:get("isWhole") or isSetByAccessRule(headers, name))
  local keys = isWhole and {value} or distinctItems(name, value)
  if #keys > MAX_RATE_KEYS then
    return handle:respond({[":status"] = "400", ["content-type"] = "text/plain"}, "The header " .. name .. " has too many values.")
  end
  for index = 1, MAX_RATE_KEYS do
    local keyHeader = RATE_KEY_HEADER .. index
    if keys[index] then
      headers:replace(keyHeader, toAscii(shorten(keys[index])))
    else
      headers:remove(keyHeader)
    end
  end
end
