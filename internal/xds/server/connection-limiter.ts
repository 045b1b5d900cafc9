// Limits the number and the lifetime of connections that have not authenticated, so that whoever can reach a port cannot
// use up Postern's sockets. The TLS port of xDS and the health server each have one.
import type { Socket } from "node:net";

export interface ConnectionLimits {
  /** Past this many, the oldest connection is dropped, so that idle ones cannot keep a new one out. */
  readonly count: number;
  readonly lifetimeMs: number;
}

export class ConnectionLimiter {
  /** Each connection with the timer that ends it, the oldest first. */
  readonly #timers = new Map<Socket, NodeJS.Timeout>();

  constructor(private readonly limits: ConnectionLimits) {}

  /** Puts a connection under the limits. Its lifetime counts from now. */
  add(socket: Socket): void {
    const [oldest] = this.#timers.keys();
    if (oldest && this.#timers.size >= this.limits.count) this.drop(oldest);
    const timer = setTimeout(() => this.drop(socket), this.limits.lifetimeMs);
    this.#timers.set(socket, timer);
  }

  /** Lifts the limits from a connection that has closed, or has authenticated. */
  forget(socket: Socket): void {
    clearTimeout(this.#timers.get(socket));
    this.#timers.delete(socket);
  }

  /** Ends a connection. */
  drop(socket: Socket): void {
    this.forget(socket);
    socket.destroy();
  }
}
