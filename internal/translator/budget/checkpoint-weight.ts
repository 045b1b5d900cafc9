// What a policy's access rules and rate limits cost a proxy. The figures are the growth of Envoy's resident memory, rounded up.
import { type Jwt, LIMITER_SUFFIX, type RateLimit } from "../../ir/checkpoint.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { KIB } from "./budget.ts";

/** An internal listener, with its cluster and its first and last filter. */
const LISTENER = 100 * KIB;
/** The listener that counts, with its empty slots. */
const LIMITER = 150 * KIB;
const LIMIT_BY_ADDRESS = 8 * KIB;
const LIMIT_BY_HEADER = 20 * KIB;
const ADDRESS_RANGE = 750;
/** A user or an API key, beside its text. */
const CREDENTIAL = 100;
/** Envoy keeps several copies of a filter's settings. */
const PER_CREDENTIAL_BYTE = 5;
const JWT_PROVIDER = 45 * KIB;
const PER_JWKS_BYTE = 9;
/** An audience, or a value that a claim may have. Each becomes several matchers. */
const CLAIM_VALUE = 2 * KIB;
const PER_CLAIM_BYTE = 12;
const LOGIN = 100 * KIB;
const FORWARD_AUTH = 15 * KIB;

/** In bytes, without the backends and credential stores that it asks, and without what traffic adds: clients' counts, and fetched keys. */
export function checkpointWeight(checkpoint: CheckpointDefinition): number {
  const { name, stores, ip, rateLimits, basicAuth, apiKeys, jwt, oidc, forwardAuth } = checkpoint;
  return (
    (name.endsWith(LIMITER_SUFFIX) ? 0 : LISTENER) +
    (rateLimits ? limiterWeight(rateLimits) : 0) +
    ADDRESS_RANGE * ((ip?.allow?.length ?? 0) + (ip?.deny.length ?? 0)) +
    (basicAuth && !stores?.basicAuth ? credentialsWeight(basicAuth.count, basicAuth.users) : 0) +
    (apiKeys && !stores?.apiKeys ? credentialsWeight(apiKeys.count, apiKeys.keys) : 0) +
    (jwt ? jwtWeight(jwt) : 0) +
    (oidc ? LOGIN : 0) +
    (oidc?.idToken ? jwtWeight(oidc.idToken) : 0) +
    (forwardAuth ? FORWARD_AUTH : 0)
  );
}

function limiterWeight(limits: readonly RateLimit[]): number {
  return limits.reduce((sum, { header }) => sum + (header ? LIMIT_BY_HEADER : LIMIT_BY_ADDRESS), LIMITER);
}

function credentialsWeight(count: number, text: string): number {
  return CREDENTIAL * count + PER_CREDENTIAL_BYTE * text.length;
}

/** A token that may also be in a cookie has all of this twice. */
function jwtWeight({ jwks, audiences, requiredClaims, cookie }: Jwt): number {
  let weight = JWT_PROVIDER + (typeof jwks === "string" ? PER_JWKS_BYTE * jwks.length : 0);
  for (const { path, values } of [{ path: ["aud"], values: audiences }, ...requiredClaims]) {
    // Each matcher repeats the claim's path.
    const ofPath = CLAIM_VALUE * path.length + PER_CLAIM_BYTE * Buffer.byteLength(path.join());
    weight += values.length * ofPath + PER_CLAIM_BYTE * Buffer.byteLength(values.join());
  }
  return cookie ? 2 * weight : weight;
}
