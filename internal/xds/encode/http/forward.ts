// Encodes the action of a rule that forwards to backends as an Envoy RouteAction: its clusters and their weights,
// timeouts, retries, mirrors and rewrites.
import {
  RouteAction_ClusterNotFoundResponseCode as NotFoundCode,
  type RouteAction_HashPolicySchema,
  type RouteActionSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { Forward, HashKey, HttpMatch, WeightedBackend } from "../../../ir/http.ts";
import { type Init, optionalMs, seconds } from "../common.ts";
import { mirrorPolicy } from "../mirror-relay.ts";
import { retryPolicy } from "./retry.ts";
import { pathRewrite } from "./rewrite.ts";
import { hostFormatString } from "../template.ts";

type RouteAction = Init<typeof RouteActionSchema>;

/** The name of a cluster that never exists. The share of an invalid backendRef goes there, and so gets an error. */
export const INVALID_BACKEND = "invalid-backend";

/**
 * Returns the RouteAction. `match` is the rule's match. A prefix rewrite depends on it, and so does the status for an
 * invalid backend.
 */
export function routeAction(forward: Forward, match: HttpMatch): RouteAction {
  // `shares` are the backendRefs with their weights. One without a `backend` is invalid.
  const { shares, path, mirrors = [], timeoutMs, idleMs, hashKey, budgeted, retry } = forward;
  const rewrite = path && pathRewrite(path, match);
  // For an invalid backend, the Gateway API wants 500, or for gRPC UNAVAILABLE, which is what Envoy's own 503 becomes.
  const needs500 = !match.grpc && !match.grpcWeb && !forward.invalidStatus && shares.some(({ backend }) => !backend);
  // The default retry policy is on the cluster. A route needs its own only if the rule asks for retries, or if one of
  // its backends has a retry budget (`budgeted`).
  const hasRetryPolicy = !retry.isDefault || budgeted;
  return {
    clusterSpecifier: clusterSpecifier(shares, !!hashKey),
    hashPolicy: hashKey ? [hashPolicy(hashKey)] : [],
    clusterNotFoundResponseCode: needs500 ? NotFoundCode.INTERNAL_SERVER_ERROR : undefined,
    // Zero is no timeout. Left unset, it would be 15 s for the whole response, which cuts off downloads and streams.
    timeout: seconds((timeoutMs ?? 0) / 1000),
    idleTimeout: optionalMs(idleMs),
    retryPolicy: hasRetryPolicy ? retryPolicy(retry.value) : undefined,
    requestMirrorPolicies: mirrors.map(mirrorPolicy),
    hostRewriteSpecifier: hostRewrite(forward),
    ...(rewrite && { [rewrite.case]: rewrite.value }),
  };
}

function hostRewrite({ hostname, backendHost }: Forward): RouteAction["hostRewriteSpecifier"] {
  if (hostname) return { case: "hostRewriteLiteral", value: hostname };
  return backendHost && { case: "hostRewrite", value: hostFormatString(backendHost) };
}

function hashPolicy(key: HashKey): Init<typeof RouteAction_HashPolicySchema> {
  switch (key.type) {
    case "client":
      return { policySpecifier: { case: "connectionProperties", value: { sourceIp: true } } };
    case "header":
      return { policySpecifier: { case: "header", value: { headerName: key.name } } };
    case "cookie":
      return { policySpecifier: { case: "cookie", value: { name: key.name } } };
    case "queryParam":
      return { policySpecifier: { case: "queryParameter", value: { name: key.name } } };
  }
}

/**
 * Returns one cluster, or weighted clusters. With consistent hashing (`isHashed`), the hash also chooses the cluster.
 * Otherwise requests with the same key would reach one endpoint in each backend, and not one in all.
 */
function clusterSpecifier(shares: readonly WeightedBackend[], isHashed: boolean): RouteAction["clusterSpecifier"] {
  const clusters = shares.map(({ backend = INVALID_BACKEND, weight }) => ({ name: backend, weight }));
  if (clusters.length <= 1) return { case: "cluster", value: clusters[0]?.name ?? INVALID_BACKEND };
  const byHash = { case: "useHashPolicy", value: { value: true } } as const;
  return { case: "weightedClusters", value: { clusters, randomValueSpecifier: isHashed ? byHash : undefined } };
}
