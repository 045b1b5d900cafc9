import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { admitted, createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";
import { workOfChange } from "../../../test/support/work.ts";
import { keyOf } from "../../object/ref.ts";

const open = { allowedRoutes: { namespaces: { from: "All" } } };
const to = (...names: string[]) => ({ parentRefs: names.map((name) => ({ namespace: "default", name })) });
const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const born = (minute: number, object: m.Manifest): m.Manifest => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: new Date(minute * 60_000).toISOString() },
});

const route = (key: string, minute: number, rules: object[], ...hostnames: string[]) =>
  born(minute, m.route(key, rules, { ...to("main"), hostnames }));

/** A rule that weighs about so much, by the headers that it sets. */
function weighing(mebibytes: number, path: string, rest: object = {}) {
  const set = range(7).map((index) => ({ name: `x-${index}`, value: "x".repeat(3600) }));
  return m.rule(path, "app", {
    matches: range(mebibytes * 4).map((index) => m.prefix(index ? `${path}/${index}` : path)),
    filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set } }],
    ...rest,
  });
}

const site = (key: string, minute: number, path = "/own") =>
  route(key, minute, [m.rule(path, "app")], `${key.split("/")[1]}.test`);
const sites = (namespace: string, from: number, count: number, path?: string) =>
  range(count).map((index) => site(`${namespace}/${namespace}${index}`, from + index, path));
const protect = (key: string) =>
  m.trafficPolicy(key, `HTTPRoute/${key.split("/")[1]}`, { ip: { allow: ["192.0.2.1"] } });
const budget = (limits: object) =>
  m.proxyConfig("postern-system/budget", { gateways: [{ namespace: "default", name: "main" }], budget: limits });

function worldWith(...objects: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, open)]),
    m.gateway("other", [m.http(80, open)]),
    ...["a", "b", "c"].map((namespace) => m.service(`${namespace}/app`)),
    ...objects,
  ]);
  return pipeline;
}

const small = (...objects: m.Manifest[]) => worldWith(budget({ memoryMiB: 4, copiesMiB: 4 }), ...objects);

const routesWith = ({ statuses }: TestPipeline, wanted: string) =>
  [...statuses.HTTPRoute.entries()]
    .filter(([, { parents }]) =>
      parents.some(({ conditions }) =>
        conditions.some(({ type, reason }) => type === wanted && reason === "TooManyRules"),
      ),
    )
    .map(([key]) => key)
    .sort();
const refused = (pipeline: TestPipeline) => routesWith(pipeline, "Accepted");
const leftOut = (pipeline: TestPipeline) => routesWith(pipeline, "postern.dev/HostnamesLeftOut");
const messageOf = ({ statuses }: TestPipeline, key: string) =>
  statuses.HTTPRoute.get(key)!.parents[0]!.conditions[0]!.message;

/** Each route on a host, in order, with what it does. Postern's own narrowed copies are left out. */
const rulesOn = ({ ir }: TestPipeline, hostname: string, gateway = "main") => [
  ...new Set(
    ir.virtualHosts
      .get(`default/${gateway}|http|${hostname}`)
      ?.rules.filter(({ readAs }) => !readAs)
      .map(({ origin, action }) => `${keyOf(origin)} ${"status" in action ? action.status : action.type}`),
  ),
];

