// The headers that the proxy writes into responses: Vary, ETag, Location and session cookies.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { host, reach, send } from "../support/traffic.ts";

const [port, tlsPort, balancedPort] = [await freePort(), await freePort(), await freePort()];
const OWN_COOKIES = ["theme=dark; Expires=Thu, 01 Jan 2099 00:00:00 GMT", "stickier=1"];

/** Sends back X-Vary as its Vary. */
const app = createServer(({ headers }, response) => {
  if (headers["x-vary"]) response.setHeader("vary", headers["x-vary"]);
  response.writeHead(200, { "content-type": "text/html", etag: '"v1"', "set-cookie": OWN_COOKIES });
  response.end("word ".repeat(200));
});

let postern: Postern;
beforeAll(async () => {
  await once(app.listen(0, "127.0.0.1"), "listening");
  const cors = { type: "CORS", cors: { allowOrigins: ["https://one.test"] } };
  const redirect = (path: string, requestRedirect: object, ...more: object[]) => ({
    matches: [m.prefix(path)],
    filters: [{ type: "RequestRedirect", requestRedirect }, ...more],
  });
  const both = { parentRefs: [{ name: "main" }, { name: "balanced" }] };
  postern = await runManifests([
    m.gateway("main", [m.http(port), m.https(tlsPort, ["tls"])]),
    m.proxyConfig("balanced", { clientAddress: { trustedHops: 1 } }),
    m.gateway("balanced", [m.http(balancedPort)], { infrastructure: m.parametersRef("balanced") }),
    m.secret("tls", await selfSigned("*.test")),
    ...m.backedService("app", app.address() as AddressInfo),
    m.route(
      "app",
      [
        m.rule("/", "app"),
        m.rule("/cors", "app", { filters: [cors] }),
        m.rule("/session", "app", { sessionPersistence: { type: "Cookie", cookie: { name: "sticky" } } }),
        redirect("/cors/moved", { hostname: "b.test" }, cors),
        redirect("/to-https", { scheme: "https" }),
        redirect("/to-http", { scheme: "http" }),
        redirect("/to-port", { scheme: "http", port: 443 }),
      ],
      both,
    ),
    m.route("shaped", [m.rule("/shaped", "app", { filters: [cors] })], both),
    m.trafficPolicy("shaped", "HTTPRoute/shaped", {
      compression: {},
      loadBalancing: { cookieAffinity: { name: "sticky" } },
    }),
    m.route("secure", [m.rule("/secure", "app")], { hostnames: ["secure.test"] }),
    m.trafficPolicy("secure", "HTTPRoute/secure", { httpsRedirect: { port: 443 } }),
  ]);
  for (const each of [port, balancedPort]) await vi.waitFor(async () => expect(await reach(each)).toBe(200), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  app.close();
});

const ORIGIN = { origin: "https://one.test" };

test.each([
  ["GET", "/cors", ORIGIN, "Origin"],
  ["GET", "/cors", { origin: "https://other.test" }, "Origin"],
  ["GET", "/cors", {}, "Origin"],
  ["OPTIONS", "/cors", { ...ORIGIN, "access-control-request-method": "GET" }, "Origin"],
  ["GET", "/cors/moved", ORIGIN, "Origin"],
  ["GET", "/cors", { "x-vary": "Cookie, X-Origin" }, "Cookie, X-Origin, Origin"],
  ["GET", "/cors", { "x-vary": "Cookie, origin" }, "Cookie, origin"],
  ["GET", "/cors", { "x-vary": "*" }, "*"],
  ["GET", "/shaped", { "accept-encoding": "gzip" }, "Origin, Accept-Encoding"],
  ["GET", "/", ORIGIN, undefined],
])("%s %s with %j has the Vary %j", async (method, path, headers, vary) => {
  expect((await send(port, path, { method, headers })).headers.vary).toBe(vary);
});

test("a backend's several lines of Vary are all kept", async () => {
  app.prependOnceListener("request", (_, response) => response.setHeader("vary", ["Cookie", "Accept"]));
  expect((await send(port, "/cors")).headers.vary?.split(/, */)).toEqual(["Cookie", "Accept", "Origin"]);
});

test.each([
  ["gzip", 'W/"v1"'],
  ["br", 'W/"v1"'],
  ["identity", '"v1"'],
])("a response in %s has the ETag %s", async (encoding, etag) => {
  expect((await send(port, "/shaped", { headers: { "accept-encoding": encoding } })).headers.etag).toBe(etag);
});

test.each([
  ["over HTTPS", tlsPort, { servername: "a.test" }, true],
  ["over HTTP", port, {}, false],
  ["by a client that only claims HTTPS", port, { headers: { "x-forwarded-proto": "https" } }, false],
  ["over HTTPS to a trusted proxy", balancedPort, { headers: { "x-forwarded-proto": "https" } }, true],
  ["over HTTP to a trusted proxy", balancedPort, { headers: { "x-forwarded-proto": "http" } }, false],
])("a session's cookie that is asked for %s is Secure only if that is safe", async (_, at, options, isSecure) => {
  for (const path of ["/session", "/shaped"]) {
    const session = expect.stringMatching(isSecure ? /^sticky=.*HttpOnly; Secure$/ : /^sticky=.*HttpOnly$/);
    expect((await send(at, path, options)).headers["set-cookie"]).toEqual([...OWN_COOKIES, session]);
  }
});

test.each([
  ["a.test:8080", "/to-https/b:443/c?d=:443/", "https://a.test"],
  ["a.test", "/to-https", "https://a.test"],
  ["[::1]:8080", "/to-https", "https://[::1]"],
  ["a.test:8080", "/to-http", "http://a.test"],
  ["a.test:8080", "/to-port", "http://a.test:443"],
  ["secure.test:8080", "/secure", "https://secure.test"],
])("a redirect of %s%s leads to %s", async (name, path, origin) => {
  expect((await send(port, path, host(name))).headers.location).toBe(origin + path);
});
