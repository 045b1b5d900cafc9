// The TLS port on which proxies in pods reach xDS. It terminates TLS itself and hands the connections to gRPC, so that
// the certificate can be renewed while it runs. Anyone in the cluster can connect, so connections are limited in number
// and in time until a stream on them has authenticated.
import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { createServer, type Server, type TLSSocket } from "node:tls";
import type { Logger } from "pino";
import type { Observable, Subscription } from "rxjs";
import { socketAddress } from "../encode/common.ts";
import type { ReplicaAddress } from "../encode/live-traffic.ts";
import { type ConnectionLimits, ConnectionLimiter } from "./connection-limiter.ts";

/** A certificate and its private key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface TlsListenerOptions {
  /** The address to bind. If it is left out, every address is bound. */
  readonly address?: string;
  readonly port: number;
  /**
   * The server's certificate, and its renewals. Each is used from the next handshake on.
   * Handshakes fail until the first.
   */
  readonly certificates: Observable<KeyPair>;
  /** The limits on connections that have no authenticated stream. */
  readonly unauthenticatedLimits?: ConnectionLimits;
}

interface Connection {
  readonly socket: Socket;
  authenticatedStreams: number;
}

const UNAUTHENTICATED_LIMITS: ConnectionLimits = { count: 1024, lifetimeMs: 15_000 };
const TLS = { minVersion: "TLSv1.3" } as const;

export class TlsListener {
  readonly #server: Server;
  /** By "address:port", which is how gRPC names a call's peer. */
  readonly #connections = new Map<string, Connection>();
  readonly #limiter: ConnectionLimiter;
  readonly #renewals: Subscription;

  constructor(
    private readonly options: TlsListenerOptions,
    private readonly log: Logger,
    serve: (socket: TLSSocket) => void,
  ) {
    this.#limiter = new ConnectionLimiter(options.unauthenticatedLimits ?? UNAUTHENTICATED_LIMITS);
    this.#server = createServer({ ...TLS, ALPNProtocols: ["h2"], noDelay: true }, serve);
    this.#server.on("connection", (socket: Socket) => this.#track(socket));
    this.#server.on("tlsClientError", (error) => log.debug({ err: error }, "a TLS handshake for xDS failed"));
    this.#renewals = options.certificates.subscribe(({ cert, key }) =>
      this.#server.setSecureContext({ ...TLS, cert, key }),
    );
  }

  /** Resolves with the port. */
  async listen(): Promise<number> {
    await once(this.#server.listen(this.options.port, this.options.address), "listening");
    this.#server.on("error", (error) => this.log.error({ err: error }, "cannot accept an xDS connection"));
    return (this.#server.address() as AddressInfo).port;
  }

  /** Returns the address that the peer's connection came to. Behind a Service, that is this pod's own. */
  addressFor(peer: string): ReplicaAddress {
    const { localAddress = "::1", localPort = 0 } = this.#connections.get(peer)?.socket ?? {};
    return socketAddress(localAddress.replace(/^::ffff:/, ""), localPort);
  }

  /** Lifts the limits from the peer's connection. Returns the function to call when that stream has ended. */
  markAuthenticated(peer: string): () => void {
    const connection = this.#connections.get(peer);
    if (!connection) return () => {};
    connection.authenticatedStreams++;
    this.#limiter.forget(connection.socket);
    return () => {
      connection.authenticatedStreams--;
      if (connection.authenticatedStreams === 0 && !connection.socket.destroyed) this.#limiter.add(connection.socket);
    };
  }

  close(): void {
    this.#renewals.unsubscribe();
    this.#server.close();
    for (const { socket } of this.#connections.values()) this.#limiter.drop(socket);
  }

  #track(socket: Socket): void {
    const peer = `${socket.remoteAddress}:${socket.remotePort}`;
    // Two connections can come from one address and port if they go to different addresses of ours. gRPC would give
    // both the same peer name, so the second is dropped.
    if (this.#connections.has(peer)) return this.#limiter.drop(socket);
    this.#connections.set(peer, { socket, authenticatedStreams: 0 });
    this.#limiter.add(socket);
    socket.once("close", () => {
      this.#connections.delete(peer);
      this.#limiter.forget(socket);
    });
  }
}
