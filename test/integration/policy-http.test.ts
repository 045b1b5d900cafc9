// What policies do to requests and responses, through Envoy.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { openSocket, send } from "../support/traffic.ts";

const securePort = await freePort();
const certificate = m.secret("cert", await selfSigned("*.test"));

/** Answers /STATUS/SIZE, in chunks with ?chunked. As an error server, it tells what it was asked. */
const server = createServer((incoming, response) => {
  const { url = "", headers } = incoming;
  if (url === "/upload")
    return void incoming.once("data", () => response.write("began")).on("end", () => response.end());
  if (url === "/page")
    return void response.writeHead(200, { "content-type": "text/x-page" }).end(`page ${headers["x-code"]}`);
  const [status = 200, size = 0] = url.match(/\d+/g)!.map(Number);
  response.writeHead(status, {
    "content-type": url.includes("png") ? "image/png" : "text/html",
    "retry-after": "7",
    ...(!url.includes("chunked") && { "content-length": size }),
  });
  response.end("x".repeat(size));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const app = m.backedService("app", server.address() as AddressInfo);
const toApp = [m.rule("/", "app")];

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway([m.https(securePort, ["cert"])])));
afterAll(async () => {
  server.close().closeAllConnections();
  await gateway.stop();
});

function open(name: string, path: string, headers: object, method = "GET") {
  const outgoing = request({
    host: "127.0.0.1",
    port: gateway.port,
    path,
    method,
    agent: false,
    headers: { host: `${name}.test`, ...headers },
  });
  return { outgoing, answered: once(outgoing, "response").then(([response]) => response as IncomingMessage) };
}

describe("a size cap", () => {
  beforeAll(() =>
    gateway.apply([
      ...app,
      site("a"),
      site("free"),
      site("upload", toApp),
      m.trafficPolicy("wide", "Gateway/main", { maxRequestSize: 3 }),
      m.trafficPolicy("free", "HTTPRoute/free", { maxRequestSize: 0 }),
      m.trafficPolicy("upload", "HTTPRoute/upload", { maxRequestSize: "1Mi" }),
    ]),
  );

  test("logs nothing of a refused request's query", async () => {
    expect(await gateway.status("a/?token=hunter2", {}, { method: "POST" }, "abcd")).toBe(413);
    // By the end of another round trip, Postern has passed on what Envoy logged.
    await gateway.postern.get("/readyz");
    expect(JSON.stringify(gateway.postern.output)).not.toContain("hunter2");
  });

  test("refuses a larger body, and the narrowest policy has its way", async () => {
    const post = (name: string, body: string) => gateway.status(name, {}, { method: "POST" }, body);
    expect([await post("a", "abc"), await post("a", "abcd"), await post("free", "abcd")]).toEqual([200, 413, 200]);
    expect(await gateway.status("a", { upgrade: "websocket" }, { method: "POST" }, "abcd")).toBe(413);
  });

  test("refuses a known length before its body is sent, and an unknown one once it has passed the cap", async () => {
    const known = open("upload", "/upload", { "content-length": 2 ** 20 + 1 }, "POST");
    known.outgoing.flushHeaders();
    expect((await known.answered).statusCode).toBe(413);
    const unknown = open("a", "/", { "transfer-encoding": "chunked" }, "POST");
    unknown.outgoing.write("abcd");
    expect((await unknown.answered).statusCode).toBe(413);
    for (const { outgoing } of [known, unknown]) outgoing.on("error", () => {}).destroy();
  });

  test("lets an upload stream: the backend has its start before the client has sent the rest", async () => {
    const { outgoing, answered } = open("upload", "/upload", { "content-length": 2 ** 20 }, "POST");
    outgoing.write("x");
    const response = await answered;
    outgoing.end("x".repeat(2 ** 20 - 1));
    expect(String(await buffer(response))).toBe("began");
  });

  test("does not count what passes through a WebSocket", async () => {
    const socket = await openSocket(gateway.port, "/", { host: "a.test" });
    expect([await socket.echoes(), await socket.echoes()]).toEqual([true, true]);
    socket.close();
  });
});

