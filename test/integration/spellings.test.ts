import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compare } from "../spellings/compare.ts";
import { TENANT_MATCHES, tenants } from "../support/large-hosts.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { postern } from "../support/postern.ts";
import { startShardedPolicyGateway } from "../support/shards.ts";

const USERS = m.opaqueSecret("users", { auth: htpasswd("ann", "secret") });
const BASIC = { basicAuth: { secretRef: { name: "users" } } };
const ANN = basic("ann", "secret");

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(() => gateway.stop());

const path = (type: string, value: string) => ({ path: { type, value } });
const matching = (match: object, rest: object = {}) => ({ ...m.rule("/", "web"), matches: [match], ...rest });

/** A host on which one match takes a password, and `/` is open. */
const partlyProtected = (name: string, match: object, policy: object = BASIC) => [
  site(name, [matching(match, { name: "protected" }), m.rule("/", "web")]),
  m.trafficPolicy(name, `HTTPRoute/${name}/protected`, policy),
];

describe("beside an open /", () => {
  beforeAll(() =>
    gateway.apply([
      USERS,
      ...partlyProtected("prefix", m.prefix("/admin")),
      ...partlyProtected("exact", path("Exact", "/a@b/caf%C3%A9")),
      ...partlyProtected("pattern", path("RegularExpression", String.raw`^/users/\d+:delete$|.*\.php`)),
      ...partlyProtected("query", { queryParams: [{ name: "as", value: "the%20boss" }] }),
      ...partlyProtected("method", { ...m.prefix("/admin"), method: "GET" }),
      ...partlyProtected("header", { headers: [{ name: "x-mode", value: "debug" }] }),
      ...partlyProtected("limit", m.prefix("/login"), { rateLimits: [{ requests: 1, per: "Hour" }] }),
      ...partlyProtected("large", path("RegularExpression", "/x/{990}")),
    ]),
  );

  test.each([
    [
      "prefix",
      [
        "/Admin",
        "//admin",
        "///admin/x",
        "/admin;x",
        "/admin%2Fx",
        "/admin%5cx",
        "/;x/admin",
        "/%2561dmin",
        "/admin%20",
        "/admin%3Fx",
      ],
    ],
    [
      "exact",
      [
        "/a@b/caf%c3%a9",
        "/a%40b/caf%C3%A9",
        "/a@b/CAF%C3%89",
        "/a@b/caf%C3%A9/",
        "/a@b;v=1/caf%C3%A9",
        "/a@b//caf%C3%A9",
      ],
    ],
    ["pattern", ["/users/12%3Adelete", "/Users/12:delete/", "/users%2F12:delete", "/a/b.PHP", "/b.php;x?y"]],
    [
      "query",
      [
        "/?%61s=the%20boss",
        "/?as=the+boss",
        "/?as=me&as=the%20boss",
        "/?a=b;as=the%20boss",
        "/?as[]=the+boss",
        "/?+as=the+boss",
      ],
    ],
  ])("other spellings of the %s match need its password, and are forwarded as they were sent", async (host, urls) => {
    for (const url of urls) {
      expect(await gateway.status(host + url), url).toBe(401);
      const { seen } = await gateway.get(host + url, ANN);
      expect([seen?.url, seen?.headers.authorization]).toEqual([url, undefined]);
    }
  });

  test.each([
    [
      "prefix",
      [
        "/api/v4/projects/a%2Fb",
        "/administrator",
        "/x/admin",
        "/shop;jsessionid=1",
        "/x/..%2Fshop",
        "/?/admin",
        "//x/y",
        "/x//admin",
      ],
    ],
    ["exact", ["/a@b", "/a@b/caf%C3%A9/x", "/a@b/th%c3%a9"]],
    ["pattern", ["/users/x%2F12:delete", "/a%2Fb", "/?file=a.php"]],
    ["query", ["/?as=me", "/?alias=the%20boss", "/?q=as%3Dthe%20boss"]],
  ])("what no decoding brings under the %s match is served as it was sent", async (host, urls) => {
    for (const url of urls) expect((await gateway.get(host + url)).seen?.url).toBe(url);
  });

  test.each([
    "/x/..%2Fadmin",
    "/x%5C..%5CAdmin/y",
    "/x/%252e%252e/admin",
    "/x/..%3B/admin",
    "//x/admin",
    "/\\x/Admin/y",
  ])("%s, whose hidden .. or host could lead to the protected path, gets 400", async (url) =>
    expect(await gateway.status(`prefix${url}`, ANN)).toBe(400),
  );

  test("HEAD and an overridden POST count as the protected GET", async () => {
    const ask = (method: string, url: string, headers = {}) => gateway.status(`method${url}`, headers, { method });
    expect([await ask("HEAD", "/admin"), await ask("HEAD", "/admin", ANN), await ask("HEAD", "/")]).toEqual([
      401, 200, 200,
    ]);
    expect(await ask("POST", "/admin", { "x-http-method-override": "get" })).toBe(401);
    expect([await ask("POST", "/admin?_method=GET"), await ask("POST", "/admin")]).toEqual([401, 200]);
  });

  test("a protected header's value counts in any case, and in a list", async () => {
    const statuses = ["Debug", "a, debug", "debugger"].map((value) => gateway.status("header", { "x-mode": value }));
    expect(await Promise.all(statuses)).toEqual([401, 401, 200]);
  });

  test("other spellings draw on the same rate limit", async () => {
    expect(await gateway.status("limit/login;x")).toBe(200);
    for (const url of ["/login", "/login%2Fx", "/LOGIN"]) expect(await gateway.status(`limit${url}`)).toBe(429);
    expect(await gateway.status("limit/shop")).toBe(200);
  });

  test("explain says whose checks apply, and why", async () => {
    const url = `http://prefix.test:${gateway.port}/Admin`;
    const { stdout } = await postern(["explain", url, `--admin=${gateway.postern.adminPort}`]);
    expect(stdout).toMatch(/as one for HTTPRoute default\/prefix, rule protected[^]*Result +401/);
  });
});

