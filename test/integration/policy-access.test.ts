// Access rules and rate limits, through Envoy. Clients differ by their loopback address.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { openSocket, send } from "../support/traffic.ts";

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(() => gateway.stop());

const from = (last: number) => ({ localAddress: `127.0.0.${last}` });
const USERS = m.opaqueSecret("users", { auth: `${htpasswd("ann", "one")}\n${htpasswd("bob", "two")}` });
const BASIC = { basicAuth: { secretRef: { name: "users" }, realm: "Staff", identityHeader: "X-User" } };
const ANN = basic("ann", "one");
const keys = (name: string, lines: string) => m.opaqueSecret(name, { "api-keys": lines });

async function statuses(count: number, ...request: Parameters<PolicyGateway["get"]>) {
  const all = [];
  while (all.length < count) all.push(await gateway.status(...request));
  return all;
}

test("IP lists go by the connection, whatever the client says of itself", async () => {
  await gateway.apply([
    site("a"),
    m.trafficPolicy("a", "HTTPRoute/a", { ip: { allow: ["127.0.0.8/29", "2001:db8::/32"], deny: ["127.0.0.9"] } }),
  ]);
  expect(await gateway.status("a", {}, from(8))).toBe(200);
  expect(await gateway.status("a", {}, from(9))).toBe(403);
  for (const name of ["x-forwarded-for", "x-real-ip", "x-postern-client", "x-envoy-external-address"])
    expect(await gateway.status("a", { [name]: "127.0.0.8" }), name).toBe(403);
});

test("behind a load balancer, an IPv4 client in IPv6's form is listed and counted as itself", async () => {
  const port = await freePort();
  await gateway.apply([
    m.proxyConfig("hops", { clientAddress: { trustedHops: 1 } }),
    m.gateway("behind", [m.http(port)], { infrastructure: m.parametersRef("hops") }),
    site("a", undefined, { parentRefs: [{ name: "behind" }] }),
    m.trafficPolicy("p", "HTTPRoute/a", {
      ip: { deny: ["198.51.100.0/24"] },
      rateLimits: [{ requests: 1, per: "Hour" }],
    }),
  ]);
  const statusOf = async (client: string) =>
    (await send(port, "/", { headers: { host: "a.test", "x-forwarded-for": client } })).status;
  await expect.poll(() => statusOf("::ffff:198.51.100.7")).toBe(403);
  const seen = [];
  for (const client of ["::ffff:10.0.0.1", "::ffff:10.0.0.2", "::ffff:10.0.0.1", "2001:db8::1", "2001:db8::2"])
    seen.push(await statusOf(client));
  expect(seen).toEqual([200, 200, 429, 200, 429]);
});

test("a trusted proxy that is named in IPv6's form is not taken for the client", async () => {
  const port = await freePort();
  await gateway.apply([
    m.proxyConfig("ranges", { clientAddress: { trustedRanges: ["127.0.0.1", "10.0.0.0/24"] } }),
    m.gateway("chained", [m.http(port)], { infrastructure: m.parametersRef("ranges") }),
    site("a", undefined, { parentRefs: [{ name: "chained" }] }),
    m.trafficPolicy("p", "HTTPRoute/a", { ip: { allow: ["10.0.0.0/8"] } }),
  ]);
  const statusOf = async (client: string) =>
    (await send(port, "/", { headers: { host: "a.test", "x-forwarded-for": `${client}, ::ffff:10.0.0.5` } })).status;
  await expect.poll(() => statusOf("10.1.0.1")).toBe(200);
  expect(await statusOf("198.51.100.7")).toBe(403);
});

