-- Replaces the body of an error response with a TrafficPolicy's error page, and keeps the response's other headers.
-- error-pages.ts makes two filters of this script. The outer one, before the access checks, puts the page in. The inner
-- one, after them, notes that the request passed the checks, and empties a body too large for the outer one to buffer.
--
-- Filter context: `drops` is set for the inner filter. `pages` lists {codes, onlyIfPassed}, and for the outer filter
-- also `contentType` and `body`, which is the page's text or the {backend, host, path} to fetch it from.

local METADATA = "postern.error_pages"
local MAX_BUFFERED_BYTES = 16384

function envoy_on_request(handle)
  local headers, metadata = handle:headers(), handle:streamInfo():dynamicMetadata()
  if handle:filterContext():get("drops") then return metadata:set(METADATA, "passed", true) end
  metadata:set(METADATA, "request", {
    method = headers:get(":method"),
    accept = headers:get("accept") or "*/*",
    path = headers:get(":path"):match("^[^?]*"),
  })
end

local function findPage(pages, status)
  for _, page in ipairs(pages) do
    for _, code in ipairs(page.codes) do
      if code == status then return page end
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

-- Asks a backend for the page. Returns its body and content type, or nil if the backend gave none.
local function fetchPage(handle, server, request, status)
  local answer, body = handle:httpCall(server.backend, {
    [":method"] = "GET", [":authority"] = server.host, [":path"] = server.path,
    accept = request.accept, ["x-format"] = request.accept, ["x-code"] = status, ["x-original-uri"] = request.path,
  }, nil, {timeout_ms = 5000, send_xff = false})
  if not body then return nil end
  -- Such servers answer 200, or the status that they were given. Envoy's own failure to reach one has no Date.
  local isPage = answer[":status"] == "200" or (answer[":status"] == status and answer["date"])
  if not isPage then return nil end
  return body, answer["content-type"]
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local status = headers:get(":status")
  local page = findPage(handle:filterContext():get("pages"), tonumber(status))
  if not page then return end
  local noted = handle:streamInfo():dynamicMetadata():get(METADATA) or {}
  local request = noted.request
  if not request or request.method == "HEAD" then return end
  if page.onlyIfPassed and not noted.passed then return end
  if not page.body then return dropLargeBody(handle, headers) end

  -- Buffering must begin before the script waits for anything else.
  handle:body(true)
  local body, contentType = page.body, nil
  if type(body) == "table" then
    body, contentType = fetchPage(handle, page.body, request, status)
    if not body then return end
  end

  handle:body(true):setBytes(body)
  -- Envoy invalidates the headers object whenever the script waits.
  headers = handle:headers()
  for _, name in ipairs({"content-encoding", "content-range", "etag", "last-modified"}) do
    headers:remove(name)
  end
  headers:replace("content-type", contentType or page.contentType)
  headers:replace("content-length", tostring(#body))
end
