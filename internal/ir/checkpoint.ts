import type { AddressRange } from "./clients.ts";

/** For one rule, from all the policies above it. Each takes a place in the filter chain. */
export const MAX_CHECKS = 6;

/** Begins the name of each policy's checkpoint, and of nothing else. */
export const CHECKPOINT_PREFIX = "policy:";

/** Begins the name of a credential store instead: a checkpoint that only other checkpoints ask. */
export const STORE_PREFIX = "credentials:";

/** Ends the name of a checkpoint that has only rate limits. */
export const LIMITER_SUFFIX = "+limits";

/** A policy's rate limits are counted under this name, whichever access rules its checkpoint has beside them. */
export function limiterNameOf(checkpoint: string): string {
  return checkpoint.slice(0, checkpoint.lastIndexOf("+")) + LIMITER_SUFFIX;
}

/**
 * One policy's access rules and rate limits. They are apart from the routes, which only name them, so that no other
 * change resets a count or drops a key, and no secret travels with a route. The name is that of its backend too.
 */
export interface Checkpoint extends AccessRules {
  readonly gateway: string;
  readonly name: string;
  /** Empty for a credential store, which many policies may share. */
  readonly policy: string;
  /** Set for a credential store: the Secret whose `basicAuth` or `apiKeys` it holds. */
  readonly secret?: string;
  /** The credential stores that check these rules in its place. The proxies then do not get its own copy of the list. */
  readonly stores?: { readonly basicAuth?: string; readonly apiKeys?: string };
  /** A rule cannot be used, so every request that is not exempt gets 500. */
  readonly closed?: boolean;
  /** Prefixes of whole segments, without a final slash. */
  readonly exemptPaths: readonly string[];
  readonly identityHeaders: readonly string[];
}

/** A request must pass them all, in this order, except that limits by header come last. */
export interface AccessRules {
  readonly ip?: IpRule;
  readonly rateLimits?: readonly RateLimit[];
  readonly basicAuth?: BasicAuth;
  readonly apiKeys?: ApiKeys;
  readonly oidc?: Oidc;
  readonly jwt?: Jwt;
  readonly forwardAuth?: ForwardAuth;
}

/** What a rule knows of a checkpoint that its requests must pass. */
export interface Check {
  readonly name: string;
  readonly policy: string;
  readonly kinds: readonly (keyof AccessRules)[];
  /** In lower case. The backend gets the checkpoint's value for each, or none. */
  readonly identityHeaders: readonly string[];
  /** In lower case. They hold the passwords and keys that it checks, and no server behind it gets them. */
  readonly credentialHeaders: readonly string[];
  /** Its forward auth server, with the identity headers that the policy's other access rules set before it is asked. */
  readonly authServer?: { readonly backend: string; readonly identityHeaders: readonly string[] };
  /** Headers that `authServer` would take for a verified identity, and that nothing has verified here. It does not get them. */
  readonly withheld?: readonly string[];
  /** The domain to whose hosts a browser sends its login's cookies. */
  readonly cookieDomain?: string;
  /** How much of the path's start the rule rewrites. An exempt path must be longer, or the backend could not tell it from another. */
  readonly rewritten?: number;
  /** Plain HTTP gets 403, except on an exempt path, so that no credential is asked for or accepted in the clear. */
  readonly httpsOnly?: boolean;
}

/** Whether it keeps some clients out altogether. */
export function restricts({ kinds }: Check): boolean {
  return kinds.some((kind) => kind !== "rateLimits");
}

/** Whether clients send a password, key, token or session cookie to pass these access rules. */
export function takesCredentials(kinds: Check["kinds"]): boolean {
  return kinds.some((kind) => kind !== "ip" && kind !== "rateLimits");
}

export function isLogin({ kinds }: Check): boolean {
  return kinds.includes("oidc");
}

/** The headers that still hold a password or a key after these checks. A later check may have put an identity there. */
export function consumedBy(checks: readonly Check[]): string[] {
  const consumed = new Set<string>();
  for (const { credentialHeaders, identityHeaders } of checks) {
    for (const name of credentialHeaders) consumed.add(name);
    for (const name of identityHeaders) consumed.delete(name);
  }
  return [...consumed];
}

export interface IpRule {
  /** Left out for every address. */
  readonly allow?: readonly AddressRange[];
  readonly deny: readonly AddressRange[];
}

export interface RateLimit {
  readonly requests: number;
  readonly seconds: number;
  /** Requests that lack it are counted by their address. */
  readonly header?: string;
}

export interface BasicAuth {
  /** An htpasswd file. */
  readonly users: string;
  readonly count: number;
  readonly realm: string;
  readonly identityHeader?: string;
}

export interface ApiKeys {
  /** CLIENT:KEY on each line. As one text, it takes next to no time to compare for each policy that shares it. */
  readonly keys: string;
  readonly count: number;
  readonly header: string;
  readonly identityHeader?: string;
}

/** A URL, and the backend through which a proxy reaches it. */
export interface Remote {
  readonly url: string;
  readonly backend: string;
}

export interface RemoteKeys extends Remote {
  /** The backend is the URL's own host, and not a backendRef. */
  readonly isDirect: boolean;
}

/** Shorter RSA keys are skipped, as RFC 7518 requires. */
export const MIN_RSA_BITS = 2048;

export interface Jwt {
  readonly issuer: string;
  /** Empty if any will do. */
  readonly audiences: readonly string[];
  readonly allowNoExpiry: boolean;
  /** A JSON Web Key Set, or where to fetch one. */
  readonly jwks: string | RemoteKeys;
  /** By default, Authorization. */
  readonly header?: string;
  readonly cookie?: string;
  readonly requiredClaims: readonly { readonly path: readonly string[]; readonly values: readonly string[] }[];
  readonly claimHeaders: readonly { readonly path: readonly string[]; readonly header: string }[];
}

export interface Oidc {
  readonly clientId: string;
  readonly clientSecret: string;
  /** Signs and encrypts the session's cookies. */
  readonly sessionKey: string;
  /** Keeps them apart from another policy's. */
  readonly cookieSuffix: string;
  readonly cookieDomain?: string;
  readonly scopes: readonly string[];
  readonly authorizationUrl: string;
  readonly token: Remote;
  readonly endSessionUrl?: string;
  readonly callbackPath: string;
  readonly logoutPath: string;
  readonly forwardAccessToken: boolean;
  /** Set if the ID token's claims are used. */
  readonly idToken?: Jwt;
}

export interface ForwardAuth {
  readonly server: Fetch;
  readonly signInUrl?: string;
  readonly identityHeaders: readonly string[];
}

/** A GET that the proxy makes. */
export interface Fetch {
  readonly backend: string;
  readonly host: string;
  readonly path: string;
}

/** A route may set or match such a header or query parameter, with the credential written out. */
export const CREDENTIAL_NAME = /auth(?!ority)|cookie|key|pass|secret|signature|token|credential/i;

/** The fields, in the IR and in Envoy's messages, that must never be shown. */
export const SECRET_FIELDS = new Set([
  "users",
  "keys",
  "credentials",
  "jwks",
  "local_jwks",
  "clientSecret",
  "sessionKey",
]);

export function redacted(checkpoint: unknown): unknown {
  return JSON.parse(
    JSON.stringify(checkpoint, (name, value: unknown) => (SECRET_FIELDS.has(name) ? "[redacted]" : value)),
  );
}