describe("basic auth and API keys", () => {
  beforeAll(() =>
    gateway.apply([
      USERS,
      keys("keys", "# Ours\r\nci: k:1\r\n\r\ncron:k2\r\n"),
      site("basic"),
      site("keys"),
      m.trafficPolicy("basic", "HTTPRoute/basic", BASIC),
      m.trafficPolicy("keys", "HTTPRoute/keys", {
        apiKeys: { secretRef: { name: "keys" }, identityHeader: "X-Client" },
      }),
    ]),
  );

  test("a user gets in, and the backend learns who it is and not the password", async () => {
    const { seen } = await gateway.get("basic", { ...ANN, "x-user": "root" });
    expect(seen?.headers["x-user"]).toBe("ann");
    expect(Object.keys(seen!.headers).filter((name) => /^(authorization|x-postern|x-envoy-auth)/.test(name))).toEqual(
      [],
    );
  });

  test("anyone else is asked for a password", async () => {
    expect(await gateway.get("basic", { "x-user": "ann" })).toMatchObject({
      status: 401,
      headers: { "www-authenticate": 'Basic realm="Staff"' },
    });
    const { status, headers } = await gateway.get("basic", basic("ann", "two"));
    expect([status, Object.keys(headers).filter((name) => name.startsWith("x-"))]).toEqual([401, []]);
  });

  test("a key gets in, and goes no further", async () => {
    const { seen } = await gateway.get("keys", { "x-api-key": "k:1", "x-client": "cron" });
    expect([seen?.headers["x-client"], seen?.headers["x-api-key"]]).toEqual(["ci", undefined]);
    expect(await gateway.status("keys", { "x-api-key": "k3" })).toBe(401);
    expect(await gateway.status("keys")).toBe(401);
  });

  test("no method or header turns a refusal into consent", async () => {
    const grpc = await gateway.get("basic", { "content-type": "application/grpc" }, { method: "POST" });
    expect([grpc.backend, grpc.headers["grpc-status"]]).toEqual([undefined, "16"]);
    for (const method of ["HEAD", "OPTIONS", "PUT"]) expect(await gateway.status("basic", {}, { method })).toBe(401);
    expect(await gateway.status("basic", { connection: "upgrade", upgrade: "websocket" })).toBe(401);
    expect(
      await gateway.status("basic", {
        "x-envoy-upstream-rq-timeout-alt-response": "1",
        "x-envoy-upstream-rq-timeout-ms": "1",
      }),
    ).toBe(401);
  });

  test("a body and a WebSocket pass once the check has", async () => {
    expect(await gateway.status("basic", ANN, { method: "POST" }, "x".repeat(1_000_000))).toBe(200);
    const socket = await openSocket(gateway.port, "/", { host: "basic.test", ...ANN });
    expect(await socket.echoes()).toBe(true);
    socket.close();
  });
});

describe("forward auth", () => {
  let asked: { url?: string; headers: IncomingHttpHeaders };
  // As oauth2-proxy's /oauth2/auth does, it answers 202 or 401.
  const server = createServer(({ url, headers }, response) => {
    asked = { url, headers };
    if (headers.cookie === "s=ann")
      response.writeHead(202, { "x-user": "ann", "set-cookie": ["s=new", "t=new"] }).end();
    else if (headers.cookie === "s=nameless") response.writeHead(200).end();
    else if (headers.cookie === "s=banned") response.writeHead(403).end("no");
    else if (headers.cookie === "s=crash") response.destroy();
    else response.writeHead(401).end();
  });
  afterAll(() => server.close().closeAllConnections());

  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const forwardAuth = {
      backendRef: { name: "auth", port: 80 },
      path: "/oauth2/auth?g=1",
      identityHeaders: ["X-User"],
    };
    await gateway.apply([
      ...m.backedService("auth", server.address() as AddressInfo),
      site("login"),
      site("api"),
      m.trafficPolicy("login", "HTTPRoute/login", {
        forwardAuth: { ...forwardAuth, signInURL: "https://id.test/start?a=%20" },
      }),
      m.trafficPolicy("api", "HTTPRoute/api", { forwardAuth }),
    ]);
  });

  test("a 202 lets the request in, with the server's identity and cookies", async () => {
    const spoofed = { "x-user": "root", "x-original-url": "http://other/", "x-forwarded-for": "10.0.0.1" };
    const { seen, headers } = await gateway.get("login/a?b=c", { cookie: "s=ann", ...spoofed }, { method: "DELETE" });
    expect([seen?.headers["x-user"], headers["set-cookie"]]).toEqual(["ann", ["s=new", "t=new"]]);
    expect(asked).toMatchObject({
      url: "/oauth2/auth?g=1",
      headers: {
        "x-original-url": "http://login.test/a?b=c",
        "x-forwarded-method": "DELETE",
        "x-forwarded-for": "127.0.0.1",
      },
    });
    expect(asked.headers["x-user"]).toBeUndefined();
  });

  test("an identity that the server does not give is not the client's to give", async () => {
    const { status, seen } = await gateway.get("login", { cookie: "s=nameless", "x-user": "root" });
    expect([status, seen?.headers["x-user"]]).toEqual([200, undefined]);
  });

  test("a 401 leads to the sign-in, and then back", async () => {
    expect(await gateway.get("login/a%20b?c=d&e=f")).toMatchObject({
      status: 302,
      headers: { location: `https://id.test/start?a=%20&rd=${encodeURIComponent("http://login.test/a%20b?c=d&e=f")}` },
    });
    expect(await gateway.status("api")).toBe(401);
  });

  test("a refusal is passed on, and a failure keeps the request out", async () => {
    expect(await gateway.get("login", { cookie: "s=banned" })).toMatchObject({ status: 403, body: "no" });
    expect(await gateway.status("login", { cookie: "s=crash" })).toBe(500);
  });
});

