import {
  CookieConfig_SameSite,
  OAuth2Config_AuthType,
  OAuth2Schema,
} from "../../../../api/envoy/envoy/extensions/filters/http/oauth2/v3/oauth_pb.ts";
import { PathMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/path_pb.ts";
import type { Checkpoint, Oidc } from "../../../ir/checkpoint.ts";
import { type Extension, extension, FROM_ADS, httpUri, type Init, seconds } from "../common.ts";
import { loginCookie, type LoginCookieKind } from "../http/login-cookies.ts";
import { headerMatcher, stringMatcher } from "../http/matches.ts";
import { jwtFilters } from "./jwt.ts";
import { afterLogin, beforeLogin, ID_TOKEN, ID_TOKEN_HEADER, SCRIPT_HEADER } from "./session-gates.ts";

export function oidcFilters(checkpoint: string, oidc: Oidc): Extension[] {
  const { clientId, cookieSuffix, cookieDomain, callbackPath, logoutPath, forwardAccessToken, idToken } = oidc;
  const [clientSecret, sessionKey] = oidcSecrets({ name: checkpoint, oidc }).map(({ name }) => ({
    name,
    sdsConfig: FROM_ADS,
  }));
  const cookie = (kind: LoginCookieKind): string => loginCookie(kind, cookieSuffix);
  const lax = { sameSite: CookieConfig_SameSite.LAX };
  const exactly = (value: string): Init<typeof PathMatcherSchema> => ({
    rule: { case: "path", value: stringMatcher({ type: "exact", value }) },
  });
  const login = extension("postern.oidc", OAuth2Schema, {
    config: {
      authorizationEndpoint: oidc.authorizationUrl,
      tokenEndpoint: httpUri(oidc.token.url, oidc.token.backend, seconds(10)),
      endSessionEndpoint: oidc.endSessionUrl,
      authScopes: [...oidc.scopes],
      authType: usesBasic(oidc) ? OAuth2Config_AuthType.BASIC_AUTH : OAuth2Config_AuthType.URL_ENCODED_BODY,
      credentials: {
        clientId,
        tokenSecret: clientSecret,
        tokenFormation: { case: "hmacSecret", value: sessionKey ?? {} },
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
      forwardIdToken: idToken && { header: ID_TOKEN_HEADER },
    },
  });
  const claims = idToken ? jwtFilters(ID_TOKEN, { ...idToken, header: ID_TOKEN_HEADER }) : [];
  return [beforeLogin(oidc), login, ...claims, afterLogin()];
}

/**
 * Basic is the one method that every provider must support. RFC 6749 has both its parts percent-encoded, which Envoy
 * leaves undone. The secret can be given to it encoded, but the client's ID also goes elsewhere.
 */
function usesBasic({ clientId }: Oidc): boolean {
  return !/[:%+]/.test(clientId);
}

/** The filter takes these only by SDS. */
export function oidcSecrets({ name, oidc }: Pick<Checkpoint, "name" | "oidc">): { name: string; value: string }[] {
  if (!oidc) return [];
  return [
    {
      name: `${name}/client-secret`,
      value: usesBasic(oidc) ? encodeURIComponent(oidc.clientSecret) : oidc.clientSecret,
    },
    { name: `${name}/session-key`, value: oidc.sessionKey },
  ];
}
