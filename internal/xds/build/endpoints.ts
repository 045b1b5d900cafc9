import { ClusterLoadAssignmentSchema } from "../../../api/envoy/envoy/config/endpoint/v3/endpoint_pb.ts";
import type { Endpoints } from "../../ir/backend.ts";
import { encode, type Init, socketAddress } from "./common.ts";

export function loadAssignment({
  name,
  addresses,
}: Omit<Endpoints, "service">): Init<typeof ClusterLoadAssignmentSchema> {
  const lbEndpoints = addresses.map(({ address, port, weight }) => ({
    loadBalancingWeight: weight,
    hostIdentifier: { case: "endpoint" as const, value: { address: socketAddress(address, port) } },
  }));
  return { clusterName: name, endpoints: [{ lbEndpoints }] };
}

export function encodeEndpoints(endpoints: Endpoints): Uint8Array {
  return encode(ClusterLoadAssignmentSchema, loadAssignment(endpoints));
}
