import { createSocket } from "node:dgram";
import { once } from "node:events";
import {
  Agent,
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as httpRequest,
  type Server,
} from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { TLSSocket } from "node:tls";
import type { Target } from "./manifests.ts";

export interface Backend extends Target {
  readonly server: Server;
  stop(): void;
}

/** Answers with its name and the request that it got. Takes any upgrade, and then echoes. */
export async function startBackend(name: string, address = "192.0.2.10", port = 0): Promise<Backend> {
  const server = createServer(({ method, url, headers }, response) => {
    response
      .writeHead(200, { "x-backend": name, "x-from-backend": "yes" })
      .end(JSON.stringify({ method, url, headers }));
  });
  server.on("upgrade", (request, socket) => {
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${request.headers.upgrade}\r\n\r\n`,
    );
    socket.on("error", () => {}).pipe(socket);
  });
  await once(server.listen(port, address), "listening");
  return {
    server,
    address,
    port: (server.address() as AddressInfo).port,
    stop: () => server.close().closeAllConnections(),
  };
}

export interface Reply {
  /** 0 if there was no answer. */
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  readonly backend?: string;
  /** What the backend got. */
  readonly seen?: { method: string; url: string; headers: IncomingHttpHeaders };
  /** The subject alternative names of the server's certificate. */
  readonly certificate?: string;
}

/** Goes to loopback unless there is a `host`, on a new connection unless there is an agent. With `servername`, it uses TLS. */
export async function send(port: number, path = "/", options: RequestOptions = {}, payload?: string): Promise<Reply> {
  const request = (options.servername === undefined ? httpRequest : httpsRequest)({
    host: "127.0.0.1",
    port,
    path,
    agent: false,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(15_000),
    ...options,
  });
  try {
    const [response] = (await once(request.on("error", () => {}).end(payload), "response")) as [IncomingMessage];
    const certificate = (response.socket as TLSSocket).getPeerCertificate?.().subjectaltname;
    const body = await text(response);
    const backend = response.headers["x-backend"] as string | undefined;
    return {
      status: response.statusCode!,
      headers: response.headers,
      body,
      backend,
      seen: backend && body ? JSON.parse(body) : undefined,
      certificate,
    };
  } catch (error) {
    return { status: 0, headers: {}, body: String(error) };
  }
}

/** The name of the backend that answered, or else the status. */
export async function reach(port: number, path = "/", options: RequestOptions = {}): Promise<string | number> {
  const { backend, status } = await send(port, path, options);
  return backend ?? status;
}

export const host = (name: string): RequestOptions => ({ headers: { host: name } });

/** Opens a WebSocket, and returns a function that tells whether it still echoes. */
export async function openSocket(
  port: number,
  path: string,
  headers: object = {},
): Promise<{ echoes(): Promise<boolean>; close(): void }> {
  const request = httpRequest({
    host: "127.0.0.1",
    port,
    path,
    agent: false,
    headers: { connection: "upgrade", upgrade: "websocket", ...headers },
  });
  const [, socket] = await once(request.end(), "upgrade");
  const closed = new Promise<boolean>((resolve) => socket.on("error", () => {}).on("close", () => resolve(false)));
  socket.resume();
  return {
    echoes: () =>
      Promise.race([closed, new Promise<boolean>((resolve) => socket.once("data", () => resolve(true)).write("ping"))]),
    close: () => socket.destroy(),
  };
}

/**
 * Four clients that send requests until they are stopped, or have sent their limit. They keep their connections, except
 * with `servername`, when each request makes a new TLS handshake. Stopping gives each distinct result.
 */
export function load(port: number, options: RequestOptions = {}, pauseMs = 0) {
  const agent = options.servername ? undefined : new Agent({ keepAlive: true });
  const results = new Set<string>();
  let sent = 0;
  let stopped = false;
  const clients = Array.from({ length: 4 }, async () => {
    while (!stopped && sent++ < 200_000) {
      const { backend, status, body } = await send(port, "/", { agent: agent ?? false, ...options });
      results.add(backend ?? `${status} ${body}`);
      if (pauseMs > 0) await sleep(pauseMs);
    }
  });
  return {
    sent: () => sent,
    async stop() {
      stopped = true;
      await Promise.all(clients);
      agent?.destroy();
      return results;
    },
  };
}

/** Sends one datagram to loopback from a new socket. Undefined if no answer comes within two seconds. */
export async function askUdp(port: number): Promise<string | undefined> {
  const socket = createSocket("udp4");
  socket.send("?", port, "127.0.0.1");
  return once(socket, "message", { signal: AbortSignal.timeout(2000) })
    .then(
      ([message]) => String(message),
      () => undefined,
    )
    .finally(() => socket.close());
}
