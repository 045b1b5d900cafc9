import {
  RouteAction_ClusterNotFoundResponseCode as NotFoundCode,
  type RouteActionSchema,
} from "../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { Forward, HttpMatch } from "../../ir/http.ts";
import { type Init, seconds } from "./common.ts";
import { pathRewrite } from "./rewrite.ts";

type RouteAction = Init<typeof RouteActionSchema>;

/** Never defined, so that its share of the requests gets the route's "cluster not found" status. */
const INVALID_BACKEND = "invalid-backend";

export function routeAction({ shares, hostname, path }: Forward, match: HttpMatch): RouteAction {
  const rewrite = path && pathRewrite(path, match);
  return {
    clusterSpecifier: clusterSpecifier(shares),
    clusterNotFoundResponseCode: shares.every(({ backend }) => backend)
      ? undefined
      : NotFoundCode.INTERNAL_SERVER_ERROR,
    // Left unset, it would be 15 s for the whole response, which cuts off downloads and streams.
    timeout: seconds(0),
    hostRewriteSpecifier: hostname ? { case: "hostRewriteLiteral", value: hostname } : undefined,
    ...(rewrite && { [rewrite.case]: rewrite.value }),
  };
}

function clusterSpecifier(shares: Forward["shares"]): RouteAction["clusterSpecifier"] {
  const clusters = shares.map(({ backend = INVALID_BACKEND, weight }) => ({ name: backend, weight }));
  const [only, ...others] = clusters;
  return only && others.length === 0
    ? { case: "cluster", value: only.name }
    : { case: "weightedClusters", value: { clusters } };
}
