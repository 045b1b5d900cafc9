// Opens connections to a pod's ports through the API server, as `kubectl port-forward` does. Commands use it to reach
// admin ports that listen only on the pod's loopback address.
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { PortForward } from "@kubernetes/client-node/dist/portforward.js";
import { Duplex, PassThrough, Writable } from "node:stream";
import { ApiError, hasStatus } from "./api-error.ts";
import { Connector } from "./connector.ts";
import { Credentials, currentCluster } from "./credentials.ts";
import type { KubeObject } from "./object.ts";

const HANDSHAKE_MS = 30_000;

/** What is used of the WebSocket of @kubernetes/client-node ("the library" below), which comes without types. */
interface WebSocket {
  once(event: "close", listener: () => void): void;
  terminate(): void;
}

/** Makes port-forward connections in one cluster, with the same credentials and proxy as other requests. */
export class PortForwarder {
  readonly #credentials: Credentials;
  readonly #library: PortForward;

  constructor(config: KubeConfig) {
    this.#credentials = new Credentials(config);
    const { agent } = new Connector(currentCluster(config));
    // The library is given the credentials and the HTTP agent that every other request has.
    const server: Pick<KubeConfig, "getCurrentCluster" | "applyToHTTPSOptions"> = {
      getCurrentCluster: () => config.getCurrentCluster(),
      applyToHTTPSOptions: async (options) => {
        Object.assign(options, await this.#credentials.get(), { agent, handshakeTimeout: HANDSHAKE_MS });
      },
    };
    this.#library = new PortForward(server as KubeConfig);
  }

  /**
   * Opens a connection to a port of a pod. Rejects with an `ApiError` if the API server refuses. If the pod refuses,
   * the connection is returned and then fails with the reason.
   */
  async connect(pod: KubeObject, port: number): Promise<Duplex> {
    try {
      return await this.#connectOnce(pod, port);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      // The token may have been rotated since it was read.
      this.#credentials.forget();
      return await this.#connectOnce(pod, port);
    }
  }

  async #connectOnce({ metadata: { namespace = "", name } }: KubeObject, port: number): Promise<Duplex> {
    const outgoing = new PassThrough();
    const connection = new Duplex({
      read() {},
      write(chunk, _, done) {
        outgoing.write(chunk, done);
      },
    });
    const incoming = channelWriter((chunk) => connection.push(chunk));
    const errors = channelWriter((chunk) => connection.destroy(new Error(chunk.toString())));
    // The pod's refusal may come before the caller listens, who then finds it in `errored`.
    connection.on("error", () => {});

    const socket = (await this.#library
      .portForward(namespace, name, [port], incoming, errors, outgoing)
      .catch(throwAsError)) as WebSocket;
    socket.once("close", () => connection.push(null));
    return connection.once("close", () => socket.terminate());
  }
}

/**
 * A stream that passes one channel's data to `take`. Each channel begins with a chunk that is empty once the library
 * has taken the port's number off it, which is skipped.
 */
function channelWriter(take: (chunk: Buffer) => unknown): Writable {
  return new Writable({
    write(chunk: Buffer, _, done) {
      if (chunk.length > 0) take(chunk);
      done();
    },
  });
}

/** Converts the WebSocket event that the library rejects with. It has a refusal's HTTP status only in its message. */
function throwAsError({ message }: { message: string }): never {
  const [, status] = /^Unexpected server response: (\d+)$/.exec(message) ?? [];
  throw status ? new ApiError(Number(status), `the API server answered ${status}`) : new Error(message);
}
