// The kinds of access rule that a TrafficPolicy can have: the IR of each, and the facts about each that several stages
// need. The translator, the xDS encoder and `postern explain` each have a table with an entry
// for every kind listed here.
import type { TrustBundle } from "./trust-bundle.ts";
import type { Template, TemplatedHeader } from "./template.ts";
import type { AddressRange } from "./clients.ts";

/** The IR of each kind of access rule, under the name of its field in a TrafficPolicy's spec. */
export interface AccessRuleTypes {
  readonly clientCertificate: ClientCertificate;
  readonly ip: IpRule;
  readonly rateLimits: readonly RateLimit[];
  readonly basicAuth: BasicAuth;
  readonly apiKeys: ApiKeys;
  readonly oidc: Oidc;
  readonly jwt: Jwt;
  readonly forwardAuth: ForwardAuth;
}

/** The name of a kind of access rule, such as "jwt". */
export type AccessRuleKind = keyof AccessRuleTypes;

/** The access rules of one policy. A request must pass all of them. */
export type AccessRules = { readonly [Kind in AccessRuleKind]?: AccessRuleTypes[Kind] };

/** What code that handles all kinds alike must know about one kind of access rule. */
export interface AccessRuleTraits<Rule> {
  /**
   * Whether the rule keeps some clients out altogether, which a rate limit does not. Postern then also blocks ways
   * around the rule, such as other spellings of its paths.
   */
  readonly restricts: boolean;
  /**
   * Whether clients send a password, key, token or session cookie to pass. The policy's `httpsRedirect` then keeps
   * those off plain HTTP.
   */
  readonly takesCredentials: boolean;
  /**
   * What those credentials are called, such as "passwords". If set,
   * `postern check` warns when they travel over plain HTTP.
   */
  readonly credentialsName?: string;
  /**
   * The names of the fields that hold a secret, both in the rule's IR and in the Envoy messages made from it. Commands
   * hide every field of such a name, wherever it is, so choose names that nothing else has.
   */
  readonly secretFields: readonly string[];
  /**
   * The paths that the rule answers itself. They are routed to it even if no route has them, and `exemptPaths` does not
   * apply to them.
   */
  ownPaths?(rule: Rule): string[];
}

const JWT_SECRET_FIELDS = ["jwks", "local_jwks"];

/**
 * The traits of each kind. A request meets a policy's rules in the order of these entries, except that rate limits by
 * header, user or claim come last.
 */
export const ACCESS_RULE_TRAITS: { readonly [Kind in AccessRuleKind]: AccessRuleTraits<AccessRuleTypes[Kind]> } = {
  clientCertificate: { restricts: true, takesCredentials: false, secretFields: [] },
  ip: { restricts: true, takesCredentials: false, secretFields: [] },
  rateLimits: { restricts: false, takesCredentials: false, secretFields: ["limitToken"] },
  basicAuth: {
    restricts: true,
    takesCredentials: true,
    credentialsName: "passwords",
    secretFields: ["users", "hashes", "serviceToken"],
  },
  apiKeys: { restricts: true, takesCredentials: true, credentialsName: "keys", secretFields: ["keys", "credentials"] },
  oidc: {
    restricts: true,
    takesCredentials: true,
    credentialsName: "session cookies",
    secretFields: [...JWT_SECRET_FIELDS, "clientSecret", "sessionKey"],
    ownPaths: ({ callbackPath, logoutPath }) => [callbackPath, logoutPath],
  },
  jwt: { restricts: true, takesCredentials: true, credentialsName: "tokens", secretFields: JWT_SECRET_FIELDS },
  forwardAuth: { restricts: true, takesCredentials: true, secretFields: [] },
};

/** Every kind, in the order in which a request meets them. */
export const ACCESS_RULE_KINDS = Object.keys(ACCESS_RULE_TRAITS) as readonly AccessRuleKind[];

/**
 * Calls `visit` for each rule that is present, in order, and joins the results.
 * Its types let `visit` index a table by kind.
 */
export function flatMapAccessRules<Item>(
  rules: AccessRules,
  visit: <Kind extends AccessRuleKind>(kind: Kind, rule: AccessRuleTypes[Kind]) => readonly Item[] | undefined,
): Item[] {
  const items: Item[] = [];
  for (const kind of ACCESS_RULE_KINDS) {
    const rule = rules[kind];
    if (rule !== undefined) items.push(...(visit(kind, rule) ?? []));
  }
  return items;
}

/** The paths that these rules answer themselves, such as the callback of an OIDC login. */
export function pathsAnsweredBy(rules: AccessRules): string[] {
  return flatMapAccessRules(rules, (kind, rule) => ACCESS_RULE_TRAITS[kind].ownPaths?.(rule));
}

/** The kinds of rule of which one is enough, in a policy with `satisfy: Any`. */
export const ALTERNATIVE_KINDS: readonly AccessRuleKind[] = ["ip", "basicAuth", "apiKeys", "jwt", "forwardAuth"];

/** Requires a certificate, which the filter chain for the request's hostname has asked for and verified. */
interface ClientCertificate {
  readonly bundle: TrustBundle;
  /** When the policy was created. A hostname's connections are verified by the CAs of its oldest policy. */
  readonly since: number;
  readonly optional: boolean;
  /** A pattern for the whole subject. */
  readonly subjectPattern?: string;
  /** Where a client is sent if its certificate is missing or invalid. */
  readonly errorUrl?: string;
  /** The headers that describe the certificate to the backend, in lower case. */
  readonly headers: { readonly [Part in "result" | "subject" | "issuer" | "certificate"]?: string };
}

