// Makes the bootstrap configuration that an Envoy is started with, as JSON: for a process on Postern's own machine, or for a pod.
// It says how to reach Postern, and holds what cannot come by xDS, such as the overload manager and the choice of metrics.
// internal/proxy writes it to a file or a ConfigMap. Any change to a pod's bootstrap rolls the pods.
import { create, type JsonValue } from "@bufbuild/protobuf";
import {
  type Bootstrap_StaticResourcesSchema,
  BootstrapSchema,
} from "../../../api/envoy/envoy/config/bootstrap/v3/bootstrap_pb.ts";
import {
  ApiConfigSource_ApiType as ApiType,
  ApiVersion,
} from "../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { InternalListenerSchema } from "../../../api/envoy/envoy/extensions/bootstrap/internal_listener/v3/internal_listener_pb.ts";
import { FROM_ADS, type Init, pack, seconds, unixSocket } from "./common.ts";
import type { Drain } from "./drain.ts";
import { DISCOVERED_FILTERS_VERSION } from "./http/filters.ts";
import { messageToJson } from "./json.ts";
import { FROM_ADS_IF_PROMPT, LIVE_TRAFFIC, liveTrafficCluster } from "./live-traffic.ts";
import { type Capacity, OVERLOAD_RUNTIME, overloadManager } from "./overload.ts";
import { ADMIN_SOCKET, podResources } from "./pod-resources.ts";
import { statsConfig } from "./stats.ts";
import { type LocalXds, localXdsCluster, secureXdsCluster, XDS_CLUSTER } from "./xds-cluster.ts";

/** The two variants of xDS: incremental (delta), and state of the world. */
export type XdsProtocol = "delta" | "sotw";

interface CommonOptions {
  /** The key of the Gateway that the proxy serves, as "namespace/name". */
  readonly gateway: string;
  readonly protocol: XdsProtocol;
  /** The path of a Unix socket for Envoy's admin interface. Unlike a port, no backend can be aimed at it. */
  readonly adminSocket?: string;
  /** The memory and the file descriptors that the proxy may use. */
  readonly capacity?: Capacity;
}

/** The settings of an Envoy on Postern's own machine. */
export type BootstrapOptions = CommonOptions & LocalXds;

/** The settings of an Envoy in a pod. */
export interface PodOptions extends Omit<CommonOptions, "adminSocket"> {
  /** Where Postern is, and where the credentials for it are mounted. */
  readonly xds: Parameters<typeof secureXdsCluster>[0];
  /** The address that the health and metrics ports bind. */
  readonly address: string;
  readonly drain: Drain;
}

/** Returns the bootstrap for an Envoy on Postern's own machine, which reaches Postern without TLS. */
export function bootstrap(options: BootstrapOptions): JsonValue {
  const xds = localXdsCluster(options);
  return bootstrapWith(options, { clusters: [xds, liveTrafficCluster(xds)] });
}

/** Returns the bootstrap for an Envoy in a pod. It reaches Postern over TLS, and has ports for health and metrics. */
export function podBootstrap(options: PodOptions): JsonValue {
  const { listeners, clusters = [] } = podResources(options.address, options.drain);
  const xds = secureXdsCluster(options.xds);
  return bootstrapWith(
    { ...options, adminSocket: ADMIN_SOCKET },
    { listeners, clusters: [xds, liveTrafficCluster(xds), ...clusters] },
  );
}

function bootstrapWith(
  { gateway, protocol, adminSocket, capacity = {} }: CommonOptions,
  staticResources: Init<typeof Bootstrap_StaticResourcesSchema>,
): JsonValue {
  const message = create(BootstrapSchema, {
    // `FILTER_GROUP` is the ECDS resource with Postern's HTTP filters, which a running Envoy cannot safely replace
    // (xds/server/stream.ts says why). Its version is in the node's metadata, so a release that changes those filters
    // changes the bootstrap, and so rolls the pods.
    node: { id: gateway, cluster: gateway, metadata: { filterGroup: DISCOVERED_FILTERS_VERSION } },
    admin: adminSocket ? { address: unixSocket(adminSocket), ignoreGlobalConnLimit: true } : undefined,
    overloadManager: overloadManager(capacity),
    dynamicResources: {
      ldsConfig: FROM_ADS,
      cdsConfig: FROM_ADS,
      adsConfig: {
        apiType: protocol === "delta" ? ApiType.DELTA_GRPC : ApiType.GRPC,
        transportApiVersion: ApiVersion.V3,
        setNodeOnFirstMessageOnly: true,
        grpcServices: [
          {
            targetSpecifier: {
              case: "envoyGrpc",
              value: {
                clusterName: XDS_CLUSTER,
                // Envoy waits a random part of the interval, so proxies do not return all at once. In a cluster, their
                // attempts reach no replica until one is ready, since the Service has no endpoints before that.
                retryPolicy: { retryBackOff: { baseInterval: seconds(0.25), maxInterval: seconds(1) } },
              },
            },
          },
        ],
      },
    },
    staticResources,
    // This lets Envoy have internal listeners, such as those that run the access rules of TrafficPolicies.
    bootstrapExtensions: [{ name: "envoy.bootstrap.internal_listener", typedConfig: pack(InternalListenerSchema, {}) }],
    statsConfig: statsConfig(gateway),
    // With these two, a cluster that has had no request costs about half the memory.
    deferredStatOptions: { enableDeferredCreationStats: true },
    clusterManager: { enableDeferredClusterCreation: true },
    // By default Envoy keeps all the memory that it has ever needed, as for a burst of connections or a large update.
    memoryAllocatorManager: { bytesToRelease: 4n * 1024n * 1024n, memoryReleaseInterval: seconds(1) },
    layeredRuntime: {
      layers: [
        {
          name: "postern",
          layerSpecifier: {
            case: "staticLayer",
            value: {
              // Envoy's default of 100 rejects everyday patterns. The translator sets the limit instead, rule by rule.
              "re2.max_program_size.error_level": 1_000_000,
              // Otherwise a UDP listener could send no answer that is larger than the network's packets.
              "envoy.reloadable_features.udp_set_do_not_fragment": false,
              ...OVERLOAD_RUNTIME,
            },
          },
        },
        {
          name: LIVE_TRAFFIC,
          layerSpecifier: { case: "rtdsLayer", value: { name: LIVE_TRAFFIC, rtdsConfig: FROM_ADS_IF_PROMPT } },
        },
      ],
    },
  });
  return messageToJson(BootstrapSchema, message);
}

/** The command-line flags that every Envoy is started with. */
export const COMMON_FLAGS = [
  // Envoy would log each request that is too large, query and all, as an error.
  ["--component-log-level", "http:critical"],
  // Envoy would walk each update for unknown fields, only to log them. That is a third of the time that routes take to load.
  ["--ignore-unknown-dynamic-fields"],
].flat();