test("an open rule ahead of a protected / takes only what a backend reads as its own", async () => {
  const open = [
    { ...m.prefix("/tenant"), headers: [{ name: "x-tenant", value: "de-mo" }] },
    { ...m.prefix("/view"), queryParams: [{ name: "v", value: "public" }] },
    path("RegularExpression", "/projects/.*"),
    path("RegularExpression", "/files/[^/]+"),
  ];
  await gateway.apply([
    USERS,
    site("a", [...open.map((each) => matching(each)), m.rule("/", "web", { name: "rest" })]),
    m.trafficPolicy("a", "HTTPRoute/a/rest", BASIC),
  ]);
  const withLines = (...lines: string[]) => gateway.status("a/tenant", { "x-tenant": lines });
  expect([await withLines("de-mo"), await withLines("de-mo", "de-mo")]).toEqual([200, 200]);
  for (const other of ["prod", "de", "de-mos"]) expect(await withLines(other, "de-mo"), other).toBe(401);
  for (const url of ["/view?v=public", "/projects/a%2Fb;x", "/files/a%20b"])
    expect(await gateway.status(`a${url}`), url).toBe(200);
  for (const url of ["/view?v=public&v[]=all", "/files/a%2Fb"]) expect(await gateway.status(`a${url}`), url).toBe(401);
});

test("a rewrite is no way to a protected path of the same backend", async () => {
  const rewriting = (prefix: string, replacePrefixMatch: string, backend = "web") =>
    m.rule(prefix, backend, {
      filters: [{ type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch } } }],
    });
  const rules = [rewriting("/v1", "/"), rewriting("/assets", "/admin/static"), rewriting("/blog", "/", "blog")];
  await gateway.apply([
    USERS,
    ...m.backedService("blog", gateway.web),
    site("a", [m.rule("/admin", "web", { name: "admin" }), ...rules]),
    m.trafficPolicy("a", "HTTPRoute/a/admin", BASIC),
  ]);
  const statuses = (...urls: string[]) => Promise.all(urls.map((url) => gateway.status(`a${url}`)));
  expect(await statuses("/v1/admin", "/v1/Admin;x", "/assets/..%2Fsecret")).toEqual([401, 401, 400]);
  expect(await statuses("/v1/shop", "/assets/app.js", "/blog/admin")).toEqual([200, 200, 200]);
  expect((await gateway.get("a/v1/admin/x", ANN)).seen?.url).toBe("/admin/x");
});

test.each([
  ["/(admin|ops/.*", 500],
  ["/admin(?!/public)/.+", 200],
  ["/x|/admin(", 500],
])(
  "a protected rule with the bad pattern %s keeps its requests from the open /, and /shop gets %i",
  async (value, status) => {
    await gateway.apply([USERS, ...partlyProtected("a", path("RegularExpression", value)), site("b")]);
    const statuses = ["a/admin/x", "a/shop", "b/admin/x"].map((url) => gateway.status(url, ANN));
    expect(await Promise.all(statuses)).toEqual([500, status, 200]);
  },
);

test("a protected rule with a negative lookahead is served, and guards every spelling of its paths", async () => {
  await gateway.apply([USERS, ...partlyProtected("a", path("RegularExpression", "/admin(?!/public).*"))]);
  const statuses = (...urls: string[]) => Promise.all(urls.map((url) => gateway.status(`a${url}`)));
  expect(await statuses("/admin", "/admin/x", "/admin/publi", "/admin/public/../x")).toEqual([401, 401, 401, 401]);
  // The rule takes /admin/Public, of which /admin/public is another spelling.
  expect(await statuses("/admin/Public", "/admin/public", "/shop")).toEqual([401, 401, 200]);
  for (const status of await statuses("/Admin/x", "//admin/x", "/admin/public/..%2Fx"))
    expect(status).toBeOneOf([400, 401]);
});