describe("a namespace's routes", () => {
  test("ordinary ones on two listeners, each with a Service and a policy, fit an eighth of the default budget", () => {
    const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: { set: [{ name: "a", value: "b" }] } }];
    const ordinary = (index: number) => [
      m.service(`a/s${index}`),
      route(`a/r${index}`, index, [m.rule("/", `s${index}`, { filters })], `${index}.test`),
      protect(`a/r${index}`),
    ];
    const listeners = [m.http(80, open), m.http(8080, { ...open, name: "second" })];
    const pipeline = worldWith(
      budget({ memoryMiB: 16 }),
      m.gateway("main", listeners),
      ...range(500).flatMap(ordinary),
    );
    expect(refused(pipeline)).toEqual([]);
    expect(rulesOn(pipeline, "499.test")).toEqual(["a/r499 forward"]);
  });

  test("the newest past the limit is refused, on that Gateway alone, until there is room", () => {
    const older = route("a/older", 1, [weighing(3, "/a")], "a.test");
    const newer = born(2, m.route("a/newer", [weighing(3, "/b")], { ...to("other", "main"), hostnames: ["a.test"] }));
    const pipeline = small(older, newer, site("a/light", 3));
    expect(pipeline.statuses.HTTPRoute.get("a/newer")!.parents.map(({ conditions }) => conditions[0])).toMatchObject([
      { type: "Accepted", status: "True" },
      { type: "Accepted", status: "False", message: expect.stringMatching(/4 MiB.*default\/main.*budget.memoryMiB/) },
    ]);
    expect(refused(pipeline)).toEqual(["a/newer"]);
    expect(rulesOn(pipeline, "a.test").sort()).toEqual(["a/newer 500", "a/older forward"]);
    expect(rulesOn(pipeline, "a.test", "other")).toEqual(["a/newer forward"]);
    expect(pipeline.statuses.Gateway.get("default/main")).toMatchObject({ listeners: [{ attachedRoutes: 2 }] });

    pipeline.change([], [older]);
    expect(rulesOn(pipeline, "a.test")).toEqual(["a/newer forward"]);
  });

  test("take nothing from another namespace's budget", () => {
    const heavy = (key: string, minute: number) => route(key, minute, [weighing(3, "/a")], `${minute}.test`);
    expect(refused(small(heavy("a/1", 1), heavy("a/2", 2), heavy("b/3", 3)))).toEqual(["a/2"]);
  });

  test("cannot escape it by each staying just as light as an ordinary one", () => {
    const matches = range(9).map((index) => m.prefix(`/${index}`));
    const light = range(100).map((index) =>
      route(`a/r${index}`, index, [m.rule("/", "app", { matches })], `${index}.test`),
    );
    const pipeline = worldWith(budget({ memoryMiB: 1 }), ...light);
    expect(refused(pipeline)).toContain("a/r99");
    expect(refused(pipeline)).not.toContain("a/r50");
  });

  test("are limited in number", () => {
    const pipeline = worldWith(budget({ routes: 3 }), ...sites("a", 1, 5), ...sites("b", 1, 3));
    expect(refused(pipeline)).toEqual(["a/a3", "a/a4"]);
    expect(messageOf(pipeline, "a/a4")).toMatch(/limit of 3 routes.*budget.routes/);
  });

  test("weigh again for each hostname and listener", () => {
    const listeners = range(3).map((index) => m.http(80 + index, { ...open, name: `l${index}` }));
    const twice = route("a/twice", 1, [weighing(1, "/a")], "1.test", "2.test");
    expect(refused(small(twice))).toEqual([]);
    expect(refused(small(m.gateway("main", listeners), twice))).toEqual(["a/twice"]);
  });

  test("pay for each Secret's credentials once, however many policies name it", () => {
    const users = range(12_000).map((index) => `u${index}:{SHA}${"A".repeat(27)}=`);
    const secrets = range(8).map((index) => m.opaqueSecret(`a/users${index}`, { auth: users.join("\n") }));
    const policies = (secretOf: (policy: number) => number) =>
      range(8).map((index) =>
        m.trafficPolicy(`a/p${index}`, `HTTPRoute/a${index}`, {
          basicAuth: { secretRef: { name: `users${secretOf(index)}` } },
        }),
      );
    expect(refused(small(...secrets, ...sites("a", 1, 8), ...policies(() => 0)))).toEqual([]);
    const apart = small(...secrets, ...sites("a", 1, 8), ...policies((index) => index));
    expect(refused(apart)).toContain("a/a7");
    // Each policy that is served has its own access listener, and its Secret's.
    expect(apart.ir.accessListeners.size).toBe(2 * (8 - refused(apart).length));
  });

  test("pay for their backends", () => {
    const ports = range(256).map((index) => ({ name: `p${index}`, port: index + 1 }));
    const rules = range(16).map((rule) => ({
      matches: [m.prefix(`/${rule}`)],
      backendRefs: range(16).map((index) => ({ name: "wide", port: rule * 16 + index + 1 })),
    }));
    const pipeline = small(
      m.manifest("v1", "Service", "a/wide", { spec: { ports } }),
      route("a/many", 1, rules, "a.test"),
    );
    expect(refused(pipeline)).toEqual(["a/many"]);
    expect(pipeline.ir.backends.size).toBe(0);
  });

  test("are not translated for more sets of listeners' policies than their size allows", () => {
    const names = range(40).map((index) => `l${index}`);
    const gateway = m.gateway(
      "main",
      names.map((name, index) => m.http(8000 + index, { ...open, name })),
    );
    const policies = names.map((name) => m.trafficPolicy(name, `Gateway/main/${name}`, { maxRequestSize: "1Mi" }));
    const matches = range(64).map((index) => m.prefix(`/${index}`));
    const full = route("a/full", 1, [m.rule("/", "app", { matches }), m.rule("/", "app", { matches })], "a.test");
    const pipeline = worldWith(gateway, ...policies, full, site("a/light", 2));
    expect(refused(pipeline)).toEqual(["a/full"]);
    expect(messageOf(pipeline, "a/full")).toContain(
      "40 different sets of TrafficPolicies, and the limit for a route of this size is 32",
    );
  });

  test("cannot be given a larger budget by a Gateway's owner", () => {
    const own = m.gateway("main", [m.http(80, open)], { infrastructure: m.parametersRef("own") });
    const pipeline = worldWith(own, m.proxyConfig("own", { budget: { memoryMiB: 9000 } }));
    expect(pipeline.statuses.Gateway.get("default/main")!.conditions[0]!.message).toContain("spec.budget");
  });
});

