// The xDS server, which is the last stage between Kubernetes objects and Envoy. It accepts ADS calls on a Unix socket, a
// loopback port or a TLS port, finds out which Gateway each proxy serves, and gives it a `Stream` of that Gateway's
// resources. What happens on the streams is announced for metrics, Events and status.
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { type Server, ServerCredentials, status } from "@grpc/grpc-js";
import type { Logger } from "pino";
import { EMPTY, type Observable, of, Subject, Subscription } from "rxjs";
import type { ConnectedEnvoy } from "../../ir/envoy-version.ts";
import { socketAddress, unixSocket } from "../encode/common.ts";
import { DISCOVERED_FILTERS_VERSION } from "../encode/http/filters.ts";
import type { ReplicaAddress } from "../encode/live-traffic.ts";
import { withoutSecrets } from "../nack-reason.ts";
import type { Resources, ResourceType } from "../resource.ts";
import { type Call, createAdsServer, endCall } from "./ads-service.ts";
import { type Authenticator, Refusal, type RefusalReason } from "./authentication.ts";
import { Cache } from "./cache.ts";
import type { NewRejection, Outcome } from "./delivery.ts";
import { LiveTraffic } from "./live-traffic.ts";
import type { Protocol, Request } from "./protocol.ts";
import { describeStream, type ProxyState } from "./proxy-state.ts";
import { RequestFeed } from "./request-feed.ts";
import { Stream } from "./stream.ts";
import { TIMING } from "./timing.ts";
import { TlsListener, type TlsListenerOptions } from "./tls-listener.ts";
import { listenPrivately } from "./unix-listener.ts";

/** How one response ended, and how long after it was sent. */
interface AnsweredResponse {
  readonly type: ResourceType;
  readonly outcome: Outcome;
  readonly seconds: number;
}

/** The resource or object that a NACK was traced to (delivery.ts), with the proxy that sent the NACK. */
export interface ProxyRejection extends NewRejection {
  readonly gateway: string;
  /** The Envoy's node id, which in a cluster is the pod's name. */
  readonly proxy: string;
  readonly type: ResourceType;
}

export interface SecureOptions extends TlsListenerOptions {
  readonly authenticator: Authenticator;
}

/** Follows the zone of a proxy whose node names none. It is given the Gateway's key and the node id. */
export type ZoneFinder = (gateway: string, proxy: string) => Observable<string | undefined>;

/** Anyone who can connect can cause a refusal, so each reason is logged at most this often. */
const REFUSAL_LOG_MS = 10_000;
/**
 * These are logged only for debugging. Healthy proxies meet them when Postern starts, as their tokens age, and when
 * their Gateway goes.
 */
const ROUTINE_REFUSALS: readonly RefusalReason[] = ["not-ready", "lapsed", "revoked"];

export class XdsServer {
  /** Emits for every response that is ACKed, NACKed or abandoned. */
  readonly answers = new Subject<AnsweredResponse>();
  /** Emits the type of every NACK. */
  readonly nacks = new Subject<ResourceType>();
  /** Emits once a NACK has been traced to its cause. */
  readonly rejections = new Subject<ProxyRejection>();
  /** Emits for each stream that was turned away, or ended because its credential no longer holds. */
  readonly refusals = new Subject<RefusalReason>();
  /** Emits for each stream whose proxy gives its Envoy version, as it opens and as it closes. */
  readonly envoys = new Subject<{ stream: string; envoy: ConnectedEnvoy; isOpen: boolean }>();
  /** The requests that proxies report while someone watches. */
  readonly traffic = new LiveTraffic();
  /** The open streams, each with its proxy's node id. */
  readonly #streams = new Map<Stream, string>();
  readonly #cache: Cache;
  readonly #shutdown = new Subscription();
  /** Until when each reason for a refusal is not logged again. */
  readonly #quietUntil = new Map<RefusalReason, number>();
  /**
   * The end of the queue of `#takeTurn`. Only one response is encoded in each turn of the event loop, so that hundreds
   * of proxies cannot block it.
   */
  #lastTurn = Promise.resolve();
  #open = false;
  #streamsStarted = 0;

