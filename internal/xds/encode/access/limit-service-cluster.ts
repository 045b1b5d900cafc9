// The settings of the cluster through which a proxy asks the policy service about shared rate limits. A request goes on
// without an answer, so all that matters when the service fails is that requests soon stop waiting for it.
import { type ClusterInit, protocolOptions } from "../cluster-parts.ts";
import { seconds } from "../common.ts";

export const LIMIT_SERVICE_SETTINGS: ClusterInit = {
  connectTimeout: seconds(1),
  // After five failures in a row, calls fail at once, for one to four seconds at a time.
  outlierDetection: {
    consecutive5xx: 5,
    alwaysEjectOneHost: true,
    interval: seconds(1),
    baseEjectionTime: seconds(1),
    maxEjectionTime: seconds(3),
  },
  // By default, Envoy goes on calling when every endpoint is ejected.
  commonLbConfig: { healthyPanicThreshold: { value: 0 }, updateMergeWindow: seconds(0) },
  typedExtensionProtocolOptions: protocolOptions({
    upstreamProtocolOptions: {
      case: "explicitHttpConfig",
      value: {
        protocolConfig: {
          case: "http2ProtocolOptions",
          // Pings find a connection whose pod is gone without closing it.
          value: { connectionKeepalive: { interval: seconds(5), timeout: seconds(5) } },
        },
      },
    },
  }),
};