describe("the requests of a refused route", () => {
  const everything = route("a/all", 0, [m.rule("/", "app")], "a.test");
  const pattern = { type: "RegularExpression", name: "x-key", value: "[a-z]{1,400}" };
  const withPatterns = route(
    "a/heavy",
    1,
    [m.rule("/", "app", { matches: range(32).map((index) => ({ ...m.prefix(`/${index}`), headers: [pattern] })) })],
    "a.test",
  );

  test("get 500, and the namespace's other rules go on", () => {
    const heavy = route("a/heavy", 1, [weighing(5, "/admin")], "a.test");
    for (const policies of [[], [protect("a/heavy")]])
      expect(rulesOn(small(everything, heavy, ...policies), "a.test")).toEqual(["a/heavy 500", "a/all forward"]);
  });

  test("get 500 without the patterns if it is protected, ahead of an open rule that only those outranked", () => {
    const samePath = route("a/same", 0, [m.rule("/7", "app")], "a.test");
    const { ir } = small(samePath, withPatterns, protect("a/heavy"));
    const rules = ir.virtualHosts
      .get("default/main|http|a.test")!
      .rules.filter(({ readAs, match }) => !readAs && match.path.value === "/7");
    expect(rules).toMatchObject([
      { origin: { namespace: "a", name: "heavy" }, match: { headers: [] }, action: { status: 500 } },
      { origin: { namespace: "a", name: "same" } },
    ]);
  });

  test("take none of another namespace's, however little is left of a match without its pattern", () => {
    const languages = { matches: [{ path: { type: "RegularExpression", value: "/(en|de)/admin" } }] };
    const heavy = route("a/heavy", 1, [weighing(5, "/admin"), m.rule("/", "app", languages)], "a.test");
    const pipeline = small(
      everything,
      heavy,
      protect("a/heavy"),
      route("b/shop", 2, [m.rule("/shop", "app")], "a.test"),
    );
    expect(rulesOn(pipeline, "a.test")).toEqual(["a/heavy 500", "b/shop forward", "a/all 500"]);
    expect(pipeline.statuses.HTTPRoute.get("a/all")!.parents[0]!.conditions.at(-1)).toMatchObject({
      reason: "ProtectedRouteRefused",
    });
  });

  test("still go to a namespace that its policy exempts", () => {
    const policy = m.trafficPolicy("a/heavy", "HTTPRoute/heavy", {
      ip: { allow: ["192.0.2.1"] },
      exemptNamespaces: ["b"],
    });
    const newcomers = ["b", "c"].map((each) => route(`${each}/new`, 2, [m.rule(`/admin/${each}`, "app")], "a.test"));
    const pipeline = small(route("a/heavy", 1, [weighing(5, "/admin")], "a.test"), policy, ...newcomers);
    expect(rulesOn(pipeline, "a.test").filter((each) => each.includes("/"))).toEqual([
      "a/heavy 500",
      "b/new forward",
      "c/new forward",
    ]);
    const yields = pipeline.ir.virtualHosts
      .get("default/main|http|a.test")!
      .rules.filter(({ yieldsTo }) => yieldsTo?.length);
    expect(yields.map(({ origin }) => keyOf(origin))).toEqual(["c/new"]);
  });

  test("do not open the namespace's other protected routes to newcomers", () => {
    const pipeline = small(
      route("a/site", 1, [m.rule("/", "app")], "*.test"),
      route("a/heavy", 3, [weighing(5, "/heavy")], "*.test"),
      ...["a/site", "a/heavy"].map(protect),
      route("b/login", 2, [m.rule("/login", "app")], "b.test"),
    );
    expect(rulesOn(pipeline, "b.test")).toEqual(["a/heavy 500", "a/site 500", "b/login forward"]);
  });

  test("go to the next rule if it is open and only patterns tell them apart", () => {
    expect(rulesOn(small(everything, withPatterns), "a.test")).toEqual(["a/all forward"]);
  });

  test("reach no other rule of its namespace if it is protected, and there is no room even for its matches", () => {
    const hostnames = range(16).map((index) => `${index}.test`);
    const pipeline = small(
      route("a/heavy", 1, [weighing(5, "/admin")], ...hostnames),
      protect("a/heavy"),
      route("a/own", 0, [m.rule("/", "app")], "0.test"),
      route("a/elsewhere", 0, [m.rule("/", "app")], "elsewhere.test"),
      route("a/hostless", 0, [m.rule("/", "app")]),
      route("b/hostless", 0, [m.rule("/", "app")]),
    );
    expect(rulesOn(pipeline, "0.test")).toEqual(["a/own 500"]);
    expect(rulesOn(pipeline, "1.test")).toEqual([]);
    expect(rulesOn(pipeline, "*")).toEqual(["a/hostless 500", "b/hostless forward"]);
    expect(rulesOn(pipeline, "elsewhere.test")).toEqual(["a/elsewhere forward"]);
  });

  test("reach no wider rule of its namespace on the hosts that it is not copied into", () => {
    const pipeline = small(
      route("a/heavy", 9, [weighing(5, "/admin")], "*.test"),
      protect("a/heavy"),
      route("a/hostless", 0, [m.rule("/", "app")]),
      site("b/b", 10),
    );
    expect(rulesOn(pipeline, "*.test")).toEqual(["a/heavy 500", "a/hostless forward"]);
    expect(rulesOn(pipeline, "b.test")).toEqual(["b/b forward", "a/heavy 500", "a/hostless 500"]);
  });

  test("reach no other namespace's rule on those hosts either, and that one keeps its other paths", () => {
    const pipeline = small(
      route("a/heavy", 1, [weighing(5, "/admin"), m.rule("/secret/files", "app")], "*.test"),
      protect("a/heavy"),
      route("c/hostless", 0, [m.rule("/", "app")]),
      site("b/b", 10),
    );
    const { rules } = pipeline.ir.virtualHosts.get("default/main|http|b.test")!;
    expect(
      rules.filter(({ readAs }) => !readAs).map(({ origin, match }) => `${keyOf(origin)} ${match.path.value}`),
    ).toEqual(["b/b /own", "a/heavy /secret/files", "a/heavy /admin", "c/hostless "]);
  });
});

