import { UInt32ValueSchema } from "@bufbuild/protobuf/wkt";
import { AddressSchema, SocketAddressSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import {
  Endpoint_HealthCheckConfigSchema,
  EndpointSchema,
  LbEndpointSchema,
  LocalityLbEndpointsSchema,
} from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_components_pb.ts";
import {
  ClusterLoadAssignment_PolicySchema,
  ClusterLoadAssignmentSchema,
} from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_pb.ts";
import type { Endpoint, Endpoints } from "../../ir/backend.ts";
import { type Audience, type Resource, Variants, versioned } from "../resource.ts";
import { concat, embed, integer, type Part } from "../wire.ts";

/** In percent. By Envoy's default, traffic would begin to leave a zone once 29% of its endpoints had failed. */
const WHILE_ANY_IS_LEFT = 1_000_000;

export function assignmentOf(endpoints: Endpoints): Pick<Resource, "body" | "version" | "variants"> {
  const plain = versioned(encodeEndpoints(endpoints));
  if (!endpoints.probed && !endpoints.addresses[0]?.forZones) return plain;
  return { ...plain, variants: new Variants(endpoints, encodeEndpoints) };
}

/** Put together by hand, since a Service may have thousands of endpoints that change all the time. */
export function encodeEndpoints({ name, probed, addresses }: Endpoints, { zone, unprobed }: Audience = {}): Uint8Array {
  const { clusterName, endpoints, policy } = ClusterLoadAssignmentSchema.field;
  const { lbEndpoints, priority } = LocalityLbEndpointsSchema.field;
  const listOf = (some: readonly Endpoint[]): Part[] =>
    some.map((each) => embed(lbEndpoints, lbEndpoint(each, probed && unprobed)));
  const isNear = ({ forZones }: Endpoint): boolean => !!zone && !!forZones?.includes(zone);
  if (!zone || !addresses.some(isNear))
    return concat([embed(clusterName, [name]), embed(endpoints, listOf(addresses))]);
  // The others stay, for the sessions that are on them and for when all the near ones fail.
  const { overprovisioningFactor } = ClusterLoadAssignment_PolicySchema.field;
  return concat([
    embed(clusterName, [name]),
    embed(endpoints, listOf(addresses.filter(isNear))),
    embed(endpoints, [...listOf(addresses.filter((each) => !isNear(each))), ...integer(priority, 1)]),
    embed(policy, [embed(overprovisioningFactor, integer(UInt32ValueSchema.field.value, WHILE_ANY_IS_LEFT))]),
  ]);
}

const { disableActiveHealthCheck, hostname: probeHostname } = Endpoint_HealthCheckConfigSchema.field;

function lbEndpoint({ address, port, weight, probeHost }: Endpoint, unprobed = false): Part[] {
  const probing = [
    ...(probeHost ? [embed(probeHostname, [probeHost])] : []),
    ...(unprobed ? integer(disableActiveHealthCheck, 1) : []),
  ];
  const { endpoint, loadBalancingWeight } = LbEndpointSchema.field;
  const socket = [
    embed(SocketAddressSchema.field.address, [address]),
    ...integer(SocketAddressSchema.field.portValue, port),
  ];
  return [
    embed(endpoint, [
      embed(EndpointSchema.field.address, [embed(AddressSchema.field.socketAddress, socket)]),
      ...(probing.length > 0 ? [embed(EndpointSchema.field.healthCheckConfig, probing)] : []),
    ]),
    ...(weight ? [embed(loadBalancingWeight, integer(UInt32ValueSchema.field.value, weight))] : []),
  ];
}
