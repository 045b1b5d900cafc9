// Sends the HTTP requests of client.ts to the API server. It adds credentials (credentials.ts), reuses connections
// (connector.ts), and enforces deadlines, so that a connection that has gone silent cannot stall a watch or a write.
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { once, setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { addAbortSignal } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiError, hasStatus } from "./api-error.ts";
import { Connector } from "./connector.ts";
import { Credentials, currentCluster } from "./credentials.ts";

/** One HTTP request to the API server. */
export interface Call {
  readonly method?: string;
  /** The path, with its query. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Covers the whole exchange, to the last byte of the response. */
  readonly deadlineMs: number;
  readonly signal?: AbortSignal;
  /** Runs at the last moment before the request is sent, and throws to stop it. */
  readonly check?: () => void;
}

/**
 * How long an idle connection is kept. It is below the idle limits of the API server and of common load balancers, so
 * that they never close a socket first.
 */
const IDLE_SOCKET_MS = 25_000;
/**
 * The TCP keepalive delay. The kernel probes a connection that has been quiet this long, and Node has it give up after
 * ten probes, a second apart.
 */
const KEEPALIVE_MS = 5000;
/**
 * The time allowed to connect and send. Without it, the kernel's retransmissions would grow so far apart that the end
 * of an outage would be noticed late.
 */
const SEND_MS = 30_000;
const UNREACHABLE = ["ETIMEDOUT", "EHOSTUNREACH", "ENETUNREACH"];

/** Authenticated requests to one API server, over connections that are kept for reuse. */
export class Transport {
  readonly #credentials: Credentials;
  readonly #connector: Connector;
  /** For each call under way, a function that makes it fail with a reason. */
  readonly #callsInFlight = new Set<(reason: string) => void>();
  readonly #closed = new AbortController();

  constructor(config: KubeConfig) {
    const reuse = { keepAlive: true, keepAliveMsecs: KEEPALIVE_MS, timeout: IDLE_SOCKET_MS };
    this.#connector = new Connector(currentCluster(config), reuse);
    this.#credentials = new Credentials(config);
    setMaxListeners(0, this.#closed.signal);
  }

  /** Resolves once the headers of a successful response are in. Any other response is thrown as an ApiError. */
  async send(call: Call): Promise<IncomingMessage> {
    try {
      return await this.#sendOnce(call);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      // The token may have been rotated since it was read.
      this.#credentials.forget();
      return await this.#sendOnce(call);
    }
  }

  /** Ends every connection. Calls under way fail, and so do later ones. */
  close(): void {
    this.#closed.abort();
    this.#connector.disconnect();
  }

  /**
   * Fails every call under way and drops every connection. Whatever silenced one connection has likely silenced all,
   * and each would take its own time to find that out.
   */
  #abortAll(reason: string): void {
    for (const fail of this.#callsInFlight) fail(reason);
    this.#connector.disconnect();
  }

  async #sendOnce({ method, path, headers, body, deadlineMs, signal, check }: Call): Promise<IncomingMessage> {
    const credentials = await this.#credentials.get();
    this.#closed.signal.throwIfAborted();
    signal?.throwIfAborted();
    check?.();

    const outgoing = this.#connector.request(path, {
      ...credentials,
      method,
      headers: { ...credentials.headers, accept: "application/json", "user-agent": "postern", ...headers },
      signal,
    });
    addAbortSignal(this.#closed.signal, outgoing);

    // Ending the response, once there is one, gives its reader our error in place of a bare "aborted".
    let pending: { destroy(error: Error): void } = outgoing;
    const fail = (reason: string): void => pending.destroy(new Error(reason));
    const deadline = setTimeout(() => this.#abortAll("no complete answer by the deadline"), deadlineMs);
    const sending = setTimeout(fail, SEND_MS, "no connection in time");
    this.#callsInFlight.add(fail);
    outgoing.once("finish", () => {
      clearTimeout(sending);
      outgoing.socket?.setKeepAlive(true, KEEPALIVE_MS);
    });
    outgoing.once("close", () => {
      clearTimeout(deadline);
      clearTimeout(sending);
      this.#callsInFlight.delete(fail);
    });
    // An error after the headers also reaches whoever reads the response.
    outgoing.on("error", ({ syscall, code = "" }: NodeJS.ErrnoException) => {
      if (syscall === "read" && UNREACHABLE.includes(code)) this.#abortAll("the connection went silent");
    });

    // Given a string, Node would encode the headers as UTF-8 along with it. Impersonation headers are encoded already.
    const [response] = (await once(outgoing.end(body && Buffer.from(body)), "response")) as [IncomingMessage];
    pending = response;
    const { statusCode = 0 } = response;
    if (statusCode < 300) return response;
    throw ApiError.fromResponse(statusCode, await text(response), response.headers["retry-after"]);
  }
}
