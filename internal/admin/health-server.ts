// The HTTP server for the kubelet's probes and for Prometheus: /healthz, /readyz and /metrics. Unlike the admin API it
// may be reachable from the network, so it limits its connections and shows no object's contents.
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import type { SourceHealth } from "../provider/source.ts";
import { printable } from "../text/escape.ts";
import { ConnectionLimiter } from "../xds/server/connection-limiter.ts";

interface Reply {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

/**
 * How many connections may be open, and for how long. The lifetime exceeds Prometheus's default scrape timeout of 10 s.
 */
const CONNECTION_LIMITS = { count: 256, lifetimeMs: 15_000 };

/** Returns the server, which is not listening yet. */
export function createHealthServer(health: () => SourceHealth, registry: Registry, limits = CONNECTION_LIMITS): Server {
  async function reply(path: string | undefined): Promise<Reply> {
    if (path === "/healthz") return { status: 200, body: "ok\n" };
    if (path === "/readyz") return readiness(health());
    if (path === "/metrics") return { status: 200, body: await registry.metrics(), type: registry.contentType };
    return { status: 404, body: "Try /healthz, /readyz or /metrics.\n" };
  }

  const limiter = new ConnectionLimiter(limits);
  return createServer(async (request, response) => {
    const { status, body, type = "text/plain; charset=utf-8" } = await reply(request.url?.split("?")[0]);
    // No keep-alive: a reused connection could reach its lifetime in the middle of a later request.
    response.writeHead(status, { "content-type": type, connection: "close" }).end(body);
  }).on("connection", (socket) => {
    socket.once("close", () => limiter.forget(socket));
    limiter.add(socket);
  });
}

/**
 * Postern is ready once every kind has synced. A kind whose watch has broken since does not make it unready: the last
 * known state is better for a new proxy than none.
 */
function readiness({ unsynced, stale }: SourceHealth): Reply {
  const lines = [
    unsynced.length > 0 ? "not ready" : "ok",
    ...unsynced.map(({ kind, reason }) => `${kind} is not synced: ${reason}`),
    ...stale.map(({ kind, reason }) => `${kind} is stale: ${reason}`),
  ];
  return { status: unsynced.length > 0 ? 503 : 200, body: `${lines.map(printable).join("\n")}\n` };
}
