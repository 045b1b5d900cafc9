-- Runs after Envoy's JWT filter, and copies claims of the verified token into request headers. jwt.ts makes the filter.
-- Envoy's own claim_to_headers copies line breaks, with which a claim could cut itself short or add another header.
-- Here, a value that a header would not carry unchanged is left out.
--
-- Filter context: `claims` lists {path, header}. `payloads` lists the keys in the JWT filter's metadata under which a
-- token's claims may be. The first that is there is used.

local JWT_METADATA = "envoy.filters.http.jwt_authn"

-- Returns nil for a value that a header cannot carry exactly.
local function scalarText(value)
  if type(value) == "boolean" then return tostring(value) end
  if type(value) == "number" and math.abs(value) < 2 ^ 53 then
    return string.format("%.16g", value)
  end
  if type(value) == "string" and not value:find("%c") and not value:find("^ ") and not value:find(" $") then
    return value
  end
  return nil
end

-- An item that holds the separator is left out, since it would read as two.
local function listText(list, separator)
  local items = {}
  for _, item in ipairs(list) do
    local text = scalarText(item)
    if text and not text:find(separator, 1, true) then table.insert(items, text) end
  end
  return table.concat(items, separator)
end

local function claimText(payload, path)
  local value = payload
  for _, key in ipairs(path) do
    if type(value) ~= "table" then return nil end
    value = value[key]
  end
  if type(value) ~= "table" then return scalarText(value) end
  return listText(value, path[1] == "scope" and " " or ",")
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local verified = handle:streamInfo():dynamicMetadata():get(JWT_METADATA)
  local payload
  for _, name in ipairs(context:get("payloads")) do
    payload = payload or verified[name]
  end

  for _, claim in ipairs(context:get("claims")) do
    local text = claimText(payload, claim.path)
    if text and text ~= "" then
      headers:replace(claim.header, text)
    else
      headers:remove(claim.header)
    end
  end
end
