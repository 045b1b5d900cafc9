// The parts of an HTTP message that Envoy's own defaults would refuse, drop or replace.
import { once } from "node:events";
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import { connect as connectHttp2, createServer as createHttp2Server } from "node:http2";
import { type AddressInfo, connect, createServer as createTcpServer, type Server } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const KIB = 1024;
const ROOMY = { maxHeaderSize: 2048 * KIB, maxHeaderListPairs: 5000, maxSendHeaderBlockLength: 2048 * KIB };
const [port, tlsPort, raisedPort] = [await freePort(), await freePort(), await freePort()];
const [oldPort, droppingPort] = [await freePort(), await freePort()];

/** Answers with what it got, and with as many cookies of as many bytes as X-Cookies asks for. */
async function application(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const [count = 0, bytes = 0] = String(request.headers["x-cookies"] ?? "0 0")
    .split(" ")
    .map(Number);
  const cookies = Array.from({ length: count }, (_, index) => `c${index}=${"v".repeat(bytes)}`);
  if (request.url?.endsWith("/hints")) response.writeEarlyHints({ link: "</a.css>; rel=preload" });
  const body = await text(request);
  response.writeHead(200, count > 0 ? { "set-cookie": cookies } : {});
  response.addTrailers({ "x-sum": "of the response" });
  response.end(JSON.stringify({ body, headers: request.headers, trailers: request.trailers }));
}

const servers: Record<string, Server> = {
  http1: createServer(ROOMY, application).on("checkContinue", (request, response) => {
    if (request.url?.endsWith("/refuse")) return void response.writeHead(401).end();
    response.writeContinue();
    void application(request, response);
  }),
  http2: createHttp2Server(ROOMY).on("request", application as () => void),
  // Node's own parser knows only some methods.
  methods: createTcpServer((socket) =>
    socket.once("data", (data) =>
      socket.end(`HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n${String(data).split(" ")[0]}`),
    ),
  ),
};

let postern: Postern;
beforeAll(async () => {
  const services = [];
  for (const [name, server] of Object.entries(servers)) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const protocol = name === "http2" ? { appProtocol: "kubernetes.io/h2c" } : {};
    services.push(m.service(name, protocol), m.slice(name, server.address() as AddressInfo));
  }
  const parentRefs = ["main", "raised", "old", "dropping"].map((name) => ({ name }));
  const rules = (prefix: string) => Object.keys(servers).map((name) => m.rule(`${prefix}/${name}`, name));
  postern = await runManifests([
    m.gateway("main", [
      m.http(port),
      m.https(tlsPort, ["tls"], { hostname: "a.test" }),
      m.https(tlsPort, ["tls"], { name: "other", hostname: "b.test" }),
    ]),
    m.proxyConfig("raised", {
      clientAddress: { trustedHops: 1 },
      limits: { responseHeadersKiB: 512, responseHeaderCount: 2000 },
    }),
    m.gateway("raised", [m.http(raisedPort, { name: "raised" })], { infrastructure: m.parametersRef("raised") }),
    m.proxyConfig("old", { http: { http10: { enabled: true } } }),
    m.gateway("old", [m.http(oldPort)], { infrastructure: m.parametersRef("old") }),
    m.proxyConfig("dropping", { http: { informationalResponses: "Drop" } }),
    m.gateway("dropping", [m.http(droppingPort)], { infrastructure: m.parametersRef("dropping") }),
    m.secret("tls", await selfSigned("*.test")),
    ...services,
    m.route("plain", rules(""), { parentRefs }),
    m.route("guarded", rules("/guarded"), { parentRefs }),
    m.route("signed-in", rules("/signed-in"), { parentRefs }),
    m.trafficPolicy("guarded", "HTTPRoute/guarded", {
      ip: { allow: ["127.0.0.0/8"] },
      rateLimits: [{ requests: 100_000 }],
    }),
    m.trafficPolicy("signed-in", "HTTPRoute/signed-in", { forwardAuth: { backendRef: { name: "http1", port: 80 } } }),
  ]);
  for (const each of [port, raisedPort, oldPort, droppingPort])
    await vi.waitFor(async () => expect((await send(each, "/signed-in/http1")).status).toBe(200), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  for (const server of Object.values(servers)) server.close();
});

function open(path: string, method: string, headers: Record<string, string | number> = {}) {
  return httpRequest({ host: "127.0.0.1", port, path, method, headers, agent: false });
}

async function sendHttp2(path: string, headers: object = {}) {
  const session = connectHttp2(`http://127.0.0.1:${port}`, ROOMY);
  onTestFinished(() => session.destroy());
  const stream = session.request({ ":path": path, ...headers });
  const statuses: unknown[] = [];
  for (const event of ["headers", "response"]) stream.on(event, (each) => statuses.push(each[":status"]));
  return { seen: JSON.parse(await text(stream)), statuses };
}

