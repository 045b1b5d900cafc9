import { create, type JsonValue } from "@bufbuild/protobuf";
import {
  type Bootstrap_StaticResourcesSchema,
  BootstrapSchema,
} from "../../../api/envoy/envoy/config/bootstrap/v3/bootstrap_pb.ts";
import {
  ApiConfigSource_ApiType as ApiType,
  ApiVersion,
} from "../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { FROM_ADS, type Init, seconds, unixSocket } from "./common.ts";
import { INTERNAL_LISTENERS } from "./directory.ts";
import type { Drain } from "./drain.ts";
import { FILTER_GROUP } from "./http/filters.ts";
import { messageToJson } from "./json.ts";
import { type Capacity, OVERLOAD_RUNTIME, overloadManager } from "./overload.ts";
import { ADMIN_SOCKET, podResources } from "./pod-resources.ts";
import { statsConfig } from "./stats.ts";
import { type LocalXds, localXdsCluster, secureXdsCluster, XDS_CLUSTER } from "./xds-cluster.ts";

export type XdsProtocol = "delta" | "sotw";

interface CommonOptions {
  /** "namespace/name". */
  readonly gateway: string;
  readonly protocol: XdsProtocol;
  /** The path of a Unix socket for Envoy's admin interface. Unlike a port, no backend can be aimed at it. */
  readonly adminSocket?: string;
  readonly capacity?: Capacity;
}

export type BootstrapOptions = CommonOptions & LocalXds;

export interface PodOptions extends Omit<CommonOptions, "adminSocket"> {
  readonly xds: Parameters<typeof secureXdsCluster>[0];
  readonly address: string;
  readonly drain: Drain;
}

/** For an Envoy on Postern's own machine. */
export function bootstrap(options: BootstrapOptions): JsonValue {
  return common(options, { clusters: [localXdsCluster(options)] });
}

export function podBootstrap(options: PodOptions): JsonValue {
  const { listeners, clusters = [] } = podResources(options.address, options.drain);
  return common(
    { ...options, adminSocket: ADMIN_SOCKET },
    { listeners, clusters: [secureXdsCluster(options.xds), ...clusters] },
  );
}

function common(
  { gateway, protocol, adminSocket, capacity = {} }: CommonOptions,
  staticResources: Init<typeof Bootstrap_StaticResourcesSchema>,
): JsonValue {
  const message = create(BootstrapSchema, {
    // A running Envoy keeps its filter group, so a new group must bring new pods. server/stream.ts says why.
    node: { id: gateway, cluster: gateway, metadata: { filterGroup: FILTER_GROUP.version } },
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
                retryPolicy: { retryBackOff: { baseInterval: seconds(0.25), maxInterval: seconds(3) } },
              },
            },
          },
        ],
      },
    },
    staticResources,
    bootstrapExtensions: [INTERNAL_LISTENERS],
    statsConfig: statsConfig(gateway),
    // A cluster that has had no request then costs about half the memory.
    deferredStatOptions: { enableDeferredCreationStats: true },
    clusterManager: { enableDeferredClusterCreation: true },
    layeredRuntime: {
      layers: [
        {
          name: "postern",
          layerSpecifier: {
            case: "staticLayer",
            value: {
              // Envoy's default of 100 rejects everyday patterns. The translator sets the limit instead, rule by rule.
              "re2.max_program_size.error_level": 1_000_000,
              ...OVERLOAD_RUNTIME,
            },
          },
        },
      ],
    },
  });
  return messageToJson(BootstrapSchema, message);
}

/** Envoy's flags. It would log each request that is too large, query and all, as an error. */
export const QUIET_REQUESTS = ["--component-log-level", "http:critical"];