test("an escape's digits match in either case, and its prefix is still rewritten", async () => {
  const urlRewrite = { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/menu" } };
  await gateway.apply([site("a", [m.rule("/caf%c3%A9", "web", { filters: [{ type: "URLRewrite", urlRewrite }] })])]);
  for (const url of ["/caf%C3%A9/x?y", "/caf%c3%a9/x?y"])
    expect((await gateway.get(`a${url}`)).seen?.url).toBe("/menu/x?y");
  expect([await gateway.status("a/CAF%C3%A9"), await gateway.status("a/caf%C3%A9s")]).toEqual([404, 404]);
});

test("another namespace's rule refuses such a spelling, with a session over several backends too", async () => {
  const backendRefs = ["web", "canary"].map((name) => ({ name, namespace: "default", port: 80 }));
  await gateway.apply([
    USERS,
    ...m.backedService("canary", gateway.web),
    m.grant("front", "HTTPRoute", "front", "Service"),
    site("a", [m.rule("/admin", "web")]),
    m.trafficPolicy("a", "HTTPRoute/a", BASIC),
    m.route("front/all", [{ backendRefs, sessionPersistence: { type: "Cookie", cookie: { name: "session" } } }], {
      parentRefs: [{ name: "main", namespace: "default" }],
    }),
  ]);
  expect([await gateway.status("a/admin%2Fx", ANN), await gateway.status("a/shop%2Fx")]).toEqual([400, 200]);
});

test("a host with too many rules to compare in pairs refuses the other spellings", async () => {
  const canaries = Array.from({ length: 16 }, (_, route) => {
    const rules = Array.from({ length: 16 }, (_, rule) =>
      matching({ headers: [{ name: "x-canary", value: `${route}-${rule}` }] }),
    );
    return site(`canary-${route}`, rules, { hostnames: ["a.test"] });
  });
  await gateway.apply([USERS, ...partlyProtected("a", m.prefix("/admin")), ...canaries]);
  const statuses = ["/admin", "/Admin", "/a%2Fb"].map((url) => gateway.status(`a${url}`, { "x-canary": "3-4" }));
  expect(await Promise.all(statuses)).toEqual([401, 400, 200]);
});

test("no backend gets a generated spelling that any common decoding puts under a rule that it did not pass", async () => {
  const tally = { served: 0, guarded: 0 };
  for (const seed of [1, 2, 3]) await compare(gateway, seed, 80, tally);
  expect(Math.min(tally.served, tally.guarded), JSON.stringify(tally)).toBeGreaterThan(200);
});

test("nor does one on a host with too many rules for copies, which still serves the requests that are far from them", async () => {
  const tally = { served: 0, guarded: 0 };
  for (const seed of [4, 5, 6]) await compare(gateway, seed, 80, tally, true);
  expect(Math.min(tally.served, tally.guarded), JSON.stringify(tally)).toBeGreaterThan(200);
});

test("nor does one when the routes are in shards", async () => {
  const [sharded, tally] = [await startShardedPolicyGateway(), { served: 0, guarded: 0 }];
  for (const seed of [1, 2, 3]) await compare(sharded, seed, 80, tally, seed === 3);
  expect(Math.min(tally.served, tally.guarded), JSON.stringify(tally)).toBeGreaterThan(200);
});

// The first 16 tenants let the test in, and all others keep it out.
const accessOf = (policy: number) => ({ ip: { allow: [policy === 0 ? "127.0.0.1" : "192.0.2.1"] } });
const OPEN = site("z-open", [m.rule("/", "web")], { hostnames: ["a.test"] });

test("tenants by header are served, and no line or case of the header gets around a policy", async () => {
  await gateway.apply([...tenants(64, TENANT_MATCHES.header, { accessOf }), OPEN]);
  const ask = (...lines: string[]) => gateway.status("a/a%2Fb;c", { "x-tenant": lines });
  expect([await ask("t1"), await ask("t9"), await ask("t40"), await ask("nobody")]).toEqual([200, 200, 403, 200]);
  for (const lines of [["T40"], ["t1, t40"], ["t1", "t40"], ["t40", "t1"], ["t9", "T40"]])
    expect(await ask(...lines), lines.join("|")).toBe(400);
});

test("tenants by query are served, and no repetition or escape of the parameter gets around a policy", async () => {
  await gateway.apply([...tenants(64, TENANT_MATCHES.query, { accessOf }), OPEN]);
  const ask = (query: string) => gateway.status(`a/?${query}`);
  const served = ["tenant=t1&a=%2F&a=b", "tenant=t9", "tenant=t40", "tenant=nobody", "a=1&a=2"];
  expect(await Promise.all(served.map(ask))).toEqual([200, 200, 403, 200, 200]);
  for (const query of ["tenant=T40", "tenant=t1&tenant=t40", "tenant=t9&%74enant=t40", "tenant=%7440", "tenant[]=t40"])
    expect(await ask(query), query).toBe(400);
});
