// Ingresses under `postern run`, with one real Envoy for all the tests. Each test replaces the objects of the last.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type RequestOptions } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";
import { afterAll, describe, expect, test } from "vitest";
import { configMap, FROM_ALL, ingress, ingressConfig, ingressRule } from "../support/ingresses.ts";
import { keyPair } from "../support/keys.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { askUdp, host, load, reach, send, startBackend } from "../support/traffic.ts";

const ca = keyPair("ca.test");
const [inner, client, own, fallback] = ["inner.test", "client.test", "app.test", "default.test"].map((name) =>
  keyPair(name, "P-256", ca),
);

/** Answers with the name that was asked for in SNI, and with that of the client's certificate. */
const secure = createServer(
  { ...inner, ca: ca.cert, requestCert: true, rejectUnauthorized: false },
  (request, response) => {
    const socket = request.socket as TLSSocket;
    const seen = { serverName: socket.servername || undefined, client: socket.getPeerCertificate().subject?.CN };
    response.setHeader("x-backend", "secure").end(JSON.stringify(seen));
  },
);
await once(secure.listen(0, "127.0.0.1"), "listening");

const tlsPort = await freePort();
const [a, b] = [await startBackend("a"), await startBackend("b")];
const gateway = await startPolicyGateway([m.https(tlsPort, ["default"], FROM_ALL)]);
afterAll(async () => {
  await gateway.stop();
  for (const each of [a, b]) each.stop();
  secure.close().closeAllConnections();
});

const named = (name: string) => ({ namespace: "default", name });

function serve(objects: readonly m.Manifest[], config: object = {}, settings: object = {}) {
  return gateway.apply([
    ingressConfig({ configMapRef: named("nginx"), ...settings }, "postern-system/ingress"),
    configMap("nginx", { "allow-snippet-annotations": "true", ...config }),
    m.secret("default", fallback!),
    ...["default", "other"].flatMap((namespace) => [
      ...m.backedService(`${namespace}/a`, a),
      ...m.backedService(`${namespace}/b`, b),
      ...m.backedService(`${namespace}/secure`, secure.address() as AddressInfo),
    ]),
    ...objects,
  ]);
}

const app = (key: string, paths: Record<string, string>, annotations?: Record<string, string>, spec?: object) =>
  ingress(key, [ingressRule("app.test", paths)], annotations, spec);
const get = (path: string, headers: object = {}) =>
  send(gateway.port, path, { headers: { host: "app.test", ...headers } });
const answers = (...paths: string[]) => Promise.all(paths.map((path) => reach(gateway.port, path, host("app.test"))));
const overTls = (name: string, options: RequestOptions = {}) =>
  send(tlsPort, "/", { servername: name, ...host(name), ...options });
const withCa = (key: string, pair = client!) =>
  m.opaqueSecret(key, { "ca.crt": ca.cert, "tls.crt": pair.cert, "tls.key": pair.key });

