import { describe, expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { ingress, ingressConfig, ingressRule } from "../../../test/support/ingresses.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import {
  delegating,
  listed,
  listenerSet,
  MAIN,
  onSet,
  sharedGateway,
  since,
  site,
  streamRoute,
  whoGets,
} from "../../../test/support/tenants.ts";
import { valuesIn } from "../../inspect/snapshot.ts";
import { keyOf } from "../../object/ref.ts";

const PAIR = await selfSigned(["shop.test", "*.shop.test"]);
const LISTENERS = [
  m.http(80),
  m.https(443, ["pair"]),
  { name: "tls", protocol: "TLS", port: 8443, tls: { mode: "Passthrough" } },
  { name: "tcp", protocol: "TCP", port: 5432 },
];
const FIRST_CLAIM = { ownership: "FirstClaim" };
const NAMESPACES = ["default", "a", "b", "c"];

function start(hostnames: object, ...batches: m.Manifest[][]) {
  const pipeline = createTestPipeline();
  /** The second batch is the one in which the claims of the first are remembered. */
  const change = (put: m.Manifest[], remove: m.Manifest[] = []) => [pipeline.change(put, remove), pipeline.change([])];
  change([
    ...sharedGateway(LISTENERS, { hostnames }),
    ingressConfig({}, "postern-system/ingress"),
    ...NAMESPACES.flatMap((name) => [
      ...m.backedService(`${name}/web`, { address: "10.0.0.1", port: 80 }),
      m.secret(`${name}/pair`, PAIR),
    ]),
  ]);
  for (const batch of batches) change(batch);
  const conditions = (key: string, kind: "HTTPRoute" | "TLSRoute" | "TCPRoute" = "HTTPRoute") =>
    Object.fromEntries(pipeline.statuses[kind].get(key)!.parents[0]!.conditions.map((each) => [each.type, each]));
  return {
    ...pipeline,
    change,
    conditions,
    who: (url: string) => whoGets(pipeline, url.includes("://") ? url : `http://${url}`),
    streamOwner: (name: string) => pipeline.ir.tcpProxies.get(`default/main|${name}`)?.origin.namespace,
    listenerReasons: (key: string) =>
      pipeline.statuses.ListenerSet.get(key)!.listeners.map(
        (listener) => listener.conditions.find(({ type }) => type === "Accepted")!.reason,
      ),
    ingressProblems: (key: string) => pipeline.statuses.Ingress.get(key)!.problems!.map(({ message }) => message),
  };
}

const shop = since(2020, site("a/shop", "shop.test"));