describe("the copies of a hostless route", () => {
  // Three copies fit.
  const wide = (minute: number, mebibytes = 1) => route("a/wide", minute, [weighing(mebibytes, "/wide")]);

  test("refuse it if they do not fit the hosts that were there before it", () => {
    const pipeline = small(...sites("b", 1, 5), wide(10), route("a/light", 0, [m.rule("/light", "app")]));
    expect(refused(pipeline)).toEqual(["a/wide"]);
    expect(messageOf(pipeline, "a/wide")).toMatch(/4 MiB for copies.*spec.hostnames.*budget.copiesMiB/);
    expect(rulesOn(pipeline, "*")).toEqual(["a/wide 500", "a/light forward"]);
    expect(rulesOn(pipeline, "b4.test")).toEqual(["b/b4 forward", "a/light forward"]);
  });

  test("stay on the hosts that they had when newcomers bring more, and no newcomer is refused", () => {
    const pipeline = small(...sites("c", 1, 2), wide(5), route("c/hostless", 5, [m.rule("/c", "app")]));
    expect(leftOut(pipeline)).toEqual([]);
    pipeline.change(sites("b", 10, 20));
    expect(refused(pipeline)).toEqual([]);
    expect(leftOut(pipeline)).toEqual(["a/wide"]);
    for (const hostname of ["*", "c0.test", "c1.test", "b0.test"])
      expect(rulesOn(pipeline, hostname)).toContain("a/wide forward");
    expect(rulesOn(pipeline, "b1.test")).toEqual(["b/b1 forward", "c/hostless forward"]);
  });

  test("refuse nobody when an edit makes them heavier, or gives an older route more hostnames", () => {
    const heavier = small(route("a/wide", 1, [m.rule("/wide", "app")]), ...sites("b", 2, 10));
    heavier.change([wide(1, 2)]);
    expect([refused(heavier), leftOut(heavier)]).toEqual([[], ["a/wide"]]);

    const widened = small(site("b/b", 1), wide(2));
    const edited = route("b/b", 1, [m.rule("/own", "app")], ...range(16).map((index) => `${index}.test`));
    widened.provider.put("HTTPRoute", { ...admitted(edited), metadata: { ...edited.metadata, generation: 2 } });
    widened.graph.flush();
    expect([refused(widened), leftOut(widened)]).toEqual([[], ["a/wide"]]);
  });

  test("are not made for a host whose own rule takes every request", () => {
    const pipeline = small(...sites("b", 1, 50, "/"), wide(100));
    expect([refused(pipeline), leftOut(pipeline)]).toEqual([[], []]);
    expect(rulesOn(pipeline, "b0.test")).toEqual(["b/b0 forward"]);
    expect(pipeline.change([wide(100, 2)])).toMatchObject({ virtualHosts: 1 });
  });

  test("of a protected wildcard route are not shaken off by bringing many hosts", () => {
    const wildcard = route("a/wide", 1, [weighing(1, "/admin")], "*.test");
    const pipeline = small(wildcard, protect("a/wide"), ...sites("b", 2, 10, "/"));
    expect(rulesOn(pipeline, "b0.test")).toEqual(["a/wide forward", "b/b0 forward"]);
    expect(
      pipeline.ir.virtualHosts
        .get("default/main|http|b9.test")!
        .rules.filter(({ readAs }) => !readAs)
        .slice(0, 2),
    ).toMatchObject([
      { match: { path: { value: "/admin" } }, action: { status: 500 } },
      { origin: { namespace: "b", name: "b9" }, action: { type: "forward" } },
    ]);
  });

  test("go first to a namespace with few hostnames, however many another brought before it", () => {
    const matches = range(20).map((index) => m.prefix(`/${index}`));
    const pipeline = small(
      route("a/wide", 1, [m.rule("/", "app", { matches })]),
      ...sites("b", 2, 100),
      site("c/late", 500),
    );
    expect(rulesOn(pipeline, "late.test")).toEqual(["c/late forward", "a/wide forward"]);
    expect(rulesOn(pipeline, "b99.test")).toEqual(["b/b99 forward"]);
  });

  test("of a protected route that an edit makes too heavy close no other team's host", () => {
    const headers = [{ type: "RegularExpression", name: "x-key", value: "[a-z]{1,400}" }];
    const wildcard = route("a/wide", 1, [m.rule("/", "app", { matches: range(8).map(() => ({ headers })) })], "*.test");
    const pipeline = small(wildcard, protect("a/wide"), ...sites("b", 2, 10, "/"));
    expect(leftOut(pipeline)).toEqual(["a/wide"]);
    expect(rulesOn(pipeline, "b9.test")).toEqual(["b/b9 forward"]);
  });

  test("of a protected route have room before those of an open one", () => {
    const hosts = sites("b", 2, 10);
    const pipeline = small(route("a/admin", 1, [m.rule("/admin", "app")]), protect("a/admin"), wide(1), ...hosts);
    expect(leftOut(pipeline)).toEqual(["a/wide"]);
    expect(rulesOn(pipeline, "b9.test")).toEqual(["b/b9 forward", "a/admin forward"]);
  });

  test("of a wildcard route keep a newer catch-all from the requests of a policy whose target was renamed", () => {
    const admin = (name: string) => route(`a/${name}`, 1, [m.rule("/admin", "app")], "*.test");
    const pipeline = small(admin("admin"), protect("a/admin"), site("b/b", 2, "/"));
    pipeline.change([admin("renamed")], [admin("admin")]);
    expect(rulesOn(pipeline, "b.test")).toEqual(["a/renamed forward", "b/b forward"]);
  });

  test("count once for a host that several of its hostnames cover, and only under those", () => {
    const hosts = range(3).map((index) => route(`b/${index}`, 1, [m.rule("/own", "app")], `${index}.y.x.test`));
    const nested = route("a/nested", 2, [weighing(1, "/a")], "*.x.test", "*.y.x.test");
    expect(refused(small(...hosts, ...sites("b", 1, 9), nested))).toEqual([]);
    expect(refused(small(...hosts, route("b/more", 1, [m.rule("/own", "app")], "x.x.test"), nested))).toEqual([
      "a/nested",
    ]);
  });

  test("count the hostnames of narrower HTTPS listeners", () => {
    const narrower = range(9).map((index) => m.https(443, ["tls"], { name: `l${index}`, hostname: `${index}.test` }));
    const gateway = (more: object[]) => m.gateway("main", [m.https(443, ["tls"], open), ...more]);
    expect(leftOut(small(gateway([]), wide(1)))).toEqual([]);
    expect(leftOut(small(gateway(narrower), wide(1)))).toEqual(["a/wide"]);
  });
});

