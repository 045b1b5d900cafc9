// The tenant is "shop". Every name and value of the other team has "zebra" in it.
import { mapKeys } from "es-toolkit";
import { describe, expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { since } from "../../../test/support/tenants.ts";
import { htpasswd } from "../../../test/support/policies.ts";
import { answersFor } from "../../../test/support/tenant-answers.ts";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import { explain } from "../explain/explain.ts";
import { itemsIn } from "../overview/model.ts";

const MAIN = { namespace: "edge", name: "main" };
const ALL = { namespaces: { from: "All" } };
const ONLY_ZEBRA = { namespaces: { from: "Selector", selector: { matchLabels: { team: "zebra" } } } };
const pairs = { edge: await selfSigned("*.test"), zebra: await selfSigned("zebra.test") };

const route = (key: string, hostnames: string[], rules: object[], parent: object = MAIN) =>
  m.route(key, rules, { parentRefs: [parent], hostnames });
const web = (rules = [m.rule("/", "app")], hostnames = ["shop.test"]) =>
  since(2020, route("shop/web", hostnames, rules));
const login = (namespace: string, target: string) => [
  m.opaqueSecret(`${namespace}/${namespace}-users`, { auth: htpasswd(namespace, "password") }),
  m.trafficPolicy(`${namespace}/${namespace}-login`, target, {
    basicAuth: { secretRef: { name: `${namespace}-users` } },
  }),
];
const zebraRule = (path: string) => m.rule(path, "zebra-app");
const intruder = (year: number, rule: object = zebraRule("/zebra-path")) =>
  since(year, route("zebra/zebra-intruder", ["shop.test"], [rule]));

function cluster(...objects: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const listeners = [
    m.http(80, { allowedRoutes: ALL }),
    m.https(443, ["wildcard"], { allowedRoutes: ALL }),
    m.http(80, { name: "zebra-only", hostname: "only.zebra.test", allowedRoutes: ONLY_ZEBRA }),
    m.https(443, ["zebra-missing"], { name: "zebra-broken", hostname: "broken.zebra.test", allowedRoutes: ONLY_ZEBRA }),
  ];
  pipeline.change([
    m.gatewayClass("postern"),
    ...["edge", "shop", "zebra"].map((team) => m.namespace(team, { team })),
    m.secret("edge/wildcard", pairs.edge),
    m.gateway("edge/main", listeners, { allowedListeners: ALL }),
    m.trafficPolicy("edge/defaults", "Gateway/main", { maxRequestSize: "1Mi" }),
    ...m.backedService("shop/app", { address: "192.0.2.1", port: 80 }),
    m.service("shop/next"),
    ...m.backedService("zebra/zebra-app", { address: "192.0.2.66", port: 80 }),
    m.gateway("zebra/zebra-open", [m.http(80, { allowedRoutes: ALL })]),
    m.gateway("zebra/zebra-private", [m.http(80, { name: "zebra-listener" })]),
    m.secret("zebra/zebra-tls", pairs.zebra),
    m.object("ListenerSet", "zebra/zebra-set", {
      parentRef: MAIN,
      listeners: [m.https(443, ["zebra-tls"], { name: "zebra-https", hostname: "zebra.test" })],
    }),
    route("zebra/zebra-site", ["zebra.test"], [zebraRule("/zebra-api"), m.rule("/", "zebra-gone")]),
    ...objects,
  ]);
  return { pipeline, ...answersFor(pipeline, "shop") };
}

function withoutZebra<T>(answer: T, asked = ""): T {
  expect(JSON.stringify(answer).replaceAll(asked, "")).not.toMatch(/zebra|192\.0\.2\.66/i);
  return answer;
}

describe("status", () => {
  test("has the namespace's objects and what leads to them, and nothing that is wrong elsewhere", () => {
    const overview = withoutZebra(cluster(web(), intruder(2021)).status());
    expect(itemsIn(overview).map(({ id, problems }) => [id, ...problems].join())).toEqual([
      "GatewayClass postern",
      "Gateway edge/main",
      "Gateway edge/main, listener http",
      "Gateway edge/main, listener https",
      "TrafficPolicy edge/defaults",
      "HTTPRoute shop/web",
      "Service shop/app",
    ]);
    expect(overview.listeners.map(({ attachedRoutes }) => attachedRoutes)).toEqual([1, 1]);
    expect(overview.budgets.map(({ namespace }) => namespace)).toEqual(["shop"]);
  });

  test("warns that its route takes another team's requests, and not whose", async () => {
    const taking = web([m.rule("/login", "app")]);
    const message = expect.stringContaining("It takes requests for shop.test from a route of another namespace.");
    const older = intruder(2019, zebraRule("/"));
    expect(withoutZebra(cluster(taking, older).status()).routes).toMatchObject([{ problems: [message] }]);
    expect(withoutZebra(await cluster(older).diff(taking)).diff.refused).toMatchObject([{ message }]);
  });

  test("says that its policy keeps another team's rule out, and not which", () => {
    const { policies } = withoutZebra(cluster(web(), ...login("shop", "HTTPRoute/web"), intruder(2021)).status());
    expect(policies.at(-1)!.problems).toEqual([expect.stringContaining("A newer rule of another namespace")]);
  });

  test("shows a backend that it may not use alike, whether or not that exists", () => {
    const foreign = (name: string) => ({ backendRefs: [{ namespace: "zebra", name, port: 80 }] });
    const { backends } = cluster(web([foreign("zebra-app"), foreign("zebra-gone")] as never)).status();
    expect(backends.map(({ state, problems }) => [state, problems])).toEqual(Array(2).fill(["unused", []]));
  });
});

describe("explain", () => {
  test.each(["http://shop.test/", "https://shop.test/"])("gives the operator's answer for its own %s", (url) => {
    const { pipeline, explain: ask } = cluster(web([m.rule("/", "app"), m.rule("/next", "next")]));
    expect(ask(url)).toEqual(explain(pipeline, { url, gateway: "edge/main" }));
    expect(ask(url)[0]).toMatchObject({ rule: { object: "shop/web" }, policies: ["edge/defaults"] });
  });

  test("answers alike for another team's request and for nobody's", () => {
    const { explain: ask } = cluster(web([m.rule("/own", "app")]), intruder(2021));
    for (const [theirs, nobodys] of [
      ["http://shop.test/zebra-path", "http://shop.test/other"],
      ["http://zebra.test/zebra-api", "http://other.test/other"],
    ] as const) {
      const [taken, missed] = [theirs, nobodys].map((url) => ({ ...ask(url)[0], request: "" }));
      expect(withoutZebra(taken)).toEqual(missed);
      expect(taken!.outcomes).toMatchObject([{ status: "withheld" }]);
    }
  });

  test.each(["https://zebra.test/", "http://only.zebra.test/", "https://broken.zebra.test/", "tcp://zebra.test:1"])(
    "shows no listener or certificate of theirs for %s",
    (url) => {
      const [{ request: _, ...explanation }] = cluster(web()).explain(url) as [ReturnType<typeof explain>[0]];
      expect(withoutZebra(explanation)).toMatchObject({ outcomes: [{ status: "withheld" }], checks: [] });
    },
  );

  test("says that its own rule lost to another team's", () => {
    const [explanation] = cluster(web(), intruder(2021, zebraRule("/login"))).explain("http://shop.test/login");
    expect(withoutZebra(explanation)!.nearMisses).toMatchObject([
      { name: "HTTPRoute shop/web, rule 0", reason: expect.stringContaining("another namespace's rule comes first") },
    ]);
  });

  test("does not show the match of a rule that its own is kept ahead of", () => {
    const rule = {
      ...zebraRule("/"),
      matches: [
        { path: { type: "RegularExpression", value: "/(a|zebra)" } },
        { ...m.prefix("/b"), headers: [{ name: "x", value: "1" }] },
        m.prefix("/zebra"),
      ],
    };
    const { explain: ask } = cluster(web(), ...login("shop", "HTTPRoute/web"), intruder(2021, rule));
    for (const path of ["/", "/a", "/b"])
      expect(withoutZebra(ask(`http://shop.test${path}`, { headers: ["x: 1"] }))).toMatchObject([
        { rule: { object: "shop/web", match: "path prefix /" }, checks: [{ check: "basicAuth" }] },
      ]);
  });

  test("knows no Gateway that it does not use", () => {
    expect(() => cluster(web()).explain("http://a.test", { gateway: "zebra-open" })).toThrow(/It serves: edge\/main$/);
    expect(() => cluster().explain("http://a.test")).toThrow("no route or ListenerSet of namespace shop");
  });

  test("hides the addresses of a backend that was granted", () => {
    const rule = { backendRefs: [{ namespace: "zebra", name: "zebra-app", port: 80 }] };
    const { explain: ask } = cluster(web([rule] as never), m.grant("zebra/grant", "HTTPRoute", "shop", "Service"));
    expect(ask("http://shop.test/")[0]!.outcomes).toMatchObject([{ backend: { endpoints: [] }, forwarded: {} }]);
  });
});

describe("diff", () => {
  test("reports a change of backend, and a lost login", async () => {
    const { diff } = cluster(web(), ...login("shop", "HTTPRoute/web"), intruder(2021));
    expect(Object.values((await diff(web())).diff).flat()).toEqual([]);
    const open = m.trafficPolicy("shop/shop-login", "HTTPRoute/web", { maxRequestSize: "2Mi" });
    const result = withoutZebra(await diff(web([m.rule("/", "next")]), open)).diff;
    expect(result.access).toMatchObject([{ change: "lost", check: "basicAuth of TrafficPolicy shop/shop-login" }]);
    expect(result.routing[0]).toMatchObject({ after: { result: ["Service shop/next, port 80"] } });
  });

  test("a route for every hostname learns no hostname, path or policy of another team", async () => {
    const { diff } = cluster(...login("zebra", "HTTPRoute/zebra-site"), intruder(2019));
    for (const hostnames of [[], ["*.test"], ["shop.test"]]) {
      const { routing } = withoutZebra(await diff(web([m.rule("/", "app")], hostnames))).diff;
      expect(routing).toMatchObject(
        Array(2).fill({ before: { result: ["not this namespace's"] }, after: { rule: "HTTPRoute shop/web, rule 0" } }),
      );
    }
  });

  test("a rule that another team's takes the requests of gets none", async () => {
    const { diff } = cluster(web([m.rule("/own", "app")]), intruder(2019, zebraRule("/taken")));
    const result = withoutZebra(await diff(web([m.rule("/own", "app"), m.rule("/taken", "app")]))).diff;
    expect(result).toMatchObject({
      routing: [],
      doubts: [{ message: expect.stringContaining("not this namespace's") }],
    });
  });

  test("a rule that yields to a protected one does not learn which", async () => {
    const { diff } = cluster(
      web([m.rule("/own", "app")]),
      intruder(2019, zebraRule("/a")),
      ...login("zebra", "HTTPRoute/zebra-intruder"),
    );
    const { refused } = withoutZebra(await diff(web([m.rule("/own", "app"), m.rule("/a/b", "app")]))).diff;
    expect(refused).toMatchObject([{ message: expect.stringContaining("another namespace's older rule") }]);
  });

  test("a hostname that another team has claimed is refused", async () => {
    const owners = m.proxyConfig("postern-system/main", { gateways: [MAIN], hostnames: { ownership: "FirstClaim" } });
    const { diff } = withoutZebra(await cluster(owners, intruder(2019)).diff(web()));
    expect(diff).toMatchObject({ routing: [], refused: [{ object: "HTTPRoute shop/web" }] });
  });

  test("a ListenerSet for their hostname is refused, without their names", async () => {
    const listeners = [m.https(443, ["tls"], { hostname: "zebra.test" })];
    const set = m.object("ListenerSet", "shop/set", { parentRef: MAIN, listeners });
    const { refused } = withoutZebra(await cluster().diff(set, m.secret("shop/tls", pairs.edge)), "zebra.test").diff;
    expect(refused).toMatchObject([{ object: "ListenerSet shop/set" }]);
  });

  test.each<[string, string, (name: string) => m.Manifest]>([
    ["a Gateway", "zebra-private", (name) => route("shop/probe", [], [{}], { namespace: "zebra", name, port: 1 })],
    [
      "a ListenerSet",
      "zebra-set",
      (name) => route("shop/probe", [], [{}], { kind: "ListenerSet", namespace: "zebra", name }),
    ],
    [
      "a ListenerSet's Gateway",
      "zebra-private",
      (name) =>
        m.object("ListenerSet", "shop/probe", { parentRef: { namespace: "zebra", name }, listeners: [m.http(81)] }),
    ],
    [
      "a Service",
      "zebra-app",
      (name) => route("shop/probe", [], [{ backendRefs: [{ namespace: "zebra", name, port: 80 }] }]),
    ],
    [
      "a Secret",
      "zebra-tls",
      (name) =>
        m.gateway("shop/probe", [m.https(443, [], { tls: { certificateRefs: [{ namespace: "zebra", name }] } })]),
    ],
    ["a Secret in the files", "zebra-tls", (name) => m.secret(`zebra/${name}`, pairs.edge)],
    ["a route in the files", "zebra-site", (name) => route(`zebra/${name}`, [], [{}])],
  ])("does not tell whether %s of another team exists", async (_, existing, probe) => {
    const { diff } = cluster(web());
    const answer = async (name: string) => JSON.stringify(await diff(probe(name))).replaceAll(name, "NAME");
    expect(await answer(existing)).toBe(await answer("absent"));
    expect(await answer(existing)).toContain("NAME");
  });

  test("cannot try out another team's labels", async () => {
    const sneaking = route("shop/web", [], [m.rule("/", "app")], { ...MAIN, sectionName: "zebra-only" });
    const { diff, caveats } = await cluster().diff(m.namespace("shop", { team: "zebra" }), sneaking);
    expect(diff).toMatchObject({ routing: [], refused: [{ message: expect.stringContaining("takes no routes") }] });
    expect(caveats).toEqual(["Namespace shop keeps the labels that it has in the cluster."]);
  });

  test("the owner of a Gateway is told that a change reaches other teams", async () => {
    const { pipeline } = cluster(web(), ...login("edge", "Gateway/main"));
    const open = m.trafficPolicy("edge/edge-login", "Gateway/main/http", { maxRequestSize: "2Mi" });
    const { diff } = await answersFor(pipeline, "edge").diff(open);
    expect(diff.doubts).toMatchObject([{ message: expect.stringContaining("Routes of other namespaces") }]);
    expect(JSON.stringify(diff)).not.toContain("shop");
  });
});

describe("proxies", () => {
  const stream = (gateway: string, rejections: ProxyState["rejections"] = []): ProxyState => ({
    gateway,
    proxy: `${gateway}-pod`,
    state: "rejecting",
    behindMs: 0,
    revision: 0,
    rejections,
  });
  const theirs = { type: "routes", name: "zebra.test", reason: "bad zebra", closed: true } as const;
  const answers = (...rejections: ProxyState["rejections"]) =>
    answersFor(cluster(web()).pipeline, "shop", [stream("edge/main", rejections), stream("zebra/zebra-open")]);

  test("another team's rejected route is no problem of the namespace's", () => {
    const { fleet, wait } = answers({ ...theirs, object: "HTTPRoute zebra/zebra-site" });
    expect(withoutZebra(fleet()).streams).toMatchObject([{ state: "synced", rejections: [] }]);
    expect(withoutZebra(wait("HTTPRoute shop/web")).proxies).toMatchObject([{ gateway: "edge/main", rejections: [] }]);
  });

  test("its own rejected route is, and so is a rejection that holds back everyone", () => {
    const own = { ...theirs, object: "HTTPRoute shop/web", reason: "bad pattern" };
    const { wait } = answers(own, { ...theirs, closed: false });
    expect(withoutZebra(wait("HTTPRoute shop/web")).proxies[0]!.rejections).toMatchObject([
      { reason: "bad pattern" },
      { closed: false },
    ]);
  });

  test("it cannot wait for another team's object", () => {
    expect(() => answers().wait("HTTPRoute zebra/zebra-site")).toThrow("only for objects of namespace shop");
  });
});

describe("Ingresses", () => {
  const served = m.proxyConfig("postern-system/ingress", { gateways: [MAIN], ingress: { className: "nginx" } });
  function ingress(key: string, path: string, annotations: Record<string, string> = {}): m.Manifest {
    const backend = { service: { name: key.startsWith("shop") ? "app" : "zebra-app", port: { number: 80 } } };
    const rules = [{ host: "shop.test", http: { paths: [{ path, pathType: "Prefix", backend }] } }];
    const prefixed = mapKeys(annotations, (_, name) => `nginx.ingress.kubernetes.io/${name}`);
    const spec = { ingressClassName: "nginx", rules };
    return m.manifest("networking.k8s.io/v1", "Ingress", key, { spec }, { annotations: prefixed });
  }

  test.each<Record<string, string>>([
    {},
    { "use-regex": "true" },
    { canary: "true", "canary-weight": "50" },
    { "server-alias": "alias.zebra.test" },
    { "app-root": "/zebra-root" },
    { "auth-tls-secret": "zebra/zebra-tls" },
    { "server-snippet": "deny zebra;" },
    { "auth-url": "http://zebra-app.zebra.svc/zebra" },
  ])("another team's on the same host, with %j, is not shown", async (annotations) => {
    const own = since(2020, ingress("shop/web", "/"));
    for (const theirs of [
      since(2019, ingress("zebra/zebra-web", "/zebra-path", annotations)),
      since(2019, ingress("zebra/zebra-web", "/", annotations)),
    ]) {
      const { status, explain: ask, wait, diff } = cluster(served, own, theirs);
      expect(withoutZebra(status()).routes).toMatchObject([{ id: "Ingress shop/web" }]);
      withoutZebra([ask("http://shop.test/"), ask("https://shop.test/a"), wait("Ingress shop/web")]);
      withoutZebra(await diff(ingress("shop/web", "/", { "proxy-body-size": "5m" })));
    }
  });

  test("its own canary and alias are shown, and another team's canary is only said to be there", () => {
    const canary = { canary: "true", "canary-weight": "50" };
    const own = [served, ingress("shop/web", "/", { "server-alias": "Alias.test" })];
    const alone = cluster(...own, ingress("shop/canary", "/", canary));
    expect(alone.status().routes.at(-1)).toMatchObject({ hostnames: ["shop.test", "alias.test"], problems: [] });
    expect(alone.explain("http://alias.test/")).toMatchObject([{ rule: { object: "shop/web" } }]);
    const { routes } = cluster(...own, ingress("zebra/zebra-web", "/", canary)).status();
    expect(routes).toMatchObject([
      { rules: [], problems: [expect.stringContaining("An Ingress of another namespace")] },
    ]);
  });

  test.each(["auth-secret", "auth-tls-secret", "proxy-ssl-secret", "custom-headers", "auth-proxy-set-headers"])(
    "%s does not tell whether another team's object exists",
    async (annotation) => {
      const configMap = m.manifest("v1", "ConfigMap", "zebra/zebra-tls", { data: { "X-A": "b" } });
      const naming = ingress("zebra/zebra-web", "/zebra-path", { "custom-headers": "zebra/zebra-tls" });
      const { diff } = cluster(served, configMap, naming);
      const others = { "auth-type": "basic", "auth-url": "http://app.shop.svc/", "backend-protocol": "HTTPS" };
      const answer = async (name: string) =>
        JSON.stringify(await diff(ingress("shop/web", "/", { ...others, [annotation]: `zebra/${name}` }))).replaceAll(
          name,
          "NAME",
        );
      expect(await answer("zebra-tls")).toBe(await answer("absent"));
    },
  );
});
