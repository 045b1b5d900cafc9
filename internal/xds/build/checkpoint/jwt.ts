// Checks a JSON Web Token and its claims: that of a `jwt` rule, or the ID token of a login.
import {
  JwtAuthenticationSchema,
  type JwtProviderSchema,
  type JwtRequirementSchema,
  type RequirementRuleSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/jwt_authn/v3/config_pb.ts";
import type { Jwt } from "../../../ir/checkpoint.ts";
import { type Extension, extension, type Init, inline } from "../common.ts";
import { headerMatcher } from "../http/matches.ts";
import { luaFilter } from "../lua.ts";
import { cachedJwks } from "./jwks-cache.ts";
import { NO_KEY_MATCHES } from "./jwks-reader.ts";
import { claimsFilter, JWT_METADATA } from "./rbac.ts";

/** Where a token may be in a header or a cookie, says which the request has: "header", "cookie" or "both". */
const PLACE_HEADER = "x-postern-token-in";

/** The key in the JWT filter's metadata that says why it refused a token. */
export const FAILURE = "failure";

/**
 * Envoy picks the tokens that it knows out of a header, and a backend might read another. The scheme's case is free.
 * On the way back, a token that was refused for want of keys is the proxy's failure, and not the client's.
 */
const FIND_TOKEN = `
function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local header, cookie = context:get("header"), context:get("cookie")
  local line, count = headers:get(header or "authorization") or "", 0
  local inHeader, inCookie = header and line ~= "", false
  if not header and line:lower():find("bearer", 1, true) and not line:find("^Basic [%w+/=]+$") then
    inHeader = line:match("^[Bb][Ee][Aa][Rr][Ee][Rr] +([%w._-]+)$")
    if inHeader then headers:replace("authorization", "Bearer " .. inHeader) else count = 2 end
  end
  if cookie then
    local cookies = ";" .. (headers:get("cookie") or "")
    for name, after in cookies:gmatch("%f[^%s;,=]([^%s;,=]+)%s*=%s*()") do
      if name == cookie then count, inCookie = count + 1, cookies:find("^[^;]", after) end
    end
    headers:replace("${PLACE_HEADER}", not inCookie and "header" or inHeader and "both" or "cookie")
  end
  if count > 1 then handle:respond({[":status"] = "401", ["www-authenticate"] = 'Bearer error="invalid_request"'}, nil) end
end

function envoy_on_response(handle)
  if handle:headers():get(":status") ~= "401" then return end
  local failure = (handle:streamInfo():dynamicMetadata():get("${JWT_METADATA}") or {})["${FAILURE}"]
  local reason = handle:filterContext():get("isRemote") and failure and failure.message
  if reason == "Jwks remote fetch is failed" or reason == "${NO_KEY_MATCHES}" then handle:headers():replace(":status", "500") end
end
`;

/**
 * Envoy's own claim_to_headers copies line breaks, with which a claim could cut itself short or add another header.
 * What a header would not carry unchanged is left out.
 */
const CLAIM_HEADERS = `
local function textOf(value)
  if type(value) == "boolean" then return tostring(value) end
  if type(value) == "number" then return math.abs(value) < 2 ^ 53 and string.format("%.16g", value) or nil end
  if type(value) == "string" and not value:find("%c") and not value:find("^ ") and not value:find(" $") then return value end
end

local function joined(list, separator)
  local items = {}
  for _, item in ipairs(list) do
    local text = textOf(item)
    if text and not text:find(separator, 1, true) then table.insert(items, text) end
  end
  return table.concat(items, separator)
end

function envoy_on_request(handle)
  local context = handle:filterContext()
  local verified, payload = handle:streamInfo():dynamicMetadata():get("${JWT_METADATA}"), nil
  for _, name in ipairs(context:get("payloads")) do payload = payload or verified[name] end
  for _, claim in ipairs(context:get("claims")) do
    local value = payload
    for _, key in ipairs(claim.path) do
      if type(value) == "table" then value = value[key] else value = nil end
    end
    local text = type(value) == "table" and joined(value, claim.path[1] == "scope" and " " or ",") or textOf(value)
    if text and text ~= "" then handle:headers():replace(claim.header, text) else handle:headers():remove(claim.header) end
  end
end
`;

/** Checks the token, and then its claims. If a request has two tokens, both must pass, and headers are made from the header's. */
export function jwtFilters(name: string, jwt: Jwt): Extension[] {
  const { audiences, jwks, header, cookie, requiredClaims, claimHeaders } = jwt;
  const ofCookie = `${name}_cookie`;
  const payloads = cookie ? [name, ofCookie] : [name];
  // Envoy's default would take a token from the query too, where it ends up in logs.
  const fromHeaders = [header ? { name: header } : { name: "authorization", valuePrefix: "Bearer " }];
  const verify = extension(`postern.${name}`, JwtAuthenticationSchema, {
    providers: {
      [name]: { ...provider(name, jwt), fromHeaders },
      ...(cookie && { [ofCookie]: { ...provider(ofCookie, jwt), fromCookies: [cookie] } }),
    },
    rules: cookie
      ? [
          rule(tokenOf(name), "header"),
          rule(tokenOf(ofCookie), "cookie"),
          rule({ requiresType: { case: "requiresAll", value: { requirements: payloads.map(tokenOf) } } }),
        ]
      : [rule(tokenOf(name))],
  });
  // Envoy's own check of audiences ignores a scheme and a final slash.
  const claims = [...(audiences.length > 0 ? [{ path: ["aud"], values: audiences }] : []), ...requiredClaims];
  const context = { payloads, claims: claimHeaders.map((each) => ({ ...each, path: [...each.path] })) };
  return [
    luaFilter(`postern.${name}_find`, FIND_TOKEN, {
      isRemote: typeof jwks !== "string",
      ...(header && { header }),
      ...(cookie && { cookie }),
    }),
    verify,
    ...(claims.length > 0 ? [claimsFilter(name, payloads, claims)] : []),
    ...(claimHeaders.length > 0 ? [luaFilter(`postern.${name}_headers`, CLAIM_HEADERS, context)] : []),
  ];
}

function provider(
  payload: string,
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
    // The cache of verified tokens lasts as long as the filter. New local keys replace the filter, but new remote ones do not.
    jwtCacheConfig: isLocal ? {} : undefined,
    forward: true,
    payloadInMetadata: payload,
    failedStatusInMetadata: FAILURE,
    normalizePayloadInMetadata: { spaceDelimitedClaims: ["scope"] },
  };
}

function tokenOf(providerName: string): Init<typeof JwtRequirementSchema> {
  return { requiresType: { case: "providerName", value: providerName } };
}

/** Without a `place`, it is for every request. */
function rule(requires: Init<typeof JwtRequirementSchema>, place?: string): Init<typeof RequirementRuleSchema> {
  const headers = place ? [headerMatcher({ name: PLACE_HEADER, type: "exact", value: place })] : [];
  return {
    match: { pathSpecifier: { case: "prefix", value: "/" }, headers },
    requirementType: { case: "requires", value: requires },
  };
}
