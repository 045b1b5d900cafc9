// A namespace's newer rule against another namespace's older, protected one.
import { afterAll, beforeAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, startPolicyGateway } from "../support/policies.ts";
import { type Backend, startBackend } from "../support/traffic.ts";

const ANN = basic("ann", "secret");
const PARENT = { parentRefs: [{ name: "main", namespace: "default" }] };

let gateway: PolicyGateway;
let newcomers: Backend;
beforeAll(async () => {
  [gateway, newcomers] = [await startPolicyGateway(), await startBackend("newcomer")];
});
afterAll(async () => {
  newcomers.stop();
  await gateway.stop();
});

const since = (year: number, object: m.Manifest) => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `${year}-01-01T00:00:00Z` },
});
const matching = (match: object) => ({ ...m.rule("/", "web"), matches: [match] });

function apply(rules: object[], { owner = "shop.test", hostname = "shop.test", year = 2021, exempt = {} } = {}) {
  const hostnames = (each: string) => ({ ...PARENT, hostnames: each ? [each] : undefined });
  const ownRules = [m.rule("/admin", "web", { name: "admin" }), m.rule("/admin/help", "web"), m.rule("/", "web")];
  return gateway.apply([
    ...m.backedService("old/web", gateway.web),
    ...m.backedService("new/web", newcomers),
    m.opaqueSecret("old/users", { auth: htpasswd("ann", "secret") }),
    since(2020, m.route("old/shop", ownRules, hostnames(owner))),
    m.trafficPolicy("old/staff", "HTTPRoute/shop/admin", { basicAuth: { secretRef: { name: "users" } }, ...exempt }),
    since(year, m.route("new/newcomer", rules, hostnames(hostname))),
  ]);
}

async function who(url: string, headers: object = ANN, method = "GET") {
  const { backend, status } = await gateway.get(url, headers, { method });
  return backend ?? status;
}

test.each([
  ["a longer path", m.prefix("/admin/users")],
  ["an exact path", { path: { type: "Exact", value: "/admin/users" } }],
  ["a pattern", { path: { type: "RegularExpression", value: ".*/users" } }],
  ["a method", { ...m.prefix("/admin"), method: "GET" }],
  ["a header", { ...m.prefix("/admin"), headers: [{ type: "RegularExpression", name: "cookie", value: ".*" }] }],
])("%s takes no protected request, even if the rule is given twice", async (_, match) => {
  await apply([matching(match), matching(match)]);
  expect(await who("shop/admin/users", { cookie: "a=b" })).toBe(401);
  expect(await who("shop/admin/users", { cookie: "a=b", ...ANN })).toBe("web");
  await expect
    .poll(gateway.postern.summary)
    .toMatch(/new\/newcomer: Rule 0 does not get the requests that another namespace's/);
  expect(gateway.postern.summary()).toMatch(/old\/staff: Rule 0 of HTTPRoute new\/newcomer is kept from/);
  expect(gateway.postern.summary()).not.toMatch(/new\/newcomer takes requests/);
});

test("it keeps the requests that are not protected", async () => {
  await apply([matching({ path: { type: "RegularExpression", value: ".*/users" } }), m.rule("/admin/help/faq", "web")]);
  expect([await who("shop/users?x"), await who("shop/admin/help/faq")]).toEqual(["newcomer", "newcomer"]);
});

test("a hostname under a wildcard takes all but the protected path, in any spelling", async () => {
  await apply([m.rule("/", "web")], { owner: "*.shop.test", hostname: "www.shop.test" });
  const answers = ["/", "/admin", "/Admin"].map((path) => who(`www.shop${path}`));
  expect(await Promise.all(answers)).toEqual(["newcomer", "web", 400]);
});

test("a protected route for every host gets no requests of a team that names its own", async () => {
  await apply([m.rule("/", "web")], { owner: "" });
  expect([await who("shop/admin"), await who("other/admin")]).toEqual(["newcomer", "web"]);
});

test.each([
  ["is the older", { year: 2019 }],
  ["has an exempt path", { exempt: { exemptPaths: ["/admin/users"] } }],
  ["is in an exempt namespace", { exempt: { exemptNamespaces: ["new"] } }],
])("the rule gets them if it %s", async (_, options) => {
  await apply([m.rule("/admin/users", "web")], options);
  expect(await who("shop/admin/users", {})).toBe("newcomer");
});

test("only the Gateway's namespace may answer ACME challenges under a protected host", async () => {
  const challenge = "/.well-known/acme-challenge/token";
  const solver = (namespace: string) => [
    ...m.backedService(`${namespace}/solver`, newcomers),
    since(2021, m.route(`${namespace}/solver`, [m.rule(challenge, "solver")], { ...PARENT, hostnames: ["shop.test"] })),
  ];
  const owner = [
    ...m.backedService("old/web", gateway.web),
    since(2020, m.route("old/shop", [m.rule("/", "web")], { ...PARENT, hostnames: ["shop.test"] })),
    m.trafficPolicy("old/office", "HTTPRoute/shop", { ip: { allow: ["10.0.0.0/8"] } }),
  ];
  await gateway.apply([...owner, ...solver("default")]);
  expect(await who(`shop${challenge}`)).toBe("newcomer");
  await gateway.apply([...owner, ...solver("new")]);
  expect(await who(`shop${challenge}`)).toBe(403);
});

test.each(["shop.test", "*.test"])("a ListenerSet for %s takes no protected request", async (hostname) => {
  const listeners = [{ name: "own", protocol: "HTTP", port: gateway.port, hostname }];
  const everyone = { namespaces: { from: "All" } };
  const version = m.http(gateway.port, { name: "version", hostname: "version.test" });
  await gateway.apply(
    [
      ...m.backedService("old/web", gateway.web),
      ...m.backedService("new/web", newcomers),
      m.opaqueSecret("old/users", { auth: htpasswd("ann", "secret") }),
      since(2020, m.route("old/shop", [m.rule("/admin", "web")], { ...PARENT, hostnames: ["shop.test"] })),
      m.trafficPolicy("old/staff", "HTTPRoute/shop", { basicAuth: { secretRef: { name: "users" } } }),
      m.object("ListenerSet", "new/set", { parentRef: PARENT.parentRefs[0], listeners }),
      since(
        2021,
        m.route("new/newcomer", [m.rule("/", "web")], { parentRefs: [{ kind: "ListenerSet", name: "set" }] }),
      ),
    ],
    { listeners: [m.http(gateway.port, { allowedRoutes: everyone }), version], allowedListeners: everyone },
  );
  expect([await who("shop/admin", {}), await who("shop/admin"), await who("shop/")]).toEqual([401, "web", "newcomer"]);
  await expect.poll(gateway.postern.summary).toMatch(/new\/newcomer: Rule 0 does not get the requests/);
});