describe.each([
  ["FirstClaim", FIRST_CLAIM],
  ["Listed", listed({ "shop.test": "a", "*.shop.test": "a", "b.test": "b" })],
])("under %s", (_, config) => {
  test("a rival keeps its own hostname, gets no path of another's, and is not told whose that is", () => {
    const { who, conditions } = start(
      config,
      [shop],
      [since(2000, site("b/login", ["shop.test", "b.test"], "/login"))],
    );
    expect([who("shop.test/login"), who("b.test/login")]).toEqual(["a", "b"]);
    expect(conditions("b/login")).toMatchObject({
      Accepted: { status: "True" },
      "postern.dev/HostnamesRefused": {
        reason: "HostnameNotOwned",
        message:
          "shop.test belongs to another namespace on Gateway default/main. Use another hostname, or ask its owner to delegate a path.",
      },
    });
  });

  test.each([
    ["a name under its wildcard", "*.shop.test", "www.shop.test", "www.shop.test"],
    ["a wildcard under its wildcard", "*.shop.test", "*.eu.shop.test", "www.eu.shop.test"],
    ["a wildcard over its name", "www.shop.test", "*.shop.test", "www.shop.test"],
    ["a wildcard over its wildcard", "*.shop.test", "*.test", "www.shop.test"],
    ["no hostname", "shop.test", undefined, "shop.test"],
  ])("an owner loses nothing to %s", (_case, owned, wanted, host) => {
    const { who, conditions } = start(config, [site("a/api", owned, "/api")], [since(2000, site("b/all", wanted))]);
    expect([who(`${host}/api`), who(`${host}/other`)]).toEqual(["a", 404]);
    expect(conditions("b/all")["Accepted"]).toMatchObject({ status: "False", reason: "HostnameNotOwned" });
  });

  test("a ListenerSet gets no listener or certificate for another's hostname, on any port", () => {
    const named = { hostname: "shop.test" };
    const set = listenerSet(
      "b/set",
      m.http(80, named),
      m.https(443, ["pair"], named),
      m.http(8080, { name: "other-port", ...named }),
      m.http(8081, { name: "no-hostname" }),
      m.https(443, [], {
        ...named,
        name: "certificate",
        port: 444,
        tls: { certificateRefs: [{ name: "pair" }], options: { "postern.dev/certificate-only": "true" } },
      }),
      m.http(80, { name: "own", hostname: "b.test" }),
    );
    const { who, listenerReasons, ir } = start(config, [shop], [set, site("b/all", undefined, "/", onSet("set"))]);
    expect(listenerReasons("b/set")).toEqual([...Array(5).fill("HostnameNotOwned"), "Accepted"]);
    expect([who("shop.test/"), who("https://shop.test/"), who("b.test/")]).toEqual(["a", "a", "b"]);
    expect(valuesIn(ir.certificates).map(({ secretRef }) => keyOf(secretRef))).toEqual(["default/pair"]);
    expect(valuesIn(ir.listeners).map(({ port }) => port)).not.toContain(8080);
  });

  test("an old TLSRoute or TCPRoute does not take a stream by being edited", () => {
    const streams = (namespace: string) => [
      streamRoute("TLSRoute", `${namespace}/db`, { hostnames: ["db.shop.test"] }),
      streamRoute("TCPRoute", `${namespace}/db`),
    ];
    const { streamOwner, conditions } = start(
      config,
      streams("a").map((each) => since(2020, each)),
      streams("b").map((each) => since(2000, each)),
    );
    expect([streamOwner("tcp-8443/db.shop.test"), streamOwner("tcp-5432/*")]).toEqual(["a", "a"]);
    expect(conditions("b/db", "TCPRoute")["Accepted"]!.message).toMatch(/^Its port on Gateway default.main belongs/);
  });

  test("an old ListenerSet does not take a port for another protocol, and may share it by hostname", () => {
    const ours = since(2020, listenerSet("a/set", m.http(9000, { hostname: "shop.test" })));
    const theirs = (listener: object) => since(2000, listenerSet("b/set", listener));
    const { listenerReasons, change } = start(config, [ours], [theirs({ name: "tcp", protocol: "TCP", port: 9000 })]);
    expect([listenerReasons("a/set"), listenerReasons("b/set")]).toEqual([["Accepted"], ["HostnameNotOwned"]]);
    change([theirs(m.http(9000, { hostname: "b.test" }))]);
    expect([listenerReasons("a/set"), listenerReasons("b/set")]).toEqual([["Accepted"], ["Accepted"]]);
  });

  test("an Ingress has no say about another's host, by a rule, an alias, a canary or a default backend", () => {
    const ours = ingress("a/shop", [ingressRule("shop.test", { "/Shop": "web" })]);
    const rivals = [
      ingress(
        "b/rules",
        [ingressRule("shop.test", { "/": "web" }), ingressRule("b.test", { "/": "web" })],
        { "use-regex": "true" },
        { tls: [{ secretName: "pair" }] },
      ),
      ingress(
        "b/alias",
        [ingressRule("b.test", { "/alias": "web" })],
        { "server-alias": "www.shop.test" },
        { tls: [{ secretName: "pair" }] },
      ),
      ingress("b/canary", [ingressRule("shop.test", { "/Shop": "web" })], { canary: "true", "canary-weight": "100" }),
      ingress("b/default", [], {}, { defaultBackend: { service: { name: "web", port: { number: 80 } } } }),
    ];
    const pipeline = start(config, [ours, site("a/www", "www.shop.test", "/api")]);
    const hosts = () => valuesIn(pipeline.ir.virtualHosts).filter(({ hostname }) => hostname !== "b.test");
    const before = hosts();
    pipeline.change(rivals.map((each) => since(2000, each)));
    expect(hosts()).toEqual(before);
    expect(pipeline.who("https://b.test/alias")).toBe("b");
    expect(valuesIn(pipeline.hostnameCertificates.source)).toEqual([]);
    for (const name of ["rules", "alias", "canary"])
      expect(pipeline.ingressProblems(`b/${name}`)).toContainEqual(
        expect.stringContaining("shop.test belongs to another"),
      );
  });

  test("a refused Ingress has one problem, and the owner's canary has none", () => {
    const rules = [ingressRule("shop.test", { "/": "web" })];
    const canary = ingress("a/canary", rules, { canary: "true", "canary-weight": "10" });
    const { ingressProblems } = start(config, [ingress("a/shop", rules), canary], [ingress("b/shop", rules)]);
    expect([ingressProblems("a/canary"), ingressProblems("b/shop")]).toEqual([
      [],
      [expect.stringMatching(/^shop.test belongs/)],
    ]);
  });

  test("a refused route does not become the auth server of the owner's Ingress", () => {
    const ours = ingress("a/shop", [ingressRule("shop.test", { "/": "web" })], {
      "auth-url": "http://$host/oauth2/auth",
    });
    const { ingressProblems } = start(config, [ours], [site("b/auth", "shop.test", "/oauth2")]);
    expect(ingressProblems("a/shop")).toEqual([expect.stringContaining("has no open path for it")]);
  });

  test("cert-manager answers challenges from the Gateway's namespace and from the owner's, and the former claims nothing", () => {
    const solver = (namespace: string, hostname: string) =>
      m.route(
        `${namespace}/solver`,
        [
          m.rule("", "web", {
            matches: [{ path: { type: "Exact", value: `/.well-known/acme-challenge/${namespace}` } }],
          }),
        ],
        { parentRefs: [MAIN], hostnames: [hostname] },
      );
    const { who } = start(
      config,
      [solver("default", "shop.test")],
      [shop, solver("a", "shop.test")],
      [solver("b", "shop.test")],
    );
    expect(["default", "a", "b"].map((token) => who(`shop.test/.well-known/acme-challenge/${token}`))).toEqual([
      "default",
      "a",
      "a",
    ]);
  });

  describe("a delegated path", () => {
    const owner = delegating("/blog=b, /docs/ = c", shop);

    test("is served by the namespace that it is given to, until it is taken back", () => {
      const guests = [
        site("b/blog", "shop.test", "/blog/new"),
        site("c/blog", "shop.test", "/blog/old"),
        ingress("c/docs", [ingressRule("shop.test", { "/docs": "web", "/login": "web" })]),
      ];
      const { who, change } = start(
        config,
        [owner],
        guests.map((each) => since(2000, each)),
      );
      const paths = ["/blog/new", "/blog/old", "/docs/x", "/login", "/"];
      expect(paths.map((path) => who(`shop.test${path}`))).toEqual(["b", "a", "c", "a", "a"]);
      change([shop]);
      expect(paths.map((path) => who(`shop.test${path}`))).toEqual(["a", "a", "a", "a", "a"]);
    });

    const regex = (value: string) => [
      m.route("b/blog", [m.rule("", "web", { matches: [{ path: { type: "RegularExpression", value } }] })], {
        parentRefs: [MAIN],
        hostnames: ["shop.test"],
      }),
    ];
    const withPolicy = (spec: object) => [
      site("b/blog", "shop.test", "/blog"),
      m.trafficPolicy("b/blog", "HTTPRoute/blog", spec),
      m.authority("b/ca", PAIR.cert),
    ];
    test.each([
      ["a longer name", [site("b/blog", "shop.test", "/blogs")], "False"],
      ["a pattern under it", regex("/blog/[0-9]+"), "True"],
      ["a pattern with another alternative", regex("/blog/x|/login"), "False"],
      ["an IP list", withPolicy({ ip: { allow: ["10.0.0.0/8"] } }), "True"],
      ["client certificates", withPolicy({ clientCertificate: { caRef: { name: "ca" } } }), "False"],
    ])("with %s is accepted: %#", (_case, objects, status) => {
      const accepted = start(config, [owner], objects).conditions("b/blog")["Accepted"]!;
      expect(accepted.status).toBe(status);
      if (status === "False") expect(accepted.message).toMatch(/^This namespace may serve only .blog of shop.test/);
    });

    test("cannot be passed on, or given by a namespace to itself", () => {
      const { who } = start(
        config,
        [owner],
        [
          delegating("/blog/x=c, /login=b", site("b/blog", "shop.test", "/blog")),
          site("c/x", "shop.test", "/blog/x"),
          site("b/login", "shop.test", "/login"),
        ],
      );
      expect([who("shop.test/blog/x"), who("shop.test/login")]).toEqual(["b", "a"]);
    });

    test("that is misspelt is reported, and the other entries hold", () => {
      const { who, conditions } = start(
        config,
        [delegating("docs=c,/blog=b", shop)],
        [site("b/blog", "shop.test", "/blog")],
      );
      expect(who("shop.test/blog")).toBe("b");
      expect(conditions("a/shop")["postern.dev/DelegationInvalid"]!.message).toMatch(/"docs=c".*.PATH=NAMESPACE/);
    });
  });
});