/** The status, and the number of cookies. */
async function askForCookies(at: number, path: string, cookies: string): Promise<[number, number]> {
  const socket = connect(at, "127.0.0.1");
  socket.write(`GET ${path} HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\nX-Cookies: ${cookies}\r\n\r\n`);
  const answer = await text(socket);
  return [Number(answer.split(" ")[1]), answer.split("\r\nset-cookie:").length - 1];
}

describe.each(["", "/guarded"])("on the route %j", (prefix) => {
  test.each(["BAN", "VERSION-CONTROL"])("the method %s reaches the backend", async (method) => {
    expect(await send(port, `${prefix}/methods`, { method })).toMatchObject({ status: 200, body: method });
  });

  test("a QUERY with a Content-Type reaches the backend", async () => {
    const options = { method: "QUERY", headers: { "content-type": "text/plain" } };
    expect(await send(port, `${prefix}/methods`, options)).toMatchObject({ status: 200, body: "QUERY" });
  });

  test("a backend that refuses an expected body is not sent it", async () => {
    const request = open(`${prefix}/http1/refuse`, "PUT", { expect: "100-continue", "content-length": 4 });
    const asked = vi.fn();
    const [response] = await once(request.on("continue", asked), "response");
    request.destroy();
    expect([response.statusCode, asked.mock.calls]).toEqual([401, []]);
  });

  describe.each(["http1", "http2"])("to the backend %s", (backend) => {
    const path = `${prefix}/${backend}`;

    test("100 Continue comes back", async () => {
      const request = open(path, "PUT", { expect: "100-continue", "content-length": 4 });
      await once(request, "continue");
      const [response] = await once(request.end("data"), "response");
      expect(JSON.parse(await text(response))).toMatchObject({ body: "data", headers: { expect: "100-continue" } });
    });

    test("103 Early Hints comes back", async () => {
      expect((await sendHttp2(`${path}/hints`)).statuses).toEqual([103, 200]);
    });

    test("HTTP/1.1 trailers pass in both directions", async () => {
      const request = open(path, "POST", { te: "trailers" });
      request.write("data");
      request.addTrailers({ "x-sum": "of the request" });
      const [response] = await once(request.end(), "response");
      expect(JSON.parse(await text(response)).trailers).toEqual({ "x-sum": "of the request" });
      expect(response.trailers).toEqual({ "x-sum": "of the response" });
    });

    test("as many cookies as a browser keeps arrive over HTTP/2", async () => {
      const cookie = Array.from({ length: 180 }, (_, index) => `c${index}=${"v".repeat(400)}`);
      expect((await sendHttp2(path, { cookie })).seen.headers.cookie).toBe(cookie.join("; "));
    });
  });
});

test.each([
  ["/http1", 502, 1],
  ["/http2", 503, 1],
  // The authorization server sets them too.
  ["/signed-in/http1", 500, 2],
])(
  "a response of %s may have many and large headers, and more if the Gateway says so",
  async (path, refusal, times) => {
    expect(await askForCookies(port, path, "900 1")).toEqual([200, 900 * times]);
    expect(await askForCookies(port, path, "60 4000")).toEqual([200, 60 * times]);
    for (const cookies of ["1100 1", "70 4000"]) {
      expect(await askForCookies(port, path, cookies)).toEqual([refusal, 0]);
      expect(await askForCookies(raisedPort, path, cookies)).toEqual([200, parseInt(cookies) * times]);
    }
  },
);

test("an HTTP/1.0 client gets no 103, which it would take for the answer", async () => {
  const socket = connect(oldPort, "127.0.0.1");
  socket.write("GET /http1/hints HTTP/1.0\r\nHost: a.test\r\n\r\n");
  expect(await text(socket)).toMatch(/^HTTP\/1.0 200 /);
});

test("with informationalResponses: Drop, the proxy asks for the body itself", async () => {
  const headers = { expect: "100-continue", "content-length": 4 };
  const request = httpRequest({
    host: "127.0.0.1",
    port: droppingPort,
    path: "/http1/refuse",
    method: "PUT",
    headers,
    agent: false,
  });
  await once(request, "continue");
  const [response] = await once(request.end("data"), "response");
  expect(JSON.parse(await text(response)).body).toBe("data");
});

test("a request for another listener's host gets 421 whatever its method and headers", async () => {
  const headers = { host: "b.test", cookie: "v".repeat(100 * KIB) };
  expect((await send(tlsPort, "/", { servername: "a.test", method: "BAN", headers })).status).toBe(421);
});

test.each([
  ["directly", port],
  ["through a trusted proxy", raisedPort],
])("a request that comes %s keeps its X-Request-ID, or is given one", async (_, at) => {
  const seenWith = async (headers: Record<string, string>) =>
    JSON.parse((await send(at, "/guarded/http1", { headers })).body).headers["x-request-id"];
  // Envoy would read the "a" of the second as an order to trace it.
  for (const id of ["order-1", "00000000-0000-a000-8000-000000000000"])
    expect(await seenWith({ "x-request-id": id })).toBe(id);
  expect(await seenWith({})).toMatch(/^[\da-f-]{36}$/);
});
