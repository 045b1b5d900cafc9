// The schema of a TrafficPolicy's access rules, the fields that decide who gets in. The CRD, its reference page and the
// TypeScript types are made from it. Access rules add up: a request must pass those of every policy above its route
// rule. The helpers are in ../schema.ts: `record` takes a description, the required fields, the optional fields, and
// CEL rules with their messages. Bare numbers are bounds: of a value, of a text's length, or of a list's.
import {
  atMostOne,
  backendRef,
  choice,
  cidrs,
  headerName,
  integer,
  kindRef,
  listOf,
  path,
  record,
  secretRef,
  section,
  statusChoice,
  text,
  toggle,
} from "../schema.ts";
import { template, templatedHeader } from "./headers.ts";

const url = (description: string): ReturnType<typeof text> => text(description, 2048, "^https?://[!-~]+$");

/** The fields about a token's claims, which `jwt` and `oidc` share. */
const claims = {
  requiredClaims: listOf(
    "Claims that the token must have, all of them. Otherwise the request gets 403.",
    record(
      "A claim.",
      {
        name: text("Its name. Dots select nested fields, as in realm_access.roles, unless it is a URL.", 256),
        values: listOf(
          "The claim must be one of these, or a list that has one. scope and scp are lists of words.",
          text("A value.", 256),
          64,
        ),
      },
      {},
    ),
    16,
  ),
  claimHeaders: listOf(
    "Claims to pass to the backend in headers. A list is joined by commas. The client's own header is removed.",
    record(
      "A claim and its header.",
      { claim: text("The claim, named as in requiredClaims.", 256), header: headerName("The header.") },
      {},
    ),
    16,
  ),
};

/** The fields that say how the issuer is reached, which `jwt` and `oidc` share. */
const provider = {
  jwksURL: url("Where the proxies fetch the issuer's keys. By default Postern asks the issuer."),
  backendRef: backendRef("The proxies reach the issuer through this backend, whatever host its URLs name."),
};

const jwt = record(
  "Requires a signed JSON Web Token. A request without a valid one gets 401.",
  { issuer: text("The required iss claim.", 2048) },
  {
    audiences: listOf(
      "The aud claim must have an exact match here, or the request gets 403. Needed unless allowAnyAudience is set.",
      text("An audience.", 2048),
      16,
    ),
    allowAnyAudience: toggle("Lets audiences be left out. Tokens that were issued for other applications then get in."),
    allowNoExpiry: toggle("Admits tokens that have no exp claim, or an exp of 0. They never expire."),
    ...provider,
    jwks: text("The keys themselves, as a JSON Web Key Set.", 65_536),
    jwksRef: kindRef("An object whose key jwks.json holds the key set.", ["ConfigMap", "Secret"]),
    header: headerName("The header that holds the token. The default is Authorization, after Bearer."),
    cookie: text("A cookie that may hold the token instead.", 256, "^[A-Za-z0-9._-]+$"),
    ...claims,
  },
  {
    ...atMostOne("jwksURL", "jwks", "jwksRef"),
    "!has(self.backendRef) || has(self.jwksURL)": "backendRef needs a jwksURL",
  },
);

const oidc = record(
  "Has people sign in with an OpenID Connect provider, and keeps their session in cookies.",
  {
    issuer: url("The provider's issuer URL."),
    clientID: text("The client's ID at the provider.", 256, "^[!-~]+$"),
    clientSecretRef: secretRef("A Secret whose key client-secret holds the client secret."),
  },
  {
    allowAnyAccount: toggle("Lets requiredClaims be left out. Everyone with an account at the provider then gets in."),
    scopes: listOf("Scopes to request besides openid.", text("A scope.", 256, "^[!#-~]+$"), 32),
    callbackPath: path("The path of the redirect URI to register. The default is /oauth2/callback."),
    logoutPath: path("The path that ends a session. The default is /oauth2/logout."),
    cookieDomain: text("Shares the session among the hosts under this domain.", 253, "^[a-z0-9][a-z0-9.-]*$"),
    forwardAccessToken: toggle("Passes the access token to the backend, in Authorization."),
    authorizationURL: url("The provider's authorization endpoint. By default Postern asks the issuer."),
    tokenURL: url("Its token endpoint. By default Postern asks the issuer."),
    endSessionURL: url("Where to go after a logout. By default Postern asks the issuer, unless tokenURL is set."),
    ...provider,
    ...claims,
  },
  {
    "has(self.authorizationURL) == has(self.tokenURL)": "set both authorizationURL and tokenURL, or neither",
    "!has(self.backendRef) || has(self.tokenURL) && has(self.jwksURL)":
      "backendRef needs authorizationURL, tokenURL and jwksURL",
  },
);

const forwardAuth = section(
  "Asks a server about each request, with its headers and without its body. Any 2xx lets it in.",
  {
    backendRef: backendRef("The server."),
    url: template("The URL to request, in place of path. With a backendRef, its host is only sent as the Host."),
    method: choice("The method to use. The default is GET.", [
      "GET",
      "HEAD",
      "POST",
      "PUT",
      "PATCH",
      "DELETE",
      "OPTIONS",
    ]),
    headers: listOf("Further headers for the server. Each replaces Postern's own of its name.", templatedHeader, 32),
    unverifiedTLS: toggle("Uses TLS to the backendRef, and accepts any certificate. The operator must allow it."),
    strict: toggle("Passes on only the status of a 401 or a 403, and WWW-Authenticate. Any other refusal becomes 500."),
    signInLocation: template("Where to send every client that the server answers with 401, in place of signInURL."),
    path: text("The path to request, with any query. The default is /.", 1024, "^/[!-~]*$"),
    signInURL: text(
      "Where to send a client when the server answers 401. The URL that it wanted is added as the parameter rd.",
      2048,
      "^(https?:/)?/[!-~]*$",
    ),
    identityHeaders: listOf(
      "Headers to copy from the server's answer to the request. The client's own copies are removed.",
      headerName("A header."),
      64,
    ),
  },
  {
    "has(self.backendRef) || has(self.url)": "set backendRef, url or both",
    ...atMostOne("path", "url"),
    ...atMostOne("signInURL", "signInLocation"),
  },
);

