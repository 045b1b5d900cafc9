// The operator's lists of external hosts, against a real Envoy. Every name is resolved by the test's own DNS server, and
// every address that it gives is one of the tests' network namespace.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import { startDns } from "../support/dns.ts";
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, startPostern, toYaml } from "../support/postern.ts";
import { host, load, openSocket, reach, startBackend } from "../support/traffic.ts";

const PUBLIC = "192.0.2.11";

/** The names that lead to a local address, and the address at which a connection then arrives. */
const LOCAL = {
  loopback: ["127.0.0.1", "127.0.0.1"],
  loopback6: ["::1", "::1"],
  zero: ["0.0.0.0", "127.0.0.1"],
  zero6: ["::", "::1"],
  mapped: ["::ffff:127.0.0.1", "127.0.0.1"],
  link: ["169.254.77.7", "169.254.77.7"],
} as const;
const LOCAL_NAMES = Object.keys(LOCAL) as (keyof typeof LOCAL)[];

const key = keyFor("ES256");
let dns: Awaited<ReturnType<typeof startDns>>;
let gateway: PolicyGateway;
let tcpPort: number;

beforeAll(async () => {
  const records = Object.fromEntries(LOCAL_NAMES.map((name) => [`${name}.ext.test`, [LOCAL[name][0]]]));
  dns = await startDns("127.0.53.1", { ...records, "public.ext.test": [PUBLIC], "unlisted.test": [PUBLIC] });
  tcpPort = await freePort();
  gateway = await startPolicyGateway([{ name: "tcp", protocol: "TCP", port: tcpPort }], [], { command: dns.command });
});

afterAll(async () => {
  await gateway.stop();
  dns.stop();
});

/** Listens on all the namespace's addresses, and notes at which each connection arrives. */
async function listen<T extends Server & { closeAllConnections(): void }>(server: T) {
  const arrivals = new Set<string>();
  server.on("connection", ({ localAddress }) => arrivals.add(plain(localAddress)));
  await once(server.listen(0, "::"), "listening");
  const { port } = server.address() as AddressInfo;
  return forThisTest({ port, arrivals, stop: () => server.close().closeAllConnections() });
}

const plain = (address = "") => address.replace("::ffff:", "");

/** A backend, an authorization server and an issuer. The issuer /NAME has its keys and its token endpoint on host NAME. */
const answer: RequestListener = ({ url = "", headers, socket }, response) => {
  paths.push(url);
  const [, issuerPath] = /^(.*)\/\.well-known/.exec(url) ?? [];
  response.setHeader("connection", "close").setHeader("x-backend", plain(socket.localAddress));
  if (issuerPath === undefined) return void response.end(jwksOf(key));
  if (issuerPath === "/moved") return void response.writeHead(302, { location: urlOf("loopback") }).end();
  const base = `http://${issuerPath ? `${issuerPath.slice(1)}:${socket.localPort}` : headers.host}`;
  const endpoints = { jwks_uri: `${base}/keys`, token_endpoint: `${base}/token`, authorization_endpoint: `${base}/a` };
  response.end(JSON.stringify({ issuer: `http://${headers.host}${issuerPath}`, ...endpoints }));
};

let server: Awaited<ReturnType<typeof listen>>;
let paths: string[];
beforeEach(async () => {
  server = await listen(createServer(answer));
  paths = [];
});

const urlOf = (name: string) => `http://${name}.ext.test:${server.port}`;

function lists(entry: object = {}): m.Manifest {
  const entries = [{ hosts: ["*.ext.test"], ...entry }];
  return m.proxyConfig("postern-system/hosts", { externalHosts: { issuers: entries, backends: entries } });
}

function externalName(name: string, hostname = `${name}.ext.test`, port = server.port): m.Manifest {
  const spec = { type: "ExternalName", externalName: hostname, ports: [{ port: 80, targetPort: port }] };
  return m.manifest("v1", "Service", name, { spec });
}

const externalSite = (name: string) => [externalName(name), site(name, [m.rule("/", name)])];
const guarded = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];
const jwt = (name: string, issuer: string, rest: object = {}) =>
  guarded(name, { jwt: { issuer, audiences: ["api"], ...rest } });
const visit = (name: string) => reach(gateway.port, "/", host(`${name}.test`));

function withToken(name: string, iss: string): Promise<number> {
  const token = signToken(key, { iss, aud: "api", exp: 4_000_000_000 });
  return gateway.status(name, { authorization: `Bearer ${token}` });
}

