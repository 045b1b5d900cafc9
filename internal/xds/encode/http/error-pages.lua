-- Replaces the body of an error response with a TrafficPolicy's error page, and keeps the response's other headers.
-- error-pages.ts makes two filters of this script. The outer one, before the access checks, puts the page in. The inner
-- one, after them, notes that the request passed the checks, and empties a body too large for the outer one to buffer.
--
-- Filter context: `drops` is set for the inner filter. `pages` lists {codes, onlyIfPassed}, and for the outer filter
-- also `contentType` and `body`, which is the page's text or the {backend, host, path} to fetch it from. A page
-- may have `headers` for its server, `proxied` to pass on the query and take the server's status, and a `status` of its
-- own.

local METADATA = "postern.error_pages"
local MAX_BUFFERED_BYTES = 16384

function envoy_on_request(handle)
  local headers, metadata = handle:headers(), handle:streamInfo():dynamicMetadata()
  if handle:filterContext():get("drops") then return metadata:set(METADATA, "passed", true) end
  -- The request is out of reach once the response comes, so each page's headers are filled in now.
  local filled = {}
  for index, page in ipairs(handle:filterContext():get("pages")) do
    for _, header in ipairs(page.headers or {}) do
      -- selene: allow(undefined_variable)
      filled[index .. " " .. header.name] = fillTemplate(handle, header.template)
    end
  end
  if next(filled) then metadata:set(METADATA, "headers", filled) end
  metadata:set(METADATA, "request", {
    query = headers:get(":path"):match("%?.*") or "",
    method = headers:get(":method"),
    accept = headers:get("accept") or "*/*",
    path = headers:get(":path"):match("^[^?]*"),
  })
end

local function findPage(pages, status)
  for index, page in ipairs(pages) do
    for _, code in ipairs(page.codes) do
      if code == status then return page, index end
    end
  end
end

-- Empties the body as it passes, unless it is known to fit the outer filter's buffer.
local function dropLargeBody(handle, headers)
  local length = tonumber(headers:get("content-length") or "")
  if length and length <= MAX_BUFFERED_BYTES then return end
  headers:remove("content-length")
  headers:remove("content-encoding")
  for chunk in handle:bodyChunks() do
    chunk:setBytes("")
  end
end

-- Asks a backend for the page at `index`. Returns its body and its headers, or nil if the backend gave none.
local function fetchPage(handle, page, index, noted, status)
  local server, request = page.body, noted.request
  local asked = {
    [":method"] = "GET", [":authority"] = server.host,
    [":path"] = server.path .. (page.proxied and request.query or ""),
    accept = request.accept, ["x-format"] = request.accept, ["x-code"] = status, ["x-original-uri"] = request.path,
  }
  for _, header in ipairs(page.headers or {}) do
    local value = noted.headers[index .. " " .. header.name]
    asked[header.name] = value ~= "" and value or nil
  end
  local answer, body = handle:httpCall(server.backend, asked, nil, {timeout_ms = 5000, send_xff = false})
  -- Such servers answer 200, or the status that they were given. Envoy's own failure to reach one has no Date.
  local isPage = answer[":status"] == "200" or (answer["date"] and (page.proxied or answer[":status"] == status))
  if isPage and (body or page.proxied) then return body or "", answer end
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local status = headers:get(":status")
  local page, index = findPage(handle:filterContext():get("pages"), tonumber(status))
  if not page then return end
  local noted = handle:streamInfo():dynamicMetadata():get(METADATA) or {}
  local request = noted.request
  if not request or request.method == "HEAD" then return end
  if page.onlyIfPassed and not noted.passed then return end
  if not page.body then return dropLargeBody(handle, headers) end

  -- Buffering must begin before the script waits for anything else.
  handle:body(true)
  local body, answer = page.body, {}
  if type(body) == "table" then
    body, answer = fetchPage(handle, page, index, noted, status)
    if not body then return end
  end

  handle:body(true):setBytes(body)
  -- Envoy invalidates the headers object whenever the script waits.
  headers = handle:headers()
  for _, name in ipairs({"content-encoding", "content-range", "etag", "last-modified"}) do
    headers:remove(name)
  end
  headers:replace("content-type", answer["content-type"] or page.contentType)
  headers:replace(":status", tostring(page.status or (page.proxied and answer[":status"]) or status))
  headers:replace("content-length", tostring(#body))
end
