import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import type { SourceHealth } from "../provider/source.ts";
import { printable } from "../text/escape.ts";
import { Strangers } from "../xds/server/strangers.ts";

interface Reply {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

/** The lifetime is above the 10 s that Prometheus allows a scrape. */
const CONNECTIONS = { count: 256, lifetimeMs: 15_000 };

/** Serves /healthz, /readyz and /metrics. It only reads, and shows no object's contents. */
export function createHealthServer(health: () => SourceHealth, registry: Registry, limits = CONNECTIONS): Server {
  async function reply(path: string | undefined): Promise<Reply> {
    if (path === "/healthz") return { status: 200, body: "ok\n" };
    if (path === "/readyz") return readiness(health());
    if (path === "/metrics") return { status: 200, body: await registry.metrics(), type: registry.contentType };
    return { status: 404, body: "Try /healthz, /readyz or /metrics.\n" };
  }

  const strangers = new Strangers(limits);
  return createServer(async (request, response) => {
    const { status, body, type = "text/plain; charset=utf-8" } = await reply(request.url?.split("?")[0]);
    // A connection that was kept could reach its lifetime in the middle of a later request.
    response.writeHead(status, { "content-type": type, connection: "close" }).end(body);
  }).on("connection", (socket) => strangers.add(socket.once("close", () => strangers.forget(socket))));
}

/** A stale kind does not make Postern unready: the last known state is better for a new proxy than none. */
function readiness({ unsynced, stale }: SourceHealth): Reply {
  const lines = [
    unsynced.length > 0 ? "not ready" : "ok",
    ...unsynced.map(({ kind, reason }) => `${kind} is not synced: ${reason}`),
    ...stale.map(({ kind, reason }) => `${kind} is stale: ${reason}`),
  ];
  return { status: unsynced.length > 0 ? 503 : 200, body: `${lines.map(printable).join("\n")}\n` };
}