describe("rate limits", () => {
  const perHour = (requests: number, header?: string) => ({ rateLimits: [{ requests, per: "Hour", header }] });

  test("count each address by itself, and say when to come back", async () => {
    await gateway.apply([site("a"), m.trafficPolicy("by-address", "HTTPRoute/a", perHour(2))]);
    expect(await statuses(3, "a")).toEqual([200, 200, 429]);
    expect(await gateway.get("a", { "x-forwarded-for": "10.1.1.1" })).toMatchObject({
      status: 429,
      headers: { "retry-after": expect.stringMatching(/^\d+$/) },
    });
    expect(await statuses(3, "a", {}, from(2))).toEqual([200, 200, 429]);
  });

  test("count by a header, and by address where it is left out", async () => {
    await gateway.apply([site("a"), m.trafficPolicy("by-header", "HTTPRoute/a", perHour(1, "X-Tenant"))]);
    for (const headers of [{ "x-tenant": "a" }, { "x-tenant": "b" }, {}])
      expect(await statuses(2, "a", headers)).toEqual([200, 429]);
    expect(await gateway.status("a", { "x-tenant": "" })).toBe(429);
    expect(await gateway.status("a", {}, from(2))).toBe(200);
  });

  test("tell long values apart, wherever they differ", async () => {
    await gateway.apply([site("a"), m.trafficPolicy("by-long", "HTTPRoute/a", perHour(1, "X-Tenant"))]);
    for (const middle of ["ab", "ba"])
      expect(await statuses(2, "a", { "x-tenant": ["x".repeat(5000), "x".repeat(5000)].join(middle) })).toEqual([
        200, 429,
      ]);
  });

  test("count by the identity that an access rule found, and not by one that is claimed", async () => {
    await gateway.apply([
      USERS,
      site("a"),
      m.trafficPolicy("by-user", "HTTPRoute/a", { ...BASIC, ...perHour(1, "X-User") }),
    ]);
    expect(await gateway.status("a", ANN)).toBe(200);
    expect(await gateway.status("a", { ...ANN, "x-user": "someone" })).toBe(429);
    expect(await gateway.status("a", basic("bob", "two"))).toBe(200);
  });

  test("keep their count when routes and other policies change", async () => {
    const limited = [site("a"), m.trafficPolicy("kept", "HTTPRoute/a", perHour(1))];
    await gateway.apply([...limited, site("b"), m.trafficPolicy("other", "HTTPRoute/b", perHour(1))]);
    expect(await statuses(2, "a")).toEqual([200, 429]);
    await gateway.apply([
      ...limited,
      site("b"),
      site("c"),
      m.trafficPolicy("other", ["HTTPRoute/b", "HTTPRoute/c"], perHour(5)),
    ]);
    expect(await gateway.status("a")).toBe(429);
  });
});

