// Translates the access rule `jwt`, which requires a signed JSON Web Token. The rule `oidc` checks its ID token in the
// same way, and uses the functions at the end of this file.
import type { Jwt, RemoteKeys } from "../../../ir/access-rules.ts";
import type { Field } from "../../../object/field.ts";
import { invalid, Problem } from "../../../object/problem.ts";
import { KIB } from "../../budget/budget.ts";
import type { SettingContext, Spec } from "../traffic/references.ts";
import { valueOrProblem } from "../traffic/secret-data.ts";
import { checkHeaders } from "./headers.ts";
import { JWKS_FILE, normalizeJwks } from "./jwks.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

const NO_AUDIENCES =
  "is missing, so a token for any other application would get in. List the audiences, or set spec.jwt.allowAnyAudience.";

// Estimates of Envoy's memory, for `jwtWeight`.
const PROVIDER_BYTES = 45 * KIB;
const BYTES_PER_JWKS_CHARACTER = 9;
/** For an audience, or a value that a claim may have. Each becomes several matchers. */
const CLAIM_VALUE_BYTES = 2 * KIB;
const BYTES_PER_CLAIM_BYTE = 12;

/**
 * The entry for `jwt` in the table of access rules. `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const JWT: AccessRuleTranslator<"jwt"> = {
  translate: translateJwt,
  weight: jwtWeight,
  identityHeaders: ({ claimHeaders = [] }) => claimHeaders.map(({ header }) => header),
  secret: { format: JWKS_FILE, ref: ({ jwksRef }) => jwksRef },
};

function translateJwt(spec: Spec<"jwt">, context: SettingContext): Jwt | Problem {
  const { field } = context;
  const { issuer, audiences = [], allowNoExpiry = false, cookie } = spec;
  // The keys are looked up first, so that the status reports on their reference whatever else is wrong.
  const jwks = findKeys(spec, context);
  if (audiences.length === 0 && !spec.allowAnyAudience) return invalid(field.child("audiences"), NO_AUDIENCES);
  if (jwks instanceof Problem) return jwks;
  const claims = translateClaims(spec, field, spec.header);
  if (claims instanceof Problem) return claims;
  // The IR leaves out the default header, Authorization, where the token follows "Bearer".
  const header = spec.header?.toLowerCase() === "authorization" ? undefined : spec.header;
  return checkHeaders(field, [spec.header]) ?? { issuer, audiences, allowNoExpiry, jwks, header, cookie, ...claims };
}

function findKeys(spec: Spec<"jwt">, context: SettingContext): Jwt["jwks"] | Problem {
  if (spec.jwksRef) return context.data(spec.jwksRef, JWKS_FILE, context.field.child("jwksRef"));
  if (spec.jwks !== undefined) return valueOrProblem(normalizeJwks(spec.jwks), context.field.child("jwks"));
  return findRemoteKeys(spec, context);
}

/** Returns where proxies fetch the issuer's keys: the policy's `jwksURL`, or else the URL from OIDC discovery. */
export function findRemoteKeys(spec: Spec<"jwt" | "oidc">, context: SettingContext): RemoteKeys | Problem {
  const { field } = context;
  const endpoints = spec.jwksURL ? spec : context.issuer(spec.issuer, field.child("issuer"));
  if (endpoints instanceof Problem) return endpoints;
  return context.remoteKeys(endpoints.jwksURL ?? "", spec.backendRef, field.child("jwksURL"));
}

/** Translates `requiredClaims` and `claimHeaders`. `tokenHeader` holds the token, so no claim may be put there. */
export function translateClaims(
  spec: Spec<"jwt" | "oidc">,
  field: Field,
  tokenHeader?: string,
): Pick<Jwt, "requiredClaims" | "claimHeaders"> | Problem {
  const requiredClaims = (spec.requiredClaims ?? []).map(({ name, values }) => ({ path: claimPath(name), values }));
  const claimHeaders = (spec.claimHeaders ?? []).map(({ claim, header }) => ({ path: claimPath(claim), header }));
  if ([...requiredClaims, ...claimHeaders].some(({ path }) => path.includes("")))
    return invalid(field, "has a claim whose name begins or ends with a dot, or has two in a row. Correct it.");

  const headers = claimHeaders.map(({ header }) => header.toLowerCase());
  const credentialHeaders = ["authorization", "cookie", tokenHeader?.toLowerCase()];
  const clash = headers.find((header, index) => credentialHeaders.includes(header) || headers.indexOf(header) < index);
  if (clash)
    return invalid(
      field.child("claimHeaders"),
      `names ${clash}, which carries credentials or another claim. Use another.`,
    );
  return checkHeaders(field.child("claimHeaders"), headers) ?? { requiredClaims, claimHeaders };
}

/** Splits a claim's name at its dots, which select nested fields. A name with a slash is a URL, and stays whole. */
export function claimPath(name: string): string[] {
  return name.includes("/") ? [name] : name.split(".");
}

/** The bytes of Envoy's memory that checking a token takes, without keys that are fetched. */
export function jwtWeight({ jwks, audiences, requiredClaims, cookie }: Jwt): number {
  let weight = PROVIDER_BYTES;
  if (typeof jwks === "string") weight += BYTES_PER_JWKS_CHARACTER * jwks.length;
  for (const { path, values } of [{ path: ["aud"], values: audiences }, ...requiredClaims]) {
    // The matchers of each value repeat the claim's path.
    const perValue = CLAIM_VALUE_BYTES * path.length + BYTES_PER_CLAIM_BYTE * Buffer.byteLength(path.join());
    weight += values.length * perValue + BYTES_PER_CLAIM_BYTE * Buffer.byteLength(values.join());
  }
  // A token that may also be in a cookie has all of this twice.
  return cookie ? 2 * weight : weight;
}
