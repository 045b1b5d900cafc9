// How much Envoy holds for a peer that is slower than the other side. Its own defaults suit a trusted network: 1 MiB for
// a connection, and 16 MiB for an HTTP/2 stream.
import type { Http2ProtocolOptionsSchema } from "../../../api/envoy/envoy/config/core/v3/protocol_pb.ts";
import type { Clients } from "../../ir/clients.ts";
import type { Init } from "./common.ts";

export const CONNECTION_BUFFER_BYTES = 32 * 1024;

/** A request is retried only while its whole body is held. This is for rules that ask for retries; others have the small buffers. */
export const RETRY_BUFFER_BYTES = 16n * 1024n * 1024n;

/** A mirror that falls behind by more than this holds up the request. Its response is not kept, so no client can fill it. */
export const MIRROR_LIMITS = { connectionBufferBytes: 1024 * 1024, streamWindowKiB: 16 * 1024 };

const LARGEST_WINDOW = 2 ** 31 - 1;

/** A stream's window is also the size of its buffers. */
export function http2Limits({
  maxConcurrentStreams = 100,
  streamWindowKiB = 128,
}: Pick<Clients, "maxConcurrentStreams" | "streamWindowKiB"> = {}): Init<typeof Http2ProtocolOptionsSchema> {
  const initialStreamWindowSize = streamWindowKiB * 1024;
  return {
    maxConcurrentStreams,
    initialStreamWindowSize,
    // Envoy renews this window only when half of it has been read. With less, stalled streams would keep that from
    // happening and stop the other streams, which may be other clients'.
    initialConnectionWindowSize: Math.min(2 * maxConcurrentStreams * initialStreamWindowSize, LARGEST_WINDOW),
  };
}
