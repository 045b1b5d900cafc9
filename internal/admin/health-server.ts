import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import type { SourceHealth } from "../provider/source.ts";

interface Reply {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

/** Serves /healthz, /readyz and /metrics. It only reads, and shows no object's contents. */
export function createHealthServer(health: () => SourceHealth, registry: Registry): Server {
  async function reply(path: string | undefined): Promise<Reply> {
    if (path === "/healthz") return { status: 200, body: "ok\n" };
    if (path === "/readyz") return readiness(health());
    if (path === "/metrics") return { status: 200, body: await registry.metrics(), type: registry.contentType };
    return { status: 404, body: "Try /healthz, /readyz or /metrics.\n" };
  }

  return createServer(async (request, response) => {
    const { status, body, type = "text/plain; charset=utf-8" } = await reply(request.url?.split("?")[0]);
    response.writeHead(status, { "content-type": type }).end(body);
  });
}

/** A stale kind does not make Postern unready: the last known state is better for a new proxy than none. */
function readiness({ unsynced, stale }: SourceHealth): Reply {
  const lines = [
    unsynced.length > 0 ? "not ready" : "ok",
    ...unsynced.map(({ kind, reason }) => `${kind} is not synced: ${reason}`),
    ...stale.map(({ kind, reason }) => `${kind} is stale: ${reason}`),
  ];
  return { status: unsynced.length > 0 ? 503 : 200, body: `${lines.join("\n")}\n` };
}
