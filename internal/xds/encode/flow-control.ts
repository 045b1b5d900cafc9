// The limits on how much Envoy buffers when one side of a request is slower than the other. Listeners, clusters and routes
// take their buffer and window sizes from here. Envoy's own defaults suit a trusted network, and would let a few slow
// clients fill a proxy's memory: 1 MiB for a connection, and 16 MiB for an HTTP/2 stream.
import type { Http2ProtocolOptionsSchema } from "../../../api/envoy/envoy/config/core/v3/protocol_pb.ts";
import type { ClientSettings } from "../../ir/clients.ts";
import type { Init } from "./common.ts";

/** How much Envoy buffers for one connection before it stops reading from the other side. */
export const CONNECTION_BUFFER_BYTES = 32 * 1024;

/**
 * How much of a request's body is kept for a retry. A request is retried only while its whole body is held. This can be
 * larger than a connection's buffer because a client has to send every byte to fill it. A response's buffer fills at no
 * cost to a client, which only has to stop reading.
 */
export const DEFAULT_RETRY_BUFFER_BYTES = 1024n * 1024n;

/** How much of a request's body is kept for a retry, on a rule that asks for retries. */
export const RETRY_BUFFER_BYTES = 16n * 1024n * 1024n;

/** The limits past which a mirror loses its copy of a request, so that it cannot hold up the request itself. */
export const MIRROR_LIMITS = {
  /** The mirror is this far behind the request, and does not make up half of that in `catchUpSeconds`. */
  backlogBytes: 8 * 1024 * 1024,
  catchUpSeconds: 0.05,
  /** The mirror neither reads nor answers for this long. */
  idleSeconds: 30,
  /** The mirror has this many copies under way already. */
  requests: 1024,
};

/** The most that HTTP/2 allows. */
const LARGEST_WINDOW = 2 ** 31 - 1;

/** Returns the limits of an HTTP/2 connection, to a client or a backend. A stream's window is also the size of its buffers. */
export function http2Limits({
  maxConcurrentStreams = 100,
  streamWindowKiB = 128,
}: Pick<ClientSettings, "maxConcurrentStreams" | "streamWindowKiB"> = {}): Init<typeof Http2ProtocolOptionsSchema> {
  const initialStreamWindowSize = streamWindowKiB * 1024;
  return {
    maxConcurrentStreams,
    initialStreamWindowSize,
    // Envoy renews this window only when half of it has been read. So it is twice what all the streams can hold. If it
    // were smaller, stalled streams could prevent the renewal and block the other streams, which may be other clients'.
    initialConnectionWindowSize: Math.min(2 * maxConcurrentStreams * initialStreamWindowSize, LARGEST_WINDOW),
  };
}
