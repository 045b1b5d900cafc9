// The HTTP server of the admin API and the dashboard. It answers GET requests with JSON from the endpoints that it is
// given, and refuses requests that a browser makes for other sites. It has no login of its own: it binds loopback, so in a
// cluster it is reached only by port-forward, which Kubernetes RBAC governs.
import { createServer, type IncomingMessage, type Server } from "node:http";
import { sumBy } from "es-toolkit";
import { runInSlices, type Steps } from "../collection/slices.ts";
import { MAX_REQUEST_BYTES } from "../inspect/overview/model.ts";
import { printableJson } from "../text/escape.ts";
import { jsonPieces } from "../text/json-pieces.ts";

/** The functions behind /api/NAME, by name. Each only reads, and returns JSON data that holds no secret. */
export type Endpoints = Readonly<Record<string, (query: URLSearchParams) => unknown>>;

/** A static file of the dashboard. */
export interface Asset {
  /** The Content-Type. */
  readonly type: string;
  readonly body: string;
}

interface Reply {
  readonly type: string;
  readonly chunks: readonly Buffer[];
}

/** An endpoint throws this to answer with an HTTP status and a message. The client throws it again. */
export class AdminError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const ADMIN_ADDRESS = "127.0.0.1";

/**
 * The Host headers that are accepted. This stops DNS rebinding: another site can make its own name resolve to loopback,
 * but the browser then sends that name as the Host.
 */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const SECURITY_HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** Serves `endpoints` under /api/, and `assets` by their paths. */
export function createAdminServer(endpoints: Endpoints, assets: ReadonlyMap<string, Asset> = new Map()): Server {
  async function reply({ method, url = "", headers }: IncomingMessage): Promise<Reply> {
    if (!LOOPBACK_HOST.test(headers.host ?? "")) throw new AdminError(403, "the Host must be localhost or 127.0.0.1");
    if (method !== "GET") throw new AdminError(405, "the admin API only reads");
    const { pathname, searchParams } = new URL(`http://localhost${url}`);
    const asset = assets.get(pathname);
    if (asset) return { type: asset.type, chunks: [Buffer.from(asset.body)] };
    // This refuses "cross-site", and also "same-site", which is what a page on another port of localhost sends.
    if (headers["sec-fetch-site"]?.endsWith("-site")) throw new AdminError(403, "other sites may not ask");
    const [, endpoint] = Object.entries(endpoints).find(([name]) => pathname === `/api/${name}`) ?? [];
    if (!endpoint) throw new AdminError(404, `there is no ${pathname}; this Postern may be of another version`);
    return jsonReply(await endpoint(searchParams));
  }

  return createServer({ maxHeaderSize: MAX_REQUEST_BYTES }, async (request, response) => {
    const send = (status: number, { type, chunks }: Reply): void => {
      const length = sumBy(chunks, (chunk) => chunk.length);
      response.writeHead(status, { ...SECURITY_HEADERS, "content-type": type, "content-length": length });
      for (const chunk of chunks) response.write(chunk);
      response.end();
    };
    try {
      send(200, await reply(request));
    } catch (error) {
      send(error instanceof AdminError ? error.status : 500, await jsonReply({ error: (error as Error).message }));
    }
  });
}

/** Serializes in time slices, so that a large answer holds up no xDS update. */
export async function jsonReply(value: unknown): Promise<Reply> {
  return { type: "application/json", chunks: await runInSlices(jsonChunks(value)) };
}

const CHUNK_LENGTH = 64 * 1024;

/** Serializes a value into buffers, with control characters escaped. It yields after each, so other work can run. */
function* jsonChunks(value: unknown): Steps<Buffer[]> {
  const chunks: Buffer[] = [];
  let text = "";
  for (const piece of jsonPieces(value)) {
    text += piece;
    if (text.length < CHUNK_LENGTH) continue;
    chunks.push(Buffer.from(printableJson(text)));
    text = "";
    yield;
  }
  return [...chunks, Buffer.from(printableJson(text))];
}
