// Clients that are slow, idle or too many must leave a proxy alive and serving others.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type ClientHttp2Session, connect as connectHttp2, createServer as createHttp2Server } from "node:http2";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import type { Capacity } from "../../internal/xds/encode/overload.ts";
import { HEALTH_PORT, METRICS_PORT } from "../../internal/xds/encode/pod-resources.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { reach, send } from "../support/traffic.ts";
import { asInPod, type Bootstrap, GATEWAY, startEnvoy, startXds } from "../support/xds.ts";

const [KIB, MIB] = [1024, 1024 * 1024];
const POD_IP = "127.0.7.1";
const DOWNLOAD = Buffer.alloc(4 * MIB);

/** Sends DOWNLOAD for a path that ends in /download. For /flaky, fails every other request after reading it. */
function application() {
  let flaky = 0;
  return (request: IncomingMessage, response: ServerResponse): void => {
    request.on("error", () => {}).resume();
    request.on("end", () => {
      response.statusCode = request.url === "/flaky" && flaky++ % 2 === 0 ? 503 : 200;
      response.end(request.url?.endsWith("/download") ? DOWNLOAD : "");
    });
  };
}

async function backend(name: string, server: Server, port: object = {}): Promise<m.Manifest[]> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "192.0.2.10"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return [m.service(name, port), m.slice(name, server.address() as AddressInfo)];
}

