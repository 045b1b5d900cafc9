// The admin API. It binds loopback, so in a cluster it is reached by port-forward, which Kubernetes RBAC governs.
import { createServer, type IncomingMessage, type Server } from "node:http";
import { runInSlices, type Steps } from "../collection/slices.ts";
import { printableJson } from "../text/escape.ts";
import { jsonPieces } from "./json-pieces.ts";

/** Each only reads, and gives JSON that holds no secret data. */
export type Endpoints = Readonly<Record<string, (query: URLSearchParams) => unknown>>;

export interface Asset {
  readonly type: string;
  readonly body: string;
}

interface Reply {
  readonly type: string;
  readonly chunks: readonly Buffer[];
}

/** Gives the client this status and message. */
export class AdminError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const ADMIN_ADDRESS = "127.0.0.1";

/** A page elsewhere can have its own name resolve to loopback, but cannot leave that name out of Host. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const HEADERS = {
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
    // A page on another port of localhost is "same-site".
    if (headers["sec-fetch-site"]?.endsWith("-site")) throw new AdminError(403, "other sites may not ask");
    const [, endpoint] = Object.entries(endpoints).find(([name]) => pathname === `/api/${name}`) ?? [];
    if (!endpoint) throw new AdminError(404, `there is no ${pathname}; this Postern may be of another version`);
    return asJson(await endpoint(searchParams));
  }

  return createServer(async (request, response) => {
    const send = (status: number, { type, chunks }: Reply): void => {
      const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
      response.writeHead(status, { ...HEADERS, "content-type": type, "content-length": length });
      for (const chunk of chunks) response.write(chunk);
      response.end();
    };
    try {
      send(200, await reply(request));
    } catch (error) {
      send(error instanceof AdminError ? error.status : 500, await asJson({ error: (error as Error).message }));
    }
  });
}

async function asJson(value: unknown): Promise<Reply> {
  return { type: "application/json", chunks: await runInSlices(chunksOf(value)) };
}

const CHUNK_LENGTH = 64 * 1024;

function* chunksOf(value: unknown): Steps<Buffer[]> {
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
