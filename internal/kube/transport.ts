import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { once, setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { addAbortSignal } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiError, hasStatus } from "./api-error.ts";
import { Credentials } from "./credentials.ts";

export interface Call {
  readonly method?: string;
  /** With its query. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Covers the whole exchange, to the last byte of the response. */
  readonly deadlineMs: number;
  readonly signal?: AbortSignal;
}

/** Below the idle limits of the API server and of common load balancers, so that they never close a socket first. */
const IDLE_SOCKET_MS = 25_000;

/** Authenticated HTTPS to one API server, over connections that are kept for reuse. */
export class Transport {
  readonly #server: string;
  readonly #proxied: boolean;
  readonly #credentials: Credentials;
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
  readonly #closed = new AbortController();

  constructor(config: KubeConfig) {
    const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
    if (!server.startsWith("https://")) throw new Error(`The API server's address must be https://, not "${server}".`);
    this.#server = server;
    this.#proxied = Boolean(proxyUrl);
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

  close(): void {
    this.#closed.abort();
    this.#agent.destroy();
  }

  async #sendOnce({ method, path, headers, body, deadlineMs, signal }: Call): Promise<IncomingMessage> {
    const credentials = await this.#credentials.get();
    this.#closed.signal.throwIfAborted();
    signal?.throwIfAborted();

    const outgoing = request(this.#server + path, {
      ...credentials,
      // Only the library's agent can tunnel through a kubeconfig's proxy-url.
      agent: this.#proxied ? credentials.agent : this.#agent,
      method,
      headers: { ...credentials.headers, accept: "application/json", "user-agent": "postern", ...headers },
      signal,
    });
    addAbortSignal(this.#closed.signal, outgoing);

    // Ending the response, once there is one, gives its reader our error in place of a bare "aborted".
    let pending: { destroy(error: Error): void } = outgoing;
    const deadline = setTimeout(() => pending.destroy(new Error("no complete answer by the deadline")), deadlineMs);
    outgoing.once("close", () => clearTimeout(deadline));
    // An error after the headers also reaches whoever reads the response.
    outgoing.on("error", () => {});

    const [response] = (await once(outgoing.end(body), "response")) as [IncomingMessage];
    pending = response;
    const { statusCode = 0 } = response;
    if (statusCode < 300) return response;
    throw ApiError.fromResponse(statusCode, await text(response), response.headers["retry-after"]);
  }
}