test("a backend's name is refused at a local address, unless it is listed as such", async () => {
  const objects = ["public", ...LOCAL_NAMES].flatMap(externalSite);
  await gateway.apply([lists(), ...objects]);
  expect(await visit("public")).toBe(PUBLIC);
  for (const name of LOCAL_NAMES) {
    expect(await visit(name), name).toBe(503);
    expect(dns.asked).toContain(`${name}.ext.test`);
  }
  expect([...server.arrivals]).toEqual([PUBLIC]);

  await gateway.apply([lists({ allowLocalAddresses: true }), ...objects]);
  // Envoy's IPv6 sockets cannot connect to an IPv4-mapped address at all.
  for (const name of LOCAL_NAMES.filter((each) => each !== "mapped"))
    await expect.poll(() => visit(name)).toBe(LOCAL[name][1]);
});

test("a name is followed as its answer changes, but never to a local address", async () => {
  dns.records["moving.ext.test"] = [PUBLIC];
  await gateway.apply([lists(), ...externalSite("moving")]);
  expect(await visit("moving")).toBe(PUBLIC);

  dns.records["moving.ext.test"] = ["127.0.0.1"];
  dns.asked.length = 0;
  await expect.poll(() => dns.asked).toContain("moving.ext.test");
  expect(await visit("moving")).toBe(PUBLIC);
  dns.records["moving.ext.test"] = ["::1", "169.254.77.7", "127.0.0.1", "192.0.2.12"];
  await expect.poll(() => visit("moving")).toBe("192.0.2.12");
  expect([...server.arrivals]).toEqual([PUBLIC, "192.0.2.12"]);
});

test("a TCPRoute, an XBackend with TLS and forwardAuth are checked too", async () => {
  const pair = await selfSigned(["public.ext.test", "loopback.ext.test"]);
  const secure = await listen(createSecureServer(pair, answer));
  const objectsFor = (name: string) => [
    lists(),
    externalName(name),
    m.object("TCPRoute", "tcp", {
      parentRefs: [{ name: "main", sectionName: "tcp" }],
      rules: [{ backendRefs: [{ name, port: 80 }] }],
    }),
    m.authority("ca", pair.cert),
    m.experimental("XBackend", name, {
      type: "ExternalHostname",
      port: { number: secure.port },
      externalHostname: { hostname: `${name}.ext.test` },
      tls: {
        mode: "ServerOnly",
        validation: { hostname: `${name}.ext.test`, caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] },
      },
    }),
    site("x", [{ backendRefs: [{ group: "gateway.networking.x-k8s.io", kind: "XBackend", name }] }]),
    ...guarded("auth", { forwardAuth: { url: `${urlOf(name)}/check` } }),
  ];
  const outcomes = async () => [await reach(tcpPort), await visit("x"), await visit("auth")];

  await gateway.apply(objectsFor("public"));
  expect(await outcomes()).toEqual([PUBLIC, PUBLIC, "web"]);
  await gateway.apply(objectsFor("loopback"));
  // A connection that is closed with no answer has the status 0.
  expect(await outcomes()).toEqual([0, 503, 500]);
  expect([...server.arrivals, ...secure.arrivals]).toEqual([PUBLIC, PUBLIC]);
});

test("discovery refuses a local address, a redirect, and an endpoint on a host that is not listed", async () => {
  const issuers = {
    public: urlOf("public"),
    moved: `${urlOf("public")}/moved`,
    unlisted: `${urlOf("public")}/unlisted.test`,
    ...Object.fromEntries(LOCAL_NAMES.map((name) => [name, urlOf(name)])),
  };
  const objects = Object.entries(issuers).flatMap(([name, issuer]) => jwt(name, issuer));
  await gateway.apply([lists(), ...objects]);
  await expect.poll(() => withToken("public", issuers.public)).toBe(200);
  const failures = () =>
    Object.fromEntries(gateway.postern.logs("cannot ask an issuer, and will retry").map((l) => [l.issuer, l.failure]));
  await expect.poll(failures).toEqual({
    [issuers.moved]: "it answers with status 302",
    ...Object.fromEntries(LOCAL_NAMES.map((name) => [urlOf(name), expect.stringContaining("loopback or link-local")])),
  });
  await expect.poll(() => gateway.postern.output.stdout).toContain("may not use host unlisted.test");
  for (const [name, issuer] of Object.entries(issuers).slice(1)) expect(await withToken(name, issuer), name).toBe(500);
  expect([...server.arrivals]).toEqual([PUBLIC]);
  expect(dns.asked).not.toContain("unlisted.test");

  await gateway.apply([lists({ allowLocalAddresses: true }), ...objects]);
  await expect.poll(() => withToken("link", urlOf("link"))).toBe(200);
});

