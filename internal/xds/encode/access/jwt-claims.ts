// Makes the RBAC filter that requires claims of a JSON Web Token. It runs after Envoy's JWT filter, which has verified
// the token and left its claims in the request's metadata.
import type { ValueMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/value_pb.ts";
import type { Jwt } from "../../../ir/access-rules.ts";
import type { Extension, Init } from "../common.ts";
import { stringMatcher } from "../http/matches.ts";
import { and, metadataMatches, not, or, type Principal, rbacFilter } from "./rbac.ts";

type ValueMatcher = Init<typeof ValueMatcherSchema>;

/** The namespace of the metadata in which the JWT filter leaves the claims of the tokens that it has verified. */
export const JWT_METADATA = "envoy.filters.http.jwt_authn";

/**
 * Returns a filter that answers 403 unless every token in the request has all of `claims`. `payloads` are the keys in
 * `JWT_METADATA` under which a token's claims may be: one for the header, and another if a cookie is allowed.
 */
export function claimsFilter(name: string, payloads: readonly string[], claims: Jwt["requiredClaims"]): Extension {
  const conditions = payloads.map((payload): Principal => {
    const hasAllClaims = and(claims.map((claim) => hasClaim(payload, claim)));
    if (payloads.length === 1) return hasAllClaims;
    // A request may use only one of the two places. An `iss` claim under this key shows that it used this one.
    const hasToken = metadataMatches(JWT_METADATA, [payload, "iss"], {
      matchPattern: { case: "presentMatch", value: true },
    });
    return or([not(hasToken), hasAllClaims]);
  });
  return rbacFilter(`postern.${name}_claims`, conditions);
}

function hasClaim(payload: string, { path, values }: Jwt["requiredClaims"][number]): Principal {
  const matchers = values.flatMap((value) => claimMatchers(path, value));
  return or(matchers.map((matcher) => metadataMatches(JWT_METADATA, [payload, ...path], matcher)));
}

/** Matchers for a claim that is the value, or is a list that has it. */
function claimMatchers(path: readonly string[], value: string): ValueMatcher[] {
  const matchers = scalarMatchers(value).flatMap((scalar): ValueMatcher[] => [
    scalar,
    { matchPattern: { case: "listMatch", value: { matchPattern: { case: "oneOf", value: scalar } } } },
  ]);
  const isScp = path.length === 1 && path[0] === "scp";
  return isScp ? [...matchers, ...wordMatchers(value)] : matchers;
}

/**
 * Returns matchers for one word of a space-separated claim, such as "read" in "read write". Envoy could split `scp`
 * into a list, as it does `scope`. But some issuers write `scp` as a list and some as text, and a header that is copied
 * from the claim must keep the issuer's form.
 */
function wordMatchers(word: string): ValueMatcher[] {
  const patterns = [
    { case: "prefix", value: `${word} ` },
    { case: "contains", value: ` ${word} ` },
    { case: "suffix", value: ` ${word}` },
  ] as const;
  return patterns.map((matchPattern) => ({ matchPattern: { case: "stringMatch", value: { matchPattern } } }));
}

/** A policy's values are text, and a claim may be a boolean or a number, so "true" and "42" match those too. */
function scalarMatchers(value: string): ValueMatcher[] {
  const matchers: ValueMatcher[] = [
    { matchPattern: { case: "stringMatch", value: stringMatcher({ type: "exact", value }) } },
  ];
  if (value === "true" || value === "false")
    matchers.push({ matchPattern: { case: "boolMatch", value: value === "true" } });
  // A double holds any integer of up to 15 digits exactly.
  const isInteger = /^\d{1,15}$/.test(value);
  if (isInteger)
    matchers.push({
      matchPattern: { case: "doubleMatch", value: { matchPattern: { case: "exact", value: Number(value) } } },
    });
  return matchers;
}
