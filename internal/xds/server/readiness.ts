// Decides when a new proxy pod may become ready. The pod's readiness probe is answered by a route configuration that its
// stream withholds until Envoy has accepted everything else. So a pod that rejects anything stays unready, which stops
// the rollout and leaves the traffic with the old pods.
import { encodeReadiness, READINESS } from "../encode/pod-resources.ts";
import { type Resource, type ResourceType, versioned } from "../resource.ts";
import type { View } from "./cache.ts";
import type { Channel } from "./channel.ts";

/** The encoded route configuration that answers the probe, with its version. Its name is `READINESS`. */
const READINESS_ROUTES = versioned(encodeReadiness());

/** Adds the probe's route configuration to a Gateway's own. Only a proxy that asks for it by name gets it. */
export function withReadiness(gateway: string, routes: View): View {
  return { ...routes, get: (name) => (name === READINESS ? { gateway, name, ...READINESS_ROUTES } : routes.get(name)) };
}

/**
 * Whether the proxy holds every listener and route configuration, whole or in shards, and rejects nothing. Call this
 * between the stream's rounds of CDS, LDS and RDS updates, when none of those awaits an ACK.
 */
export function hasAcceptedAll(
  channels: Readonly<Record<ResourceType, Channel>>,
  view: (type: ResourceType) => View,
): boolean {
  function holdsAll(type: ResourceType): boolean {
    const holds = ({ name }: Resource): boolean => channels[type].delivery.hasAccepted(name);
    const holdsShards = ({ sharding }: Resource): boolean => !!sharding?.shards.length && sharding.shards.every(holds);
    return view(type)
      .all()
      .every((resource) => holds(resource) || holdsShards(resource));
  }
  return (
    channels.listeners.subscription.started &&
    holdsAll("listeners") &&
    holdsAll("routes") &&
    Object.values(channels).every(({ delivery }) => delivery.hasNoRejections)
  );
}
