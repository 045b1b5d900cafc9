// Keeps one team's `clientCertificate` rule from changing the TLS handshake of other teams' hostnames.
import { Field } from "../../object/field.ts";
import { type Problem, unsupported } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import type { ParentListener } from "../gateway/listeners.ts";
import { ANY_HOST } from "../host/hostnames.ts";
import type { TargetPolicies } from "../policy/traffic/effective-policy.ts";

/** Whether one of a route's own policies has `clientCertificate`. */
export function asksForCertificates(ownPolicies: TargetPolicies | undefined): boolean {
  return [...(ownPolicies?.values() ?? [])].some(({ guards }) =>
    guards.some(({ check }) => check.kinds.includes("clientCertificate")),
  );
}

/**
 * Returns a problem if a tenant's route would have a listener ask the clients of every hostname for certificates, those
 * of other teams included.
 */
export function asksAllForCertificates(
  route: ObjectRef,
  hostnames: readonly string[],
  listeners: readonly ParentListener[],
  ownPolicies: TargetPolicies | undefined,
): Problem | undefined {
  if (!hostnames.includes(ANY_HOST) || !asksForCertificates(ownPolicies)) return undefined;
  if (listeners.every(({ origin }) => origin.namespace === route.namespace)) return undefined;
  return unsupported(
    Field.of(route, "spec", "hostnames"),
    "clientCertificate on a route without hostnames",
    "Give the route some.",
  );
}
