import { promisify } from "node:util";
import { Server, ServerCredentials, type ServerDuplexStream, status } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { Subject } from "rxjs";
import type { Resources, ResourceType } from "../resource.ts";
import { Cache } from "./cache.ts";
import type { Outcome } from "./channel.ts";
import { DELTA, type Protocol, type Request, STATE_OF_THE_WORLD } from "./protocol.ts";
import { Stream, type Timing } from "./stream.ts";

export interface Answer {
  readonly type: ResourceType;
  readonly outcome: Outcome;
  readonly seconds: number;
}

type Call = ServerDuplexStream<Request, Uint8Array>;

const SERVICE = "envoy.service.discovery.v3.AggregatedDiscoveryService";
const TIMING: Timing = { ackTimeoutMs: 20_000, graceMs: 10_000 };

/** The Aggregated Discovery Service, in both its variants. A proxy names its Gateway as its node's cluster. */
export class XdsServer {
  readonly answers = new Subject<Answer>();
  readonly nacks = new Subject<ResourceType>();
  readonly #streams = new Set<Stream>();
  readonly #cache: Cache;
  readonly #server = new Server({
    // A proxy that reconnects lists all that it holds, which can pass the default of 4 MiB.
    "grpc.max_receive_message_length": 64 * 1024 * 1024,
    "grpc.keepalive_time_ms": 30_000,
  });
  #open = false;

  constructor(
    resources: Resources,
    private readonly log: Logger,
    private readonly timing = TIMING,
  ) {
    this.#cache = new Cache(resources);
    for (const protocol of [DELTA, STATE_OF_THE_WORLD]) {
      this.#server.register<Request, Uint8Array>(
        `/${SERVICE}/${protocol.method}`,
        (call: Call) => this.#accept(call, protocol),
        (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength),
        protocol.decode,
        "bidi",
      );
    }
  }

  get streamCount(): number {
    return this.#streams.size;
  }

  /** Only on loopback: streams carry private keys, and are not authenticated. Resolves with the port. */
  listen(port: number): Promise<number> {
    return promisify(this.#server.bindAsync.bind(this.#server))(
      `127.0.0.1:${port}`,
      ServerCredentials.createInsecure(),
    );
  }

  /** Streams are refused until this is called, or a proxy that reconnects would lose its configuration. */
  open(): void {
    this.#open = true;
  }

  close(): void {
    for (const stream of this.#streams) stream.close();
    this.#server.forceShutdown();
  }

  #accept(call: Call, protocol: Protocol): void {
    const refuse = (code: status, details: string): void => void call.emit("error", { code, details });
    if (!this.#open) return refuse(status.UNAVAILABLE, "Postern has not read all its resources yet");

    call.once("data", (first: Request) => {
      const gateway = first.node?.cluster ?? "";
      if (!/^[^/|]+\/[^/|]+$/.test(gateway)) {
        return refuse(status.INVALID_ARGUMENT, "node.cluster must name a Gateway, as NAMESPACE/NAME");
      }
      const stream = this.#start(call, protocol, gateway, this.log.child({ gateway, proxy: first.node?.id }));
      stream.receive(first);
      call.on("data", (request: Request) => stream.receive(request));
    });
    call.on("end", () => call.end());
  }

  #start(call: Call, protocol: Protocol, gateway: string, log: Logger): Stream {
    const stream = new Stream(this.#cache, gateway, {
      ...this.timing,
      protocol,
      write: (bytes) => new Promise((resolve) => call.write(bytes, () => resolve())),
      onOutcome: (type, outcome, seconds) => {
        if (outcome === "timeout") log.warn({ type }, "the proxy did not answer in time");
        this.answers.next({ type, outcome, seconds });
      },
      onNack: (type, reason) => {
        log.error({ type, reason }, "the proxy rejected its configuration");
        this.nacks.next(type);
      },
      onError(error) {
        log.error({ err: error }, "ending an xDS stream that failed");
        call.emit("error", { code: status.INTERNAL, details: "internal error" });
      },
    });
    this.#streams.add(stream);
    log.debug("proxy connected");
    const close = (): void => {
      stream.close();
      if (this.#streams.delete(stream)) log.debug("proxy disconnected");
    };
    call.on("close", close).on("end", close).on("error", close);
    return stream;
  }
}
