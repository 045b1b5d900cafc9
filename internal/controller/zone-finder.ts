// Tells the xDS server which zone each proxy pod is in, so that it can send each the endpoints for its zone. The server
// knows a proxy by its Gateway and its node id, and the provider knows the zones by pod.
import { podZones } from "../provider/pod-zones.ts";
import type { ZoneFinder } from "../xds/server/server.ts";
import type { Pipeline } from "./pipeline.ts";

/**
 * Returns a function that follows a proxy's zone, as EndpointSlices give it. A proxy's node id is the name of its pod,
 * and that pod is in its Gateway's namespace.
 */
export function podZoneFinder({ provider, ir }: Pipeline): ZoneFinder {
  const followZone = podZones(provider.table.endpointSlices);
  return (gateway, proxy) => followZone({ namespace: ir.gateways.get(gateway)?.ref.namespace ?? "", name: proxy });
}