describe("what may guard a path and is not understood", () => {
  const GUARDS = {
    "configuration-snippet": 'if ($http_x_key != "1") { return 403; }',
    "enable-modsecurity": "true",
    "auth-type": "digest",
    "allowlist-source-range": "10.0.0.0/33",
    "backend-protocol": "FCGI",
  };
  const paths = Object.keys(GUARDS).map((name) => `/${name}`);
  const guarded = (waived: (name: string) => string) => [
    app("a-open", { "/": "a" }),
    ...Object.entries(GUARDS).map(([name, value]) =>
      app(name, { [`/${name}`]: "b" }, { [name]: value, "postern.dev/waive": waived(name) }),
    ),
  ];

  test("closes that path alone, until its own name is waived", async () => {
    await serve(guarded(() => "auth-url"));
    expect(await answers("/", ...paths, `${paths[0]}/below`)).toEqual(["a", ...paths.map(() => 503), 503]);
    await serve(guarded((name) => `auth-url, ${name}`));
    expect(await answers("/", ...paths)).toEqual(["a", ...paths.map(() => "b")]);
  });

  test("closes all that a PCRE pattern could match", async () => {
    const objects = (more = {}) => [
      app("a-open", { "/": "a" }),
      app("pcre", { "/(v[0-9])/(?<!x)admin": "b", "/plain": "b" }, { "use-regex": "true", ...more }),
    ];
    await serve(objects());
    expect(await answers("/v1/admin", "/V2/admin/x", "/v1/public", "/plain")).toEqual([503, 503, "a", "b"]);
    await serve(objects({ "postern.dev/waive": "use-regex" }));
    expect(await answers("/v1/admin")).toEqual(["a"]);
  });

  test("closes the whole host if it is in a server-snippet, and no other host", async () => {
    const objects = (more = {}) => [
      app("guarding", { "/": "a" }, { "server-snippet": "allow 10.0.0.0/8; deny all;", ...more }),
      app("other/beside", { "/beside": "b" }),
      ingress("apart", [ingressRule("apart.test", { "/": "b" })]),
    ];
    await serve(objects());
    expect([...(await answers("/", "/beside")), await gateway.status("apart")]).toEqual([503, 503, 200]);
    await serve(objects({ "postern.dev/waive": "server-snippet" }));
    expect((await answers("/", "/beside")).filter((answer) => answer === 503)).toEqual([]);
  });

  test("closes every Ingress if it is in the ConfigMap, until the operator waives it", async () => {
    const objects = [app("web", { "/": "a" }, { "postern.dev/waive": "block-user-agents" })];
    await serve(objects, { "block-user-agents": "~*bot" });
    expect(await answers("/")).toEqual([503]);
    await serve(objects, { "block-user-agents": "~*bot" }, { waive: ["block-user-agents"] });
    expect(await answers("/")).toEqual(["a"]);
  });
});

test("a guarded pattern takes its requests, though clients encode some of its characters", async () => {
  const annotations = { "use-regex": "true", "allowlist-source-range": "192.0.2.0/24" };
  await serve([app("a-open", { "/": "a" }), app("guarded", { "/my docs/.+": "b", "/café?s": "b" }, annotations)]);
  expect(await answers("/my%20docs/x", "/caf%C3%A9s", "/caf%c3%a9s", "/cafs", "/my")).toEqual([
    403,
    403,
    403,
    403,
    "a",
  ]);
});

test("a server-snippet removes a request's header for every path of its host", async () => {
  await serve([
    app("first", { "/": "a" }, { "server-snippet": 'more_clear_input_headers "X-User";' }),
    app("second", { "/second": "b" }),
  ]);
  for (const path of ["/", "/second"]) {
    const { headers } = (await get(path, { "x-user": "ann", "x-other": "1" })).seen!;
    expect([headers["x-user"], headers["x-other"]]).toEqual([undefined, "1"]);
  }
});

test("an Ingress gets nothing from another namespace's Secrets, unless the ConfigMap allows that", async () => {
  const tls = [{ hosts: ["app.test"], secretName: "certificate" }];
  const objects = [
    m.opaqueSecret("other/users", { auth: htpasswd("ann", "secret") }),
    m.secret("other/certificate", own!),
    withCa("other/client"),
    app("basic", { "/basic": "a" }, { "auth-type": "basic", "auth-secret": "other/users" }),
    app("identity", { "/identity": "secure" }, { "backend-protocol": "HTTPS", "proxy-ssl-secret": "other/client" }),
    app("tls", { "/": "a" }, { "ssl-redirect": "false" }, { tls }),
    ingress("mutual", [ingressRule("mutual.test", { "/": "a" })], { "auth-tls-secret": "other/client" }),
  ];
  const statuses = async () => [
    (await get("/basic", basic("ann", "secret"))).status,
    (await get("/identity")).status,
    (await overTls("mutual.test", client)).status,
  ];
  await serve(objects, { "ssl-redirect": "false" });
  expect(await statuses()).toEqual([503, 503, 503]);
  expect((await overTls("app.test")).certificate).toBe("DNS:default.test");

  await serve(objects, { "ssl-redirect": "false", "allow-cross-namespace-resources": "true" });
  await expect.poll(statuses).toEqual([200, 200, 200]);
  expect((await overTls("app.test")).certificate).toBe("DNS:default.test");
});