async function startProxy(capacity: Capacity = {}, config: object = {}) {
  const port = await freePort();
  const h2c = { appProtocol: "kubernetes.io/h2c" };
  const http2Backend = createHttp2Server({ maxSessionMemory: 1000 }).on("request", application());
  const pipeline = createTestPipeline({ proxies: "kubernetes" });
  pipeline.change([
    m.gatewayClass("postern"),
    m.proxyConfig("own", config),
    m.gateway("main", [m.http(port)], { infrastructure: m.parametersRef("own") }),
    ...(await backend("http1", createServer(application()))),
    ...(await backend("http2", http2Backend, h2c)),
    m.route("app", [
      m.rule("/", "http1"),
      m.rule("/http2", "http2"),
      m.rule("/flaky", "http1", { retry: { codes: [503], attempts: 1 } }),
    ]),
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const sized = bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta", capacity }) as Bootstrap;
  await startEnvoy(xds.port, "delta", GATEWAY, () => asInPod(POD_IP)(sized));
  await expect.poll(() => reach(HEALTH_PORT, "/ready", { host: POD_IP }), PATIENCE).toBe(200);

  /** The sum of its series. */
  async function metric(name: string): Promise<number> {
    const { body } = await send(METRICS_PORT, "/metrics", { host: POD_IP });
    const lines = body.split("\n").filter((line) => line.startsWith(`envoy_${name}{`));
    expect(lines, name).not.toEqual([]);
    return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }
  return { port, metric, http2Backend };
}

function session(port: number): ClientHttp2Session {
  const opened = connectHttp2(`http://127.0.0.1:${port}`, { maxSessionMemory: 1000 }).on("error", () => {});
  onTestFinished(() => opened.destroy());
  return opened;
}

/** Resolves once every response has begun, or has been reset. None is read. */
function stall(client: ClientHttp2Session, path: string, count: number): Promise<unknown> {
  const streams = Array.from({ length: count }, () => client.request({ ":path": path }).on("error", () => {}));
  return Promise.all(
    streams.map((each) => new Promise((resolve) => each.on("response", resolve).on("close", resolve))),
  );
}

async function upload(port: number, path: string, bytes: number): Promise<unknown> {
  const stream = session(port).request({ ":path": path, ":method": "POST" }).end(Buffer.alloc(bytes));
  const [headers] = await once(stream, "response");
  return headers[":status"];
}

test.each(["/download", "/http2/download"])(
  "streams of %s that are not read hold little, and leave other downloads whole",
  async (path) => {
    const { port, metric } = await startProxy();
    await stall(session(port), path, 99);
    await expect.poll(() => metric("http2_pending_send_bytes"), PATIENCE).toBeGreaterThan(99 * 64 * KIB);

    // More than one, since each of Envoy's workers has its own connection to the backend.
    for (let count = 0; count < 6; count++)
      expect((await buffer(session(port).request({ ":path": path }))).length).toBe(DOWNLOAD.length);
    expect(await metric("http2_pending_send_bytes")).toBeLessThan(99 * 320 * KIB);
  },
);

test("streamWindowKiB sets the window for clients and for backends", async () => {
  const { port, http2Backend } = await startProxy({}, { limits: { streamWindowKiB: 1024 } });
  const [ofClient] = await once(session(port), "remoteSettings");
  const ofBackend = new Promise((resolve) => http2Backend.on("session", (each) => each.on("remoteSettings", resolve)));
  expect(await reach(port, "/http2")).toBe(200);
  expect([ofClient, await ofBackend]).toMatchObject([{ initialWindowSize: MIB }, { initialWindowSize: MIB }]);
});

test("a large upload is retried if its rule asks for that", async () => {
  const { port } = await startProxy();
  expect(await upload(port, "/flaky", 4 * MIB)).toBe(200);
  expect((await send(port, "/flaky", { method: "POST" }, "a".repeat(4 * MIB))).status).toBe(200);
});

test.each([
  ["send nothing", ""],
  ["have had a response", "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"],
  ["stop within a body", "POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 2\r\n\r\na"],
])("connections that %s make room for others when they reach the cap", async (_, bytes) => {
  const { port } = await startProxy({ openFiles: 200 });
  const sockets = Array.from({ length: 200 }, () => connect(port, "127.0.0.1").on("error", () => {}));
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  for (const socket of sockets) socket.resume().write(bytes);

  await expect.poll(() => sockets.filter(({ closed }) => closed).length, PATIENCE).toBeGreaterThanOrEqual(50);
  expect(await reach(HEALTH_PORT, "/ready", { host: POD_IP })).toBe(200);
  await expect.poll(() => reach(port), PATIENCE).toBe(200);
});

test("as memory runs out, streams that are not read are reset and others are served", async () => {
  const { port, metric } = await startProxy({ memoryBytes: 40 * MIB });
  for (let count = 0; count < 3; count++) void stall(session(port), "/download", 80);
  await expect.poll(() => metric("http2_tx_reset"), PATIENCE).toBeGreaterThan(0);
  await expect.poll(() => reach(port), PATIENCE).toBe(200);
});

test("as memory runs out, HTTP/1.1 uploads that began earlier cannot fill it with what is held for retries", async () => {
  const { port, metric } = await startProxy({ memoryBytes: 60 * MIB });
  const active = () => metric("cluster_upstream_rq_active");
  const all = (await active()) + 24;
  const sockets = Array.from({ length: 24 }, () => connect(port, "127.0.0.1").on("error", () => {}));
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  for (const socket of sockets)
    socket.write(`POST /flaky HTTP/1.1\r\nHost: a.test\r\nContent-Length: ${16 * MIB}\r\n\r\n`);
  await expect.poll(active, PATIENCE).toBe(all);

  // Each goes on sending, so none is idle.
  const piece = Buffer.alloc(64 * KIB);
  await expect
    .poll(() => {
      for (const socket of sockets) if (socket.bytesWritten < 15 * MIB) socket.write(piece);
      return active();
    }, PATIENCE)
    .toBeLessThan(all);
  expect(Math.max(...sockets.map(({ bytesWritten }) => bytesWritten))).toBeLessThan(15 * MIB);
});

test("a proxy that is out of memory refuses requests, and still answers probes and scrapes", async () => {
  const { port, metric } = await startProxy({ memoryBytes: MIB });
  await expect.poll(() => metric("overload_envoy_overload_actions_stop_accepting_requests_active"), PATIENCE).toBe(1);
  expect(await reach(port)).toBe(0);
  expect(await reach(HEALTH_PORT, "/ready", { host: POD_IP })).toBe(200);
});
