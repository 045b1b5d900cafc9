// Encodes a backend's endpoints as a ClusterLoadAssignment, the resource of EDS. A Service may have thousands of endpoints
// that change all the time, so the bytes are written field by field with wire.ts, which is faster than building messages.
//
// `embed` writes one length-delimited protobuf field from its parts, `integer` writes a varint field, and `concat`
// turns the parts into bytes.
import { UInt32ValueSchema } from "@bufbuild/protobuf/wkt";
import { partition } from "es-toolkit";
import { AddressSchema, SocketAddressSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import {
  Endpoint_AdditionalAddressSchema,
  Endpoint_HealthCheckConfigSchema,
  EndpointSchema,
  LbEndpointSchema,
  LocalityLbEndpointsSchema,
} from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_components_pb.ts";
import {
  ClusterLoadAssignment_PolicySchema,
  ClusterLoadAssignmentSchema,
} from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_pb.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { Endpoint, Endpoints } from "../../ir/backend.ts";
import { type ProxyTraits, type Resource, Variants, versioned } from "../resource.ts";
import { concat, embed, integer, type Part } from "../wire.ts";

/**
 * An overprovisioning factor, in percent, so high that traffic stays in the proxy's zone while any endpoint there is healthy.
 * By Envoy's default, traffic would begin to leave the zone once 29% of its endpoints had failed.
 */
const STAY_WHILE_ANY_IS_HEALTHY = 1_000_000;

/**
 * Encodes the assignment that a proxy gets by default. Two things can make a proxy need other bytes: its zone, if the
 * endpoints have zone hints, and a slow first health check. In those cases the result also has `variants`, which
 * encodes and caches the bytes for such a proxy on demand.
 */
export function encodeAssignment(endpoints: Endpoints): Pick<Resource, "body" | "version" | "variants"> {
  const encoded = versioned(encodeEndpoints(endpoints));
  const hasHealthCheck = endpoints.probed;
  // Either all of a backend's endpoints have zone hints or none has, so the first one tells.
  const hasZoneHints = endpoints.addresses[0]?.forZones !== undefined;
  const differsByProxy = hasHealthCheck || hasZoneHints;
  return differsByProxy ? { ...encoded, variants: new Variants(endpoints, encodeEndpoints) } : encoded;
}

/** Encodes the endpoints for one proxy. Those that are hinted for its zone get priority 0, and the others priority 1. */
export function encodeEndpoints(
  { name, probed: hasHealthCheck = false, addresses }: Endpoints,
  { zone, unprobed: isWarmingTooLong = false }: ProxyTraits = {},
): Uint8Array {
  const { clusterName, endpoints: localityEndpoints, policy } = ClusterLoadAssignmentSchema.field;
  // A cluster warms until its first health checks are done. If this proxy has waited too long for them, its endpoints
  // get `disable_active_health_check`, so that warming can end.
  const skipsHealthCheck = hasHealthCheck && isWarmingTooLong;
  const isInZone = ({ forZones }: Endpoint): boolean => !!zone && !!forZones?.includes(zone);
  if (!zone || !addresses.some(isInZone)) {
    const isCached = !skipsHealthCheck && addresses.length >= MIN_CACHED_ENDPOINTS;
    const list = isCached ? [cachedLbEndpoints(addresses)] : lbEndpoints(addresses, skipsHealthCheck);
    return concat([embed(clusterName, [name]), embed(localityEndpoints, list)]);
  }

  // The endpoints of other zones stay, for the sessions that are on them and for when all in this zone fail.
  const [inZone, elsewhere] = partition(addresses, isInZone);
  const lowerPriority = integer(LocalityLbEndpointsSchema.field.priority, 1);
  const { overprovisioningFactor } = ClusterLoadAssignment_PolicySchema.field;
  return concat([
    embed(clusterName, [name]),
    embed(localityEndpoints, lbEndpoints(inZone, skipsHealthCheck)),
    embed(localityEndpoints, [...lbEndpoints(elsewhere, skipsHealthCheck), ...lowerPriority]),
    embed(policy, [embed(overprovisioningFactor, integer(UInt32ValueSchema.field.value, STAY_WHILE_ANY_IS_HEALTHY))]),
  ]);
}

/** A shorter list is not worth the memory of a buffer of its own. */
const MIN_CACHED_ENDPOINTS = 16;

/**
 * Encodes `lb_endpoints`, memoized by the array's identity. Backends that differ only in their settings share one
 * array, so it is encoded once for all of them.
 */
const cachedLbEndpoints = onceEach((addresses: readonly Endpoint[]) => concat(lbEndpoints(addresses, false)));

function lbEndpoints(addresses: readonly Endpoint[], skipsHealthCheck: boolean): Part[] {
  const field = LocalityLbEndpointsSchema.field.lbEndpoints;
  return addresses.map((endpoint) => embed(field, lbEndpoint(endpoint, skipsHealthCheck)));
}

const { disableActiveHealthCheck, hostname: healthCheckHostname } = Endpoint_HealthCheckConfigSchema.field;

/**
 * Returns the fields of one LbEndpoint. `fallback` is the same pod in its other IP family. `weight` and `probeHost`,
 * the Host of its health checks, are set only where one cluster pools the endpoints of several backends.
 */
function lbEndpoint({ address, port, fallback, weight, probeHost }: Endpoint, skipsHealthCheck: boolean): Part[] {
  const healthCheckConfig = [
    ...(probeHost ? [embed(healthCheckHostname, [probeHost])] : []),
    ...(skipsHealthCheck ? integer(disableActiveHealthCheck, 1) : []),
  ];
  const { endpoint, loadBalancingWeight } = LbEndpointSchema.field;
  return [
    embed(endpoint, [
      embed(EndpointSchema.field.address, socketAddress({ address, port })),
      ...(fallback ? additionalAddress(fallback) : []),
      ...(healthCheckConfig.length > 0 ? [embed(EndpointSchema.field.healthCheckConfig, healthCheckConfig)] : []),
    ]),
    ...(weight ? [embed(loadBalancingWeight, integer(UInt32ValueSchema.field.value, weight))] : []),
  ];
}

/**
 * The fields that give an endpoint its address in the other IP family. Envoy keeps an endpoint as it is when only its
 * additional addresses change, but replaces one whose hostname changes. So the hostname, which nothing else reads, repeats the address.
 */
function additionalAddress({ address, port }: Pick<Endpoint, "address" | "port">): Part[] {
  const additional = embed(Endpoint_AdditionalAddressSchema.field.address, socketAddress({ address, port }));
  const { additionalAddresses, hostname } = EndpointSchema.field;
  return [embed(hostname, [`${address}:${port}`]), embed(additionalAddresses, [additional])];
}

function socketAddress({ address, port }: Pick<Endpoint, "address" | "port">): Part[] {
  const { field } = SocketAddressSchema;
  return [
    embed(AddressSchema.field.socketAddress, [embed(field.address, [address]), ...integer(field.portValue, port)]),
  ];
}
