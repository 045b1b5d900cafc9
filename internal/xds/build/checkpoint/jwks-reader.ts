// The Lua that turns an issuer's answer into the set of keys that JWT filters get. Envoy gives Lua no JSON parser.
import { ECDH, hash } from "node:crypto";
import { MIN_RSA_BITS } from "../../../ir/checkpoint.ts";

/** Says that the issuer has given no keys. It loads, but matches no token, since no token can have its algorithm. */
export const NO_KEYS = JSON.stringify({ keys: [{ kty: "RSA", alg: "RS0", e: "AQAB", n: `${"_".repeat(341)}w` }] });

/** Why Envoy refuses a token when it has `NO_KEYS`. */
export const NO_KEY_MATCHES = "Jwks doesn't have key to match kid or alg from Jwt";

/**
 * Ends every set from an issuer. It matches every token, so `NO_KEY_MATCHES` is never the token's fault. And it always
 * loads: Envoy takes a set with no usable key for a failure, and would keep the keys that were withdrawn.
 * It verifies no token. Its x is a hash, and finding a private key for it means breaking P-256.
 */
function lastKey(): string {
  const point = Buffer.from(ECDH.convertKey(`02${hash("sha256", "nobody")}`, "prime256v1", "hex"));
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((each) => each.toString("base64url"));
  return JSON.stringify({ kty: "EC", crv: "P-256", x, y });
}

/**
 * Defines `keySetIn(body)`, which gives nil if the body is not a set of keys. It writes the set anew, with only the members
 * that Envoy reads, so the result is valid JSON whatever the issuer sent. Its time is linear in the body's size.
 */
export const KEY_SET_IN = String.raw`
local function bitsIn(base64)
  local digits = base64:gsub("=", "")
  local length = math.floor(#digits * 6 / 8) * 8
  -- The first digit that is not zero may begin with zero bits too. "g" is 32, "Q" is 16, and so on.
  local zeros, first = digits:match("^(A*)(.?)")
  local unused = 5
  for index, pattern in ipairs({"[C-D]", "[E-H]", "[I-P]", "[Q-Za-f]", "[g-z0-9_+/-]"}) do
    if first:find(pattern) then unused = 5 - index end
  end
  return length - #zeros * 6 - unused
end

-- Stands for a character within a string that would be taken for JSON's own.
local MASKED = "\1"

local function withPlainStrings(json)
  local unescaped = json:gsub("\\(.)", {["/"] = "/", ['"'] = MASKED, ["\\"] = MASKED}):gsub("\\u00([2-7]%x)", function(code)
    return (string.char(tonumber(code, 16)):gsub('["\\]', MASKED))
  end)
  return (unescaped:gsub('"[^"]*"', function(text) return (text:gsub("[][{}]", MASKED)) end))
end

-- Gives nil if the object is no key, and false if the key is too short to be trusted.
local function rewrittenKey(object)
  local key, members = {}, {}
  for name, value in object:gmatch('"(%a+)"%s*:%s*"([^"]*)"') do key[name] = value end
  if not key.kty or not (key.n or key.x or key.k or key.pub) then return nil end
  if key.n and bitsIn(key.n) < ${MIN_RSA_BITS} then return false end
  -- Without this, Envoy would try the key on an RSA token, and stop there.
  if key.kty == "OKP" then key.alg = key.alg or "EdDSA" end
  -- A key whose kid is left out here is tried for every token.
  for _, name in ipairs({"kty", "kid", "alg", "crv", "n", "e", "x", "y", "k"}) do
    if key[name] and not key[name]:find("[%c\\\128-\255]") then table.insert(members, '"' .. name .. '":"' .. key[name] .. '"') end
  end
  return "{" .. table.concat(members, ",") .. "}"
end

local function keySetIn(body)
  local json = withPlainStrings(body):match("^%s*(%b{})%s*$") or ""
  local before, rest = json:match('^(.-)"keys"%s*:%s*(.*)')
  local list = rest and rest:match("^%b[]")
  if not list or select(2, before:gsub("{", "")) ~= select(2, before:gsub("}", "")) + 1 then return nil end
  local keys, hasKey, position = {}, false, 2
  while not list:find("^%s*%]$", position) do
    local object, after = list:match("^[%s,]*(%b{})()", position)
    if not object then return nil end
    local key = rewrittenKey(object)
    if key then table.insert(keys, key) end
    hasKey, position = hasKey or key ~= nil, after
  end
  -- An empty list withdraws every key. One that holds only other things is a fault.
  if position > 2 and not hasKey then return nil end
  table.insert(keys, '${lastKey()}')
  return '{"keys":[' .. table.concat(keys, ",") .. "]}"
end
`;