describe("a list of owners", () => {
  test("selects namespaces by label, and refuses what it does not list", () => {
    const owners = [{ hostnames: ["*.test"], namespaces: { selector: { matchLabels: { team: "shop" } } } }];
    const { who, change, conditions } = start({ ownership: "Listed", owners }, [shop, site("a/other", "shop.example")]);
    expect(who("shop.test/")).toBe(404);
    change([m.namespace("a", { team: "shop" })]);
    expect([who("shop.test/"), who("shop.example/")]).toEqual(["a", 404]);
    expect(conditions("a/other")["Accepted"]!.message).toMatch(/does not give shop.example.*hostnames.owners/);
  });

  test("lets a narrower pattern take a name out of a wildcard", () => {
    const { who, conditions } = start(listed({ "*.test": "b", "shop.test": "a" }), [
      site("b/any", "*.test"),
      site("b/own", "b.test"),
    ]);
    expect([who("shop.test/"), who("b.test/")]).toEqual([404, "b"]);
    expect(conditions("b/any")["Accepted"]!.message).toMatch(/covers a hostname that belongs to another/);
  });

  test("comes before a claim", () => {
    const { who, change } = start(FIRST_CLAIM, [shop], [site("b/shop", "shop.test"), site("c/own", "c.test")]);
    change(sharedGateway(LISTENERS, { hostnames: listed({ "shop.test": "b" }, "FirstClaim") }));
    expect([who("shop.test/"), who("c.test/")]).toEqual(["b", "c"]);
  });
});