describe("rules at two levels", () => {
  const exemptPaths = ["/version", "/.well-known/acme-challenge"];
  const tenant = (name: string, spec: object) => [
    ...m.backedService(`${name}/web`, gateway.web),
    site(`${name}/${name}`, undefined, { parentRefs: [{ name: "main", namespace: "default" }] }),
    m.trafficPolicy(`${name}/own`, `HTTPRoute/${name}`, spec),
  ];

  test("add up, even when they are of one kind", async () => {
    await gateway.apply([
      keys("outer", "a:outer"),
      keys("inner", "a:inner"),
      site("a", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]),
      m.trafficPolicy("wide", "Gateway/main", {
        ip: { allow: ["127.0.0.0/30"] },
        apiKeys: { secretRef: { name: "outer" } },
        exemptPaths,
      }),
      m.trafficPolicy("narrow", "HTTPRoute/a/admin", {
        ip: { allow: ["127.0.0.2", "127.0.0.5"] },
        apiKeys: { secretRef: { name: "inner" }, header: "X-Admin" },
      }),
    ]);
    const both = { "x-api-key": "outer", "x-admin": "inner" };
    expect(await gateway.status("a/admin", both, from(2))).toBe(200);
    expect(await gateway.status("a/admin", both, from(1))).toBe(403);
    expect(await gateway.status("a/admin", both, from(5))).toBe(403);
    expect(await gateway.status("a/admin", { "x-admin": "inner" }, from(2))).toBe(401);
    expect(await gateway.status("a/admin", { "x-api-key": "outer" }, from(2))).toBe(401);
    expect(await gateway.status("a/", { "x-api-key": "outer" })).toBe(200);
  });

  test("a route skips the Gateway's only with its owner's leave, and then passes on no identity", async () => {
    await gateway.apply([
      USERS,
      m.trafficPolicy("wide", "Gateway/main", { ...BASIC, exemptPaths, exemptNamespaces: ["public", "office"] }),
      ...tenant("public", { skipInheritedAccess: true }),
      ...tenant("office", { skipInheritedAccess: true, ip: { allow: ["127.0.0.2"] } }),
      ...tenant("sly", {
        skipInheritedAccess: true,
        exemptPaths: ["/"],
        exemptNamespaces: ["sly"],
        ip: { allow: ["0.0.0.0/0"] },
      }),
    ]);
    const { status, seen } = await gateway.get("public", { "x-user": "root" });
    expect([status, seen?.headers["x-user"]]).toEqual([200, undefined]);
    expect([await gateway.status("office", {}, from(2)), await gateway.status("office", ANN)]).toEqual([200, 403]);
    expect(await gateway.status("sly")).toBe(401);
    expect(await gateway.status("sly", ANN)).toBe(200);
  });

  test("an exempt path is open, and is no way to any other", async () => {
    await gateway.apply([USERS, site("a"), m.trafficPolicy("wide", "Gateway/main/http", { ...BASIC, exemptPaths })]);
    const acme = "a/.well-known/acme-challenge";
    const { status, seen } = await gateway.get(`${acme}/to-k_en?a=%2F`, { "x-user": "root" });
    expect([status, seen?.headers["x-user"]]).toEqual([200, undefined]);
    for (const rest of [
      "x",
      "/../../admin",
      "/..%2F..%2Fadmin",
      "/..;/..;/admin",
      "/%2e%2e/%2e%2e/admin",
      "/..%5Cadmin",
      "/%252e%252e/admin",
      "/.%252E/admin",
      "/%c0%ae%c0%ae/admin",
    ])
      expect(await gateway.status(acme + rest), rest).toBe(401);
    for (const rest of ["/a%20b", "/caf%C3%A9.png", "/logo@2x.png", "/a%2Fb;c", "/a..b"])
      expect(await gateway.status(acme + rest), rest).toBe(200);
    expect(await gateway.status("unknown")).toBe(401);
  });

  test("an exempt path is closed where a rewrite would make it look like another", async () => {
    const rewriting = (match: object, path: object) => ({
      ...m.rule("/", "web", { filters: [{ type: "URLRewrite", urlRewrite: { path } }] }),
      matches: [match],
    });
    const [toRoot, toAdmin] = [
      { type: "ReplacePrefixMatch", replacePrefixMatch: "/" },
      { type: "ReplaceFullPath", replaceFullPath: "/admin" },
    ];
    await gateway.apply([
      USERS,
      m.trafficPolicy("wide", "Gateway/main", { ...BASIC, exemptPaths: ["/version", "/api/health"] }),
      site("kept", [rewriting(m.prefix("/api"), toRoot)]),
      site("exact", [rewriting({ path: { type: "Exact", value: "/api/health" } }, toAdmin)]),
      site("cut", [rewriting(m.prefix("/api/health"), toRoot)]),
      site("full", [rewriting(m.prefix("/"), toAdmin)]),
      site("pattern"),
      m.trafficPolicy("p", "HTTPRoute/pattern", { rewrite: { pattern: "^/api/[^/]+(.*)", replacement: "/$1" } }),
    ]);
    expect((await gateway.get("kept/api/health/admin")).seen?.url).toBe("/health/admin");
    expect(await gateway.status("exact/api/health")).toBe(200);
    for (const name of ["cut", "full", "pattern"]) {
      const path = `${name}/api/health/admin`;
      expect([await gateway.status(path, { "x-postern-rewritten": "0" }), await gateway.status(path, ANN)]).toEqual([
        401, 200,
      ]);
    }
  });

  test("a tenant's server of error pages gets no request that the Gateway refused", async () => {
    await gateway.apply([
      m.trafficPolicy("wide", "Gateway/main", { ip: { allow: ["127.0.0.2"] }, exemptPaths }),
      ...tenant("sly", {
        respond: { statusCode: 403 },
        errorPages: [{ codes: [403], backendRef: { name: "web", port: 80 }, path: "/page" }],
      }),
    ]);
    expect((await gateway.get("sly", {}, from(2))).body).toContain("/page");
    expect(await gateway.get("sly")).toMatchObject({ status: 403, body: expect.not.stringContaining("/page") });
  });

  test("a login's own paths are under the listener's rules too", async () => {
    const at = "http://id.test";
    const urls = { authorizationURL: `${at}/a`, tokenURL: `${at}/t`, jwksURL: `${at}/k` };
    await gateway.apply([
      m.trafficPolicy("wide", "Gateway/main/http", { ip: { allow: ["127.0.0.2"] }, exemptPaths }),
      m.opaqueSecret("team/login", { "client-secret": "s" }),
      ...tenant("team", {
        oidc: {
          issuer: at,
          clientID: "c",
          allowAnyAccount: true,
          clientSecretRef: { name: "login" },
          ...urls,
          backendRef: { name: "web", port: 80 },
        },
      }),
    ]);
    const logout = "team/oauth2/logout";
    expect([await gateway.status(logout), await gateway.status(logout, {}, from(2))]).toEqual([403, 302]);
  });

  test("a rule's identity header is not taken from the client on its route's other rules", async () => {
    await gateway.apply([
      USERS,
      site("a", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]),
      m.trafficPolicy("admin", "HTTPRoute/a/admin", BASIC),
    ]);
    const userAt = async (path: string) =>
      (await gateway.get(path, { ...ANN, "x-user": "root" })).seen!.headers["x-user"];
    expect([await userAt("a/admin"), await userAt("a/Admin")]).toEqual(["ann", undefined]);
  });
});

