// Encodes the access rule `jwt` as Envoy's JWT filter, with a script before it that finds the token, and filters after
// it that require claims and copy them into headers. The rule `oidc` checks its ID token with the same filters.
import {
  JwtAuthenticationSchema,
  type JwtProviderSchema,
  type JwtRequirementSchema,
  type RequirementRuleSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/jwt_authn/v3/config_pb.ts";
import type { Jwt } from "../../../ir/access-rules.ts";
import { type Extension, extension, type Init, inline } from "../common.ts";
import { headerRemoval } from "../http/header-modifier.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter, readLua } from "../lua.ts";
import { withCountedClaims } from "./counted-claims.ts";
import { cachedJwks } from "./jwks-cache.ts";
import { claimsFilter } from "./jwt-claims.ts";
import type { AccessRuleEncoder } from "./rule-encoder.ts";
import { recordSubject, USER_HEADER } from "./verified-user.ts";

/**
 * If a token may be in a header or in a cookie, the script says in this header which the request has: "header",
 * "cookie" or "both".
 */
export const TOKEN_IN_HEADER = "x-postern-token-in";

/** The key in the JWT filter's metadata that says why it refused a token. */
export const FAILURE = "failure";

/** Gets the subject of the token in the cookie, as `USER_HEADER` gets that of the token in the header. */
const COOKIE_USER_HEADER = "x-postern-cookie-user";

const FIND_TOKEN = readLua(new URL("jwt-find-token.lua", import.meta.url));

const CLAIM_HEADERS = readLua(new URL("jwt-claim-headers.lua", import.meta.url));

export const JWT: AccessRuleEncoder<"jwt"> = {
  // Inline, the claims of several policies' tokens are in one request's metadata, so each has a key of its own.
  filters: (rule, listener) => jwtFilters(`jwt:${listener.policy}`, withCountedClaims(rule, listener)),
  // A filter that fetches keys would lose them, and poll anew, on every change of routes. The headers of counted claims
  // would reach the backend.
  canBeInline: ({ jwks }, { countedClaims }) => typeof jwks === "string" && !countedClaims,
};

/**
 * The filters that check a token, and then its claims. `name` names them, and the metadata that holds the verified
 * claims. If a request has a token in both the header and the cookie, both must pass,
 * and headers are made from the header's.
 */
export function jwtFilters(name: string, jwt: Jwt): Extension[] {
  const { audiences, jwks, header, cookie, requiredClaims, claimHeaders } = jwt;
  // The keys of the JWT filter's metadata under which verified claims may be, one for each provider.
  const payloads = cookie ? [name, cookieProviderName(name)] : [name];
  const findContext = { isRemote: typeof jwks !== "string", ...(header && { header }), ...(cookie && { cookie }) };
  const filters = [luaFilter(`postern.${name}_find`, FIND_TOKEN, findContext), verifyingFilter(name, jwt)];
  filters.push(recordSubject(`postern.${name}`, cookie ? [COOKIE_USER_HEADER, USER_HEADER] : [USER_HEADER]));
  if (cookie) filters.push(headerRemoval(`postern.${name}_found`, [TOKEN_IN_HEADER]));

  // Envoy's own check of audiences ignores a scheme and a final slash, so they are required as a claim too.
  const claims = audiences.length > 0 ? [{ path: ["aud"], values: audiences }, ...requiredClaims] : requiredClaims;
  if (claims.length > 0) filters.push(claimsFilter(name, payloads, claims));

  if (claimHeaders.length > 0) {
    const context = { payloads, claims: claimHeaders.map((claim) => ({ ...claim, path: [...claim.path] })) };
    filters.push(luaFilter(`postern.${name}_headers`, CLAIM_HEADERS, context));
  }
  return filters;
}

/** Envoy's JWT filter. It has one provider for the header, and another if the token may be in a cookie. */
function verifyingFilter(name: string, jwt: Jwt): Extension {
  const { header, cookie } = jwt;
  // Envoy's default would take a token from the query too, where it ends up in logs.
  const fromHeaders = [header ? { name: header } : { name: "authorization", valuePrefix: "Bearer " }];
  const headerProvider = { ...provider(name, USER_HEADER, jwt), fromHeaders };
  if (!cookie)
    return extension(`postern.${name}`, JwtAuthenticationSchema, {
      providers: { [name]: headerProvider },
      rules: [requirementRule(tokenFrom(name))],
    });

  const cookieName = cookieProviderName(name);
  const bothTokens = [tokenFrom(name), tokenFrom(cookieName)];
  return extension(`postern.${name}`, JwtAuthenticationSchema, {
    providers: {
      [name]: headerProvider,
      [cookieName]: { ...provider(cookieName, COOKIE_USER_HEADER, jwt), fromCookies: [cookie] },
    },
    rules: [
      requirementRule(tokenFrom(name), "header"),
      requirementRule(tokenFrom(cookieName), "cookie"),
      requirementRule({ requiresType: { case: "requiresAll", value: { requirements: bothTokens } } }),
    ],
  });
}

function cookieProviderName(name: string): string {
  return `${name}_cookie`;
}

/**
 * Returns a JWT provider, without the place where it looks for the token. `payload` is the metadata key that gets the
 * verified claims. `subjectHeader` gets the claim `sub`, and Envoy removes a client's own copy of it.
 */
function provider(
  payload: string,
  subjectHeader: string,
  { issuer, audiences, allowNoExpiry, jwks }: Jwt,
): Exclude<Init<typeof JwtProviderSchema>, { $typeName: string }> {
  const isLocal = typeof jwks === "string";
  return {
    issuer,
    audiences: [...audiences],
    requireExpiration: !allowNoExpiry,
    jwksSourceSpecifier: isLocal
      ? { case: "localJwks", value: inline(jwks) }
      : { case: "remoteJwks", value: cachedJwks(jwks) },
    // Envoy's cache of verified tokens lasts as long as the filter. New local keys replace the filter, and so empty the
    // cache. New remote keys do not, so with a cache, a token would outlive the key that signed it.
    jwtCacheConfig: isLocal ? {} : undefined,
    forward: true,
    payloadInMetadata: payload,
    claimToHeaders: [{ headerName: subjectHeader, claimName: "sub" }],
    failedStatusInMetadata: FAILURE,
    normalizePayloadInMetadata: { spaceDelimitedClaims: ["scope"] },
  };
}

function tokenFrom(providerName: string): Init<typeof JwtRequirementSchema> {
  return { requiresType: { case: "providerName", value: providerName } };
}

/**
 * Returns a rule that applies to the requests whose `TOKEN_IN_HEADER` is `location`. Without a `location`,
 * it applies to every request.
 */
function requirementRule(
  requires: Init<typeof JwtRequirementSchema>,
  location?: string,
): Init<typeof RequirementRuleSchema> {
  const headers = location ? [headerMatcher({ name: TOKEN_IN_HEADER, type: "exact", value: location })] : [];
  return {
    match: { pathSpecifier: { case: "prefix", value: "/" }, headers },
    requirementType: { case: "requires", value: requires },
  };
}