describe("a first claim", () => {
  const waiting = since(2000, site("b/shop", "shop.test"));

  test("goes to the oldest of the objects that are seen together", () => {
    const { who } = start(FIRST_CLAIM, [
      shop,
      waiting,
      since(2010, site("c/any", "*.test")),
      since(2020, site("a/x", "x.test")),
    ]);
    expect([who("shop.test/"), who("x.test/"), who("y.test/")]).toEqual(["b", "a", 404]);
  });

  test("outlasts its route, its Gateway and their ProxyConfig, until it expires", () => {
    const { who, change, claims, expiredClaims } = start(FIRST_CLAIM, [shop], [waiting]);
    const gateway = sharedGateway(LISTENERS, { hostnames: FIRST_CLAIM });
    change([], [shop, ...gateway]);
    change(gateway);
    expect(who("shop.test/")).toBe(404);
    change([since(2030, shop)]);
    expect(who("shop.test/")).toBe("a");

    change([], [shop]);
    expect(claims.held.get("default/main|shop.test")).toMatchObject({ claimant: "a", holdMs: 600_000 });
    expiredClaims.set("default/main|shop.test", true);
    change([]);
    expect(who("shop.test/")).toBe("b");
  });

  const record = (namespace: string, holder: string) =>
    m.manifest(
      "v1",
      "ConfigMap",
      `${namespace}/record`,
      { data: { gateway: "default/main", holder, names: "shop.test\n" } },
      { labels: { "postern.dev/claims": "true" } },
    );

  test("that is stored beside the Gateway comes before one in memory, and one that a tenant stores counts for nothing", () => {
    const { who, change } = start(FIRST_CLAIM, [shop], [waiting, record("b", "b")]);
    expect(who("shop.test/")).toBe("a");
    change([record("default", "b")]);
    expect(who("shop.test/")).toBe("b");
  });

  test("that is refused blocks nobody", () => {
    const { who } = start(FIRST_CLAIM, [shop], [since(2000, site("b/any", "*.test"))], [site("c/new", "c.test")]);
    expect(who("c.test/")).toBe("c");
  });

  test("to a wildcard is granted to the owner of all under it, past a rival that waits", () => {
    const { who } = start(FIRST_CLAIM, [shop], [since(2000, site("b/any", "*.test"))], [site("a/any", "*.test")]);
    expect(who("other.test/")).toBe("a");
  });

  test("is not made by a namespace that no listener allows, or by a wildcard of the Gateway's namespace", () => {
    const elsewhere = site("b/shop", "shop.test", "/", { parentRefs: [{ ...MAIN, sectionName: "tcp" }] });
    const { who } = start(FIRST_CLAIM, [elsewhere, site("default/fallback", "*.test")], [shop]);
    expect([who("shop.test/"), who("other.test/")]).toEqual(["a", "default"]);
  });

  test("costs the same among many hostnames as among few", () => {
    const work = (count: number) => {
      const sites = Array.from({ length: count }, (_, index) =>
        since(1000 + index, site(`a/s${index}`, `s${index}.test`)),
      );
      return start(FIRST_CLAIM, sites, [site("b/any", "*.test")]).change([site("c/new", "c.test")]);
    };
    expect(work(200)).toEqual(work(20));
  });
});
