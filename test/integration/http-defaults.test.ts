// Where Envoy's own defaults would surprise a client or a backend.
import { once } from "node:events";
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import { connect } from "node:http2";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { host, openSocket, reach, send, startBackend } from "../support/traffic.ts";

const [port, tlsPort] = [await freePort(), await freePort()];
const [a, b] = [await startBackend("a"), await startBackend("b")];

/** Leaves each request to the test that sent it, and closes no connection by itself. */
const manual = createServer({ keepAliveTimeout: 0 }, (request, response) =>
  manual.emit(request.url!, request, response),
).listen(0, "127.0.0.1");
await once(manual, "listening");
const arrival = (path: string) => once(manual, path) as Promise<[IncomingMessage, ServerResponse]>;

const check = (name: string) => ({
  type: "ExternalAuth",
  externalAuth: { protocol: "HTTP", http: {}, backendRef: { name, port: 80 } },
});
const on = (hostname: string, ...rules: object[]) => m.route(hostname, rules, { hostnames: [hostname] });

let postern: Postern;
beforeAll(async () => {
  postern = await runManifests([
    m.gateway("main", [
      m.http(port),
      m.http(port, { name: "uniform", hostname: "uniform.test" }),
      m.https(tlsPort, ["tls"], { hostname: "*.test" }),
      m.https(tlsPort, ["tls"], { name: "own", hostname: "own.test" }),
    ]),
    m.secret("tls", await selfSigned("*.test")),
    ...m.backedService("a", a),
    ...m.backedService("b", b),
    ...m.backedService("manual", manual.address() as AddressInfo),
    ...m.backedService("idle", manual.address() as AddressInfo),
    m.service("empty"),
    m.route("uniform", [m.rule("/", "b", { filters: [check("a")] })], { hostnames: ["uniform.test"] }),
    m.route(
      "hostless",
      [m.rule("/", "a"), ...["manual", "idle", "empty", "missing"].map((name) => m.rule(`/${name}`, name))],
      { parentRefs: ["http", "https"].map((sectionName) => ({ name: "main", sectionName })) },
    ),
    on("www.test", m.rule("/x", "b")),
    on("guarded.test", m.rule("/admin", "b", { filters: [check("a")] })),
    on("denied.test", m.rule("/admin", "b", { filters: [check("empty")] })),
    on("refused.test", m.rule("/admin", "b", { filters: [check("missing")] })),
  ]);
  await vi.waitFor(() => expect(postern.summary()).toMatch(/http .* ready[^]*own .* ready/), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  for (const each of [a, b]) each.stop();
  manual.close().closeAllConnections();
});

test("the Host's case and port are ignored in matching, and reach the backend as they were sent", async () => {
  expect(await send(port, "/x", host("WWW.test:8443"))).toMatchObject({
    backend: "b",
    seen: { headers: { host: "WWW.test:8443" } },
  });
});

test("one HTTP/2 connection serves all of its listener's hosts, and outlives a 421 for another listener's", async () => {
  const session = connect(`https://127.0.0.1:${tlsPort}`, { servername: "x.test", rejectUnauthorized: false });
  const answers = [];
  for (const name of ["x.test", "www.test", "own.test", "nobody.example", "www.test"]) {
    const [headers] = await once(session.request({ ":authority": name, ":path": "/x" }).resume(), "response");
    answers.push(headers["x-backend"] ?? headers[":status"]);
  }
  session.destroy();
  expect(answers).toEqual(["a", "b", 421, 404, "b"]);
});

test("a route for one host leaves that host's other paths to the route with no hostname", async () => {
  expect([await reach(port, "/x", host("www.test")), await reach(port, "/y", host("www.test"))]).toEqual(["b", "a"]);
});

test("an escaped slash reaches the backend as it was sent, and dot segments are resolved", async () => {
  expect((await send(port, "/y/../a%2Fb")).seen?.url).toBe("/a%2Fb");
});

test("an escaped slash does not slip past the one rule that has an ExternalAuth filter", async () => {
  const ask = (path: string, name: string) => reach(port, path, host(`${name}.test`));
  for (const path of ["/admin%2Fx", "/admin%5Cx"])
    expect([await ask(path, "denied"), await ask(path, "guarded"), await ask(path, "refused")]).toEqual([
      403,
      "a",
      400,
    ]);
  for (const name of ["denied", "guarded", "refused"])
    expect([await ask("/x/..%2fadmin", name), await ask("/x?next=%2Fadmin", name)]).toEqual([400, "a"]);
});

test("an escaped slash is kept on a host whose rules all have the same check", async () => {
  expect((await send(port, "/a%2Fb", host("uniform.test"))).seen?.url).toBe("/a%2Fb");
});

test("a header with an underscore is dropped, and its request is served", async () => {
  const { seen } = await send(port, "/", { headers: { x_a: "1", "x-b": "1" } });
  expect([seen?.headers.x_a, seen?.headers["x-b"]]).toEqual([undefined, "1"]);
});

test.each([
  ["has no endpoints", "/empty", 503],
  ["is missing", "/missing", 500],
])("a WebSocket to a Service that %s (%s) gets %i, not 403", async (_, path, status) => {
  expect(await reach(port, path, { headers: { connection: "upgrade", upgrade: "websocket" } })).toBe(status);
});

test("a request that the backend may have processed is not sent again when its connection breaks", async () => {
  let arrivals = 0;
  manual.on("/manual/reset", ({ socket }: IncomingMessage) => (arrivals++, socket.destroy()));
  expect([await reach(port, "/manual/reset", { method: "POST" }), arrivals]).toEqual([503, 1]);
});

test.concurrent("a response streams for longer than Envoy's default of 15 s", async () => {
  const responding = once(httpRequest({ host: "127.0.0.1", port, path: "/manual/stream" }).end(), "response");
  const [, response] = await arrival("/manual/stream");
  response.write("first ");
  const [received] = await responding;
  const [body] = await Promise.all([text(received), sleep(16_000).then(() => response.end("last"))]);
  expect(body).toBe("first last");
});

test.concurrent("the proxy closes an idle connection to a backend, which need not race it to do so", async () => {
  const replying = send(port, "/idle");
  const [{ socket }, response] = await arrival("/idle");
  const ended = once(socket, "end");
  response.end();
  expect((await replying).status).toBe(200);
  await ended;
});

test.concurrent("more than Envoy's default of 1,024 WebSockets stay open to one backend", async () => {
  const sockets = [];
  while (sockets.length < 1100)
    sockets.push(...(await Promise.all(Array.from({ length: 50 }, () => openSocket(port, "/")))));
  expect(await reach(port)).toBe("a");
  expect(new Set(await Promise.all(sockets.map((each) => each.echoes())))).toEqual(new Set([true]));
  for (const each of sockets) each.close();
});
