// Serves a scenario with a real Envoy, and tells what it does with a request.
import { once } from "node:events";
import { Agent } from "node:http";
import { type ClientHttp2Session, connect, createServer as createHttp2Server } from "node:http2";
import { Agent as TlsAgent } from "node:https";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import { expect, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { forThisTest, PATIENCE, runManifests } from "../support/postern.ts";
import { type Form, serveInShards } from "../support/shards.ts";
import { send } from "../support/traffic.ts";
import { toManifests } from "./manifests.ts";
import { type Decision, distinct, isGrpc, type Request, type Scenario } from "./reference.ts";

const TLS_HANDSHAKE = 0x16;

/** Answers one HTTP request with its name, whether the proxy ended TLS or passed it through. */
function streamBackend(id: string, secureContext: SecureContext): Server {
  const answer = (socket: Socket) =>
    socket
      .on("error", () => {})
      .once("data", () => socket.end(`HTTP/1.1 200 OK\r\nx-rule: ${id}\r\nconnection: close\r\n\r\n`));
  return createServer((socket) =>
    socket
      .on("error", () => {})
      .once("readable", () => {
        const first: Buffer | null = socket.read();
        if (!first) return;
        socket.unshift(first);
        answer(first[0] === TLS_HANDSHAKE ? new TLSSocket(socket, { isServer: true, secureContext }) : socket);
      }),
  );
}

async function listen(server: Server): Promise<AddressInfo> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address() as AddressInfo;
}

/** A gRPC client gets the proxy's own answers as a gRPC status: UNIMPLEMENTED, UNAVAILABLE or else UNKNOWN. */
export const asSeenBy = (request: Request, answer: Decision["answer"]) =>
  typeof answer === "number" && isGrpc(request) ? `gRPC status ${{ 404: 12, 503: 14 }[answer] ?? 2}` : answer;

function client() {
  const agents = { plain: new Agent({ keepAlive: true }), tls: new TlsAgent({ keepAlive: true }) };
  const sessions = new Map<string, ClientHttp2Session>();

  async function overHttp1({ port, sni, method, host, target, headers }: Request) {
    const agent = sni === undefined ? agents.plain : agents.tls;
    const reply = await send(port, target, { agent, servername: sni, method, headers: { host, ...headers } });
    return reply.status === 200 ? String(reply.headers["x-rule"]) : reply.status || "closed";
  }

  function overHttp2({ port, sni, method, host, target, headers }: Request) {
    const key = `${port} ${sni}`;
    if (sessions.get(key)?.destroyed ?? true) {
      const url = `${sni === undefined ? "http" : "https"}://127.0.0.1:${port}`;
      sessions.set(
        key,
        connect(url, { servername: sni, rejectUnauthorized: false }).on("error", () => {}),
      );
    }
    const stream = sessions.get(key)!.request({ ":method": method, ":authority": host, ":path": target, ...headers });
    return new Promise<Decision["answer"]>((resolve) => {
      stream.on("response", ({ "x-rule": rule, "grpc-status": grpc, ":status": status }) =>
        resolve(grpc ? `gRPC status ${grpc}` : status === 200 ? String(rule) : status!),
      );
      stream.on("error", () => {}).on("close", () => resolve("closed"));
      stream.resume().end();
    });
  }

  return {
    ask: (request: Request) => (request.http2 ? overHttp2(request) : overHttp1(request)),
    close() {
      for (const each of [agents.plain, agents.tls, ...sessions.values()]) each.destroy();
    },
  };
}

/** Lasts until the end of the test. */
export async function serve(scenario: Scenario, form: Form) {
  const certificate = await selfSigned("*.test");
  const context = createSecureContext(certificate);
  const web = createHttp2Server((request, response) => request.resume().on("end", () => response.end()));
  const ids = scenario.routes.filter(({ kind }) => kind === "TLSRoute").map(({ rules }) => rules[0]!.id);
  const backends = ids.map((id) => streamBackend(id, context));
  const streams = new Map(await Promise.all(ids.map(async (id, at) => [id, await listen(backends[at]!)] as const)));

  const manifests = toManifests(scenario, { certificate, web: await listen(web), streams });
  const { ask, close } = client();
  await forThisTest({
    stop() {
      close();
      for (const server of [web, ...backends]) server.close();
    },
  });
  if (form === "shards") return { manifests, ask, ...(await serveInShards(manifests)) };

  const postern = await forThisTest(runManifests(manifests));
  const ready = () => expect(postern.summary().match(/ ready$/gm), postern.summary());
  await vi.waitFor(() => ready().toHaveLength(distinct(scenario.listeners).length), PATIENCE);
  return { manifests, ask, nacks: () => postern.metric("postern_xds_nacks_total") };
}
