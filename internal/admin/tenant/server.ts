// The HTTPS server for tenants, at /namespaces/NAMESPACE/ENDPOINT. Anyone in the cluster may reach it, so every request
// but the one that has a ViewToken written needs that namespace's token (protocol.ts).
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import type { Logger } from "pino";
import { MAX_REQUEST_BYTES } from "../../inspect/overview/model.ts";
import { ConnectionLimiter } from "../../xds/server/connection-limiter.ts";
import { AdminError, jsonReply } from "../api-server.ts";
import { REPLICA_HEADER, TOKEN_HEADER, TOKEN_REFUSED } from "./protocol.ts";

/** A request whose token has been checked. */
export interface TenantRequest {
  readonly namespace: string;
  readonly endpoint: string;
  readonly query: URLSearchParams;
  /** The pod that is to answer, if one is named. */
  readonly replica?: string;
  readonly message: IncomingMessage;
  /** Aborts when the client has gone, or the time is up. */
  readonly signal: AbortSignal;
}

export interface TenantService {
  isValidToken(namespace: string, token: string): boolean;
  /** Writes the namespace's ViewToken, unless it is fresh. */
  writeToken(namespace: string): Promise<void>;
  /** Resolves with JSON data. Only the message of an `AdminError` reaches the tenant. */
  answer(request: TenantRequest): Promise<unknown>;
}

const PATH = /^\/namespaces\/([a-z0-9][-a-z0-9]{0,62})\/([a-z]+)$/;

/** It is below the commands' own deadline, so that they can say what happened. */
const DEADLINE_MS = 55_000;
const MAX_REQUESTS_OF_NAMESPACE = 32;
const UNAUTHENTICATED_LIMITS = { count: 256, lifetimeMs: 15_000 };

/** Returns the server, which has no certificate and is not listening yet. */
export function createTenantServer(service: TenantService, log: Logger): Server {
  const limiter = new ConnectionLimiter(UNAUTHENTICATED_LIMITS);
  /** The TCP connections by their peer, since a request has only the TLS socket on top. */
  const connections = new Map<string, Socket>();
  const requestCounts = new Map<string, number>();

  function count(namespace: string, change: number): number {
    const total = (requestCounts.get(namespace) ?? 0) + change;
    if (total > 0) requestCounts.set(namespace, total);
    else requestCounts.delete(namespace);
    return total;
  }

  async function answer(message: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const [path = "", search] = (message.url ?? "").split(/\?(.*)/s);
    const [, namespace, endpoint = ""] = PATH.exec(path) ?? [];
    if (!namespace) throw new AdminError(404, "there is no such path; this Postern may be of another version");
    if (endpoint === "token") return service.writeToken(namespace).then(() => ({}));
    if (!service.isValidToken(namespace, String(message.headers[TOKEN_HEADER])))
      throw new AdminError(TOKEN_REFUSED, `the ViewToken is not valid for namespace ${namespace}, or has expired`);

    const closed = new AbortController();
    response.once("close", () => {
      count(namespace, -1);
      closed.abort();
    });
    if (count(namespace, 1) > MAX_REQUESTS_OF_NAMESPACE)
      throw new AdminError(429, `namespace ${namespace} has too many requests under way; try again`);
    const connection = connections.get(peerOf(message.socket));
    if (connection) limiter.forget(connection);

    const timer = setTimeout(() => closed.abort(), DEADLINE_MS);
    const { signal } = closed;
    const replica = message.headers[REPLICA_HEADER]?.toString();
    const query = new URLSearchParams(search);
    const timedOut = once(signal, "abort").then(() => {
      throw new AdminError(503, "Postern is busy with other requests; try again");
    });
    return Promise.race([service.answer({ namespace, endpoint, query, replica, message, signal }), timedOut]).finally(
      () => clearTimeout(timer),
    );
  }

  const server = createServer(
    { minVersion: "TLSv1.3", maxHeaderSize: MAX_REQUEST_BYTES },
    async (message, response) => {
      let status = 200;
      const value = await answer(message, response).catch((error: unknown) => {
        status = error instanceof AdminError ? error.status : 500;
        if (error instanceof AdminError) return { message: error.message };
        log.error({ err: error }, "cannot answer a tenant");
        return { message: "Postern failed, and its log has the reason" };
      });
      const { type, chunks } = await jsonReply(value);
      response.writeHead(status, { "content-type": type, "cache-control": "no-store", connection: "close" });
      for (const chunk of chunks) response.write(chunk);
      response.end();
    },
  );
  // This ends a connection whose client does not read its answer.
  server.setTimeout(2 * DEADLINE_MS);
  return server.on("connection", (socket: Socket) => {
    const peer = peerOf(socket);
    connections.set(peer, socket);
    limiter.add(socket);
    socket.once("close", () => {
      connections.delete(peer);
      limiter.forget(socket);
    });
  });
}

function peerOf({ remoteAddress, remotePort }: Socket): string {
  return `${remoteAddress} ${remotePort}`;
}
