// The settings that decide who gets in. They add up: a request must pass those of every policy above its rule.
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
  text,
  toggle,
} from "../schema.ts";

const url = (description: string): ReturnType<typeof text> => text(description, 2048, "^https?://[!-~]+$");

const claims = {
  requiredClaims: listOf(
    "Claims that the token must have, all of them. Otherwise the request gets 403.",
    record(
      "A claim.",
      {
        name: text("Its name. Dots reach into objects, as in realm_access.roles, unless the name is a URL.", 256),
        values: listOf(
          "It must be one of these, or a list that has one. The claims scope and scp are lists of words.",
          text("A value.", 256),
          64,
        ),
      },
      {},
    ),
    16,
  ),
  claimHeaders: listOf(
    "Claims to pass to the backend, a list with commas between its items. A client's own header of that name is removed.",
    record(
      "A claim and its header.",
      { claim: text("The claim, named as in requiredClaims.", 256), header: headerName("The header.") },
      {},
    ),
    16,
  ),
};

const provider = {
  jwksURL: url("Where the proxies fetch the issuer's keys. By default Postern asks the issuer."),
  backendRef: backendRef("The proxies reach the issuer through this backend, whatever host its URLs name."),
};

const jwt = record(
  "Requires a signed JSON Web Token. A request without a valid one gets 401.",
  { issuer: text("What its iss claim must be.", 2048) },
  {
    audiences: listOf(
      "Its aud claim must have one of these, spelt exactly, or the request gets 403. Needed unless allowAnyAudience is set.",
      text("An audience.", 2048),
      16,
    ),
    allowAnyAudience: toggle("Lets audiences be left out. Tokens that were issued for other applications then get in."),
    allowNoExpiry: toggle("Admits tokens that have no exp claim, or an exp of 0. They never expire."),
    ...provider,
    jwks: text("The keys themselves, as a JSON Web Key Set.", 65_536),
    jwksRef: kindRef("An object that has the keys as jwks.json.", ["ConfigMap", "Secret"]),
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
    clientID: text("The client that is registered with it.", 256, "^[!-~]+$"),
    clientSecretRef: secretRef("A Secret that has the client's secret as client-secret."),
  },
  {
    allowAnyAccount: toggle("Lets requiredClaims be left out. Everyone with an account at the provider then gets in."),
    scopes: listOf("What to ask for beside openid.", text("A scope.", 256, "^[!#-~]+$"), 32),
    callbackPath: path("The path of the redirect URI to register. The default is /oauth2/callback."),
    logoutPath: path("The path that ends a session. The default is /oauth2/logout."),
    cookieDomain: text("Shares the session among the hosts under this domain.", 253, "^[a-z0-9][a-z0-9.-]*$"),
    forwardAccessToken: toggle("Passes the access token to the backend, in Authorization."),
    authorizationURL: url("The provider's authorization endpoint. By default Postern asks the issuer."),
    tokenURL: url("Its token endpoint. By default Postern asks the issuer."),
    endSessionURL: url("Where a logout goes on to. By default Postern asks the issuer, if it asks for the other two."),
    ...provider,
    ...claims,
  },
  {
    "has(self.authorizationURL) == has(self.tokenURL)": "set both authorizationURL and tokenURL, or neither",
    "!has(self.backendRef) || has(self.tokenURL) && has(self.jwksURL)":
      "backendRef needs authorizationURL, tokenURL and jwksURL",
  },
);

const forwardAuth = record(
  "Asks a server about each request, with its headers and without its body. Any 2xx lets it in.",
  { backendRef: backendRef("The server.") },
  {
    path: text("The path to ask, with any query. The default is /.", 1024, "^/[!-~]*$"),
    signInURL: text(
      "Where to send a client when the server answers 401. The URL that it wanted is added as the parameter rd.",
      2048,
      "^(https?:/)?/[!-~]*$",
    ),
    identityHeaders: listOf(
      "Headers to copy from its answer to the request. A client's own are removed.",
      headerName("A header."),
      16,
    ),
  },
);

const rateLimit = record(
  "A limit. Each proxy counts by itself.",
  { requests: integer("How many requests each client may make.", 1, 1_000_000_000) },
  {
    per: choice("In what time. The default is Second.", ["Second", "Minute", "Hour", "Day"]),
    header: headerName("Tells clients apart by this header. Without it, they are told apart by their address."),
  },
);

export const ACCESS_FIELDS = {
  ip: section(
    "Which client addresses get in. Others get 403, or their connection is closed.",
    { allow: cidrs("Only these. By default, all."), deny: cidrs("Not these, even if they are allowed.") },
    { "has(self.allow) || has(self.deny)": "set allow, deny or both" },
  ),
  rateLimits: listOf("Past any of these, a request gets 429.", rateLimit, 4),
  basicAuth: record(
    "Requires a user's name and password. Authorization does not reach the backend.",
    { secretRef: secretRef("A Secret that has an htpasswd file as auth, with the hashes of htpasswd -s.") },
    {
      realm: text("What the browser's prompt shows. The default is Restricted.", 256, "^[ !#-~]+$"),
      identityHeader: headerName("Passes the user's name to the backend in this header."),
    },
  ),
  apiKeys: record(
    "Requires one of a list of keys. The key does not reach the backend.",
    { secretRef: secretRef("A Secret that has as api-keys a line CLIENT:KEY for each.") },
    {
      header: headerName("The header that holds the key. The default is X-API-Key."),
      identityHeader: headerName("Passes the client's name to the backend in this header."),
    },
  ),
  oidc,
  jwt,
  forwardAuth,
};

export const EXEMPTION_FIELDS = {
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
    "Lifts the access rules and rate limits of the policies above that have this namespace in exemptNamespaces.",
  ),
};
