// A cache of issuers' keys inside each proxy. Envoy's JWT filter has its own, but that is lost when the policy is edited,
// is not shared with other policies, and ignores Cache-Control. So the filters poll this one, and it alone asks issuers.
//
//   JWT filter ─► cluster "jwks-cache", whose script answers from memory
//                    └─ when the keys are due, and without waiting ─► the issuer's cluster, whose script stores the answer
//
// The two scripts share a Lua VM, and so a table. Each thread has its own VM, but filters poll on Envoy's main thread,
// which hands the keys to the workers. A worker asks only while its filter has no keys at all.
import { hash } from "node:crypto";
import { ClusterSchema } from "../../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import type { RemoteJwksSchema } from "../../../../api/envoy/envoy/extensions/filters/http/jwt_authn/v3/config_pb.ts";
import { type Checkpoint, MIN_RSA_BITS, type RemoteKeys } from "../../../ir/checkpoint.ts";
import { internalCluster, NO_CIRCUIT_BREAKER, protocolOptions, UPSTREAM_CODEC } from "../cluster-parts.ts";
import { encode, type Extension, httpUri, type Init, seconds } from "../common.ts";
import { luaFilter } from "../lua.ts";

export const JWKS_CACHE = "jwks-cache";

/** A change at the issuer takes hold within `MIN_AGE_SECONDS` and two polls. */
const POLL_SECONDS = 3;

/** How long keys are used before the issuer is asked again. Its Cache-Control chooses between these. */
const MIN_AGE_SECONDS = 7;
const MAX_AGE_SECONDS = 300;

/** How long requests wait for an issuer's first answer. */
const WAIT_SECONDS = 5;

/** Keys that no filter has polled for this long are forgotten. */
const UNUSED_SECONDS = 20;

const MAX_BYTES = 1024 * 1024;

/** Tells the script in the issuer's cluster which entry its answer is for. */
const ENTRY_HEADER = "x-postern-jwks";

/**
 * Envoy takes a set with no usable key for a failure, and keeps the keys that were withdrawn. So each set gets this one,
 * which loads but verifies nothing, since no token can have its algorithm.
 */
const PLACEHOLDER_KEY = JSON.stringify({ kty: "RSA", alg: "RS0", e: "AQAB", n: `${"_".repeat(341)}w` });