test("proxy-ssl annotations verify the backend and show it a certificate", async () => {
  const verified = { "proxy-ssl-secret": "client", "proxy-ssl-verify": "on", "proxy-ssl-name": "inner.test" };
  const cases = {
    unverified: {},
    verified,
    misnamed: { ...verified, "proxy-ssl-name": "other.test" },
    untrusted: { ...verified, "proxy-ssl-secret": "stranger" },
    missing: { ...verified, "proxy-ssl-secret": "missing" },
    nameless: { ...verified, "proxy-ssl-name": "" },
  };
  await serve([
    withCa("client"),
    m.opaqueSecret("stranger", { "ca.crt": keyPair("stranger.test").cert }),
    ...Object.entries(cases).map(([name, more]) =>
      app(name, { [`/${name}`]: "secure" }, { "backend-protocol": "HTTPS", ...more }),
    ),
  ]);
  expect((await get("/verified")).seen).toEqual({ serverName: "inner.test", client: "client.test" });
  expect((await get("/unverified")).seen).not.toHaveProperty("client");
  expect(await answers("/misnamed", "/untrusted", "/missing", "/nameless")).toEqual([502, 502, 503, 503]);
});

test("ssl-passthrough hands one host's connections to its backend, and never past an access rule", async () => {
  const passed = (name: string, more = {}) =>
    ingress(name, [ingressRule(`${name}.test`, { "/": "secure" })], { "ssl-passthrough": "true", ...more });
  const objects = [
    app("web", { "/": "a" }),
    passed("inner"),
    passed("listed", { "allowlist-source-range": "127.0.0.2" }),
    passed("authed", { "auth-url": "http://a.default.svc/", "enable-global-auth": "false" }),
  ];
  await serve(objects);
  await expect
    .poll(() => overTls("inner.test", client))
    .toMatchObject({ certificate: "DNS:inner.test", seen: { client: "client.test" } });
  expect(await overTls("app.test")).toMatchObject({ certificate: "DNS:default.test", backend: "a" });
  expect((await overTls("listed.test", { localAddress: "127.0.0.2" })).backend).toBe("secure");
  expect((await gateway.get("inner")).backend).toBe("secure");
  expect((await overTls("listed.test")).status).toBe(0);
  expect(await overTls("authed.test")).toMatchObject({ certificate: "DNS:default.test", status: 503 });

  await serve(objects, {}, { sslPassthrough: false });
  await expect.poll(() => overTls("inner.test")).toMatchObject({ certificate: "DNS:default.test", backend: "secure" });
});

test("the maps of TCP and UDP services open their ports, whatever is wrong with other entries", async ({
  onTestFinished,
}) => {
  const udp = createSocket("udp4").on("message", (_, { port, address }) => udp.send("udp", port, address));
  await once(udp.bind(0, "127.0.0.1"), "listening");
  onTestFinished(() => void udp.close());
  const [byNumber, byName, proxied, udpPort] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const ports = [{ name: "http", port: udp.address().port, protocol: "UDP" }];
  await serve(
    [
      m.service("other/dns", { protocol: "UDP" }),
      { ...m.slice("other/dns", udp.address()), ports },
      configMap("tcp", { [byNumber]: "other/a:80", [byName]: "default/b:http", [proxied]: "other/a:80:PROXY", x: "y" }),
      configMap("udp", { [udpPort]: "other/dns:80" }),
    ],
    {},
    { tcpServicesRef: named("tcp"), udpServicesRef: named("udp") },
  );
  await expect.poll(() => Promise.all([byNumber, byName, proxied].map((port) => reach(port)))).toEqual(["a", "b", 0]);
  await expect.poll(() => askUdp(udpPort)).toBe("udp");
});

