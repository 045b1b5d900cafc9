// Translates the access rule `oidc`, which has people sign in with an OpenID Connect provider. The provider's endpoints
// come from the policy, or else from OIDC discovery.
import { createHmac, hash } from "node:crypto";
import { uniq } from "es-toolkit";
import type { Jwt, Oidc } from "../../../ir/access-rules.ts";
import { invalid, Problem } from "../../../object/problem.ts";
import { keyOf } from "../../../object/ref.ts";
import { KIB } from "../../budget/budget.ts";
import type { SettingContext, Spec } from "../traffic/references.ts";
import type { SecretFormat } from "../traffic/secret-data.ts";
import { parseUrl } from "../traffic/urls.ts";
import { findRemoteKeys, jwtWeight, translateClaims } from "./jwt.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

const NO_REQUIRED_CLAIMS =
  "is missing, so everyone with an account would get in. Require a claim, or set spec.oidc.allowAnyAccount.";
const NO_ENDPOINTS = "has no endpoints for signing in. Correct it, or give the URLs in the policy.";

/** An estimate of the memory that one login takes in Envoy, without the check of its ID token. */
const LOGIN_BYTES = 100 * KIB;

const CLIENT_SECRET: SecretFormat<string> = {
  key: "clientSecret",
  parse: (value) => ({ value }),
  placeholder: (seed) => hash("sha1", seed, "base64"),
};

/**
 * The entry for `oidc` in the table of access rules. `weight` estimates the bytes of Envoy's memory that a rule takes,
 * and `identityHeaders` are those in which it tells the backend who the client is.
 */
export const OIDC: AccessRuleTranslator<"oidc"> = {
  translate: translateOidc,
  weight: ({ idToken }) => LOGIN_BYTES + (idToken ? jwtWeight(idToken) : 0),
  identityHeaders: ({ forwardAccessToken, claimHeaders = [] }) => [
    forwardAccessToken ? "authorization" : undefined,
    ...claimHeaders.map(({ header }) => header),
  ],
  secret: { format: CLIENT_SECRET, ref: ({ clientSecretRef }) => clientSecretRef },
};

function translateOidc(spec: Spec<"oidc">, context: SettingContext): Oidc | Problem {
  const { field, metadata } = context;
  const { clientID: clientId, scopes = [], cookieDomain, forwardAccessToken = false } = spec;
  const { callbackPath = "/oauth2/callback", logoutPath = "/oauth2/logout" } = spec;
  if (callbackPath === logoutPath)
    return invalid(field.child("callbackPath"), "is also its logoutPath. Change either.");

  // `context` records each lookup for the policy's status. So all three are made before any problem is returned, which
  // keeps the discovered endpoints in the status while the Secret is missing.
  const endpoints = spec.tokenURL ? spec : context.issuer(spec.issuer, field.child("issuer"));
  const idToken = spec.requiredClaims || spec.claimHeaders ? translateIdToken(spec, context) : undefined;
  const clientSecret = context.data(spec.clientSecretRef, CLIENT_SECRET, field.child("clientSecretRef"));
  if (!spec.requiredClaims?.length && !spec.allowAnyAccount)
    return invalid(field.child("requiredClaims"), NO_REQUIRED_CLAIMS);
  if (clientSecret instanceof Problem) return clientSecret;
  if (endpoints instanceof Problem) return endpoints;
  if (!endpoints.tokenURL || !endpoints.authorizationURL) return invalid(field.child("issuer"), NO_ENDPOINTS);

  const token = context.remote(endpoints.tokenURL, spec.backendRef, field.child("tokenURL"), "issuers");
  if (token instanceof Problem) return token;
  const authorization = parseUrl(endpoints.authorizationURL, field.child("authorizationURL"));
  if (authorization instanceof Problem) return authorization;
  const endSessionUrl = spec.endSessionURL ?? endpoints.endSessionURL;
  const endSession = endSessionUrl === undefined ? undefined : parseUrl(endSessionUrl, field.child("endSessionURL"));
  if (endSession instanceof Problem) return endSession;
  if (idToken instanceof Problem) return idToken;

  // The session key is derived and not random, so that every controller replica and every restart computes the same
  // one. The policy's identity goes into it, so that no other policy has the same key.
  const identity = JSON.stringify([keyOf(metadata), metadata.uid, spec.issuer, clientId]);
  return {
    clientId,
    clientSecret,
    sessionKey: createHmac("sha256", clientSecret).update(identity).digest("hex"),
    cookieSuffix: hash("sha256", keyOf(metadata)).slice(0, 8),
    cookieDomain,
    scopes: uniq(["openid", ...scopes]),
    authorizationUrl: authorization.href,
    token,
    endSessionUrl: endSession?.href,
    callbackPath,
    logoutPath,
    forwardAccessToken,
    idToken,
  };
}

/** Returns how to verify the ID token: as a JWT whose audience is the client ID. */
function translateIdToken(spec: Spec<"oidc">, context: SettingContext): Jwt | Problem {
  const jwks = findRemoteKeys(spec, context);
  if (jwks instanceof Problem) return jwks;
  const claims = translateClaims(spec, context.field);
  if (claims instanceof Problem) return claims;
  return { issuer: spec.issuer, audiences: [spec.clientID], allowNoExpiry: false, jwks, ...claims };
}