  constructor(
    resources: Resources,
    private readonly log: Logger,
    private readonly timing = TIMING,
    private readonly findZone: ZoneFinder = () => EMPTY,
  ) {
    this.#cache = new Cache(resources, timing.rememberMs);
  }

  get streamCount(): number {
    return this.#streams.size;
  }

  /** The cache's revision. A proxy whose own revision has reached it has answered for all that is served now. */
  get revision(): number {
    return this.#cache.revision;
  }

  /** Describes every connected proxy. */
  proxies(): ProxyState[] {
    return Array.from(this.#streams, ([stream, proxy]) => describeStream(stream, proxy));
  }

  /** Listens on a Unix socket that only the user who runs Postern can open, since streams carry private keys. */
  async listenOnSocket(path: string): Promise<void> {
    const { injectConnection } = this.#localServer(() => unixSocket(path)).createConnectionInjector(
      ServerCredentials.createInsecure(),
    );
    const listener = await listenPrivately(path, injectConnection);
    this.#shutdown.add(() => listener.close());
  }

  /** Listens on loopback, where any user of the machine can connect. Resolves with the port. */
  async listen(port: number): Promise<number> {
    const server = this.#localServer(() => socketAddress("127.0.0.1", bound));
    const bound: number = await promisify(server.bindAsync.bind(server))(
      `127.0.0.1:${port}`,
      ServerCredentials.createInsecure(),
    );
    return bound;
  }

