// Joins several backends of a rule into one, called a pool, with their weights on its endpoints. Envoy picks a cluster
// by weight before it looks at the session, so a session can hold across backends only if they are one cluster.
import { isDeepStrictEqual } from "node:util";
import { type Backend, withoutDots } from "../../../ir/backend.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import { fingerprint } from "../../values/fingerprint.ts";

/**
 * Returns the pool, or undefined if the backends cannot share a cluster: they differ in protocol, TLS or retry budget,
 * one is a DNS name, or they use TLS other than "unverified", as with a BackendTLSPolicy.
 */
export function poolOf(
  route: ObjectRef,
  members: readonly { readonly backend: Backend; readonly weight: number }[],
): Backend | undefined {
  // Two fields are taken from the first member and not compared. `tuning` comes from the rule's TrafficPolicies, which
  // all members share; only its health check's Host differs, and each member keeps that as `probeHost`. `leavesRetries`
  // (the cluster has no default retry policy) follows from the rule's `retry` and from the retry budget.
  const { protocol, tls, tuning, retryBudget, leavesRetries } = members[0]?.backend ?? {};
  const areAlike = members.every(
    ({ backend }) =>
      backend.protocol === protocol &&
      backend.tls === tls &&
      backend.target.type !== "dns" &&
      isDeepStrictEqual(backend.retryBudget, retryBudget),
  );
  const isPlainOrUnverified = !tls || tls === "unverified";
  if (!protocol || !areAlike || !isPlainOrUnverified) return undefined;
  // The name includes a hash of the members. If a name were reused for other members, EDS would switch the endpoints
  // before RDS switched the routes, and the new members would briefly get the old rule's requests.
  const membersHash = fingerprint(members.map(({ backend, weight }) => `${backend.name} ${weight}`).join());
  return {
    name: `pool:${route.namespace}:${withoutDots(route.name)}:${membersHash}`,
    protocol,
    target: {
      type: "pool",
      members: members.map(({ backend, weight }) => ({
        target: backend.target,
        weight,
        probeHost: backend.tuning?.healthCheck?.host,
      })),
    },
    tls,
    tuning,
    retryBudget,
    leavesRetries,
  };
}