test("no spelling of a path gets around the rule that protects it", async () => {
  await gateway.apply([
    USERS,
    site("a", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]),
    site("open"),
    m.trafficPolicy("a", "HTTPRoute/a/admin", BASIC),
  ]);
  for (const path of [
    "//admin",
    "/x/../admin",
    "/%61dmin",
    "/x/%2e%2e/admin",
    "/admin/",
    "/x/..;/admin",
    "/x\\..\\admin",
  ])
    expect(await gateway.status(`a${path}`), path).toBe(401);
  for (const path of ["/admin%2Fx", "/x/..%2Fadmin", "/admin;x", "/;x/admin", "/admin%5cx"]) {
    expect(await gateway.status(`a${path}`), path).toBe(path.includes("..") ? 400 : 401);
    expect(await gateway.status(`open${path}`), path).toBe(200);
  }
  expect(await gateway.status("a/?q=a;b%2F")).toBe(200);
});

test("a broken access rule closes its targets and nothing else, and a revoked key is refused at once", async () => {
  const sites = [site("a", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]), site("b")];
  const policy = m.trafficPolicy("a", "HTTPRoute/a/admin", { apiKeys: { secretRef: { name: "keys" } } });
  const admin = () => gateway.status("a/admin", { "x-api-key": "old" });
  await gateway.apply([...sites, policy]);
  expect([await admin(), await gateway.status("a"), await gateway.status("b")]).toEqual([500, 200, 200]);
  await gateway.apply([...sites, policy, keys("keys", "a:old")]);
  expect(await admin()).toBe(200);
  await gateway.apply([...sites, policy, keys("keys", "a:new")]);
  expect(await admin()).toBe(401);
});

