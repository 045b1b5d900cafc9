import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { createServer, type Server, type TLSSocket } from "node:tls";
import type { Logger } from "pino";
import type { Observable, Subscription } from "rxjs";

/** As PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A stranger is a connection with no admitted stream. */
export interface StrangerLimits {
  /** Past this the oldest is dropped, so that idle ones cannot keep a proxy out. */
  readonly count: number;
  readonly lifetimeMs: number;
}

export interface TlsListenerOptions {
  /** Every address, if there is none. */
  readonly address?: string;
  readonly port: number;
  /** Each is used from the next handshake on. Handshakes fail until the first. */
  readonly certificates: Observable<KeyPair>;
  readonly strangers?: StrangerLimits;
}

interface Connection {
  readonly socket: Socket;
  admittedStreams: number;
}

const STRANGERS: StrangerLimits = { count: 1024, lifetimeMs: 15_000 };
const TLS = { minVersion: "TLSv1.3" } as const;

/** Ends TLS for the gRPC server, and limits what peers can hold before they have authenticated. */
export class TlsListener {
  readonly #server: Server;
  /** By "address:port", which is how gRPC names a call's peer. */
  readonly #connections = new Map<string, Connection>();
  /** Each with the timer that ends it, the oldest first. */
  readonly #strangers = new Map<Socket, NodeJS.Timeout>();
  readonly #renewals: Subscription;

  constructor(
    private readonly options: TlsListenerOptions,
    private readonly log: Logger,
    serve: (socket: TLSSocket) => void,
  ) {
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

  /** Frees the peer's connection from the limits on strangers, until the result is called. */
  vouchFor(peer: string): () => void {
    const connection = this.#connections.get(peer);
    if (!connection) return () => {};
    connection.admittedStreams++;
    this.#forgetStranger(connection.socket);
    return () => {
      if (--connection.admittedStreams === 0 && !connection.socket.destroyed) this.#addStranger(connection.socket);
    };
  }

  close(): void {
    this.#renewals.unsubscribe();
    this.#server.close();
    for (const { socket } of this.#connections.values()) this.#drop(socket);
  }

  #track(socket: Socket): void {
    const peer = `${socket.remoteAddress}:${socket.remotePort}`;
    // Possible only towards another of our addresses. The two could not be told apart.
    if (this.#connections.has(peer)) return this.#drop(socket);
    this.#connections.set(peer, { socket, admittedStreams: 0 });
    this.#addStranger(socket);
    socket.once("close", () => {
      this.#connections.delete(peer);
      this.#forgetStranger(socket);
    });
  }

  #addStranger(socket: Socket): void {
    const { count, lifetimeMs } = this.options.strangers ?? STRANGERS;
    const [oldest] = this.#strangers.keys();
    if (oldest && this.#strangers.size >= count) this.#drop(oldest);
    const timer = setTimeout(() => this.#drop(socket), lifetimeMs);
    this.#strangers.set(socket, timer);
  }

  #forgetStranger(socket: Socket): void {
    clearTimeout(this.#strangers.get(socket));
    this.#strangers.delete(socket);
  }

  #drop(socket: Socket): void {
    this.#forgetStranger(socket);
    socket.destroy();
  }
}