const clientCertificate = record(
  "Asks the clients of the targets' hostnames for a certificate. One that is missing or invalid gets 400, plain HTTP 403, and a connection that was made for another hostname 421.",
  { caRef: kindRef("An object whose key ca.crt holds the CAs that issue them.", ["ConfigMap", "Secret"]) },
  {
    optional: toggle("Admits clients that show no certificate."),
    subjectPattern: text("RE2 that must match within the subject, such as CN=ann. Others get 403.", 1024),
    errorURL: url("Where to send a client whose certificate is missing or invalid."),
    headers: section("The headers that describe the certificate to the backend. A client's own copies are removed.", {
      result: headerName("Gets SUCCESS, or NONE without a certificate."),
      subject: headerName("Gets the subject."),
      issuer: headerName("Gets the issuer."),
      certificate: headerName("Gets the certificate, as URL-encoded PEM."),
    }),
  },
);

const rateLimit = record(
  "A limit. Each proxy counts by itself, unless it is shared.",
  { requests: integer("How many requests each client may make.", 1, 1_000_000_000) },
  {
    per: choice("The limit's period. The default is Second.", ["Second", "Minute", "Hour", "Day"]),
    shared: toggle("Has all of a Gateway's proxies keep one count, and adds RateLimit headers to responses."),
    header: headerName("The header that tells clients apart. By default, their address does."),
    user: toggle("Tells clients apart by the user or API client that an access rule has verified."),
    claim: text(
      "Tells clients apart by this claim of the token that the policy's jwt or oidc verifies, named as in requiredClaims.",
      256,
    ),
    burst: integer(
      "How many requests a client that has been quiet may make at once. The default is requests.",
      1,
      1_000_000_000,
    ),
    exempt: cidrs("The addresses that the limit does not count."),
    statusCode: statusChoice("The status for a request over the limit. The default is 429.", [403, 408, 429, 503]),
  },
  atMostOne("header", "user", "claim"),
);

/** One field for each kind of access rule. Each needs its IR in internal/ir/access-rules.ts. */
export const ACCESS_FIELDS = {
  clientCertificate,
  ip: section(
    "Admits clients by address. Others get 403, or their connection is closed.",
    {
      allow: cidrs("The addresses to admit. By default, all."),
      deny: cidrs("The addresses to refuse, even if allow has them."),
    },
    { "has(self.allow) || has(self.deny)": "set allow, deny or both" },
  ),
  rateLimits: listOf("A request over any of these limits gets 429.", rateLimit, 4),
  basicAuth: record(
    "Requires a user's name and password. Authorization does not reach the backend.",
    { secretRef: secretRef("A Secret whose key auth holds an htpasswd file.") },
    {
      userKeys: toggle("Whether the Secret has a key for each user instead, whose value is the hash."),
      realm: {
        ...text("What the browser's prompt shows. The default is Restricted.", 256, "^[ !#-~]*$"),
        minLength: 0,
      },
      identityHeader: headerName("Passes the user's name to the backend in this header."),
    },
  ),
  apiKeys: record(
    "Requires one of a list of keys. The key does not reach the backend.",
    { secretRef: secretRef("A Secret whose key api-keys holds lines of CLIENT:KEY.") },
    {
      header: headerName("The header that holds the key. The default is X-API-Key."),
      identityHeader: headerName("Passes the client's name to the backend in this header."),
    },
  ),
  oidc,
  jwt,
  forwardAuth,
};

/** The CEL rules that span several of those fields, each with its message. */
export const ACCESS_RULES_TOGETHER = {
  "!has(self.rateLimits) || self.rateLimits.all(limit, !has(limit.claim)) || has(self.jwt) || has(self.oidc) && (has(self.oidc.requiredClaims) || has(self.oidc.claimHeaders))":
    "a rate limit by claim needs jwt in the same policy, or oidc with requiredClaims or claimHeaders",
};

/**
 * The keys of a Secret that access rules read, each under the name that it has in Postern's code. Of a Secret's other
 * keys, Postern keeps only those for TLS.
 */
export const ACCESS_SECRET_KEYS = {
  users: "auth",
  apiKeys: "api-keys",
  clientSecret: "client-secret",
  jwks: "jwks.json",
} as const;

export type AccessSecretKey = keyof typeof ACCESS_SECRET_KEYS;

/** The fields that let some requests skip access rules. */
export const EXEMPTION_FIELDS = {
  satisfy: choice(
    "With Any, a request need pass only one of this policy's ip, basicAuth, apiKeys, jwt and forwardAuth. The default is All.",
    ["All", "Any"],
  ),
  exemptPaths: listOf(
    "Path prefixes that this policy's access rules and rate limits leave open, such as /.well-known/acme-challenge.",
    path("A prefix of whole segments."),
    32,
  ),
  exemptNamespaces: listOf(
    "The namespaces whose policies may use skipInheritedAccess to lift this policy's access rules and rate limits.",
    text("A namespace.", 63),
    64,
  ),
  skipInheritedAccess: toggle(
    "Skips the access rules and rate limits of wider policies that list this namespace in exemptNamespaces.",
  ),
};
