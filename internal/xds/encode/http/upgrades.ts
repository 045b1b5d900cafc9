// Encodes the extra route by which a WebSocket or another upgrade reaches a backend that speaks HTTP/2. Such a server
// may take upgrades in only one version of HTTP, so the route tries one, and retries in the other if that is refused.
import { create } from "@bufbuild/protobuf";
import {
  HeaderMatcherSchema,
  RetryPolicySchema,
  RouteActionSchema,
  RouteSchema,
} from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { PriorityGroupClusterSpecifierSchema } from "../../../../api/envoy/envoy/extensions/router/cluster_specifiers/priority_group/v3/priority_group_pb.ts";
import type { Forward, HttpRule } from "../../../ir/http.ts";
import { copyOf, type Init, pack } from "../common.ts";
import { INVALID_BACKEND } from "./forward.ts";
import { retryPolicy } from "./retry.ts";

/**
 * The retries of an upgrade, whose tries alternate between the versions of HTTP. Each version gets two tries, so that
 * one endpoint which has gone does not cost a version its only chance. The fifth try is in the first version again, so
 * that the application's own refusal reaches the client.
 */
const RETRIES = 4;

/** The statuses, besides a reset, with which servers refuse HTTP/2's CONNECT, and with which they refuse HTTP/1.1. */
const REFUSALS = { ofHttp2: [405, 501], ofHttp1: [400, 505] };

const IS_UPGRADE = create(HeaderMatcherSchema, {
  name: "upgrade",
  headerMatchSpecifier: { case: "presentMatch", value: true },
});

/** Returns the route, with a copy for upgrades before it if the rule needs one. */
export function withUpgrades(
  route: Init<typeof RouteSchema>,
  { action, session }: HttpRule,
): Init<typeof RouteSchema>[] {
  // `shares` are the rule's weighted backends. One that speaks HTTP/2 has `upgrades`: a cluster for each version of
  // HTTP, in the order in which they are tried.
  if (action.type !== "forward" || !action.shares.some(({ upgrades }) => upgrades)) return [route];
  const copy = copyOf(RouteSchema, route);
  copy.match?.headers.push(IS_UPGRADE);
  if (copy.action.case === "route") {
    // A rule with session persistence tries HTTP/1.1 first, and any other rule HTTP/2. The statuses that refuse that
    // first version are retried.
    const codes = [...action.retry.value.codes, ...(session ? REFUSALS.ofHttp1 : REFUSALS.ofHttp2)];
    const retry = create(RetryPolicySchema, retryPolicy({ ...action.retry.value, attempts: RETRIES, codes }));
    copy.action.value.retryPolicy = { ...retry, retryOn: `${retry.retryOn},reset`, refreshClusterOnRetry: true };
    copy.action.value.clusterSpecifier = create(
      RouteActionSchema,
      alternatingClusters(action, RETRIES + 1),
    ).clusterSpecifier;
  }
  return [copy, route];
}

/** Returns an action whose tries alternate between each backend's two clusters for upgrades. */
function alternatingClusters({ shares, hashKey }: Forward, tries: number): Init<typeof RouteActionSchema> {
  const priorityGroups = Array.from({ length: tries }, (_, index) => ({
    name: String(index),
    clusters: shares.map(({ backend = INVALID_BACKEND, upgrades, weight }) => ({
      clusterName: upgrades?.[index % 2] ?? backend,
      weight,
    })),
  }));
  const typedConfig = pack(PriorityGroupClusterSpecifierSchema, {
    priorityGroups,
    randomValueSpecifier: hashKey && { case: "useHashPolicy", value: { value: true } },
  });
  const extension = { name: "envoy.router.cluster_specifier_plugin.priority_group", typedConfig };
  return { clusterSpecifier: { case: "inlineClusterSpecifierPlugin", value: { extension } } };
}
