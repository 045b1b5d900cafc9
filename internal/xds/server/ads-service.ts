// Sets up gRPC for Envoy's Aggregated Discovery Service (ADS). It registers the delta and the state-of-the-world method,
// and the one by which proxies report their requests. It hands each new call to `XdsServer`, which decides what to do with it.
import { Server, type ServerDuplexStream, type status } from "@grpc/grpc-js";
import { DELTA, type Protocol, type Request, STATE_OF_THE_WORLD } from "./protocol.ts";

/** One ADS call. It reads decoded requests, and writes responses that are already encoded. */
export type Call = ServerDuplexStream<Request, Uint8Array>;

/** One batch of OTLP logs, still encoded. */
export type ReportCall = ServerDuplexStream<Uint8Array, Uint8Array>;

const EXPORT_LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";

const SERVICE = "envoy.service.discovery.v3.AggregatedDiscoveryService";

/** Returns a server that is not listening yet. It has no other methods, so no call gets around the two callbacks. */
export function createAdsServer(
  onCall: (call: Call, protocol: Protocol) => void,
  onReport: (call: ReportCall) => void,
): Server {
  // Channelz stays on, because forceShutdown finds the open sessions through it.
  const server = new Server({
    // A proxy that reconnects lists all that it holds, which can pass the default of 4 MiB.
    "grpc.max_receive_message_length": 64 * 1024 * 1024,
    "grpc.keepalive_time_ms": 30_000,
    // A proxy needs one stream, and another while the last is closing.
    "grpc.max_concurrent_streams": 4,
  });
  for (const protocol of [DELTA, STATE_OF_THE_WORLD]) {
    server.register<Request, Uint8Array>(
      `/${SERVICE}/${protocol.method}`,
      (call: Call) => onCall(call, protocol),
      // The serializer only wraps the bytes, without a copy.
      (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength),
      protocol.decode,
      "bidi",
    );
  }
  // The method is unary. Served as a stream, it lets a caller be refused before its message is read.
  server.register<Uint8Array, Uint8Array>(EXPORT_LOGS, onReport, Buffer.from, (bytes) => bytes, "bidi");
  return server;
}

/** Ends a call with a gRPC status. Emitting "error" is how grpc-js lets a server do that. */
export function endCall(call: Call | ReportCall, code: status, details: string): void {
  call.emit("error", { code, details });
}
