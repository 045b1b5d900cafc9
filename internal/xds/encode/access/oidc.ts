// Encodes the access rule `oidc` as Envoy's OAuth2 filter, which signs people in and keeps their session in cookies.
// Scripts on either side of it look after those cookies (oidc-session.ts), and the filters of jwt.ts check the ID
// token's claims.
import {
  CookieConfig_SameSite,
  OAuth2Config_AuthType,
  OAuth2Schema,
} from "../../../../api/envoy/envoy/extensions/filters/http/oauth2/v3/oauth_pb.ts";
import { PathMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/path_pb.ts";
import type { Oidc } from "../../../ir/access-rules.ts";
import { type Extension, extension, FROM_ADS, httpUri, type Init, seconds } from "../common.ts";
import { loginCookie, type LoginCookieKind } from "../http/login-cookies.ts";
import { headerMatcher, stringMatcher } from "../http/matches.ts";
import { withCountedClaims } from "./counted-claims.ts";
import { jwtFilters } from "./jwt.ts";
import { afterLogin, beforeLogin, ID_TOKEN, ID_TOKEN_HEADER, READ_SUBJECT, SCRIPT_HEADER } from "./oidc-session.ts";
import type { AccessRuleEncoder, SdsSecret } from "./rule-encoder.ts";

export const OIDC: AccessRuleEncoder<"oidc"> = {
  filters(oidc, listener) {
    const idToken = oidc.idToken && withCountedClaims({ ...oidc.idToken, header: ID_TOKEN_HEADER }, listener);
    const idTokenFilters = idToken ? jwtFilters(ID_TOKEN, idToken) : [READ_SUBJECT];
    return [beforeLogin(oidc), oauth2Filter(oidc, listener.name), ...idTokenFilters, afterLogin()];
  },
  secrets: (oidc, { name }) => [clientSecret(oidc, name), sessionKey(oidc, name)],
};

/**
 * Returns Envoy's OAuth2 filter. `listenerName` names the internal listener that runs this policy's rules, and prefixes
 * the names of its SDS secrets.
 */
function oauth2Filter(oidc: Oidc, listenerName: string): Extension {
  const { clientId, cookieSuffix, cookieDomain, callbackPath, logoutPath, forwardAccessToken } = oidc;
  const cookie = (kind: LoginCookieKind): string => loginCookie(kind, cookieSuffix);
  const lax = { sameSite: CookieConfig_SameSite.LAX };
  const exactly = (value: string): Init<typeof PathMatcherSchema> => ({
    rule: { case: "path", value: stringMatcher({ type: "exact", value }) },
  });
  return extension("postern.oidc", OAuth2Schema, {
    config: {
      authorizationEndpoint: oidc.authorizationUrl,
      tokenEndpoint: httpUri(oidc.token.url, oidc.token.backend, seconds(10)),
      endSessionEndpoint: oidc.endSessionUrl,
      authScopes: [...oidc.scopes],
      authType: usesBasic(oidc) ? OAuth2Config_AuthType.BASIC_AUTH : OAuth2Config_AuthType.URL_ENCODED_BODY,
      credentials: {
        clientId,
        tokenSecret: { name: clientSecret(oidc, listenerName).name, sdsConfig: FROM_ADS },
        tokenFormation: {
          case: "hmacSecret",
          value: { name: sessionKey(oidc, listenerName).name, sdsConfig: FROM_ADS },
        },
        cookieDomain,
        cookieNames: {
          bearerToken: cookie("Access"),
          idToken: cookie("ID"),
          refreshToken: cookie("Refresh"),
          oauthHmac: cookie("HMAC"),
          oauthExpires: cookie("Expires"),
          oauthNonce: cookie("Nonce"),
          codeVerifier: cookie("Verifier"),
        },
      },
      cookieConfigs: {
        bearerTokenCookieConfig: lax,
        idTokenCookieConfig: lax,
        refreshTokenCookieConfig: lax,
        oauthHmacCookieConfig: lax,
        oauthExpiresCookieConfig: lax,
      },
      tokenCookieChunking: {},
      redirectUri: `%REQ(x-forwarded-proto)%://%REQ(:authority)%${callbackPath}`,
      redirectPathMatcher: exactly(callbackPath),
      signoutPath: exactly(logoutPath),
      denyRedirectMatcher: [headerMatcher({ name: SCRIPT_HEADER, type: "exact", value: "true" })],
      defaultExpiresIn: seconds(3600),
      forwardBearerToken: forwardAccessToken,
      preserveAuthorizationHeader: !forwardAccessToken,
      forwardIdToken: { header: ID_TOKEN_HEADER },
    },
  });
}

/**
 * Whether the proxy authenticates to the token endpoint with HTTP Basic, and not in the request's body. Basic is the
 * one method that every provider must support. RFC 6749 wants the client's ID and secret percent-encoded in it, and
 * Envoy does not encode them. Postern can encode the secret in advance, but not the ID, which Envoy also uses
 * elsewhere. So an ID with a character that a provider would misread (: % +) goes in the body.
 */
function usesBasic({ clientId }: Oidc): boolean {
  return !/[:%+]/.test(clientId);
}

/** Returns the OAuth client's secret. The OAuth2 filter takes it only by SDS. */
function clientSecret(oidc: Oidc, listenerName: string): SdsSecret {
  const value = usesBasic(oidc) ? encodeURIComponent(oidc.clientSecret) : oidc.clientSecret;
  return { name: `${listenerName}/client-secret`, value };
}

/** Returns the HMAC key of the session cookies, which the OAuth2 filter also takes only by SDS. */
function sessionKey(oidc: Oidc, listenerName: string): SdsSecret {
  return { name: `${listenerName}/session-key`, value: oidc.sessionKey };
}