const SCRIPT = `
local entries, sweptAt = {}, 0

local function isRecent(time, now) return math.abs(now - time) <= ${UNUSED_SECONDS} end

local function entryFor(id, now)
  if not isRecent(sweptAt, now) then
    sweptAt = now
    for each, entry in pairs(entries) do
      if not isRecent(entry.polledAt, now) then entries[each] = nil end
    end
  end
  if not entries[id] or not isRecent(entries[id].polledAt, now) then
    entries[id] = {createdAt = now, askedAt = 0, age = 0.125}
  end
  entries[id].polledAt = now
  return entries[id]
end

local function answer(handle)
  local headers, now = handle:headers(), handle:timestamp() / 1000
  local id, backend, path = headers:get(":path"):match("^/(%x+)/([^/]+)(/.*)$")
  local entry = entryFor(id, now)
  -- The clock may have been set back.
  if math.abs(now - entry.askedAt) >= entry.age then
    backend = backend:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end)
    -- A filter can outlive its policy's backend. The call then fails, and is left to the next filter that polls this entry.
    local isAsked = pcall(handle.httpCall, handle, backend, {
      [":method"] = "GET", [":authority"] = headers:get(":authority"), [":path"] = path,
      ["user-agent"] = "postern", ["${ENTRY_HEADER}"] = id,
    }, nil, {timeout_ms = 10000, asynchronous = true, send_xff = false})
    if isAsked then entry.askedAt, entry.age = now, math.min(entry.age * 2, ${MIN_AGE_SECONDS}) end
  end
  if entry.keys then return handle:respond({[":status"] = "200"}, entry.keys) end
  if now - entry.createdAt > ${WAIT_SECONDS} then return handle:respond({[":status"] = "503"}, nil) end
  -- The request goes on to an endpoint that does not exist, and is retried. That is how it waits.
end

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

-- Envoy skips a key that it cannot read, so a short modulus is replaced by something that is not one.
local function usableKeys(body)
  if not body:find("^%s*{.*}%s*$") then return nil end
  local keys, lists = body:gsub('("keys"%s*:%s*%[)%s*(.)', function(start, next)
    return start .. '${PLACEHOLDER_KEY}' .. (next == "]" and "" or ",") .. next
  end)
  -- Envoy would also read a map of certificates, whose keys could not be measured here.
  if lists == 0 then return nil end
  return (keys:gsub('"n"%s*:%s*"([^"]*)"', function(modulus)
    if bitsIn((modulus:gsub("\\\\/", "/"))) < ${MIN_RSA_BITS} then return '"n":null' end
  end))
end

local function secondsFresh(headers)
  local directives = (headers:get("cache-control") or ""):lower()
  if directives:find("no%-cache") or directives:find("no%-store") then return 0 end
  return (tonumber(directives:match('max%-age="?(%d+)') or "") or 0) - (tonumber((headers:get("age") or ""):match("^%d+") or "") or 0)
end

function envoy_on_request(handle)
  if handle:filterContext():get("answers") then return answer(handle) end
  handle:streamInfo():dynamicMetadata():set("${JWKS_CACHE}", "id", handle:headers():get("${ENTRY_HEADER}"))
  handle:headers():remove("${ENTRY_HEADER}")
end

-- Any answer that is not a set of keys leaves the entry as it is, so keys outlast an outage.
function envoy_on_response(handle)
  if handle:filterContext():get("answers") or handle:headers():get(":status") ~= "200" then return end
  local id, fresh = handle:streamInfo():dynamicMetadata():get("${JWKS_CACHE}").id, secondsFresh(handle:headers())
  local chunks, size = {}, 0
  for chunk in handle:bodyChunks() do
    size = size + chunk:length()
    if size > ${MAX_BYTES} then return end
    table.insert(chunks, chunk:getBytes(0, chunk:length()))
  end
  local entry, keys = entries[id], usableKeys(table.concat(chunks))
  if entry and keys then entry.keys, entry.age = keys, math.max(${MIN_AGE_SECONDS}, math.min(fresh, ${MAX_AGE_SECONDS})) end
end
`;

/** For the cluster through which an issuer is asked. */
export const JWKS_SERVER_FILTERS: Extension[] = [luaFilter("postern.jwks_store", SCRIPT, {}), UPSTREAM_CODEC];

export interface JwksCache {
  readonly gateway: string;
  readonly name: string;
}

/** A Gateway has one, if any of its policies has remote keys. */
export function jwksCacheOf({ gateway, jwt, oidc }: Checkpoint): JwksCache[] {
  return [jwt, oidc?.idToken].some((each) => typeof each?.jwks === "object") ? [{ gateway, name: JWKS_CACHE }] : [];
}

export function encodeJwksCache({ name }: JwksCache): Uint8Array {
  return encode(ClusterSchema, {
    ...internalCluster(name),
    circuitBreakers: NO_CIRCUIT_BREAKER,
    typedExtensionProtocolOptions: protocolOptions({
      upstreamProtocolOptions: {
        case: "explicitHttpConfig",
        value: { protocolConfig: { case: "httpProtocolOptions", value: {} } },
      },
      httpFilters: [luaFilter("postern.jwks_cache", SCRIPT, { answers: true }), UPSTREAM_CODEC],
      retryPolicy: {
        retryOn: "connect-failure,reset",
        numRetries: 1000,
        retryBackOff: { baseInterval: seconds(0.02), maxInterval: seconds(0.25) },
      },
    }),
  });
}

/** How a JWT filter gets these keys. Those that it has fetched in the background never expire. */
export function cachedJwks({ url, backend, isDirect }: RemoteKeys): Init<typeof RemoteJwksSchema> {
  const { host, pathname, search } = new URL(url);
  // A backendRef decides who answers, so one policy's backend must not supply the keys of another that has the same URL.
  const entry = hash("sha256", JSON.stringify([url, isDirect ? "" : backend]));
  const uri = `http://${host}/${entry}/${encodeURIComponent(backend)}${pathname}${search}`;
  return {
    httpUri: httpUri(uri, JWKS_CACHE, seconds(WAIT_SECONDS * 2)),
    // Envoy fetches 5 s before this has passed.
    cacheDuration: seconds(POLL_SECONDS + 5),
    asyncFetch: { fastListener: true, failedRefetchDuration: seconds(POLL_SECONDS) },
  };
}
