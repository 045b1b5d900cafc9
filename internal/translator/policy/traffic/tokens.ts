// The access rules that rest on an issuer: JWT and OIDC.
import { createHmac, hash } from "node:crypto";
import type { Collection } from "../../../collection/collection.ts";
import { expand } from "../../../collection/expand.ts";
import type { Jwt, Oidc, RemoteKeys } from "../../../ir/checkpoint.ts";
import { keyOf, type WantedIssuer } from "../../../table/resources.ts";
import { Problem } from "../../conditions.ts";
import { checkHeaders } from "./access.ts";
import { normalizeJwks } from "./jwks.ts";
import type { CheckedPolicy } from "./policy.ts";
import { invalid, parseUrl, type SettingContext, type Spec } from "./references.ts";

const NO_AUDIENCES = invalid(
  "spec.jwt.audiences is missing, so a token for any other application would get in. List the audiences, or set spec.jwt.allowAnyAudience.",
);
const NO_REQUIRED_CLAIMS = invalid(
  "spec.oidc.requiredClaims is missing, so everyone with an account would get in. Require a claim, or set spec.oidc.allowAnyAccount.",
);

/** Just those that translating the policies has asked for. */
export function wantedIssuers(policies: Collection<CheckedPolicy>): Collection<WantedIssuer> {
  return expand(
    "wantedIssuers",
    [policies],
    ({ metadata: { namespace }, settings }) =>
      settings.flatMap(({ issuers }) => issuers).map(({ url }) => ({ namespace, url })),
    ({ namespace, url }) => `${namespace} ${url}`,
  );
}

export function translateJwt(spec: Spec<"jwt">, context: SettingContext): Jwt | Problem {
  const { issuer, audiences = [], allowNoExpiry = false, jwks: inline, jwksRef, header, cookie } = spec;
  const written = inline === undefined ? undefined : normalizeJwks(inline, "spec.jwt.jwks");
  const local = jwksRef ? context.data(jwksRef, "jwks", "spec.jwt.jwksRef", normalizeJwks) : written;
  const jwks = local ?? remoteKeys(spec, context, "spec.jwt");
  if (audiences.length === 0 && !spec.allowAnyAudience) return NO_AUDIENCES;
  if (jwks instanceof Problem) return jwks;
  const claims = claimsOf(spec, "spec.jwt", header);
  if (claims instanceof Problem) return claims;
  const other = header?.toLowerCase() === "authorization" ? undefined : header;
  const jwt = { issuer, audiences, allowNoExpiry, jwks, header: other, cookie, ...claims };
  return checkHeaders("spec.jwt", [header]) ?? jwt;
}

export function translateOidc(spec: Spec<"oidc">, context: SettingContext): Oidc | Problem {
  const { clientID: clientId, scopes = [], cookieDomain, forwardAccessToken = false } = spec;
  const { callbackPath = "/oauth2/callback", logoutPath = "/oauth2/logout" } = spec;
  if (callbackPath === logoutPath) return invalid("spec.oidc.callbackPath is also its logoutPath. Change either.");
  // The issuer comes first, so that what it said stays in the status while the Secret is missing.
  const endpoints = spec.tokenURL ? spec : context.issuer(spec.issuer, "spec.oidc.issuer");
  const idToken = spec.requiredClaims || spec.claimHeaders ? idTokenOf(spec, context) : undefined;
  const clientSecret = context.data(spec.clientSecretRef, "clientSecret", "spec.oidc.clientSecretRef", String);
  if (!spec.requiredClaims?.length && !spec.allowAnyAccount) return NO_REQUIRED_CLAIMS;
  if (clientSecret instanceof Problem) return clientSecret;
  if (endpoints instanceof Problem) return endpoints;
  if (!endpoints.tokenURL || !endpoints.authorizationURL)
    return invalid("spec.oidc.issuer has no endpoints for signing in. Correct it, or give the URLs in the policy.");
  const token = context.remote(endpoints.tokenURL, spec.backendRef, "spec.oidc.tokenURL");
  if (token instanceof Problem) return token;
  const authorization = parseUrl(endpoints.authorizationURL, "spec.oidc.authorizationURL");
  if (authorization instanceof Problem) return authorization;
  const { endSessionURL = endpoints.endSessionURL } = spec;
  const endSession = endSessionURL === undefined ? undefined : parseUrl(endSessionURL, "spec.oidc.endSessionURL");
  if (endSession instanceof Problem) return endSession;
  if (idToken instanceof Problem) return idToken;

  // Every replica and every restart must come to the same key, and no other policy may.
  const identity = JSON.stringify([keyOf(context.metadata), context.metadata.uid, spec.issuer, clientId]);
  return {
    clientId,
    clientSecret,
    sessionKey: createHmac("sha256", clientSecret).update(identity).digest("hex"),
    cookieSuffix: hash("sha256", keyOf(context.metadata)).slice(0, 8),
    cookieDomain,
    scopes: [...new Set(["openid", ...scopes])],
    authorizationUrl: authorization.href,
    token,
    endSessionUrl: endSession?.href,
    callbackPath,
    logoutPath,
    forwardAccessToken,
    idToken,
  };
}

function idTokenOf(spec: Spec<"oidc">, context: SettingContext): Jwt | Problem {
  const jwks = remoteKeys(spec, context, "spec.oidc");
  if (jwks instanceof Problem) return jwks;
  const claims = claimsOf(spec, "spec.oidc");
  if (claims instanceof Problem) return claims;
  return { issuer: spec.issuer, audiences: [spec.clientID], allowNoExpiry: false, jwks, ...claims };
}

function remoteKeys(spec: Spec<"jwt" | "oidc">, context: SettingContext, field: string): RemoteKeys | Problem {
  const endpoints = spec.jwksURL ? spec : context.issuer(spec.issuer, `${field}.issuer`);
  return endpoints instanceof Problem
    ? endpoints
    : context.remoteKeys(endpoints.jwksURL ?? "", spec.backendRef, `${field}.jwksURL`);
}

function claimsOf(
  { requiredClaims = [], claimHeaders = [] }: Spec<"jwt" | "oidc">,
  field: string,
  tokenHeader?: string,
): Pick<Jwt, "requiredClaims" | "claimHeaders"> | Problem {
  const pathOf = (name: string): string[] => (name.includes("/") ? [name] : name.split("."));
  const claims = {
    requiredClaims: requiredClaims.map(({ name, values }) => ({ path: pathOf(name), values })),
    claimHeaders: claimHeaders.map(({ claim, header }) => ({ path: pathOf(claim), header })),
  };
  if ([...claims.requiredClaims, ...claims.claimHeaders].some(({ path }) => path.includes("")))
    return invalid(`${field} has a claim whose name begins or ends with a dot, or has two in a row. Correct it.`);
  const headers = claimHeaders.map(({ header }) => header.toLowerCase());
  const taken = ["authorization", "cookie", tokenHeader?.toLowerCase()];
  const clash = headers.find((header, index) => taken.includes(header) || headers.indexOf(header) < index);
  if (clash)
    return invalid(`${field}.claimHeaders names ${clash}, which carries credentials or another claim. Use another.`);
  return checkHeaders(`${field}.claimHeaders`, headers) ?? claims;
}
