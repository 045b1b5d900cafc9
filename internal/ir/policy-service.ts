// What the translator, the encoder and the policy service agree on. That service checks the password hashes that Envoy
// cannot (policy-service/server.ts).

/** The name of the backend through which proxies reach the service. */
export const POLICY_SERVICE_BACKEND = "policy-service";

/** The port that it listens on in a cluster. */
export const POLICY_SERVICE_PORT = 8443;

/** The name of its Deployment, its Service and its Secret, in Postern's namespace. */
export const POLICY_SERVICE_NAME = "postern-policy";

/** How proxies reach it, and the token without which it answers no request. */
export type PolicyServiceAddress = { readonly token: string } & (
  | { readonly socket: string }
  /** The certificate is in PEM. It is left out on loopback, where the service speaks plain text. */
  | { readonly hostname: string; readonly port: number; readonly certificate?: string }
);

/** The key of the one entry in the collection that holds the address. */
export const POLICY_SERVICE_KEY = "address";

/** The kinds of password hash that can be checked. A kind's `cost` is the number that says how long a check takes. */
export const HASH_FORMATS = {
  sha1: { pattern: /^\{SHA\}[A-Za-z0-9+/]{27}=$/ },
  saltedSha1: { pattern: /^\{SSHA\}[A-Za-z0-9+/]{28,128}={0,2}$/ },
  md5: { pattern: /^\$(?:apr)?1\$[^$]{1,8}\$[./A-Za-z0-9]{22}$/ },
  bcrypt: { pattern: /^\$2[aby]\$(?<cost>\d\d)\$[./A-Za-z0-9]{53}$/, maxCost: 14 },
  shaCrypt: {
    pattern: /^\$[56]\$(?:rounds=(?<cost>\d{1,9})\$)?[./A-Za-z0-9]{1,16}\$[./A-Za-z0-9]{43,86}$/,
    maxCost: 100_000,
  },
  desCrypt: { pattern: /^[./A-Za-z0-9]{13}$/ },
} satisfies Record<string, { pattern: RegExp; maxCost?: number }>;

export type HashKind = keyof typeof HASH_FORMATS;

/** Returns the kind of a hash, and whether checking it would take too long. Undefined if it is of no known kind. */
export function classifyHash(hash: string): { kind: HashKind; isTooCostly: boolean } | undefined {
  for (const [kind, format] of Object.entries(HASH_FORMATS)) {
    const match = format.pattern.exec(hash);
    if (!match) continue;
    const isTooCostly = "maxCost" in format && Number(match.groups?.["cost"] ?? 0) > format.maxCost;
    return { kind: kind as HashKind, isTooCostly };
  }
  return undefined;
}
