import { type Static, Type } from "@sinclair/typebox";
import { choice, listOf, opaque, record, section, text } from "./schema.ts";
import { ACCESS_FIELDS, EXEMPTION_FIELDS } from "./traffic-policy/access.ts";
import { BACKEND_FIELDS } from "./traffic-policy/backends.ts";
import { HTTP_FIELDS } from "./traffic-policy/http.ts";
import { ProtectedTraffic } from "./traffic-policy/protected.ts";

const targetRef = record(
  "A target.",
  {
    kind: choice("Its kind.", ["Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"]),
    name: text("Its name.", 253, "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"),
  },
  {
    group: { ...choice("Its API group.", ["gateway.networking.k8s.io"]), default: "gateway.networking.k8s.io" },
    sectionName: text(
      "The name of one listener or rule. By default, all of them.",
      253,
      "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$",
    ),
  },
);

export const TrafficPolicySpec = record(
  "Access rules, limits and other settings for Gateways, listeners, routes and rules. Access rules and rate limits add up; of the other settings, the most specific wins.",
  { targetRefs: listOf("What it applies to, in its own namespace.", targetRef, 16) },
  { ...ACCESS_FIELDS, ...EXEMPTION_FIELDS, ...HTTP_FIELDS, ...BACKEND_FIELDS },
  {
    [`!has(self.exemptPaths) && !has(self.exemptNamespaces) || ${Object.keys(ACCESS_FIELDS)
      .map((field) => `has(self.${field})`)
      .join(" || ")}`]:
      "exemptPaths and exemptNamespaces lift only this policy's own access rules, and it has none; move them to the policy that has",
  },
);

/**
 * Like an access rule, one of these closes its targets if it cannot be used. Without it, requests would reach a backend
 * or a path that they were not meant to, or go in the clear.
 */
export const CLOSING: readonly string[] = ["respond", "rewrite", "unverifiedTLS"];

export type TrafficPolicySpec = Static<typeof TrafficPolicySpec>;

const endpoints = section("What the issuer last said of itself. It is used while the issuer cannot be reached.", {
  issuer: Type.String({ description: "The issuer." }),
  authorizationURL: Type.String({ description: "Its authorization endpoint." }),
  tokenURL: Type.String({ description: "Its token endpoint." }),
  endSessionURL: Type.String({ description: "Its logout endpoint." }),
  jwksURL: Type.String({ description: "Its keys." }),
});

export type IssuerEndpoints = Static<typeof endpoints>;

export const TrafficPolicyStatus = section("What came of the policy.", {
  ancestors: listOf(
    "An entry for each Gateway that it affects, and for each target that is missing.",
    section("As in the Gateway API's PolicyAncestorStatus.", {
      ancestorRef: opaque("The Gateway, or the missing target."),
      controllerName: Type.String({ description: "Who wrote the entry." }),
      conditions: listOf("Accepted, ResolvedRefs and any warning.", opaque("A condition."), 8, 0),
    }),
    16,
    0,
  ),
  issuers: listOf("The issuers that Postern has asked for their endpoints.", endpoints, 2, 0),
  protected: ProtectedTraffic,
});
