-- Decodes Base64, in either alphabet, which Envoy offers scripts no function for. This file is put before those that need it.

local SEXTETS = {["-"] = 62, ["_"] = 63}
for index, char in ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):gmatch("()(.)") do
  SEXTETS[char] = index - 1
end

-- selene: allow(unused_variable)
local function decodeBase64(text)
  local bytes, bits, count = {}, 0, 0
  for char in text:gmatch("[%w+/_-]") do
    bits, count = bits * 64 + SEXTETS[char], count + 6
    if count >= 8 then
      count = count - 8
      table.insert(bytes, string.char(math.floor(bits / 2 ^ count)))
      bits = bits % 2 ^ count
    end
  end
  return table.concat(bytes)
end
