-- Counts one request in a leaky bucket (counts.ts). Valkey or Redis runs this, atomically and by its own clock, so any
-- number of replicas agree. store-counts.ts calls it.
--
-- KEYS: the owner's hash of buckets, each "USED AT", and the owner's sorted set of the times at which they expire.
-- ARGV: the bucket's name, the limit's requests, seconds and burst, and the most buckets that the owner may have.
-- Returns 1 or 0 for whether the request is admitted, and what the bucket then holds.
--# selene: allow(undefined_variable)

local buckets, expiries, name = KEYS[1], KEYS[2], ARGV[1]
local seconds, burst, maxBuckets = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local perSecond = tonumber(ARGV[2]) / seconds
local time = redis.call("TIME")
local now = time[1] + time[2] / 1000000

local function remove(names)
  if #names == 0 then return end
  redis.call("HDEL", buckets, unpack(names))
  redis.call("ZREM", expiries, unpack(names))
end

local before = 0
local old = redis.call("HGET", buckets, name)
if old then
  local used, at = old:match("(%S+) (%S+)")
  before = math.max(0, math.min(tonumber(used), burst) - math.max(0, now - at) * perSecond)
  if before + 1 > burst then return {0, string.format("%.9f", before)} end
else
  -- Each new bucket removes more than one that has expired, so those do not pile up.
  remove(redis.call("ZRANGEBYSCORE", expiries, "-inf", now, "LIMIT", 0, 4))
  if redis.call("ZCARD", expiries) >= maxBuckets then remove(redis.call("ZRANGE", expiries, 0, 0)) end
end

local used = before + 1
local lifetime = math.ceil(math.max(seconds, used / perSecond))
redis.call("HSET", buckets, name, string.format("%.9f %.6f", used, now))
redis.call("ZADD", expiries, now + lifetime, name)
for _, key in ipairs(KEYS) do
  if redis.call("TTL", key) <= lifetime then redis.call("EXPIRE", key, lifetime + 1) end
end
return {1, string.format("%.9f", used)}
