// Large and slow transfers, while an endpoint is gone, a mirror is stuck, or one side pauses.
import { once } from "node:events";
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { type AddressInfo, connect, createServer as createTcpServer, type Server, type Socket } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { reach, send } from "../support/traffic.ts";

const [KIB, MIB] = [1024, 1024 * 1024];
const [port, hastyPort, deadPort] = [await freePort(), await freePort(), await freePort()];

/** Answers with the size of the body, unless the path asks for something else. */
async function application(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const path = request.url!;
  if (path === "/busy") return void response.writeHead(503).end("busy");
  if (path.startsWith("/download/")) return void response.end(Buffer.alloc(Number(path.split("/")[2])));
  if (path.startsWith("/silent")) await sleep(2500);
  const body = await buffer(request).catch(() => "");
  response.end(String(body.length));
}

const copies: { bytes: number; headers: object }[] = [];
const sockets: Socket[] = [];
const servers: Record<string, Server> = {
  app: createServer(application),
  stuck: createTcpServer({ pauseOnConnect: true }),
  copy: createServer(async (request, response) => {
    copies.push({ bytes: (await buffer(request)).length, headers: request.headers });
    response.end();
  }),
};
const at = (name: string) => servers[name]!.address() as AddressInfo;
const mirroredTo = (name: string) => ({
  filters: [{ type: "RequestMirror", requestMirror: { backendRef: { name, port: 80 } } }],
});

let postern: Postern;
beforeAll(async () => {
  for (const server of Object.values(servers))
    await once(server.on("connection", (each) => sockets.push(each)).listen(0, "127.0.0.1"), "listening");
  const hasty = { parentRefs: [{ name: "hasty" }] };
  postern = await runManifests([
    m.gateway("main", [m.http(port)]),
    m.proxyConfig("hasty", { timeouts: { requestIdle: "1s" } }),
    m.gateway("hasty", [m.http(hastyPort)], { infrastructure: m.parametersRef("hasty") }),
    ...Object.keys(servers).flatMap((name) => m.backedService(name, at(name))),
    m.service("stuck-h2c", { appProtocol: "kubernetes.io/h2c" }),
    m.slice("stuck-h2c", at("stuck")),
    ...m.backedService("rolling", at("app")),
    m.slice("rolling", { address: "127.0.0.1", port: deadPort }, {}, "-gone"),
    m.route("open", [
      m.rule("/", "app"),
      m.rule("/rolling", "rolling"),
      m.rule("/busy", "app", { retry: { codes: [503], attempts: 5, backoff: "1h" } }),
      ...["stuck", "stuck-h2c", "copy"].map((name) => m.rule(`/${name}`, "app", mirroredTo(name))),
    ]),
    m.route("guarded", [m.rule("/guarded", "rolling")]),
    m.trafficPolicy("guarded", "HTTPRoute/guarded", { ip: { allow: ["127.0.0.0/8"] }, maxRequestSize: "2Mi" }),
    m.route("full", [m.rule("/full", "app")]),
    m.trafficPolicy("full", "HTTPRoute/full", { respond: { statusCode: 507 } }),
    m.route(
      "timed",
      [
        m.rule("/", "app"),
        m.rule("/silent/request", "app", { timeouts: { request: "1m" } }),
        m.rule("/silent/try", "app", { timeouts: { backendRequest: "1m" }, retry: { attempts: 1 } }),
        m.rule("/silent/unlimited", "app", { timeouts: { request: "0s" } }),
      ],
      hasty,
    ),
    m.route("idle", [m.rule("/silent/idle", "app", { timeouts: { request: "1m" } })], hasty),
    m.trafficPolicy("idle", "HTTPRoute/idle", { timeouts: { idle: "1s" } }),
  ]);
  for (const each of [port, hastyPort]) await vi.waitFor(async () => expect(await reach(each)).toBe(200), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  for (const server of Object.values(servers)) server.close();
  for (const socket of sockets) socket.destroy();
});

/** Each gives the status and the answer. */
const UPLOADS = {
  async "HTTP/1.1"(path: string, bytes: number): Promise<string> {
    const request = httpRequest({ host: "127.0.0.1", port, path, method: "PUT", agent: false }).on("error", () => {});
    const [response] = await once(request.end(Buffer.alloc(bytes)), "response");
    return `${response.statusCode} ${await text(response).finally(() => request.destroy())}`;
  },
  async "HTTP/2"(path: string, bytes: number): Promise<string> {
    const session = connectHttp2(`http://127.0.0.1:${port}`, { maxSessionMemory: 1000 });
    const stream = session.request({ ":path": path, ":method": "PUT" }).end(Buffer.alloc(bytes));
    let answer = "";
    stream.on("data", (chunk) => (answer += chunk));
    const [[headers]] = await Promise.all([once(stream, "response"), once(stream, "end")]);
    session.destroy();
    return `${headers[":status"]} ${answer}`;
  },
};

describe.each(Object.entries(UPLOADS))("an upload over %s", (_, upload) => {
  test.each(["/rolling", "/guarded"])("to %s is retried when an endpoint is gone", async (path) => {
    for (let count = 0; count < 12; count++) expect(await upload(path, MIB)).toBe(`200 ${MIB}`);
  });

  test("that outgrows its buffer between two tries gets 503, not 507", async () => {
    expect(await upload("/busy", 32 * MIB)).toMatch(/^503 /);
  });

  test.each(["/stuck", "/stuck-h2c"])("is not held up by the mirror of %s", async (path) => {
    expect(await upload(path, 32 * MIB)).toBe(`200 ${32 * MIB}`);
  });

  test("reaches a mirror that keeps up", async () => {
    copies.length = 0;
    expect(await upload("/copy", 6 * MIB)).toBe(`200 ${6 * MIB}`);
    await expect.poll(() => copies).toMatchObject([{ bytes: 6 * MIB }]);
  });
});

test("a client cannot choose where its copy goes", async () => {
  copies.length = 0;
  await send(port, "/copy", { headers: { "x-postern-mirror": "default/app/80" } });
  await expect.poll(() => copies).toHaveLength(1);
  expect(copies[0]?.headers).not.toHaveProperty("x-postern-mirror");
});

test("a 507 that a policy asks for stays one", async () => {
  expect(await reach(port, "/full")).toBe(507);
});

test("a client that is still sending gets its refusal", async () => {
  for (let count = 0; count < 5; count++) expect(await UPLOADS["HTTP/1.1"]("/guarded", 16 * MIB)).toMatch(/^413 /);
});

test.concurrent.each([
  ["/silent", 504],
  ["/silent/request", 200],
  ["/silent/try", 200],
  ["/silent/unlimited", 200],
  ["/silent/idle", 504],
])("a backend that is silent past the Gateway's idle timeout, on %s, gives %i", async (path, status) => {
  expect(await reach(hastyPort, path)).toBe(status);
});

test.concurrent("a client that sends Connection: close and pauses gets the whole download", async () => {
  // The kernel holds a few MiB, so some of these end while their last bytes are still in the proxy.
  const sizes = Array.from({ length: 16 }, (_, index) => (index + 1) * 384 * KIB);
  const received = sizes.map(async (size) => {
    const socket = connect(port, "127.0.0.1");
    socket.write(`GET /download/${size} HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n`);
    await once(socket, "readable");
    await sleep(3000);
    const answer = await buffer(socket);
    return answer.length - answer.indexOf("\r\n\r\n") - 4;
  });
  expect(await Promise.all(received)).toEqual(sizes);
});