test("a protected rule that must go last takes its namespace's open rules with it", () => {
  const tenants = range(30).map((index) =>
    route(
      `a/t${index}`,
      1,
      [m.rule("/", "app", { matches: [{ headers: [{ name: "x-tenant", value: `t${index}` }] }] })],
      "x.test",
    ),
  );
  const admins = range(50).map((index) => route(`b/admin${index}`, 2, [m.rule(`/admin${index}`, "app")], "x.test"));
  const policies = [...tenants, ...admins].map(({ metadata }) => protect(`${metadata.namespace}/${metadata.name}`));
  const pipeline = worldWith(...tenants, ...admins, ...policies, route("b/open", 2, [m.rule("/", "app")], "x.test"));
  const rules = pipeline.ir.virtualHosts.get("default/main|http|x.test")!.rules.filter(({ readAs }) => !readAs);
  const order = rules.map(({ origin }) => keyOf(origin));
  expect(order.lastIndexOf("a/t9")).toBeLessThan(order.findLastIndex((each) => each.startsWith("b/admin")));
  expect(order.at(-1)).toBe("b/open");
  expect(order.indexOf("b/open")).toBe(order.length - 1);
});

test("a new route costs the same among 50 as among 1,000, in its namespace and under another's hostless route", () => {
  const [few = 0, many = 0] = [50, 1000].map((count) => {
    const pipeline = worldWith(...sites("b", 1, count), route("a/hostless", 0, [m.rule("/a", "app")]));
    return workOfChange(pipeline, [site("b/new", 5000)]).steps;
  });
  expect(many).toBeLessThan(1.5 * few);
});

