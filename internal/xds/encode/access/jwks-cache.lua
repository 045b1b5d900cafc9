-- A cache of token issuers' keys inside a proxy. jwks-cache.ts draws the flow, puts jwks-reader.lua before this file, and
-- makes two filters of the script, which share a Lua VM and so the table `entries`:
-- - in the cache's own cluster, one answers the polls of JWT filters, and asks the issuer when the keys are due;
-- - in an issuer's cluster, the other stores the issuer's answer.
--
-- Filter context: `answers` is set for the first of these.

-- How long keys are used before the issuer is asked again. Its Cache-Control chooses between these.
local MIN_AGE_SECONDS = 7
local MAX_AGE_SECONDS = 300
-- Requests wait for an issuer's first keys until either of these is reached.
local WAIT_SECONDS = 5
local MAX_FAILURES = 3
-- Keys that no filter has polled for this long are forgotten.
local UNUSED_SECONDS = 20
local MAX_BYTES = 1024 * 1024

-- Tells the filter in the issuer's cluster which entry the answer is for. That filter keeps the id in METADATA.
local ENTRY_HEADER = "x-postern-jwks"
local METADATA = "jwks-cache"

-- A set that says that the issuer has given no keys. It loads, but matches no token, since no token can have its algorithm.
-- jwt-find-token.lua turns the refusal that follows into a 500.
local NO_KEYS = '{"keys":[{"kty":"RSA","alg":"RS0","e":"AQAB","n":"' .. string.rep("_", 341) .. 'w"}]}'

-- An entry for each source of keys, by id. Its times are in seconds.
--   keys                the latest set from the issuer, if any
--   hadKeys             whether this entry, or an expired one that it replaced, ever had keys
--   createdAt, polledAt when a JWT filter first and last asked for the keys
--   askedAt, maxAge     when the issuer was last asked, and how long after that it is asked again
--   failures            how many tries to get keys have failed
--   isIdle              whether no filter has polled since the last sweep
local entries = {}
local sweptAt = 0

-- The clock may have been set back, so a time in the future counts as one in the past.
local function secondsSince(time, now)
  return math.abs(now - time)
end

local function sweepIdleEntries(now)
  if secondsSince(sweptAt, now) <= UNUSED_SECONDS then return end
  sweptAt = now
  for id, entry in pairs(entries) do
    if entry.isIdle then
      entries[id] = nil
    else
      entry.isIdle = true
    end
  end
end

-- Returns the entry that a filter polls, which is a new one if nothing has polled it lately.
local function touchEntry(id, now)
  sweepIdleEntries(now)
  local entry = entries[id]
  if not entry or secondsSince(entry.polledAt, now) > UNUSED_SECONDS then
    entry = {createdAt = now, askedAt = 0, maxAge = 0.125, failures = 0, hadKeys = entry and entry.hadKeys}
    entries[id] = entry
  end
  entry.polledAt, entry.isIdle = now, false
  return entry
end

-- Sends the issuer a request, without waiting for the answer. Returns whether it was sent. A JWT filter can outlive its
-- policy's backend. The call then fails, and is left to the next filter that polls the entry.
local function askIssuer(handle, id, escapedBackend, path)
  local backend = escapedBackend:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end)
  local request = {
    [":method"] = "GET", [":authority"] = handle:headers():get(":authority"), [":path"] = path,
    ["user-agent"] = "postern", [ENTRY_HEADER] = id,
  }
  local options = {timeout_ms = 10000, asynchronous = true, send_xff = false}
  return (pcall(handle.httpCall, handle, backend, request, nil, options))
end

local function answerPoll(handle)
  local now = handle:timestamp() / 1000
  -- `cachedJwks` in jwks-cache.ts writes this path.
  local id, backend, path = handle:headers():get(":path"):match("^/(%x+)/([^/]+)(/.*)$")
  local entry = touchEntry(id, now)
  local isDue = secondsSince(entry.askedAt, now) >= entry.maxAge
  if isDue and askIssuer(handle, id, backend, path) then
    entry.askedAt = now
    -- Tries back off until an answer sets the age.
    entry.maxAge = math.min(entry.maxAge * 2, MIN_AGE_SECONDS)
  end

  if entry.keys then return handle:respond({[":status"] = "200"}, entry.keys) end
  -- Left unanswered, the request goes on to an endpoint that does not exist, and is retried. That is how it waits.
  if entry.failures < MAX_FAILURES and secondsSince(entry.createdAt, now) <= WAIT_SECONDS then
    return
  end
  -- If this thread only stalled, or the clock jumped, the JWT filter still has keys. A failure leaves it those.
  if entry.hadKeys then return handle:respond({[":status"] = "503"}, nil) end
  handle:respond({[":status"] = "200"}, NO_KEYS)
end

-- How much longer the issuer's answer may be cached, by its Cache-Control and Age.
local function secondsFresh(headers)
  local directives = (headers:get("cache-control") or ""):lower()
  if directives:find("no%-cache") or directives:find("no%-store") then return 0 end
  local maxAge = directives:match('max%-age="?(%d+)')
  local age = (headers:get("age") or ""):match("^%d+")
  return tonumber(maxAge or 0) - tonumber(age or 0)
end

local function keysInAnswer(handle)
  local chunks, size = {}, 0
  for chunk in handle:bodyChunks() do
    size = size + chunk:length()
    if size > MAX_BYTES then return nil end
    table.insert(chunks, chunk:getBytes(0, chunk:length()))
  end
  return readKeySet(table.concat(chunks))
end

-- The entry that this request to an issuer is for. A worker's entry may have been forgotten since it asked.
local function entryAskedFor(handle)
  local id = handle:streamInfo():dynamicMetadata():get(METADATA).id
  return entries[id] or {failures = 0}
end

function envoy_on_request(handle)
  if handle:filterContext():get("answers") then return answerPoll(handle) end
  local id = handle:headers():get(ENTRY_HEADER)
  if id then
    handle:streamInfo():dynamicMetadata():set(METADATA, "id", id)
    return handle:headers():remove(ENTRY_HEADER)
  end
  -- The header is gone, so this is a retry, and the issuer could not be reached.
  local entry = entryAskedFor(handle)
  entry.failures = entry.failures + 1
end

-- Any answer that is not a set of keys leaves the entry its keys, so they outlast an outage.
function envoy_on_response(handle)
  if handle:filterContext():get("answers") then return end
  local entry, fresh = entryAskedFor(handle), secondsFresh(handle:headers())
  local keys = handle:headers():get(":status") == "200" and keysInAnswer(handle)
  if keys then
    entry.keys, entry.hadKeys = keys, true
    entry.maxAge = math.max(MIN_AGE_SECONDS, math.min(fresh, MAX_AGE_SECONDS))
  else
    entry.failures = entry.failures + 1
  end
end
