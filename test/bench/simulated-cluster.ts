// As much of an API server as Postern uses: lists, watches and writes of status. A real one takes minutes to fill.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { keyOf } from "../../internal/object/ref.ts";
import { applyDefaults } from "../../internal/provider/files/admission/schema.ts";
import { typeOf } from "../../internal/provider/files/admission/types.ts";
import { type KindName, KINDS } from "../../internal/table/kinds.ts";
import { selfSigned } from "../support/certificates.ts";
import type { Manifest } from "../support/manifests.ts";

class Kind {
  readonly objects = new Map<string, Manifest>();
  /** An event's place is its resourceVersion. */
  readonly events: string[] = [];
  readonly watches = new Set<ServerResponse>();

  store(object: Manifest): Manifest {
    const stored = { ...object, metadata: { ...object.metadata, resourceVersion: String(this.events.length + 1) } };
    this.objects.set(keyOf(object.metadata), stored);
    const event = `${JSON.stringify({ type: "MODIFIED", object: stored })}\n`;
    this.events.push(event);
    for (const watch of this.watches) watch.write(event);
    return stored;
  }

  page(query: URLSearchParams): object {
    const from = Number(query.get("continue"));
    const to = from + Number(query.get("limit"));
    const metadata = {
      resourceVersion: String(this.events.length),
      continue: to < this.objects.size ? String(to) : "",
    };
    return { metadata, items: [...this.objects.values()].slice(from, to) };
  }

  watch(query: URLSearchParams, response: ServerResponse): void {
    response.flushHeaders();
    response.write(this.events.slice(Number(query.get("resourceVersion"))).join(""));
    this.watches.add(response);
    const timer = setTimeout(
      () => this.watches.delete(response) && response.end(),
      Number(query.get("timeoutSeconds")) * 1000,
    );
    response.on("close", () => this.watches.delete(response) && clearTimeout(timer));
  }
}

export async function startSimulatedCluster() {
  const kinds = new Map(Object.values(KINDS).map(({ plural }) => [plural, new Kind()]));
  const server = createServer(
    { ...(await selfSigned("localhost")), keepAliveTimeout: 0 },
    async (request, response) => {
      const { pathname, searchParams: query } = new URL(request.url!, "https://localhost");
      const kind = kinds.get(pathname.split("/").at(request.method === "PUT" ? -3 : -1)!)!;
      if (query.has("watch")) return kind.watch(query, response);
      if (request.method === "GET") return response.end(JSON.stringify(kind.page(query)));
      const { metadata, status } = (await json(request)) as Manifest;
      const stored = kind.objects.get(keyOf(metadata))!;
      if (stored.metadata.resourceVersion !== metadata.resourceVersion) return response.writeHead(409).end();
      response.end(JSON.stringify(kind.store({ ...stored, status })));
    },
  );
  await once(server.listen(0, "127.0.0.1"), "listening");

  const folder = mkdtempSync(join(tmpdir(), "postern-bench-"));
  const kubeconfig = join(folder, "kubeconfig");
  const cluster = {
    server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    "insecure-skip-tls-verify": true,
  };
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      clusters: [{ name: "bench", cluster }],
      users: [{ name: "bench", user: { token: "any" } }],
      contexts: [{ name: "bench", context: { cluster: "bench", user: "bench" } }],
      "current-context": "bench",
    }),
  );

  return {
    kubeconfig,
    apply(manifests: readonly Manifest[]) {
      for (const manifest of manifests) {
        const object = JSON.parse(JSON.stringify(manifest));
        applyDefaults(typeOf(object)!.schema, object);
        const kind = kinds.get(KINDS[object.kind as KindName].plural)!;
        const old = kind.objects.get(keyOf(object.metadata));
        object.metadata.generation = Number(old?.metadata.generation ?? 0) + 1;
        kind.store({ ...object, status: old?.status });
      }
    },
    stop() {
      server.close().closeAllConnections();
      rmSync(folder, { recursive: true });
    },
  };
}
