// The schema of TrafficPolicy, Postern's own kind of policy, put together from the groups of fields in the folder
// traffic-policy. The CRD, its reference page and the TypeScript types are all made from it. The helpers are in
// schema.ts: `record` takes a description, the required fields, the optional fields, and CEL rules with their messages.
// A `section` has only optional fields.
import { type Static, Type } from "@sinclair/typebox";
import { listOf, opaque, record, section } from "./schema.ts";
import { ACCESS_FIELDS, ACCESS_RULES_TOGETHER, EXEMPTION_FIELDS } from "./traffic-policy/access.ts";
import { BACKEND_FIELDS, CLOSING_BACKEND_FIELDS } from "./traffic-policy/backends.ts";
import { CLOSING_HTTP_FIELDS, HTTP_FIELDS } from "./traffic-policy/http.ts";
import { LOCK_FIELDS, LOCK_RULES } from "./traffic-policy/locks.ts";
import { ProtectedTraffic } from "./traffic-policy/protected.ts";
import { TARGET_FIELDS, TARGET_RULES } from "./traffic-policy/targets.ts";

export const TrafficPolicySpec = record(
  "Access rules, limits and other settings for Gateways, listeners, routes and rules. Access rules and rate limits add up; of the other settings, the most specific wins, unless a wider policy locks them.",
  {},
  { ...TARGET_FIELDS, ...ACCESS_FIELDS, ...EXEMPTION_FIELDS, ...LOCK_FIELDS, ...HTTP_FIELDS, ...BACKEND_FIELDS },
  {
    ...TARGET_RULES,
    // A CEL rule: a policy with exemptions must have at least one access rule.
    [`!has(self.exemptPaths) && !has(self.exemptNamespaces) || ${Object.keys(ACCESS_FIELDS)
      .map((field) => `has(self.${field})`)
      .join(" || ")}`]:
      "exemptPaths and exemptNamespaces lift only this policy's own access rules, and it has none; move them to the policy that has",
    ...LOCK_RULES,
    ...ACCESS_RULES_TOGETHER,
  },
);

/**
 * The settings that fail closed, as access rules do: while one is invalid, the policy's targets refuse traffic. Serving
 * without it would send requests to a backend or a path that they were not meant for, or in the clear.
 */
export const CLOSING: readonly string[] = [...CLOSING_HTTP_FIELDS, ...CLOSING_BACKEND_FIELDS];

/** `targetRefs` has a default, so a policy that has been admitted always has it. */
export type TrafficPolicySpec = Static<typeof TrafficPolicySpec> & {
  targetRefs: Static<typeof TARGET_FIELDS.targetRefs>;
};

const endpoints = section("What the issuer last said of itself. It is used while the issuer cannot be reached.", {
  issuer: Type.String({ description: "The issuer." }),
  authorizationURL: Type.String({ description: "Its authorization endpoint." }),
  tokenURL: Type.String({ description: "Its token endpoint." }),
  endSessionURL: Type.String({ description: "Its logout endpoint." }),
  jwksURL: Type.String({ description: "Its keys." }),
});

/** The URLs that an issuer of tokens publishes in its OpenID Connect discovery document. */
export type IssuerEndpoints = Static<typeof endpoints>;

export const TrafficPolicyStatus = section("What came of the policy.", {
  ancestors: listOf(
    "An entry for each Gateway that it affects, and for each target that is missing.",
    section("As in the Gateway API's PolicyAncestorStatus.", {
      ancestorRef: opaque("The Gateway, the missing target, or the policy itself if it selects no route."),
      controllerName: Type.String({ description: "Who wrote the entry." }),
      conditions: listOf("Accepted, ResolvedRefs and any warning.", opaque("A condition."), 8, 0),
    }),
    16,
    0,
  ),
  issuers: listOf("The issuers that Postern has asked for their endpoints.", endpoints, 2, 0),
  protected: ProtectedTraffic,
});