test("a broken access rule still keeps a claimed identity and a password from the paths that it leaves open", async () => {
  await gateway.apply([site("a"), m.trafficPolicy("a", "HTTPRoute/a", { ...BASIC, exemptPaths: ["/open"] })]);
  const { status, seen } = await gateway.get("a/open", { ...ANN, "x-user": "root" });
  expect([status, seen?.headers["x-user"], seen?.headers.authorization]).toEqual([200, undefined, undefined]);
});

test("a limit by header counts the identity from another policy on its target", async () => {
  const limit = { rateLimits: [{ requests: 1, per: "Day", header: "X-User" }] };
  await gateway.apply([
    USERS,
    site("a"),
    m.trafficPolicy("a-limit", "HTTPRoute/a", limit),
    m.trafficPolicy("b-users", "HTTPRoute/a", BASIC),
  ]);
  expect([
    await gateway.status("a", { ...ANN, "x-user": "1" }),
    await gateway.status("a", { ...ANN, "x-user": "2" }),
  ]).toEqual([200, 429]);
});

test("a fixed refusal has no way around it either, and another tenant's hostless route takes no path away", async () => {
  await gateway.apply([
    site("a", [m.rule("/", "web"), { name: "admin", matches: [m.prefix("/admin")] }]),
    m.trafficPolicy("a", "HTTPRoute/a/admin", { respond: { statusCode: 403 } }),
    site("open", [m.rule("/app", "web")]),
    ...m.backedService("team/web", gateway.web),
    m.route("team/all", [m.rule("/team", "web"), m.rule("/team/admin", "web", { name: "admin" })], {
      parentRefs: [{ name: "main", namespace: "default" }],
    }),
    m.trafficPolicy("team/all", "HTTPRoute/all/admin", { ip: { allow: ["10.0.0.0/8"] } }),
  ]);
  expect([await gateway.status("a/admin"), await gateway.status("a/admin;x")]).toEqual([403, 400]);
  expect([await gateway.status("open/app/g%2Fr"), await gateway.status("open/team/admin%2Fx")]).toEqual([200, 403]);
});

test("a Gateway's rule holds for gRPC, redirects and ExternalAuth, and lets CORS answer a preflight", async () => {
  const filtered = (path: string, filter: object) => m.rule(path, "web", { filters: [filter] });
  await gateway.apply([
    site("a", [
      filtered("/cors", { type: "CORS", cors: { allowOrigins: ["*"] } }),
      filtered("/auth", {
        type: "ExternalAuth",
        externalAuth: { protocol: "HTTP", backendRef: { name: "web", port: 80 }, http: {} },
      }),
      {
        matches: [m.prefix("/moved")],
        filters: [{ type: "RequestRedirect", requestRedirect: { hostname: "b.test" } }],
      },
    ]),
    m.object("GRPCRoute", "calls", {
      parentRefs: [{ name: "main" }],
      hostnames: ["a.test"],
      rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
    }),
    m.trafficPolicy("wide", "Gateway/main", { ip: { allow: ["127.0.0.2"] }, exemptPaths: ["/version"] }),
  ]);
  const all = (last: number) =>
    Promise.all(["cors", "auth", "moved"].map((path) => gateway.status(`a/${path}`, {}, from(last))));
  expect([await all(1), await all(2)]).toEqual([
    [403, 403, 403],
    [200, 200, 302],
  ]);
  const call = await gateway.get("a/p.S/Get", { "content-type": "application/grpc" }, { method: "POST" });
  expect(call.headers["grpc-status"]).toBe("7");
  const options = (headers: object) =>
    gateway.status("a/cors", { origin: "https://o.test", ...headers }, { method: "OPTIONS" });
  expect([await options({ "access-control-request-method": "GET" }), await options({})]).toEqual([200, 403]);
});
