-- Defines `readKeySet`, which turns an issuer's JWKS document into the set of keys that Envoy's JWT filters are given.
-- Envoy gives Lua no JSON parser, so this reads the document with patterns, in time that is linear in its size.
-- jwks-cache.ts puts this file before jwks-cache.lua, which calls it.

local MIN_RSA_BITS = 2048

-- This key ends every set from an issuer. It matches every token, so Envoy's "no key matches" is never the token's fault.
-- And it always loads: Envoy takes a set with no usable key for a failure, and would keep the keys that were withdrawn.
-- It verifies no token. Its x is the SHA-256 of "nobody", so finding a private key for it means breaking P-256.
local LAST_KEY = '{"kty":"EC","crv":"P-256","x":"Y4KzzIgUErd7_K7tAmABwA2eMCXmbCD25-kvB5hRRio","y":"McTdId0eflQ843ur-rTJdfQkIPiKwDsLOGgTvuyZmag"}'

-- Replaces a character within a JSON string that the patterns below would take for JSON's own syntax.
local MASK = "\1"

-- The length in bits of a number that is written in base64, without its leading zeros.
local function bitLength(base64)
  local digits = base64:gsub("=", "")
  local length = math.floor(#digits * 6 / 8) * 8
  -- "A" is zero. The first other digit may begin with zero bits too: "g" is 32 and has none, "Q" is 16 and has one.
  local zeroDigits, firstDigit = digits:match("^(A*)(.?)")
  local zeroBits = 5
  for index, pattern in ipairs({"[C-D]", "[E-H]", "[I-P]", "[Q-Za-f]", "[g-z0-9_+/-]"}) do
    if firstDigit:find(pattern) then zeroBits = 5 - index end
  end
  return length - #zeroDigits * 6 - zeroBits
end

-- Decodes the escapes of printable ASCII, and masks the quotes, backslashes, brackets and braces within strings.
local function simplifyStrings(json)
  json = json:gsub("\\(.)", {["/"] = "/", ['"'] = MASK, ["\\"] = MASK})
  json = json:gsub("\\u00([2-7]%x)", function(code)
    return (string.char(tonumber(code, 16)):gsub('["\\]', MASK))
  end)
  json = json:gsub('"[^"]*"', function(text) return (text:gsub("[][{}]", MASK)) end)
  return json
end

-- Writes one key anew, with only the members that Envoy reads.
-- Returns nil if the object is no key, and false if the key is too short to be trusted.
local function rewriteKey(object)
  local key = {}
  for name, value in object:gmatch('"(%a+)"%s*:%s*"([^"]*)"') do
    key[name] = value
  end
  if not key.kty or not (key.n or key.x or key.k or key.pub) then return nil end
  if key.n and bitLength(key.n) < MIN_RSA_BITS then return false end
  -- Without this, Envoy would try the key on an RSA token, and stop there.
  if key.kty == "OKP" then key.alg = key.alg or "EdDSA" end

  local members = {}
  for _, name in ipairs({"kty", "kid", "alg", "crv", "n", "e", "x", "y", "k"}) do
    local value = key[name]
    -- Only plain ASCII is copied. A key whose kid is left out here is tried for every token.
    if value and not value:find("[%c\\\128-\255]") then
      table.insert(members, '"' .. name .. '":"' .. value .. '"')
    end
  end
  return "{" .. table.concat(members, ",") .. "}"
end

-- Returns the text of the array in the document's top-level member "keys", or nil.
local function findKeyList(body)
  local json = simplifyStrings(body):match("^%s*(%b{})%s*$") or ""
  local before, rest = json:match('^(.-)"keys"%s*:%s*(.*)')
  if not before then return nil end
  local _, opened = before:gsub("{", "")
  local _, closed = before:gsub("}", "")
  -- "keys" is at the top level only if exactly one brace is still open before it.
  if opened ~= closed + 1 then return nil end
  return rest:match("^%b[]")
end

-- Returns nil if `body` is not a set of keys. The set is written anew, so it is valid JSON whatever the issuer sent.
-- selene: allow(unused_variable)
local function readKeySet(body)
  local list = findKeyList(body)
  if not list then return nil end
  local keys, hasKey, position = {}, false, 2
  while not list:find("^%s*%]$", position) do
    local object, after = list:match("^[%s,]*(%b{})()", position)
    if not object then return nil end
    local key = rewriteKey(object)
    if key then table.insert(keys, key) end
    if key ~= nil then hasKey = true end
    position = after
  end
  -- An empty list withdraws every key. A list that holds only other things is a fault.
  local isEmpty = position == 2
  if not isEmpty and not hasKey then return nil end
  table.insert(keys, LAST_KEY)
  return '{"keys":[' .. table.concat(keys, ",") .. "]}"
end
