import { create, type JsonValue } from "@bufbuild/protobuf";
import { BootstrapSchema } from "../../../api/envoy/envoy/config/bootstrap/v3/bootstrap_pb.ts";
import {
  ApiConfigSource_ApiType as ApiType,
  ApiVersion,
} from "../../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { dnsCluster, protocolOptions } from "./cluster.ts";
import { FROM_ADS, seconds } from "./common.ts";
import { messageToJson } from "./json.ts";

export type XdsProtocol = "delta" | "sotw";

export interface BootstrapOptions {
  /** "namespace/name". */
  readonly gateway: string;
  readonly xdsPort: number;
  readonly protocol: XdsProtocol;
  /** The path of a Unix socket for Envoy's admin interface. Unlike a port, no backend can be aimed at it. */
  readonly adminSocket?: string;
}

const XDS_CLUSTER = "postern";

export function bootstrap({ gateway, xdsPort, protocol, adminSocket }: BootstrapOptions): JsonValue {
  const message = create(BootstrapSchema, {
    node: { id: gateway, cluster: gateway },
    admin: adminSocket ? { address: { address: { case: "pipe", value: { path: adminSocket } } } } : undefined,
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
    staticResources: {
      clusters: [
        {
          ...dnsCluster(XDS_CLUSTER, "127.0.0.1", xdsPort),
          waitForWarmOnInit: true,
          typedExtensionProtocolOptions: protocolOptions({
            upstreamProtocolOptions: {
              case: "explicitHttpConfig",
              value: {
                protocolConfig: {
                  case: "http2ProtocolOptions",
                  value: { connectionKeepalive: { interval: seconds(30), timeout: seconds(10) } },
                },
              },
            },
          }),
        },
      ],
    },
    // A cluster that has had no request then costs about half the memory.
    deferredStatOptions: { enableDeferredCreationStats: true },
    clusterManager: { enableDeferredClusterCreation: true },
    layeredRuntime: {
      layers: [
        {
          name: "postern",
          // Envoy's default of 100 rejects everyday patterns. The translator sets the limit instead, rule by rule.
          layerSpecifier: { case: "staticLayer", value: { "re2.max_program_size.error_level": 1_000_000 } },
        },
      ],
    },
  });
  return messageToJson(BootstrapSchema, message);
}
