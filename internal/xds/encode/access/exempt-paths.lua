-- Defines `isExempt`, which says whether a request is for one of a policy's exempt paths. entry-and-exit.ts and exemption.ts
-- put this file before their own scripts.
--
-- Filter context: `exempt` lists the path prefixes that need no check, and `loginPaths` the paths that are never exempt.

-- Whether the rest of a path, after an exempt prefix, could lead a backend out of that prefix. Two dots beside an escape or
-- a semicolon could. So could dots that are escaped twice, or in overlong UTF-8.
local function mayLeavePrefix(rest)
  -- A twice-escaped dot (%252e), an overlong UTF-8 lead byte (%c0, %c1), or a %u escape.
  local hidesDots = rest:find("%%25[25]*2[eE]") or rest:find("%%[25]*[cC][01]") or rest:find("%%[25]*[uU]")
  return hidesDots or (rest:find("..", 1, true) and rest:find("[%%;]"))
end

local function isUnder(path, prefix)
  if path:sub(1, #prefix) ~= prefix then return false end
  local rest = path:sub(#prefix + 1)
  return rest == "" or (rest:find("^/") and not mayLeavePrefix(rest))
end

-- `rewritten` is the length of the prefix that the route rewrites, if it rewrites one.
-- selene: allow(unused_variable)
local function isExempt(headers, context, rewritten)
  local path = headers:get(":path"):match("^[^?]*")
  for _, loginPath in ipairs(context:get("loginPaths")) do
    if path == loginPath then return false end
  end
  for _, prefix in ipairs(context:get("exempt")) do
    -- A prefix that the rewrite replaces whole says nothing of the path that the backend gets.
    local outlastsRewrite = not rewritten or #prefix > rewritten
    if outlastsRewrite and isUnder(path, prefix) then return true end
  end
  return false
end