test("text is compressed for the clients that accept it", async () => {
  await gateway.apply([
    ...app,
    site("a", toApp),
    site("plain", toApp),
    m.trafficPolicy("wide", "Gateway/main", { compression: {} }),
    m.trafficPolicy("plain", "HTTPRoute/plain", { compression: { enabled: false } }),
  ]);
  async function fetched(name: string, path: string, accepted: string) {
    const { outgoing, answered } = open(name, path, { "accept-encoding": accepted });
    outgoing.end();
    const response = await answered;
    const encoding = response.headers["content-encoding"];
    const decode = encoding === "br" ? brotliDecompressSync : encoding ? gunzipSync : (bytes: Buffer) => bytes;
    return [encoding, decode(await buffer(response)).length];
  }
  expect(await fetched("a", "/200/100000", "gzip, br")).toEqual(["br", 100_000]);
  expect(await fetched("a", "/200/100000", "gzip")).toEqual(["gzip", 100_000]);
  expect(await fetched("a", "/200/100000", "identity")).toEqual([undefined, 100_000]);
  expect(await fetched("a", "/200/100000.png", "gzip")).toEqual([undefined, 100_000]);
  expect(await fetched("plain", "/200/100000", "gzip")).toEqual([undefined, 100_000]);
});

test("a rewrite replaces the paths that match, with captures, and leaves the rest and the query", async () => {
  const own = { type: "URLRewrite", urlRewrite: { path: { type: "ReplaceFullPath", replaceFullPath: "/own" } } };
  await gateway.apply([
    site("a", [m.rule("/", "web"), m.rule("/users/own", "web", { filters: [own] })]),
    m.trafficPolicy("a", "HTTPRoute/a", {
      rewrite: { pattern: String.raw`(?i)/users/(\w+)/(\d+)`, replacement: "/v2/$2/$1$" },
    }),
  ]);
  const seen = async (path: string) => (await gateway.get(`a${path}`)).seen?.url;
  expect(await seen("/Users/ann/7/rest?q=/users/b/1")).toBe("/v2/7/ann$?q=/users/b/1");
  expect(await seen("/x/users/ann/7")).toBe("/x/users/ann/7");
  expect(await seen("/users/own/7")).toBe("/own");
});

test("a fixed response comes as it was written, and only after the access rules", async () => {
  const body = `%REQ(cookie)% 100% ${"é".repeat(16_000)}`;
  await gateway.apply([
    site("a", [m.rule("/", "web"), { name: "robots", matches: [m.prefix("/robots.txt")] }]),
    m.trafficPolicy("a", "HTTPRoute/a/robots", {
      respond: { statusCode: 410, body, contentType: "text/x-robots" },
      ip: { deny: ["127.0.0.2"] },
    }),
  ]);
  expect(await gateway.get("a/robots.txt")).toMatchObject({
    status: 410,
    body,
    headers: { "content-type": "text/x-robots" },
  });
  expect(await gateway.status("a/robots.txt", {}, { localAddress: "127.0.0.2" })).toBe(403);
  expect(await gateway.status("a/")).toBe(200);
});

