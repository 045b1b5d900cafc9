import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { Server, ServerCredentials, type ServerDuplexStream, status } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { EMPTY, type Observable, of, Subject, Subscription } from "rxjs";
import { FILTER_GROUP } from "../build/http/filters.ts";
import type { Resources, ResourceType } from "../resource.ts";
import { Cache } from "./cache.ts";
import type { Outcome } from "./channel.ts";
import type { Rejection } from "./delivery.ts";
import { type Gatekeeper, Refusal, type RefusalReason } from "./gatekeeper.ts";
import { DELTA, type Protocol, type Request, STATE_OF_THE_WORLD } from "./protocol.ts";
import { type ProxyState, stateOf } from "./proxy-state.ts";
import { Stream, type Timing } from "./stream.ts";
import { TlsListener, type TlsListenerOptions } from "./tls-listener.ts";
import { listenPrivately } from "./unix-listener.ts";
import { withoutSecrets } from "./verdict.ts";

export interface Exchange {
  readonly type: ResourceType;
  readonly outcome: Outcome;
  readonly seconds: number;
}

/** What came of a NACK. */
export interface ProxyRejection extends Rejection {
  readonly gateway: string;
  /** Its node's id, which in a cluster is the pod's name. */
  readonly proxy: string;
  readonly type: ResourceType;
}

export interface SecureOptions extends TlsListenerOptions {
  readonly gatekeeper: Gatekeeper;
}

/** For a proxy whose node names no zone. */
export type ZoneFinder = (gateway: string, proxy: string) => Observable<string | undefined>;

type Call = ServerDuplexStream<Request, Uint8Array>;

const SERVICE = "envoy.service.discovery.v3.AggregatedDiscoveryService";
export const TIMING: Timing = {
  clustersMs: 20_000,
  stallMs: 120_000,
  graceMs: 10_000,
  probesMs: 500,
  rememberMs: 120_000,
};
/** Anyone who can connect can cause a refusal, so each reason is logged at most this often. */
const REFUSAL_LOG_MS = 10_000;
/** Healthy proxies meet these when Postern starts, as their tokens age, and when their Gateway goes. */
const ROUTINE_REFUSALS: readonly RefusalReason[] = ["not-ready", "lapsed", "revoked"];

/** The Aggregated Discovery Service, in both its variants. */
export class XdsServer {
  readonly answers = new Subject<Exchange>();
  readonly nacks = new Subject<ResourceType>();
  readonly rejections = new Subject<ProxyRejection>();
  /** Each stream that was turned away, or ended because its credential no longer holds. */
  readonly refusals = new Subject<RefusalReason>();
  /** Each with its node's id. */
  readonly #streams = new Map<Stream, string>();
  readonly #cache: Cache;
  readonly #shutdown = new Subscription();
  readonly #quietUntil = new Map<RefusalReason, number>();
  /** One response is put together in each turn of the event loop, so that hundreds of proxies cannot hold it up. */
  #lastTurn = Promise.resolve();
  #open = false;

  constructor(
    resources: Resources,
    private readonly log: Logger,
    private readonly timing = TIMING,
    private readonly zoneOf: ZoneFinder = () => EMPTY,
  ) {
    this.#cache = new Cache(resources, timing.rememberMs);
  }

  get streamCount(): number {
    return this.#streams.size;
  }

  /** A proxy whose own revision has reached this has answered for all that is served now. */
  get revision(): number {
    return this.#cache.revision;
  }

  proxies(): ProxyState[] {
    return Array.from(this.#streams, ([stream, proxy]) => stateOf(stream, proxy));
  }

  /** For the user who runs Postern alone, since streams carry private keys. */
  async listenOnSocket(path: string): Promise<void> {
    const { injectConnection } = this.#localServer().createConnectionInjector(ServerCredentials.createInsecure());
    const listener = await listenPrivately(path, injectConnection);
    this.#shutdown.add(() => void listener.close());
  }

  /** On loopback, where any user of the machine can connect. Resolves with the port. */
  listen(port: number): Promise<number> {
    const server = this.#localServer();
    return promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, ServerCredentials.createInsecure());
  }