test("keys and tokens are not fetched from a local address, whoever names it", async () => {
  const viaBackend = (name: string) => [
    externalName(name),
    ...jwt(`via-${name}`, "id", { jwksURL: "http://unlisted.test/keys", backendRef: { name, port: 80 } }),
  ];
  const named = `${urlOf("public")}/loopback.ext.test`;
  const login = (name: string, issuer: string) =>
    guarded(name, { oidc: { issuer, clientID: "app", clientSecretRef: { name: "client" }, allowAnyAccount: true } });
  await gateway.apply([
    lists(),
    ...["public", "loopback"].flatMap(viaBackend),
    ...jwt("direct", "id", { jwksURL: `${urlOf("link")}/keys` }),
    ...jwt("discovered", named),
    m.opaqueSecret("client", { "client-secret": "secret" }),
    ...login("login-public", urlOf("public")),
    ...login("login-loopback", named),
  ]);
  await expect.poll(() => withToken("via-public", "id")).toBe(200);

  /** Comes back from the provider with a code, which the proxy then takes to the token endpoint. */
  async function finishLogin(name: string): Promise<void> {
    await expect.poll(() => gateway.status(name)).toBe(302);
    const { headers } = await gateway.get(name);
    const state = new URL(headers.location!).searchParams.get("state");
    const cookie = headers["set-cookie"]!.map((each) => each.split(";")[0]).join("; ");
    await gateway.get(`${name}/oauth2/callback?code=1&state=${state}`, { cookie });
  }
  await finishLogin("login-loopback");
  expect(paths).not.toContain("/token");
  await finishLogin("login-public");
  expect(paths).toContain("/token");

  const refused = [withToken("via-loopback", "id"), withToken("direct", "id"), withToken("discovered", named)];
  expect(await Promise.all(refused)).toEqual([500, 500, 500]);
  expect([...server.arrivals]).toEqual([PUBLIC]);
  expect(dns.asked).not.toContain("unlisted.test");
});

test("writing the first list fails no request to a host that is on it", async () => {
  const objects = externalSite("public");
  await gateway.apply(objects);
  await expect.poll(() => visit("public")).toBe(PUBLIC);
  const traffic = load(gateway.port, host("public.test"), 5);
  await gateway.apply([lists(), ...objects]);
  const sent = traffic.sent();
  await expect.poll(traffic.sent).toBeGreaterThan(sent + 8);
  expect([...(await traffic.stop())]).toEqual([PUBLIC]);
});

test("a WebSocket to a listed host outlasts a change of the lists", async () => {
  const echo = await forThisTest(startBackend("echo", PUBLIC));
  const objects = [externalName("echo", "public.ext.test", echo.port), site("echo", [m.rule("/", "echo")])];
  await gateway.apply([lists(), ...objects]);
  const socket = await openSocket(gateway.port, "/", { host: "echo.test" });
  onTestFinished(socket.close);
  await gateway.apply([lists({ hosts: ["public.ext.test"] }), ...objects, ...externalSite("public")]);
  expect(await socket.echoes()).toBe(true);
});

test("in a cluster, a listed issuer works over HTTPS without the flag, and check --cluster knows the lists", async () => {
  const [api, port, pair] = await Promise.all([
    forThisTest(startApiServer({ crds: "standard" })),
    freePort(),
    selfSigned("public.ext.test"),
  ]);
  const secure = await listen(
    createSecureServer(pair, ({ url }, response) =>
      response.end(url === "/keys" ? jwksOf(key) : JSON.stringify({ issuer, jwks_uri: `${issuer}/keys` })),
    ),
  );
  const issuer = `https://public.ext.test:${secure.port}`;
  await api.kubectl(["apply", "--server-side", "--filename=deploy/chart/crds"]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply([
    m.namespace("postern-system"),
    m.proxyConfig("postern-system/hosts", { externalHosts: { issuers: [{ hosts: ["public.ext.test"] }] } }),
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("web", gateway.web),
    ...jwt("api", issuer),
  ]);
  await expect(api.apply([m.proxyConfig("postern-system/typo", { locked: ["replica"] })])).rejects.toThrow("locked");

  const folder = mkdtempSync(join(tmpdir(), "postern-roots-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "roots.pem"), pair.cert);
  const env = {
    KUBECONFIG: api.kubeconfig,
    NODE_EXTRA_CA_CERTS: join(folder, "roots.pem"),
    NODE_OPTIONS: `--import=${ROOT}test/support/public-root.mjs`,
  };
  const serve = await forThisTest(startPostern(["serve", "--proxies=process"], { env, command: dns.command }));
  const token = signToken(key, { iss: issuer, aud: "api", exp: 4_000_000_000 });
  const headers = { host: "api.test", authorization: `Bearer ${token}` };
  await expect.poll(() => reach(port, "/", { headers })).toBe("web");

  const check = (objects: m.Manifest[]) =>
    postern(["check", "--cluster", "-", `--admin=${serve.adminPort}`], { stdin: toYaml(objects) });
  expect(await check(jwt("other", issuer))).toMatchObject({ code: 0 });
  const refused = await check([...jwt("other", "https://unlisted.test"), ...externalSite("public")]);
  expect(refused.stdout).toContain("may not use host unlisted.test");
  expect(refused.stdout).toContain("externalHosts.backends");
});
