// Stands between a KubeClient and a real API server, to record requests and to cause the faults that it will not.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { createServer, request } from "node:https";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { User } from "@kubernetes/client-node/dist/config_types.js";
import { onTestFinished } from "vitest";
import { KubeClient } from "../../internal/kube/client.ts";
import type { ApiServer } from "./api-server.ts";
import { freePort } from "./ports.ts";

export interface Exchange {
  readonly verb: "list" | "watch" | "other";
  readonly query: URLSearchParams;
  readonly response: ServerResponse;
  /** Passes the request on to the API server, and the answer back. */
  forward(): void;
}

export interface FaultProxy {
  /** Reaches the API server through the proxy. */
  readonly client: KubeClient;
  /** Decides what becomes of each new request. */
  handle: (exchange: Exchange) => void;
  requests(verb?: Exchange["verb"]): Exchange[];
  openWatches(): Exchange[];
  /** Every connection that the client has made. */
  readonly sockets: readonly Socket[];
}

export const forward = (exchange: Exchange): void => exchange.forward();

/** Lasts until the end of the test. The client is an administrator unless a user is given. */
export async function startFaultProxy(server: ApiServer, user?: Omit<User, "name">): Promise<FaultProxy> {
  const cert = readFileSync(server.tls.certFile);
  const exchanges: Exchange[] = [];
  const sockets: Socket[] = [];

  const listener = createServer({ cert, key: readFileSync(server.tls.keyFile) }, (incoming, response) => {
    const { method, url: path = "", headers } = incoming;
    const query = new URL(path, "https://127.0.0.1").searchParams;
    const exchange: Exchange = {
      verb: query.has("watch") ? "watch" : query.has("limit") ? "list" : "other",
      query,
      response,
      forward() {
        const upstream = request({ host: "127.0.0.1", port: server.port, ca: cert, method, path, headers });
        upstream.on("response", (answer) => {
          response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
          pipeline(answer, response, () => {});
        });
        upstream.on("error", () => response.destroy());
        response.on("close", () => upstream.destroy());
        incoming.pipe(upstream);
      },
    };
    exchanges.push(exchange);
    proxy.handle(exchange);
  });
  listener.keepAliveTimeout = 0;
  listener.on("secureConnection", (socket) => sockets.push(socket));
  const port = await freePort();
  await once(listener.listen(port, "127.0.0.1"), "listening");

  const config = new KubeConfig();
  config.loadFromFile(server.kubeconfig);
  config.loadFromClusterAndUser(
    { ...config.getCurrentCluster()!, server: `https://127.0.0.1:${port}` },
    user ? { name: "user", ...user } : config.getCurrentUser()!,
  );

  const proxy: FaultProxy = {
    client: new KubeClient(config),
    handle: forward,
    requests: (verb) => exchanges.filter((exchange) => !verb || exchange.verb === verb),
    openWatches: () => proxy.requests("watch").filter(({ response }) => response.headersSent && !response.closed),
    sockets,
  };
  onTestFinished(() => {
    proxy.client.close();
    listener.close().closeAllConnections();
  });
  return proxy;
}
