// What the translator, the encoder and the policy service agree on. That service has two servers. One checks the password
// hashes that Envoy cannot (policy-service/server.ts), and the other counts for shared rate limits (shared-limits.ts).

/** The name of the backend through which proxies reach the server for passwords. */
export const POLICY_SERVICE_BACKEND = "policy-service";

/** The port that each server listens on in a cluster. */
export const POLICY_SERVICE_PORT = 8443;

/** The name of that server's Deployment and Service, and of the Secret of both servers, in Postern's namespace. */
export const POLICY_SERVICE_NAME = "postern-policy";

/** How proxies reach one of the service's two servers. */
export type ServerAddress =
  | { readonly socket: string }
  | {
      readonly hostname: string;
      readonly port: number;
      /** The name in the server's certificate, and its CA in PEM. On loopback the server speaks plain text. */
      readonly tls?: { readonly serverName: string; readonly ca: string };
    };

/** How proxies reach the service, and the secrets without which it answers no request. */
export interface PolicyServiceAddress {
  readonly passwords: ServerAddress;
  readonly token: string;
  readonly limits: ServerAddress;
  /** The key from which the tokens for shared limits are derived (shared-limits.ts). No proxy gets it. */
  readonly limitKey: string;
  /** The longest that a request waits for one shared limit's answer. */
  readonly limitTimeoutMs: number;
}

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
