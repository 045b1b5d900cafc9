// Encodes the two ways in which a cluster leaves out failing endpoints: active health checks, and outlier detection, which
// ejects an endpoint after failed requests or connections. A TrafficPolicy sets them, and cluster.ts puts them in the cluster.
import type { OutlierDetectionSchema } from "../../../api/envoy/envoy/config/cluster/v3/outlier_detection_pb.ts";
import type { HealthCheckSchema } from "../../../api/envoy/envoy/config/core/v3/health_check_pb.ts";
import { CodecClientType } from "../../../api/envoy/envoy/type/v3/http_pb.ts";
import type { Backend, HealthCheck } from "../../ir/backend.ts";
import { type Init, seconds } from "./common.ts";

/**
 * The default for TCP and TLS routes: one failed connection, which Envoy counts as a 5xx, ejects an endpoint. A TCP proxy
 * cannot ask for another endpoint when it retries, and would pick the dead one again, since that has the fewest connections.
 */
const EJECT_UNREACHABLE = {
  consecutive5xx: 1,
  maxEjectionPercent: 50,
  interval: seconds(1),
  baseEjectionTime: seconds(5),
  maxEjectionTime: seconds(30),
};

/** Load balancing that uses only healthy endpoints for as long as there are any, and hears of each change at once. */
export const WHILE_ANY_IS_HEALTHY = {
  // In percent. By default Envoy panics, and ignores health, once half of the endpoints have failed. This is 1 and not
  // 0 so that it still panics when none is healthy, since new endpoints begin as failed.
  healthyPanicThreshold: { value: 1 },
  updateMergeWindow: seconds(0),
};

/** Returns a backend's outlier detection, or undefined if it is to have none. `tuning` is what TrafficPolicies set. */
export function outlierDetection({ protocol, tuning }: Backend): Init<typeof OutlierDetectionSchema> | undefined {
  const isStream = protocol === "tcp" || protocol === "passthrough";
  if (!tuning?.outlierEjection) return isStream ? EJECT_UNREACHABLE : undefined;
  const { consecutiveErrors, durationMs, maxPercent } = tuning.outlierEjection;
  return {
    consecutive5xx: consecutiveErrors,
    maxEjectionPercent: maxPercent,
    interval: seconds(1),
    baseEjectionTime: seconds(durationMs / 1000),
    maxEjectionTime: seconds((10 * durationMs) / 1000),
    // Only consecutive errors eject. Envoy would by default also eject by success rate.
    enforcingSuccessRate: 0,
    // An endpoint may pass its probes and fail its requests.
    successfulActiveHealthCheckUnejectHost: false,
  };
}

/** Returns an active health check: an HTTP request that must get a 2xx if `check` has a path, and otherwise a TCP connection. */
export function healthCheck(check: HealthCheck, protocol: Backend["protocol"]): Init<typeof HealthCheckSchema> {
  const { path, host, intervalMs, timeoutMs, unhealthyThreshold, healthyThreshold, overHttp2 } = check;
  const http = {
    path,
    host,
    codecClientType: protocol === "h2c" || overHttp2 ? CodecClientType.HTTP2 : CodecClientType.HTTP1,
    expectedStatuses: [{ start: 200n, end: 300n }],
    // Any other status would fail the endpoint at once, whatever the threshold.
    retriableStatuses: [{ start: 300n, end: 600n }],
  };
  return {
    interval: seconds(intervalMs / 1000),
    noTrafficInterval: seconds(intervalMs / 1000),
    timeout: seconds(timeoutMs / 1000),
    unhealthyThreshold,
    healthyThreshold,
    // A backend may close an idle connection just as the next probe uses it.
    reuseConnection: false,
    tlsOptions: overHttp2 ? { alpnProtocols: ["h2"] } : undefined,
    healthChecker: path ? { case: "httpHealthCheck", value: http } : { case: "tcpHealthCheck", value: {} },
  };
}
