// A cache of issuers' keys inside each proxy. Envoy's JWT filter has its own, but that is lost when the policy is edited,
// is not shared with other policies, and ignores Cache-Control. So the filters poll this one, and it alone asks issuers.
//
//   JWT filter ─► cluster "jwks-cache", whose script answers from memory
//                    └─ when the keys are due, and without waiting ─► the issuer's cluster, whose script stores the answer
//
// The two scripts share a Lua VM, and so a table. Each thread has its own VM, but filters poll on Envoy's main thread,
// which hands the keys to the workers. A worker asks only until its filter has been handed a set. So once the
// issuer is known to fail, the cache answers with a set that says so, and no worker waits or asks again.
import { hash } from "node:crypto";
import { ClusterSchema } from "../../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import type { RemoteJwksSchema } from "../../../../api/envoy/envoy/extensions/filters/http/jwt_authn/v3/config_pb.ts";
import { type Checkpoint, type RemoteKeys } from "../../../ir/checkpoint.ts";
import { internalCluster, NO_CIRCUIT_BREAKER, protocolOptions, UPSTREAM_CODEC } from "../cluster-parts.ts";
import { encode, type Extension, httpUri, type Init, seconds } from "../common.ts";
import { luaFilter } from "../lua.ts";
import { KEY_SET_IN, NO_KEYS } from "./jwks-reader.ts";

export const JWKS_CACHE = "jwks-cache";

/** A change at the issuer takes hold within `MIN_AGE_SECONDS` and two polls. */
const POLL_SECONDS = 3;

/** How long keys are used before the issuer is asked again. Its Cache-Control chooses between these. */
const MIN_AGE_SECONDS = 7;
const MAX_AGE_SECONDS = 300;

/** Requests wait for an issuer's first keys until either of these is reached. */
const WAIT_SECONDS = 5;
const MAX_FAILURES = 3;

/** Keys that no filter has polled for this long are forgotten. */
const UNUSED_SECONDS = 20;

const MAX_BYTES = 1024 * 1024;

/** Tells the script in the issuer's cluster which entry its answer is for. */
const ENTRY_HEADER = "x-postern-jwks";

const SCRIPT = `${KEY_SET_IN}
local entries, sweptAt = {}, 0

local function isRecent(time, now) return math.abs(now - time) <= ${UNUSED_SECONDS} end

local function entryFor(id, now)
  if not isRecent(sweptAt, now) then
    sweptAt = now
    for each, entry in pairs(entries) do
      if entry.isIdle then entries[each] = nil else entry.isIdle = true end
    end
  end
  local last = entries[id]
  if not last or not isRecent(last.polledAt, now) then
    entries[id] = {createdAt = now, askedAt = 0, age = 0.125, failures = 0, hadKeys = last and last.hadKeys}
  end
  entries[id].polledAt, entries[id].isIdle = now, false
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
  -- Left unanswered, the request goes on to an endpoint that does not exist, and is retried. That is how it waits.
  if entry.failures < ${MAX_FAILURES} and math.abs(now - entry.createdAt) <= ${WAIT_SECONDS} then return end
  -- If this thread only stalled, or the clock jumped, the filter still has keys. A failure leaves it those.
  if entry.hadKeys then return handle:respond({[":status"] = "503"}, nil) end
  handle:respond({[":status"] = "200"}, [[${NO_KEYS}]])
end

local function secondsFresh(headers)
  local directives = (headers:get("cache-control") or ""):lower()
  if directives:find("no%-cache") or directives:find("no%-store") then return 0 end
  return (tonumber(directives:match('max%-age="?(%d+)') or "") or 0) - (tonumber((headers:get("age") or ""):match("^%d+") or "") or 0)
end

local function keysInAnswer(handle)
  local chunks, size = {}, 0
  for chunk in handle:bodyChunks() do
    size = size + chunk:length()
    if size > ${MAX_BYTES} then return nil end
    table.insert(chunks, chunk:getBytes(0, chunk:length()))
  end
  return keySetIn(table.concat(chunks))
end

-- A worker's entry may have been forgotten since it asked.
local function entryAskedFor(handle)
  return entries[handle:streamInfo():dynamicMetadata():get("${JWKS_CACHE}").id] or {failures = 0}
end

function envoy_on_request(handle)
  if handle:filterContext():get("answers") then return answer(handle) end
  local id = handle:headers():get("${ENTRY_HEADER}")
  if id then
    handle:streamInfo():dynamicMetadata():set("${JWKS_CACHE}", "id", id)
    return handle:headers():remove("${ENTRY_HEADER}")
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
    entry.keys, entry.hadKeys, entry.age = keys, true, math.max(${MIN_AGE_SECONDS}, math.min(fresh, ${MAX_AGE_SECONDS}))
  else
    entry.failures = entry.failures + 1
  end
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
