// The access rules that only compare: addresses and claims.
import { PrincipalSchema, RBACSchema as RulesSchema } from "../../../../api/envoy/envoy/config/rbac/v3/rbac_pb.ts";
import { RBACSchema } from "../../../../api/envoy/envoy/extensions/filters/http/rbac/v3/rbac_pb.ts";
import { ValueMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/value_pb.ts";
import type { IpRule, Jwt } from "../../../ir/checkpoint.ts";
import { type AddressRange, UNKNOWN_CLIENT } from "../../../ir/clients.ts";
import { cidrRanges } from "../address-ranges.ts";
import { type Extension, extension, type Init } from "../common.ts";
import { stringMatcher } from "../http/matches.ts";

type Principal = Init<typeof PrincipalSchema>;
type ValueMatcher = Init<typeof ValueMatcherSchema>;

export function ipFilter(rule: IpRule): Extension {
  return extension("postern.ip", RBACSchema, { rules: admitting(ipPrincipals(rule)) });
}

function ipPrincipals({ allow, deny }: IpRule): Principal[] {
  const within = (cidrs: readonly AddressRange[]): Principal =>
    anyOfThese(cidrRanges(cidrs).map((value) => ({ identifier: { case: "remoteIp", value } })));
  // An allow list may be as wide as ::/0, and must still not admit a client without an address.
  const refused = allow ? [...deny, { address: UNKNOWN_CLIENT, length: 128 }] : deny;
  const outside: Principal[] = refused.length > 0 ? [{ identifier: { case: "notId", value: within(refused) } }] : [];
  return [...(allow ? [within(allow)] : []), ...outside];
}

/** Where the JWT filter leaves the claims of the tokens that it has verified. */
export const JWT_METADATA = "envoy.filters.http.jwt_authn";

/** Each of `payloads` is a key in that metadata. Every token that the request has must have every claim. */
export function claimsFilter(name: string, payloads: readonly string[], claims: Jwt["requiredClaims"]): Extension {
  const principals = payloads.map((payload): Principal => {
    const hasAll = allOfThese(
      claims.map(({ path, values }) =>
        anyOfThese(
          values.flatMap((value) => claimMatchers(path, value)).map((each) => claimIs([payload, ...path], each)),
        ),
      ),
    );
    if (payloads.length === 1) return hasAll;
    const isThere = claimIs([payload, "iss"], { matchPattern: { case: "presentMatch", value: true } });
    return anyOfThese([{ identifier: { case: "notId", value: isThere } }, hasAll]);
  });
  return extension(`postern.${name}_claims`, RBACSchema, { rules: admitting(principals) });
}

function claimIs(path: readonly string[], value: ValueMatcher): Principal {
  const segments = path.map((key) => ({ segment: { case: "key" as const, value: key } }));
  const metadataMatcher = { filter: JWT_METADATA, path: segments, value };
  return { identifier: { case: "sourcedMetadata", value: { metadataMatcher } } };
}

/** The claim is the value, or a list that has it. */
function claimMatchers(path: readonly string[], value: string): ValueMatcher[] {
  const matchers = valueMatchers(value).flatMap((one): ValueMatcher[] => [
    one,
    { matchPattern: { case: "listMatch", value: { matchPattern: { case: "oneOf", value: one } } } },
  ]);
  return path.length === 1 && path[0] === "scp" ? [...matchers, ...wordMatchers(value)] : matchers;
}

/** Envoy could split scp as it does scope. But some issuers write it as a list, and a header must keep each form. */
function wordMatchers(word: string): ValueMatcher[] {
  return (
    [
      { case: "prefix", value: `${word} ` },
      { case: "contains", value: ` ${word} ` },
      { case: "suffix", value: ` ${word}` },
    ] as const
  ).map((matchPattern) => ({ matchPattern: { case: "stringMatch", value: { matchPattern } } }));
}

/** A policy's values are text, and a claim may be a boolean or a number. */
function valueMatchers(value: string): ValueMatcher[] {
  const matchers: ValueMatcher[] = [
    { matchPattern: { case: "stringMatch", value: stringMatcher({ type: "exact", value }) } },
  ];
  if (value === "true" || value === "false")
    matchers.push({ matchPattern: { case: "boolMatch", value: value === "true" } });
  if (/^\d{1,15}$/.test(value))
    matchers.push({
      matchPattern: { case: "doubleMatch", value: { matchPattern: { case: "exact", value: Number(value) } } },
    });
  return matchers;
}

function anyOfThese(ids: Principal[]): Principal {
  return { identifier: { case: "orIds", value: { ids } } };
}

function allOfThese(ids: Principal[]): Principal {
  return { identifier: { case: "andIds", value: { ids } } };
}

/** Those who are all of these. */
function admitting(ids: Principal[]): Init<typeof RulesSchema> {
  const principals: Principal[] = [allOfThese(ids)];
  return { policies: { policy: { permissions: [{ rule: { case: "any", value: true } }], principals } } };
}