  /**
   * Listens with TLS. A proxy's Gateway follows from its bearer token, whatever its node says. Resolves with the port.
   */
  listenSecurely(options: SecureOptions): Promise<number> {
    const server = this.#grpcServer(
      (call, protocol) => this.#authenticate(call, protocol, options.authenticator, listener),
      (peer) => listener.markAuthenticated(peer),
    );
    // The connections that gRPC is handed are already decrypted.
    const { injectConnection } = server.createConnectionInjector(ServerCredentials.createInsecure());
    const listener: TlsListener = new TlsListener(options, this.log, injectConnection);
    this.#shutdown.add(() => listener.close());
    return listener.listen();
  }

  /**
   * Starts to accept streams. Call it once everything is translated,
   * or a proxy that reconnects would lose its configuration.
   */
  open(): void {
    this.#open = true;
  }

  close(): void {
    for (const stream of this.#streams.keys()) stream.close();
    this.#shutdown.unsubscribe();
  }

  /** Returns a gRPC server that does not authenticate. A proxy names its Gateway as its node's cluster. */
  #localServer(ownAddress: () => ReplicaAddress): Server {
    return this.#grpcServer((call, protocol) =>
      this.#serve(call, protocol, ownAddress(), ({ node }) => node?.cluster ?? ""),
    );
  }

  /** Returns a gRPC server that passes calls to `accept` once `open` has been called, and refuses them until then. */
  #grpcServer(
    accept: (call: Call, protocol: Protocol) => void,
    markAuthenticated?: TlsListener["markAuthenticated"],
  ): Server {
    const server = createAdsServer(
      (call, protocol) => (this.#open ? accept(call, protocol) : this.#refuse(call, new Refusal("not-ready"))),
      (call) => this.traffic.receive(call, markAuthenticated),
    );
    this.#shutdown.add(() => server.forceShutdown());
    return server;
  }

  /**
   * Serves the call for as long as its token is valid. Nothing reads the call until then, so flow control holds back
   * whatever the peer sends.
   */
  #authenticate(call: Call, protocol: Protocol, authenticator: Authenticator, listener: TlsListener): void {
    const token = /^Bearer (\S+)$/.exec(String(call.metadata.get("authorization")))?.[1];
    if (!token) return this.#refuse(call, new Refusal("no-token"));

    const admission = new Subscription();
    call.once("close", () => admission.unsubscribe()).once("error", () => admission.unsubscribe());
    admission.add(
      authenticator.admit(token).subscribe({
        next: (gateway) => {
          admission.add(listener.markAuthenticated(call.getPeer()));
          this.#serve(call, protocol, listener.addressFor(call.getPeer()), () => gateway);
        },
        error: (error: unknown) =>
          this.#refuse(call, error instanceof Refusal ? error : new Refusal("review-failed", String(error))),
      }),
    );
  }

  /** Ends the call, and logs and counts why. */
  #refuse(call: Call, { reason, code, message, cause }: Refusal): void {
    if (performance.now() >= (this.#quietUntil.get(reason) ?? 0)) {
      this.#quietUntil.set(reason, performance.now() + REFUSAL_LOG_MS);
      const level = ROUTINE_REFUSALS.includes(reason) ? "debug" : "warn";
      this.log[level]({ reason, cause, peer: call.getPeer() }, `refused an xDS stream: ${message}`);
    }
    this.refusals.next(reason);
    endCall(call, code, message);
  }

  /** Starts a stream when the first request comes, and passes every request to it. */
  #serve(
    call: Call,
    protocol: Protocol,
    ownAddress: ReplicaAddress,
    identifyGateway: (first: Request) => string,
  ): void {
    call.once("data", (first: Request) => {
      // The token may have been refused, and the call ended, before the first request came.
      if (!call.writable) return;
      const gateway = identifyGateway(first);
      // On a local socket this is whatever the peer sent.
      const isNamespacedName = /^[^/|]+\/[^/|]+$/.test(gateway);
      if (!isNamespacedName) {
        return endCall(call, status.INVALID_ARGUMENT, "node.cluster must name a Gateway, as NAMESPACE/NAME");
      }
      const stream = this.#start(
        call,
        protocol,
        new RequestFeed(gateway, first.node?.id ?? "", ownAddress),
        first.node,
      );
      this.#receive(call, stream, first);
      call.on("data", (request: Request) => {
        if (call.writable) this.#receive(call, stream, request);
      });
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

  /** Yields to the event loop. Callers are resumed in order, one in each turn of the loop. */
  #takeTurn(): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(() => nextTurn());
    return this.#lastTurn;
  }

  /** Creates the stream, and keeps it listed and announced until the call ends. */
  #start(call: Call, protocol: Protocol, feed: RequestFeed, node: Request["node"]): Stream {
    const { gateway, proxy } = feed;
    const log = this.log.child({ gateway, proxy });
    const stream = new Stream(this.#cache, gateway, {
      // The bootstrap records the version of the HTTP filters of the Postern release that wrote it.
      isOtherRelease: node?.metadata?.["filterGroup"] !== DISCOVERED_FILTERS_VERSION,
      ...this.timing,
      protocol,
      feed,
      turn: () => this.#takeTurn(),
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
        endCall(call, status.INTERNAL, "internal error");
      },
    });
    this.#streams.set(stream, proxy);
    this.traffic.add(feed);
    const zones = node?.locality?.zone ? of(node.locality.zone) : this.findZone(gateway, proxy);
    const followingZone = zones.subscribe((zone) => stream.setZone(zone));
    const version = envoyVersion(node);
    const id = String(this.#streamsStarted++);
    const announce = (isOpen: boolean): void => {
      if (version) this.envoys.next({ stream: id, envoy: { gateway, proxy, version }, isOpen });
    };
    announce(true);
    log.debug({ version }, "proxy connected");
    const close = (): void => {
      followingZone.unsubscribe();
      stream.close();
      this.traffic.remove(feed);
      if (!this.#streams.delete(stream)) return;
      announce(false);
      log.debug("proxy disconnected");
    };
    call.on("close", close).on("end", close).on("error", close);
    return stream;
  }
}

/** Returns the version that the node reports, as in "1.40.2". */
function envoyVersion(node: Request["node"]): string | undefined {
  const agent = node?.userAgentVersionType;
  const version = agent?.case === "userAgentBuildVersion" ? agent.value.version : undefined;
  return version && `${version.majorNumber}.${version.minorNumber}.${version.patch}`;
}