test("mirror-target copies requests to a Service, which does not answer the client", async () => {
  const copies: string[] = [];
  b.server.on("request", ({ method, url }) => copies.push(`${method} ${url}`));
  await serve([app("web", { "/": "a" }, { "mirror-target": "http://b.other.svc.cluster.local$request_uri" })]);
  expect(await reach(gateway.port, "/copied?x=1", { method: "PUT", ...host("app.test") })).toBe("a");
  await expect.poll(() => copies).toEqual(["PUT /copied?x=1"]);
});

test("an auth server that a pattern leads to is not mistaken for the application beside it", async () => {
  await serve([
    ingress("portal", [ingressRule("login.invalid", { "/": "a" })]),
    ingress("login", [ingressRule("login.invalid", { "/auth/(.*)": "b" })], { "rewrite-target": "/$1" }),
    app("web", { "/": "a" }, { "auth-url": "http://login.invalid/auth/check" }),
  ]);
  expect((await get("/")).status).toBeGreaterThanOrEqual(500);
});

test("an Ingress and an HTTPRoute share a host: the longer path wins, and each keeps its own settings", async () => {
  await serve([
    app("web", { "/shop": "a", "/shop/cart/old": "a" }, { "allowlist-source-range": "127.0.0.1" }),
    m.route("moved", [m.rule("/shop/cart", "b"), m.rule("/", "b")], { hostnames: ["app.test"] }),
  ]);
  expect(await answers("/shop", "/shop/cart", "/shop/cart/old", "/else")).toEqual(["a", "b", "a", "b"]);
  const fromOutside = (path: string) => gateway.status(`app${path}`, {}, { localAddress: "127.0.0.2" });
  expect([await fromOutside("/shop"), await fromOutside("/else")]).toEqual([403, 200]);
  expect((await get("/shop")).seen!.headers["x-real-ip"]).toBe("127.0.0.1");
  expect((await get("/else")).seen!.headers["x-real-ip"]).toBeUndefined();
});

test("no request fails while an Ingress, its neighbours and the ConfigMap change", async () => {
  const secret = m.secret("certificate", own!);
  const tls = { tls: [{ hosts: ["app.test"], secretName: "certificate" }] };
  const web = (service: string, more = {}, spec = {}) =>
    app("web", { "/": service }, { "ssl-redirect": "false", ...more }, spec);
  const steps: [m.Manifest[], object?][] = [
    [[web("b")]],
    [[web("a", { "proxy-read-timeout": "5", "enable-cors": "true", affinity: "cookie" })]],
    [[web("a"), app("x-canary", { "/": "b" }, { canary: "true", "canary-weight": "50" })]],
    [[web("a"), app("x-pattern", { "/api/(.*)": "b" }, { "rewrite-target": "/$1" })]],
    [[web("a", { "auth-url": "http://b.default.svc/", "allowlist-source-range": "127.0.0.0/8" }, tls), secret]],
    [[web("a", {}, tls), secret], { "use-gzip": "true", "proxy-body-size": "8m" }],
    [[web("a"), m.route("web", [m.rule("/", "b")], { hostnames: ["app.test"] })]],
    [[m.route("web", [m.rule("/", "b")], { hostnames: ["app.test"] })]],
  ];
  await serve([web("a")]);
  const loads = [
    load(gateway.port, host("app.test"), 5),
    load(tlsPort, { ...host("app.test"), servername: "app.test" }, 20),
  ];
  for (const [objects, config] of steps) {
    await serve(objects, config);
    const before = loads.map(({ sent }) => sent());
    await expect.poll(() => loads.every(({ sent }, index) => sent() > before[index]! + 8)).toBe(true);
  }
  expect(await Promise.all(loads.map(({ stop }) => stop()))).toEqual([new Set(["a", "b"]), new Set(["a", "b"])]);
});
