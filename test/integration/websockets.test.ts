// WebSockets to backends that speak HTTP/2.
import { once } from "node:events";
import { createServer as createHttp1Server, type RequestListener } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { openSocket } from "../support/traffic.ts";

const UPGRADE = { connection: "upgrade", upgrade: "websocket" };
const servers: Server[] = [];
/** The backends that have accepted a WebSocket, in order. */
const accepted: string[] = [];
let gateway: PolicyGateway;

async function listening(server: Server): Promise<AddressInfo> {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address() as AddressInfo;
}

function http2(name: string, enableConnectProtocol: boolean): Promise<AddressInfo> {
  const server = createHttp2Server({ settings: { enableConnectProtocol } }).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    const status = { "/denied": 403, "/unsupported": 405 }[headers[":path"]!] ?? 200;
    stream.respond({ ":status": status, "x-backend": "http2" });
    if (headers[":method"] !== "CONNECT" || status !== 200) return void stream.end();
    accepted.push(name);
    stream.pipe(stream);
  });
  return listening(server);
}

/** Takes both versions on one port. Over HTTP/1.1 it takes upgrades, unless there is an `answer` for every request. */
async function either(name: string, overHttp2: AddressInfo, answer?: RequestListener): Promise<AddressInfo> {
  const http1 = createHttp1Server(answer);
  if (!answer) {
    http1.on("upgrade", ({ url }, socket) => {
      socket.on("error", () => {});
      if (url === "/denied") return void socket.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
      accepted.push(name);
      socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
      socket.pipe(socket);
    });
  }
  const overHttp1 = await listening(http1);
  const front = createServer((socket) =>
    socket.once("data", (first) => {
      const inner = connect((String(first).startsWith("PRI ") ? overHttp2 : overHttp1).port, "127.0.0.1");
      inner.write(first);
      socket.pipe(inner).pipe(socket);
      for (const each of [socket, inner]) each.on("error", () => [socket.destroy(), inner.destroy()]);
    }),
  );
  return listening(front);
}

const takesHttp1 = async (name: string) => either(name, await http2(name, false));

const backed = (name: string, ...targets: m.Target[]) => [
  m.service(name, { appProtocol: "kubernetes.io/h2c" }),
  ...targets.map((target, index) => m.slice(name, target, {}, `-${index}`)),
];

const KINDS = ["http1", "http2", "http2-beside-http1", "gone"];
const STICKY = { sessionPersistence: { type: "Cookie", cookie: {} } };

beforeAll(async () => {
  gateway = await startPolicyGateway();
  const weighted = ["http1", "http2", "web"].map((name) => ({ name, port: 80 }));
  await gateway.apply([
    ...backed("http1", await takesHttp1("http1")),
    ...backed("http2", await http2("http2", true)),
    ...backed("http2-beside-http1", await either("", await http2("", true), (_, r) => r.writeHead(400).end())),
    ...backed("gone", await takesHttp1("gone"), { address: "127.0.0.1", port: await freePort() }),
    ...backed("pods", await takesHttp1("one"), await takesHttp1("two")),
    ...KINDS.flatMap((name) => site(name, [m.rule("/sticky", name, STICKY), m.rule("/", name)])),
    site("pods", [m.rule("/", "pods", STICKY)]),
    site("weighted", [{ backendRefs: weighted }]),
  ]);
});

afterAll(async () => {
  await gateway.stop();
  for (const server of servers) server.close();
});

async function echoes(name: string, path = "/", headers: object = {}): Promise<boolean> {
  const socket = await openSocket(gateway.port, path, { host: `${name}.test`, ...headers });
  return socket.echoes().finally(socket.close);
}

test.each(KINDS)("a WebSocket reaches the backend %s, and other requests still use HTTP/2", async (name) => {
  for (const path of ["/", "/sticky"]) for (let i = 0; i < 4; i++) expect(await echoes(name, path)).toBe(true);
  expect((await gateway.get(name)).backend).toBe("http2");
});

test("the application's own refusal reaches the client", async () => {
  for (const name of ["http1", "http2"]) expect(await gateway.status(`${name}/denied`, UPGRADE), name).toBe(403);
  expect(await gateway.status("http2/unsupported", UPGRADE)).toBe(405);
});

test("weights hold across backends of every kind", async () => {
  accepted.length = 0;
  for (let i = 0; i < 60; i++) expect(await echoes("weighted")).toBe(true);
  expect(new Set(accepted)).toEqual(new Set(["http1", "http2"]));
  expect(accepted.length).toBeLessThan(60);
});

test("a WebSocket keeps to its session's endpoint", async () => {
  const cookie = (await gateway.get("pods")).headers["set-cookie"]![0]!.split(";")[0];
  accepted.length = 0;
  for (let i = 0; i < 12; i++) await echoes("pods", "/", { cookie });
  expect(new Set(accepted).size).toBe(1);
});