describe("error pages", () => {
  const body = "<p>%RESPONSE_CODE% ]] é";
  const streaming = createHttp2Server((_, response) => response.writeHead(503).end("x".repeat(3 << 20)));
  beforeAll(() => once(streaming.listen(0, "127.0.0.1"), "listening").then(() => {}));
  afterAll(() => void streaming.close());
  const fromServer = (name: string) => ({
    errorPages: [{ codes: [503], backendRef: { name, port: 80 }, path: "/page" }],
  });
  beforeAll(() =>
    gateway.apply([
      ...app,
      m.service("empty"),
      m.opaqueSecret("users", { auth: htpasswd("ann", "one") }),
      ...["a", "served", "unserved", "none", "guarded"].map((name) => site(name, toApp)),
      site("down", [m.rule("/", "empty")]),
      m.service("h2", { appProtocol: "kubernetes.io/h2c" }),
      m.slice("h2", streaming.address() as AddressInfo),
      site("streamed", [m.rule("/", "h2")]),
      site("fixed"),
      m.trafficPolicy("fixed", "HTTPRoute/fixed", { respond: { statusCode: 503, body: "Back soon" } }),
      m.trafficPolicy("wide", "Gateway/main", { errorPages: [{ codes: [401, 404, 503], body }] }),
      m.trafficPolicy("served", "HTTPRoute/served", fromServer("app")),
      m.trafficPolicy("unserved", "HTTPRoute/unserved", fromServer("empty")),
      m.trafficPolicy("none", "HTTPRoute/none", { errorPages: [] }),
      m.trafficPolicy("guarded", "HTTPRoute/guarded", { basicAuth: { secretRef: { name: "users" } } }),
    ]),
  );

  test.each(["/503/0", "/503/10", "/503/500000", "/503/500000?chunked", "/503/0?chunked"])(
    "replace the body of %s, and keep its status and headers",
    async (path) =>
      expect(await gateway.get(`a${path}`)).toMatchObject({ status: 503, body, headers: { "retry-after": "7" } }),
  );

  test("replace the proxy's own errors too", async () => {
    expect(await gateway.get("down")).toMatchObject({ status: 503, body });
    expect(await gateway.get("nobody")).toMatchObject({ status: 404, body });
    expect(await gateway.get("guarded")).toMatchObject({
      status: 401,
      body,
      headers: { "www-authenticate": 'Basic realm="Restricted"' },
    });
  });

  test("leave a fixed response its own body", async () => {
    expect(await gateway.get("fixed")).toMatchObject({ status: 503, body: "Back soon" });
  });

  test("replace a long body over HTTP/2, which says nothing of its length", async () => {
    expect(await gateway.get("streamed")).toMatchObject({ status: 503, body });
  });

  test("leave other statuses, HEAD and routes that opt out alone", async () => {
    expect(await gateway.get("a/500/3")).toMatchObject({ status: 500, body: "xxx" });
    expect(await gateway.get("a/503/3", {}, { method: "HEAD" })).toMatchObject({ status: 503, body: "" });
    expect(await gateway.get("none/503/3")).toMatchObject({ status: 503, body: "xxx" });
  });

  test("can come from a server, and if that is down the error stays as it was", async () => {
    expect(await gateway.get("served/503/500000")).toMatchObject({
      status: 503,
      body: "page 503",
      headers: { "content-type": "text/x-page" },
    });
    expect(await gateway.get("unserved/503/3")).toMatchObject({ status: 503, body: "xxx" });
  });
});