test("after any edits, the hosts and the status are those of a fresh build", () => {
  const pool = [
    ...sites("b", 2, 4),
    site("c/all", 3, "/"),
    route("a/1", 1, [weighing(1, "/1")]),
    route("a/2", 5, [weighing(2, "/2")], "*.test"),
    route("a/3", 9, [weighing(3, "/3")], "b0.test"),
    protect("a/2"),
    protect("a/3"),
  ];
  const outputs = ({ ir, statuses }: TestPipeline) =>
    [ir.virtualHosts, ir.backends, statuses.HTTPRoute, statuses.Gateway].map(
      (each) => new Map<string, unknown>(each.entries()),
    );
  const seen = new Set<string>();
  fc.assert(
    fc.property(fc.array(fc.subarray(pool), { minLength: 4, maxLength: 4 }), (states) => {
      const pipeline = small();
      for (const state of states) {
        // A policy remembers a target that has left, which a fresh build cannot know of.
        const kept = state.filter(
          ({ kind, metadata }) =>
            kind === "HTTPRoute" || state.some((each) => each.kind !== kind && each.metadata.name === metadata.name),
        );
        pipeline.change(kept, pool);
        seen.add(`${refused(pipeline)} ${leftOut(pipeline)}`);
        expect(isDeepStrictEqual(outputs(pipeline), outputs(small(...kept.toReversed())))).toBe(true);
      }
    }),
    { numRuns: 20, seed: 1 },
  );
  expect(seen.size).toBeGreaterThan(3);
});
