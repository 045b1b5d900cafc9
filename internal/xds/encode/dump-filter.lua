-- Redacts secret fields from the JSON that Envoy's admin interface returns, before that leaves a proxy pod.
-- Envoy writes one field to a line, indented. So the script works line by line, and never holds or parses the whole
-- dump, which may be large. dump-filter.ts makes the filter.
--
-- Filter context: `hiddenFields`, the names of the fields whose values are replaced.

local REDACTED = "[redacted]"

-- Returns a function that takes the dump's lines in order, each without its line break. That function returns the
-- text to send in the line's place, or nil to keep the line.
local function lineRedactor(hiddenFields)
  local isHidden = {}
  for _, field in ipairs(hiddenFields) do
    isHidden[field] = true
  end
  -- Whether the dump has the expected layout. Its first line tells. If it has not, all of it is dropped.
  local isIndented = nil
  -- While the lines of a hidden object or array pass, the indentation of the bracket that will close it.
  local closingIndent = nil

  return function(line)
    if isIndented == nil then isIndented = line == "{" or line == "{}" end
    if not isIndented then return "" end

    if closingIndent then
      local indent, comma = line:match("^( *)[%]}](,?)$")
      if indent ~= closingIndent then return "" end
      closingIndent = nil
      return comma .. "\n"
    end

    local indent, field, value = line:match('^( *)"([%w_]+)": (.*)$')
    if not isHidden[field] then return nil end
    local replacement = indent .. '"' .. field .. '": "' .. REDACTED .. '"'
    if value ~= "{" and value ~= "[" then return replacement .. value:match(",?$") .. "\n" end
    closingIndent = indent
    return replacement
  end
end

function envoy_on_response(handle)
  if handle:headers():get("content-type") ~= "application/json" then return end
  handle:headers():remove("content-length")
  local redact = lineRedactor(handle:filterContext():get("hiddenFields"))

  -- A chunk may end in the middle of a line. That part waits here for the next chunk.
  local unfinishedLine = ""
  for chunk in handle:bodyChunks() do
    local text = unfinishedLine
    if chunk:length() > 0 then text = text .. chunk:getBytes(0, chunk:length()) end
    local lines, lineStart = {}, 1
    while true do
      local lineEnd = text:find("\n", lineStart, true)
      if not lineEnd then break end
      lines[#lines + 1] = redact(text:sub(lineStart, lineEnd - 1)) or text:sub(lineStart, lineEnd)
      lineStart = lineEnd + 1
    end
    unfinishedLine = text:sub(lineStart)
    chunk:setBytes(table.concat(lines))
  end
end
