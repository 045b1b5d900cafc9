// Encodes a cache of token issuers' keys (JWKS) inside each proxy, for the access rules `jwt` and `oidc`. Envoy's JWT
// filter has its own cache, but that is lost when the policy is edited, is not shared with other policies, and ignores
// Cache-Control. So the filters poll this one, and it alone asks issuers.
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
import type { AccessListener } from "../../../ir/access.ts";
import type { RemoteKeys } from "../../../ir/access-rules.ts";
import { internalCluster, NO_CIRCUIT_BREAKER, protocolOptions, UPSTREAM_CODEC } from "../cluster-parts.ts";
import { encode, type Extension, httpUri, type Init, seconds } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";

/** The name of the cache's cluster. */
export const JWKS_CACHE = "jwks-cache";

/**
 * How often a JWT filter polls the cache. A change at the issuer takes hold within `MIN_AGE_SECONDS` of jwks-cache.lua
 * and two polls.
 */
const POLL_SECONDS = 3;

/** The longest that jwks-cache.lua lets a request wait for an issuer's first keys. */
export const WAIT_SECONDS = 5;

const SCRIPT = readLua(new URL("jwks-reader.lua", import.meta.url), new URL("jwks-cache.lua", import.meta.url));

/** The upstream HTTP filters of each cluster through which an issuer is asked for its keys. They store the answer. */
export const JWKS_SERVER_FILTERS: Extension[] = [luaFilter("postern.jwks_store", SCRIPT, {}), UPSTREAM_CODEC];

interface JwksCache {
  readonly gateway: string;
  readonly name: string;
}

/**
 * Returns the Gateway's cache if a policy's access rules have keys to fetch, and otherwise nothing. All of a Gateway's
 * policies share one cache.
 */
export function jwksCacheOf({ gateway, jwt, oidc }: AccessListener): JwksCache[] {
  // `jwks` is a string if the keys are inline, and an object if they are fetched.
  const hasRemoteKeys = [jwt, oidc?.idToken].some((token) => typeof token?.jwks === "object");
  return hasRemoteKeys ? [{ gateway, name: JWKS_CACHE }] : [];
}

/**
 * Encodes the cache's cluster. It leads nowhere: a request that the script leaves unanswered is retried, and so waits
 * for keys.
 */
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

/**
 * The `remote_jwks` with which a JWT filter polls the cache for these keys. Keys that it has fetched in the background
 * never expire.
 */
export function cachedJwks({ url, backend, isDirect, checkedFor = "" }: RemoteKeys): Init<typeof RemoteJwksSchema> {
  const { host, pathname, search } = new URL(url);
  // The id of the cache entry. If a policy fetches the URL through a backendRef (`isDirect` is false), that backend is
  // part of the id. Otherwise one policy's backend could supply the keys of another policy that has the same URL.
  // In the same way, the policies whose addresses are checked share an entry only within their namespace.
  const entry = hash("sha256", JSON.stringify([url, isDirect ? checkedFor : backend]));
  // `answerPoll` in jwks-cache.lua takes this path apart.
  const uri = `http://${host}/${entry}/${encodeURIComponent(backend)}${pathname}${search}`;
  return {
    httpUri: httpUri(uri, JWKS_CACHE, seconds(WAIT_SECONDS * 2)),
    // Envoy refetches 5 s before `cache_duration` ends, so this makes it poll every `POLL_SECONDS`.
    cacheDuration: seconds(POLL_SECONDS + 5),
    asyncFetch: { fastListener: true, failedRefetchDuration: seconds(POLL_SECONDS) },
  };
}