describe("a redirect to HTTPS", () => {
  const on = (...sections: string[]) => ({
    parentRefs: sections.map((sectionName) => ({ name: "main", sectionName })),
  });
  const overHttps = async (host: string) =>
    (await send(securePort, "/", { servername: host, headers: { host } })).status;
  const challenge = "/.well-known/acme-challenge/token";
  async function outcome(url: string, headers = {}) {
    const {
      status,
      headers: { location },
    } = await gateway.get(url, headers);
    return location ? `${status} ${location}` : status;
  }

  test.each(["Gateway/main", "Gateway/main/http"])(
    "on %s takes the hosts that have HTTPS, and no others",
    async (target) => {
      await gateway.apply([
        certificate,
        m.opaqueSecret("users", { auth: htpasswd("ann", "one") }),
        site("both"),
        site("secure", undefined, on("https")),
        site("plain", undefined, on("http")),
        site("mixed"),
        m.route("solver", [m.rule(challenge, "web")], { hostnames: ["secure.test"], ...on("http") }),
        m.trafficPolicy("wide", target, { httpsRedirect: {} }),
        m.trafficPolicy("mixed", "HTTPRoute/mixed", { httpsRedirect: { enabled: false } }),
      ]);
      expect(await outcome("both/a?b=c")).toBe(`308 https://both.test:${securePort}/a?b=c`);
      expect(await outcome("secure/a", { "x-forwarded-proto": "https" })).toBe(
        `308 https://secure.test:${securePort}/a`,
      );
      expect([await outcome("plain"), await outcome("mixed"), await outcome("evil")]).toEqual([200, 200, 404]);
      expect([await outcome(`both${challenge}`), await outcome(`secure${challenge}`)]).toEqual([200, 200]);
      await expect.poll(() => overHttps("both.test")).toBe(200);
    },
  );

  test("with a hostless route takes the hosts of the certificate, but none that is served only over HTTP", async () => {
    await gateway.apply([
      certificate,
      m.route("all", [m.rule("/", "web")]),
      site("plain", undefined, on("http")),
      m.trafficPolicy("wide", "Gateway/main", { httpsRedirect: { port: 443 } }),
    ]);
    expect([await outcome("any"), await outcome("plain")]).toEqual(["308 https://any.test/", 200]);
    expect(await outcome("any", { host: "evil.example" })).toBe(200);
  });

  test("on a route comes before any check, which would ask for a password in the clear", async () => {
    await gateway.apply([
      certificate,
      m.opaqueSecret("users", { auth: htpasswd("ann", "one") }),
      site("a"),
      site("b"),
      m.trafficPolicy("wide", "Gateway/main", {
        basicAuth: { secretRef: { name: "users" } },
        exemptPaths: ["/version"],
      }),
      m.trafficPolicy("a", "HTTPRoute/a", { httpsRedirect: { statusCode: 301, port: 443 } }),
    ]);
    expect([await outcome("a/x"), await outcome("b/x")]).toEqual(["301 https://a.test/x", 401]);
    await expect.poll(() => overHttps("a.test")).toBe(401);
  });

  test("beside a password, leaves no route a way to have that asked for or accepted in the clear", async () => {
    const off = { httpsRedirect: { enabled: false } };
    await gateway.apply([
      certificate,
      m.opaqueSecret("users", { auth: htpasswd("ann", "one") }),
      site("off"),
      site("plain", undefined, on("http")),
      site("public"),
      m.trafficPolicy("wide", "Gateway/main", {
        basicAuth: { secretRef: { name: "users" } },
        httpsRedirect: { port: 443 },
        exemptPaths: ["/open"],
        exemptNamespaces: ["default"],
      }),
      m.trafficPolicy("off", "HTTPRoute/off", off),
      m.trafficPolicy("public", "HTTPRoute/public", { ...off, skipInheritedAccess: true }),
    ]);
    const ann = basic("ann", "one");
    expect(await outcome("off/x", ann)).toBe("308 https://off.test/x");
    for (const url of [`off${challenge}`, "plain/x", "plain/open/..%2Fx", "nobody"]) {
      expect([url, await outcome(url), await outcome(url, ann)]).toEqual([url, 403, 403]);
    }
    const forged = { ...ann, "x-forwarded-proto": "https", "x-postern-scheme": "https" };
    expect(await outcome("plain/x", forged)).toBe(403);
    expect([await outcome("plain/open/x"), await outcome("public")]).toEqual([200, 200]);
    const overTls = () => send(securePort, "/", { servername: "off.test", headers: { host: "off.test", ...ann } });
    await expect.poll(async () => (await overTls()).status).toBe(200);
  });
});

test("a Gateway's headers are on every request and response, unless something narrower says otherwise", async () => {
  const set = (name: string, value: string) => ({ set: [{ name, value }] });
  const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: set("X-Frame-Options", "rule") }];
  await gateway.apply([
    site("a", [m.rule("/", "web"), m.rule("/own", "web", { filters })]),
    m.trafficPolicy("wide", "Gateway/main", {
      requestHeaders: {
        set: [
          { name: "X-Real-IP", from: "ClientAddress" },
          { name: "X-Text", value: "%HOSTNAME%" },
        ],
        remove: ["X-Internal"],
      },
      responseHeaders: {
        set: [
          { name: "Strict-Transport-Security", value: "max-age=9" },
          { name: "X-Frame-Options", value: "gateway" },
        ],
        remove: ["X-From-Backend"],
      },
    }),
    m.trafficPolicy("a", "HTTPRoute/a", { responseHeaders: set("X-Frame-Options", "route") }),
  ]);
  const { seen, headers } = await gateway.get("a", { "x-real-ip": "10.0.0.1", "x-internal": "1" });
  expect([seen?.headers["x-real-ip"], seen?.headers["x-text"], seen?.headers["x-internal"]]).toEqual([
    "127.0.0.1",
    "%HOSTNAME%",
    undefined,
  ]);
  expect([headers["strict-transport-security"], headers["x-frame-options"], headers["x-from-backend"]]).toEqual([
    "max-age=9",
    "route",
    undefined,
  ]);
  expect((await gateway.get("a/own")).headers["x-frame-options"]).toBe("rule");
  expect(await gateway.get("nobody")).toMatchObject({
    status: 404,
    headers: { "strict-transport-security": "max-age=9" },
  });
});