  /** With TLS. A proxy's Gateway follows from its bearer token, whatever its node says. Resolves with the port. */
  listenSecurely(options: SecureOptions): Promise<number> {
    const server = this.#grpcServer((call, protocol) =>
      this.#authenticate(call, protocol, options.gatekeeper, listener),
    );
    // The connections that gRPC is handed are already decrypted.
    const { injectConnection } = server.createConnectionInjector(ServerCredentials.createInsecure());
    const listener: TlsListener = new TlsListener(options, this.log, injectConnection);
    this.#shutdown.add(() => listener.close());
    return listener.listen();
  }

  /** Streams are refused until this is called, or a proxy that reconnects would lose its configuration. */
  open(): void {
    this.#open = true;
  }

  close(): void {
    for (const stream of this.#streams.keys()) stream.close();
    this.#shutdown.unsubscribe();
  }

  /** Its streams are not authenticated. A proxy names its Gateway as its node's cluster. */
  #localServer(): Server {
    return this.#grpcServer((call, protocol) => this.#serve(call, protocol, ({ node }) => node?.cluster ?? ""));
  }

  /** Serves the two ADS streams and nothing else, so no call can get around `accept`. */
  #grpcServer(accept: (call: Call, protocol: Protocol) => void): Server {
    // Channelz stays on, because forceShutdown finds the open sessions through it.
    const server = new Server({
      // A proxy that reconnects lists all that it holds, which can pass the default of 4 MiB.
      "grpc.max_receive_message_length": 64 * 1024 * 1024,
      "grpc.keepalive_time_ms": 30_000,
      // A proxy needs one, and another while the last is closing.
      "grpc.max_concurrent_streams": 4,
    });
    for (const protocol of [DELTA, STATE_OF_THE_WORLD]) {
      server.register<Request, Uint8Array>(
        `/${SERVICE}/${protocol.method}`,
        (call: Call) => (this.#open ? accept(call, protocol) : this.#refuse(call, new Refusal("not-ready"))),
        (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength),
        protocol.decode,
        "bidi",
      );
    }
    this.#shutdown.add(() => server.forceShutdown());
    return server;
  }

  /** Nothing reads the call until it is admitted, so flow control holds back whatever the peer sends. */
  #authenticate(call: Call, protocol: Protocol, gatekeeper: Gatekeeper, listener: TlsListener): void {
    const token = /^Bearer (\S+)$/.exec(String(call.metadata.get("authorization")))?.[1];
    if (!token) return this.#refuse(call, new Refusal("no-token"));

    const admission = new Subscription();
    call.once("close", () => admission.unsubscribe()).once("error", () => admission.unsubscribe());
    admission.add(
      gatekeeper.admit(token).subscribe({
        next: (gateway) => {
          admission.add(listener.vouchFor(call.getPeer()));
          this.#serve(call, protocol, () => gateway);
        },
        error: (error: unknown) =>
          this.#refuse(call, error instanceof Refusal ? error : new Refusal("review-failed", String(error))),
      }),
    );
  }

  #refuse(call: Call, { reason, code, message, cause }: Refusal): void {
    if (performance.now() >= (this.#quietUntil.get(reason) ?? 0)) {
      this.#quietUntil.set(reason, performance.now() + REFUSAL_LOG_MS);
      const level = ROUTINE_REFUSALS.includes(reason) ? "debug" : "warn";
      this.log[level]({ reason, cause, peer: call.getPeer() }, `refused an xDS stream: ${message}`);
    }
    this.refusals.next(reason);
    end(call, code, message);
  }

  #serve(call: Call, protocol: Protocol, gatewayOf: (first: Request) => string): void {
    call.once("data", (first: Request) => {
      // The admission may have ended before the first request came.
      if (!call.writable) return;
      const gateway = gatewayOf(first);
      if (!/^[^/|]+\/[^/|]+$/.test(gateway)) {
        return end(call, status.INVALID_ARGUMENT, "node.cluster must name a Gateway, as NAMESPACE/NAME");
      }
      const stream = this.#start(call, protocol, gateway, first.node);
      this.#receive(call, stream, first);
      call.on("data", (request: Request) => call.writable && this.#receive(call, stream, request));
    });
    call.on("end", () => call.end());
  }

  #receive(call: Call, stream: Stream, request: Request): void {
    try {
      stream.receive(request);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#refuse(call, error);
    }
  }

  #start(call: Call, protocol: Protocol, gateway: string, node: Request["node"]): Stream {
    const proxy = node?.id ?? "";
    const log = this.log.child({ gateway, proxy });
    const stream = new Stream(this.#cache, gateway, {
      isOtherRelease: node?.metadata?.["filterGroup"] !== FILTER_GROUP.version,
      ...this.timing,
      protocol,
      turn: () => (this.#lastTurn = this.#lastTurn.then(() => nextTurn())),
      write: (bytes) => new Promise((resolve) => call.write(bytes, () => resolve())),
      onOutcome: (type, outcome, seconds) => this.answers.next({ type, outcome, seconds }),
      onNack: (type, reason) => {
        log.warn({ type, reason: withoutSecrets(type, reason) }, "the proxy rejected its configuration");
        this.nacks.next(type);
      },
      onRejection: (type, rejection) => {
        const { name, object, closed } = rejection;
        const reason = withoutSecrets(type, rejection.reason);
        const outcome = closed
          ? "part of a resource fails closed on this proxy until it is edited"
          : "the proxy keeps the resource as it had it";
        log.error({ type, resource: name, object, reason }, outcome);
        this.rejections.next({ ...rejection, reason, gateway, proxy, type });
      },
      onStall: () => this.#refuse(call, new Refusal("stalled")),
      onError(error) {
        log.error({ err: error }, "ending an xDS stream that failed");
        end(call, status.INTERNAL, "internal error");
      },
    });
    this.#streams.set(stream, proxy);
    const zones = node?.locality?.zone ? of(node.locality.zone) : this.zoneOf(gateway, proxy);
    const locating = zones.subscribe((zone) => stream.locate(zone));
    log.debug("proxy connected");
    const close = (): void => {
      locating.unsubscribe();
      stream.close();
      if (this.#streams.delete(stream)) log.debug("proxy disconnected");
    };
    call.on("close", close).on("end", close).on("error", close);
    return stream;
  }
}

function end(call: Call, code: status, details: string): void {
  call.emit("error", { code, details });
}
