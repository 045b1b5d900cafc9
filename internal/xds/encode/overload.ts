// Encodes Envoy's overload manager, which is part of the bootstrap, from the memory and the file descriptors that a
// proxy may use. As a proxy nears those limits, it first drops the clients that hold memory or connections without
// using them, and refuses new requests only if that is not enough.
import {
  type OverloadManagerSchema,
  ScaleTimersOverloadActionConfig_TimerType as Timer,
  ScaleTimersOverloadActionConfigSchema,
  type TriggerSchema,
} from "../../../api/envoy/envoy/config/overload/v3/overload_pb.ts";
import { DownstreamConnectionsConfigSchema } from "../../../api/envoy/envoy/extensions/resource_monitors/downstream_connections/v3/downstream_connections_pb.ts";
import { FixedHeapConfigSchema } from "../../../api/envoy/envoy/extensions/resource_monitors/fixed_heap/v3/fixed_heap_pb.ts";
import type { Any } from "@bufbuild/protobuf/wkt";
import { extension, type Init, pack, seconds } from "./common.ts";

/** What one proxy may use. */
export interface Capacity {
  /** The default is `DEFAULT_MEMORY_BYTES`. */
  readonly memoryBytes?: number;
  /** The limit on its file descriptors, if that is known. */
  readonly openFiles?: number;
}

/** The memory that a proxy is taken to have when nothing says otherwise. */
export const DEFAULT_MEMORY_BYTES = 2 * 1024 ** 3;

/** The share of the memory that Envoy's heap may take. The rest is for its code, its stacks and the kernel's socket buffers. */
const HEAP_SHARE = 0.8;

/** The share of the file descriptors that clients' connections may take. The rest is for connections to backends. */
const CLIENTS_SHARE_OF_FILES = 0.75;

/**
 * About how much memory a connection with a request takes. It turns the memory into a cap on connections, which stops a
 * burst at once, while Envoy reads its memory use only now and then.
 */
const CONNECTION_BYTES = 20 * 1024;

const HEAP = "envoy.resource_monitors.fixed_heap";
const CONNECTIONS = "envoy.resource_monitors.global_downstream_max_connections";
const ACTION = "envoy.overload_actions";
const SHED = "envoy.load_shed_points";

/**
 * The runtime flag that makes the heap's monitor count only memory in use. Otherwise memory that has been freed, and that
 * the allocator keeps for reuse, could leave a proxy overloaded for good.
 */
export const OVERLOAD_RUNTIME = { "envoy.reloadable_features.fixed_heap_use_allocated": true };

/** Returns the overload manager for a proxy of this capacity. Each trigger's numbers are shares of the heap or of the connections. */
export function overloadManager({
  memoryBytes = DEFAULT_MEMORY_BYTES,
  openFiles = Infinity,
}: Capacity): Init<typeof OverloadManagerSchema> {
  const heapBytes = Math.ceil(memoryBytes * HEAP_SHARE);
  const connections = Math.ceil(Math.min(heapBytes / CONNECTION_BYTES, openFiles * CLIENTS_SHARE_OF_FILES));
  return {
    refreshInterval: seconds(0.1),
    resourceMonitors: [
      extension(HEAP, FixedHeapConfigSchema, { maxHeapSizeBytes: BigInt(heapBytes) }),
      extension(CONNECTIONS, DownstreamConnectionsConfigSchema, {
        maxActiveDownstreamConnections: BigInt(connections),
      }),
    ],
    actions: [
      {
        name: `${ACTION}.reduce_timeouts`,
        triggers: [scaled(HEAP, 0.6, 0.8), scaled(CONNECTIONS, 0.6, 0.8)],
        typedConfig: shortenTimers([Timer.HTTP_DOWNSTREAM_CONNECTION_IDLE, Timer.TRANSPORT_SOCKET_CONNECT], 2),
      },
      { name: `${ACTION}.shrink_heap`, triggers: [threshold(HEAP, 0.8)] },
      { name: `${ACTION}.reset_high_memory_stream`, triggers: [scaled(HEAP, 0.8, 0.95)] },
      {
        name: "postern.reduce_stream_timeouts",
        triggers: [scaled(HEAP, 0.8, 0.9), scaled(CONNECTIONS, 0.8, 0.95)],
        typedConfig: shortenTimers([Timer.HTTP_DOWNSTREAM_STREAM_IDLE, Timer.HTTP_DOWNSTREAM_STREAM_FLUSH], 5),
      },
      { name: `${ACTION}.disable_http_keepalive`, triggers: [threshold(HEAP, 0.95)] },
      { name: `${ACTION}.stop_accepting_requests`, triggers: [threshold(HEAP, 0.98)] },
    ],
    loadshedPoints: [
      // An idle TCP connection cannot be told from one in use, so TCP and TLS routes stop growing first, and leave room for HTTP.
      { name: `${SHED}.tcp_proxy_upstream_connect`, triggers: [threshold(HEAP, 0.8)] },
      // Uploads that were accepted earlier go on filling their retry buffers. Nothing else stops those of HTTP/1.1.
      { name: `${SHED}.http1_server_abort_dispatch`, triggers: [threshold(HEAP, 1)] },
      // This refuses new connections. The overload action stop_accepting_connections would too,
      // but also on the health port.
      { name: `${SHED}.tcp_listener_accept`, triggers: [threshold(HEAP, 1)] },
    ],
    // Only a stream that holds at least 2^14 bytes can be reset.
    bufferFactoryConfig: { minimumAccountToTrackPowerOfTwo: 14 },
  };
}

/** A trigger that acts once this share of the resource is in use. */
function threshold(name: string, value: number): Init<typeof TriggerSchema> {
  return { name, triggerOneof: { case: "threshold", value: { value } } };
}

/** A trigger that begins to act at the first share, and acts in full at the second. */
function scaled(name: string, scalingThreshold: number, saturationThreshold: number): Init<typeof TriggerSchema> {
  return { name, triggerOneof: { case: "scaled", value: { scalingThreshold, saturationThreshold } } };
}

/** The settings of an action that shortens these timeouts as its trigger rises, down to `leastSeconds`. */
function shortenTimers(timers: readonly Timer[], leastSeconds: number): Any {
  const overloadAdjust = { case: "minTimeout", value: seconds(leastSeconds) } as const;
  return pack(ScaleTimersOverloadActionConfigSchema, {
    timerScaleFactors: timers.map((timer) => ({ timer, overloadAdjust })),
  });
}