/** Admits clients by their address. `deny` wins over `allow`. */
export interface IpRule {
  /** Left out to allow every address. */
  readonly allow?: readonly AddressRange[];
  readonly deny: readonly AddressRange[];
}

/** Allows each client so many requests in so many seconds. */
export interface RateLimit {
  readonly requests: number;
  readonly seconds: number;
  /** Set if all of a Gateway's proxies keep one count. Otherwise each has its own. */
  readonly shared?: boolean;
  /**
   * The header that tells clients apart. At most one of this, `user` and `claim` is set. Without any, and for a request
   * that lacks the value, the client's address tells them apart.
   */
  readonly header?: string;
  /** Set if the user or API client that an access rule has verified tells clients apart. */
  readonly user?: boolean;
  /** The claim that tells clients apart, split into the names of nested fields. */
  readonly claim?: readonly string[];
  /** The size of each client's bucket, if it is not `requests`. */
  readonly burst?: number;
  /** The clients that are not counted. */
  readonly exempt?: readonly AddressRange[];
  /** The status of a refusal, if it is not 429. */
  readonly status?: number;
}

/** Returns what a limit tells clients apart by, in words, or undefined if that is their address. */
export function keyOfLimit({ header, user, claim }: RateLimit): string | undefined {
  if (claim) return `value of the claim ${claim.join(".")}`;
  return user ? "verified user" : header;
}

/** Requires a user's name and password, by HTTP Basic authentication. */
export interface BasicAuth {
  /** The text of an htpasswd file. */
  readonly users: string;
  /** How many users the file has. */
  readonly count: number;
  readonly realm: string;
  /** Set if some hash is of a kind that Envoy cannot check, so that the policy service checks the passwords. */
  readonly needsService?: boolean;
  /** The header that passes the user's name to the backend. */
  readonly identityHeader?: string;
}

/** Requires one of a list of keys. */
export interface ApiKeys {
  /**
   * CLIENT:KEY on each line. It is one text, so that comparing it takes next to no time for each policy that shares it.
   */
  readonly keys: string;
  /** How many keys there are. */
  readonly count: number;
  /** The header that holds the key. */
  readonly header: string;
  /** The header that passes the client's name to the backend. */
  readonly identityHeader?: string;
}

/** A URL, and the name of the backend through which a proxy reaches it. */
export interface Remote {
  readonly url: string;
  readonly backend: string;
}

/** Where a proxy fetches an issuer's JSON Web Key Set. */
export interface RemoteKeys extends Remote {
  /** Whether the backend is the URL's own host, and not a backendRef. */
  readonly isDirect: boolean;
  /** The policy's namespace, if the backend refuses local addresses. Its fetches may fail where others' do not. */
  readonly checkedFor?: string;
}

/** Shorter RSA keys are skipped, as RFC 7518 requires. */
export const MIN_RSA_BITS = 2048;

/** Requires a signed JSON Web Token. A claim's `path` is its name, split into the names of nested fields. */
export interface Jwt {
  readonly issuer: string;
  /** Empty if any audience will do. */
  readonly audiences: readonly string[];
  readonly allowNoExpiry: boolean;
  /** A JSON Web Key Set, or where to fetch one. */
  readonly jwks: string | RemoteKeys;
  /** The header that holds the token. Left out for Authorization, where the token follows "Bearer". */
  readonly header?: string;
  /** A cookie that may hold the token instead. */
  readonly cookie?: string;
  readonly requiredClaims: readonly { readonly path: readonly string[]; readonly values: readonly string[] }[];
  /** The claims that are passed to the backend, each in a header. */
  readonly claimHeaders: readonly { readonly path: readonly string[]; readonly header: string }[];
}

/** A login: people sign in with an OpenID Connect provider, and their session is kept in cookies. */
export interface Oidc {
  readonly clientId: string;
  readonly clientSecret: string;
  /** The key that signs and encrypts the session's cookies. */
  readonly sessionKey: string;
  /** Ends the names of the session's cookies, to keep them apart from another policy's. */
  readonly cookieSuffix: string;
  readonly cookieDomain?: string;
  readonly scopes: readonly string[];
  readonly authorizationUrl: string;
  /** The provider's token endpoint. */
  readonly token: Remote;
  readonly endSessionUrl?: string;
  readonly callbackPath: string;
  readonly logoutPath: string;
  readonly forwardAccessToken: boolean;
  /** How to check the ID token. It is set only if the policy uses that token's claims. */
  readonly idToken?: Jwt;
}

/** Asks a server about each request. */
export interface ForwardAuth {
  readonly server: Fetch;
  /** Set if the policy gives a URL. These then take the place of the host and the path in `server`. */
  readonly url?: { readonly host: Template; readonly path: Template };
  /** Left out for GET. */
  readonly method?: string;
  readonly headers?: readonly TemplatedHeader[];
  /** Only the status of a 401 or a 403 is passed on, and any other refusal becomes 500. */
  readonly strict?: boolean;
  /** Like `signInUrl`, but it is used as it is, and for the requests of scripts too. */
  readonly signInLocation?: Template;
  /** Where a client is sent when the server answers 401. */
  readonly signInUrl?: string;
  /** The headers that are copied from the server's answer to the request, in lower case. */
  readonly identityHeaders: readonly string[];
}

/** A GET that the proxy makes, through the backend of this name. */
export interface Fetch {
  readonly backend: string;
  readonly host: string;
  readonly path: string;
}
