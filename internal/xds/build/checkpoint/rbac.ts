// The access rules that only compare: addresses and claims.
import { PrincipalSchema, RBACSchema as RulesSchema } from "../../../../api/envoy/envoy/config/rbac/v3/rbac_pb.ts";
import { RBACSchema } from "../../../../api/envoy/envoy/extensions/filters/http/rbac/v3/rbac_pb.ts";
import { ValueMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/value_pb.ts";
import type { IpRule, Jwt } from "../../../ir/checkpoint.ts";
import type { AddressRange } from "../../../ir/clients.ts";
import { cidrRanges } from "../address-ranges.ts";
import { type Extension, extension, type Init } from "../common.ts";
import { stringMatcher } from "../http/matches.ts";

type Principal = Init<typeof PrincipalSchema>;

export function ipFilter(rule: IpRule): Extension {
  return extension("postern.ip", RBACSchema, { rules: admitting(ipPrincipals(rule)) });
}

function ipPrincipals({ allow, deny }: IpRule): Principal[] {
  const within = (cidrs: readonly AddressRange[]): Principal =>
    anyOfThese(cidrRanges(cidrs).map((value) => ({ identifier: { case: "remoteIp", value } })));
  const outside: Principal[] = deny.length > 0 ? [{ identifier: { case: "notId", value: within(deny) } }] : [];
  return [...(allow ? [within(allow)] : []), ...outside];
}

/** `payload` is where the JWT filter has left the token's claims. */
export function claimsFilter(payload: string, claims: Jwt["requiredClaims"]): Extension {
  const principals = claims.map(({ path, values }) =>
    anyOfThese(
      values.flatMap(valueMatchers).flatMap((one): Principal[] =>
        [
          one,
          { matchPattern: { case: "listMatch", value: { matchPattern: { case: "oneOf", value: one } } } } as const,
        ].map((value) => {
          const segments = [payload, ...path].map((key) => ({ segment: { case: "key" as const, value: key } }));
          const metadataMatcher = { filter: "envoy.filters.http.jwt_authn", path: segments, value };
          return { identifier: { case: "sourcedMetadata", value: { metadataMatcher } } };
        }),
      ),
    ),
  );
  return extension(`postern.${payload}_claims`, RBACSchema, { rules: admitting(principals) });
}

/** A policy's values are text, and a claim may be a boolean or a number. */
function valueMatchers(value: string): Init<typeof ValueMatcherSchema>[] {
  const matchers: Init<typeof ValueMatcherSchema>[] = [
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

/** Those who are all of these. */
function admitting(ids: Principal[]): Init<typeof RulesSchema> {
  const principals: Principal[] = [{ identifier: { case: "andIds", value: { ids } } }];
  return { policies: { policy: { permissions: [{ rule: { case: "any", value: true } }], principals } } };
}
