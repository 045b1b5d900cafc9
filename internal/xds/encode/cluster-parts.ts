// Building blocks for Envoy clusters. The clusters of backends use them, and so do those that Postern adds for its own
// use, such as the ones for xDS and for listeners inside Envoy.
import type { Any } from "@bufbuild/protobuf/wkt";
import { ClusterSchema } from "../../../api/envoy/envoy/config/cluster/v3/cluster_pb.ts";
import { AddressSchema } from "../../../api/envoy/envoy/config/core/v3/address_pb.ts";
import { DnsLookupFamily } from "../../../api/envoy/envoy/extensions/clusters/common/dns/v3/dns_pb.ts";
import { DnsClusterSchema } from "../../../api/envoy/envoy/extensions/clusters/dns/v3/dns_cluster_pb.ts";
import { UpstreamCodecSchema } from "../../../api/envoy/envoy/extensions/filters/http/upstream_codec/v3/upstream_codec_pb.ts";
import { HttpProtocolOptionsSchema } from "../../../api/envoy/envoy/extensions/upstreams/http/v3/http_protocol_options_pb.ts";
import { extension, type Init, pack, socketAddress } from "./common.ts";

/** The fields of a Cluster as a plain object, which can be spread into another. */
export type ClusterInit = Exclude<Init<typeof ClusterSchema>, { $typeName: string }>;

/** Makes a cluster whose one endpoint is a DNS name. */
export function dnsCluster(name: string, address: string, port: number): ClusterInit {
  // With all the addresses in one endpoint, Envoy tries them by Happy Eyeballs, so `localhost` reaches a server on
  // either 127.0.0.1 or ::1.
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

/** Makes a cluster that leads to the internal listener of the same name. */
export function internalCluster(name: string): ClusterInit {
  const inside = { addressNameSpecifier: { case: "serverListenerName", value: name } } as const;
  return staticCluster(name, { address: { case: "envoyInternalAddress", value: inside } });
}

const MANY = 1_000_000;

/** Limits that a cluster inside Envoy never reaches. By default, 1,024 requests at once would fail the rest. */
export const NO_CIRCUIT_BREAKER: ClusterInit["circuitBreakers"] = {
  thresholds: [{ maxConnections: MANY, maxPendingRequests: MANY, maxRequests: MANY, maxRetries: MANY }],
};

/** Makes a cluster with one fixed address. */
export function staticCluster(name: string, address: Init<typeof AddressSchema>): ClusterInit {
  const lbEndpoints = [{ hostIdentifier: { case: "endpoint" as const, value: { address } } }];
  return { name, loadAssignment: { clusterName: name, endpoints: [{ lbEndpoints }] } };
}

/** Wraps a cluster's HTTP options for its `typed_extension_protocol_options`. */
export function protocolOptions(options: Init<typeof HttpProtocolOptionsSchema>): Record<string, Any> {
  return { [HttpProtocolOptionsSchema.typeName]: pack(HttpProtocolOptionsSchema, options) };
}

/** The filter that must come last in a cluster that has upstream HTTP filters. */
export const UPSTREAM_CODEC = extension("envoy.filters.http.upstream_codec", UpstreamCodecSchema, {});
