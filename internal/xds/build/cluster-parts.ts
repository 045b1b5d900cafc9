// What the clusters of backends share with those that Postern adds for its own ends.
import type { Any } from "@bufbuild/protobuf/wkt";
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { AddressSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import { DnsLookupFamily } from "../../../api/envoy/envoy/extensions/clusters/common/dns/v3/dns_pb.ts";
import { DnsClusterSchema } from "../../../api/envoy/envoy/extensions/clusters/dns/v3/dns_cluster_pb.ts";
import { UpstreamCodecSchema } from "../../../api/envoy/envoy/extensions/filters/http/upstream_codec/v3/upstream_codec_pb.ts";
import { HttpProtocolOptionsSchema } from "../../../api/envoy/envoy/extensions/upstreams/http/v3/http_protocol_options_pb.ts";
import { extension, type Init, pack, socketAddress } from "./common.ts";

export type ClusterInit = Exclude<Init<typeof ClusterSchema>, { $typeName: string }>;

export function dnsCluster(name: string, address: string, port: number): ClusterInit {
  // As one endpoint, the addresses are raced, so `localhost` reaches a server on either 127.0.0.1 or ::1.
  const typedConfig = pack(DnsClusterSchema, {
    dnsLookupFamily: DnsLookupFamily.ALL,
    allAddressesInSingleEndpoint: true,
  });
  return {
    ...staticCluster(name, socketAddress(address, port)),
    clusterDiscoveryType: { case: "clusterType", value: { name: "envoy.cluster.dns", typedConfig } },
    // A name that is slow to resolve must not hold up other clusters.
    waitForWarmOnInit: false,
  };
}

/** For the listener of the same name inside Envoy. */
export function internalCluster(name: string): ClusterInit {
  const inside = { addressNameSpecifier: { case: "serverListenerName", value: name } } as const;
  return staticCluster(name, { address: { case: "envoyInternalAddress", value: inside } });
}

const MANY = 1_000_000;

/** For a cluster inside Envoy. By default, 1,024 requests at once would fail the rest. */
export const NO_CIRCUIT_BREAKER: ClusterInit["circuitBreakers"] = {
  thresholds: [{ maxConnections: MANY, maxPendingRequests: MANY, maxRequests: MANY, maxRetries: MANY }],
};

export function staticCluster(name: string, address: Init<typeof AddressSchema>): ClusterInit {
  const lbEndpoints = [{ hostIdentifier: { case: "endpoint" as const, value: { address } } }];
  return { name, loadAssignment: { clusterName: name, endpoints: [{ lbEndpoints }] } };
}

export function protocolOptions(options: Init<typeof HttpProtocolOptionsSchema>): Record<string, Any> {
  return { [HttpProtocolOptionsSchema.typeName]: pack(HttpProtocolOptionsSchema, options) };
}

/** The last of a cluster's HTTP filters, if it has any. */
export const UPSTREAM_CODEC = extension("envoy.filters.http.upstream_codec", UpstreamCodecSchema, {});
