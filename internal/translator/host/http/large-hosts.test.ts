// The work of comparing a host's rules, and the weight of the rules that this adds.
import { RE2JS } from "re2js";
import { describe, expect, test, vi } from "vitest";
import { pattern, routeWith, TENANT_MATCHES, tenants } from "../../../../test/support/large-hosts.ts";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../../test/support/pipeline.ts";
import { workOfChange } from "../../../../test/support/work.ts";
import { refusedSpellings } from "../../../inspect/check/refused-spellings.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { keyOf } from "../../../object/ref.ts";
import { MIB } from "../../budget/budget.ts";
import { weightOfRules } from "../../budget/rule-weight.ts";

const IP = { ip: { allow: ["192.0.2.1"] } };
const range = <T>(count: number, make: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const since = (year: number, object: m.Manifest) => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `${year}-01-01T00:00:00Z` },
});
const protect = (key: string) => m.trafficPolicy(key, `HTTPRoute/${key.split("/").at(-1)}`, IP);
const open = (key = "z-open", spec?: object) => routeWith(key, [m.prefix("/")], spec);
const header = (name: string, value: string) => ({ headers: [{ name, value }] });
const budget = (memoryMiB: number) =>
  m.proxyConfig("postern-system/budget", { gateways: [{ namespace: "default", name: "main" }], budget: { memoryMiB } });

function worldWith(...objects: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline();
  const listener = m.http(80, { allowedRoutes: { namespaces: { from: "All" } } });
  const services = ["web", "b/web"].map((key) => m.service(key));
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [listener]), ...services, ...objects]);
  return pipeline;
}

function rulesOn({ ir }: TestPipeline, hostname = "a.test"): readonly HttpRule[] {
  return [...ir.virtualHosts.entries()].find(([, host]) => host.hostname === hostname)![1].rules;
}

const statusOf = ({ action }: HttpRule) => (action.type === "respond" ? action.status : 200);
const added = (rules: readonly HttpRule[]) => rules.filter(({ readAs }) => readAs);
const policyConditions = ({ statuses }: TestPipeline, key: string) =>
  statuses.TrafficPolicy.get(key)!.ancestors[0]!.conditions;
const routeConditions = ({ statuses }: TestPipeline, key: string) =>
  statuses.HTTPRoute.get(key)!.parents[0]!.conditions;

describe.each(Object.entries(TENANT_MATCHES))("protected tenants by %s, beside an open /", (_, matchOf) => {
  test("an edit costs what the host's size does, compiles nothing, and leaves the other rules as they were", () => {
    const [few, many] = [96, 288].map((count) => {
      const pipeline = worldWith(...tenants(count, matchOf), open());
      const before = new Set(rulesOn(pipeline));
      const work = workOfChange(pipeline, [routeWith("t7", [matchOf(7), matchOf(count)])]);
      return { work, rules: rulesOn(pipeline), fresh: rulesOn(pipeline).filter((rule) => !before.has(rule)) };
    });
    expect(many!.work.steps, many!.work.busiest).toBeLessThan(3.5 * few!.work.steps);
    expect(many!.work.steps / 288, many!.work.busiest).toBeLessThan(5000);
    expect(many!.work.calls("compileImpl")).toBe(0);
    expect(many!.fresh.length).toBeLessThan(60);
    expect(many!.rules.map(statusOf)).not.toContain(500);
    expect(many!.rules.length).toBeLessThan(200 + 5 * 289);
  });
});

describe("exact paths beside protected patterns", () => {
  const beside = (pathOf: (n: number) => string, patternOf: (n: number) => object) =>
    worldWith(
      ...range(2, (route) =>
        routeWith(
          `open${route}`,
          range(64, (n) => ({ path: { type: "Exact", value: pathOf(64 * route + n) } })),
        ),
      ),
      ...range(2, (route) => [
        routeWith(
          `closed${route}`,
          range(64, (n) => patternOf(64 * route + n)),
        ),
        protect(`closed${route}`),
      ]).flat(),
    );

  function compilations(run: () => TestPipeline): { pipeline: TestPipeline; count: number } {
    const compile = vi.spyOn(RE2JS, "compile");
    const pipeline = run();
    const count = compile.mock.calls.filter(([text]) => text.includes("things")).length;
    compile.mockRestore();
    return { pipeline, count };
  }

  test("only a pattern that could match a path is compiled, and the one bypass is found", () => {
    const id = "01234567-0123-0123-0123-0123456789ab";
    const { pipeline, count } = compilations(() =>
      beside((n) => (n === 99 ? `/v2/things5/${id}` : `/v1/other${n}`), TENANT_MATCHES.pattern),
    );
    expect(count).toBe(1);
    expect(policyConditions(pipeline, "default/closed0").at(-1)).toMatchObject({ reason: "OpenRuleTakesRequests" });
    expect(policyConditions(pipeline, "default/closed1").map(({ type }) => type)).not.toContain("postern.dev/Bypassed");
  });

  test("if all could, the search is cut short and says so", () => {
    const { pipeline, count } = compilations(() =>
      beside(
        (n) => `/${"a".repeat(900)}${n}`,
        (n) => pattern(`.*things${n}.{1,400}`),
      ),
    );
    expect(count).toBeLessThan(20);
    expect(policyConditions(pipeline, "default/closed1").at(-1)).toMatchObject({
      type: "postern.dev/Bypassed",
      status: "Unknown",
      reason: "TooManyRulesToCompare",
    });
  });
});

test("hosts whose rules all demand the same are not compared", () => {
  const shared = routeWith(
    "shared",
    range(64, (n) => m.prefix(`/s${n}`)),
    { hostnames: undefined },
  );
  const sites = range(10, (n) => routeWith(`r${n}`, [m.prefix("/own")], { hostnames: [`h${n}.test`] }));
  const targets = [shared, ...sites].map(({ metadata }) => `HTTPRoute/${metadata.name}`);
  const work = workOfChange(worldWith(...sites, m.trafficPolicy("all", targets, IP)), [shared]);
  expect(["guardSpellings", "preventTakeovers", "mayOverlap"].map(work.calls)).toEqual([0, 0, 0]);
});

describe("the rules that are added", () => {
  const mixedHost = (namespace: string, n: number, paths: number) => {
    const spec = { hostnames: [`${namespace}${n}.test`] };
    const matches = range(paths, (each) => m.prefix(`/accounts/administration/${each}`));
    return [
      routeWith(`${namespace}/closed${n}`, matches, spec),
      protect(`${namespace}/closed${n}`),
      open(`${namespace}/open${n}`, spec),
    ];
  };
  const hasCopies = (pipeline: TestPipeline, hostname: string) =>
    added(rulesOn(pipeline, hostname)).map(statusOf).includes(200);

  test("fit a namespace's budget over all its hosts. Its heaviest hosts get refusals instead, and no other namespace's", () => {
    const heavy = range(6, (n) => mixedHost("default", n, 8)).flat();
    const pipeline = worldWith(budget(3), ...heavy.slice(0, 3), ...mixedHost("default", 9, 1), ...mixedHost("b", 0, 8));
    const kinds = () => ["default0.test", "default9.test", "b0.test"].map((each) => hasCopies(pipeline, each));
    expect(kinds()).toEqual([true, true, true]);
    const withCopies = weightOfRules(added(rulesOn(pipeline, "default0.test")));
    pipeline.change(heavy);
    expect(kinds()).toEqual([false, true, true]);
    const warned = refusedSpellings(pipeline).map(({ object }) => keyOf(object));
    expect(warned.toSorted()).toEqual(range(6, (n) => `default/closed${n}`));
    expect(weightOfRules(added(rulesOn(pipeline, "default0.test")))).toBeLessThan(withCopies / 3);
    pipeline.change([], heavy.slice(3));
    expect(kinds()).toEqual([true, true, true]);
  });

  test("a rule whose refusals do not fit is closed, and its route says why", () => {
    const long = (n: number) => ({ headers: range(16, (each) => ({ name: `x-${each}`, value: `${n}`.repeat(100) })) });
    const pipeline = worldWith(budget(2), routeWith("long", range(8, long)), open(), protect("z-open"));
    expect(weightOfRules(added(rulesOn(pipeline)))).toBeLessThan(4 * MIB);
    expect(rulesOn(pipeline).map(statusOf)).toContain(500);
    expect(routeConditions(pipeline, "default/long").at(-1)).toMatchObject({
      reason: "TooCostlyToGuard",
      message: expect.stringContaining("budget.memoryMiB"),
    });
  });

  test("one namespace's crowd of rules leaves another's copies and warnings alone", () => {
    const crowd = range(4, (route) =>
      routeWith(
        `crowd${route}`,
        range(64, (n) => ({ ...m.prefix("/a/x"), ...header("x-n", `${route}-${n}`) })),
      ),
    );
    const pipeline = worldWith(
      ...crowd,
      ...tenants(64, (n) => ({ ...m.prefix("/a"), ...header("x-tenant", `${n}`) })),
      routeWith("b/admin", [m.prefix("/b/admin")]),
      protect("b/admin"),
      routeWith("b/rest", [m.prefix("/b"), m.prefix("/b/admin/help")]),
    );
    const forB = added(rulesOn(pipeline)).filter(
      ({ origin, readAs }) => keyOf(origin) === "b/rest" && readAs && keyOf(readAs) === "b/admin",
    );
    expect(forB.map(statusOf)).toEqual([200]);
    const refusals = added(rulesOn(pipeline)).filter(
      (rule) => statusOf(rule) === 400 && !rule.match.also?.[0]?.value.includes("{2}"),
    );
    expect(new Set(refusals.map(({ match }) => match.path.value.slice(0, 2)))).toEqual(new Set(["/a"]));
    expect(policyConditions(pipeline, "default/p0").at(-1)!.message).toContain("more overlapping");
    expect(policyConditions(pipeline, "b/admin").at(-1)).toMatchObject({
      status: "True",
      message: expect.not.stringContaining("more overlapping"),
    });
  });
});

describe("another namespace's newer rule", () => {
  const old = (matchOf: (n: number) => object) => [...tenants(100, matchOf), open()].map((each) => since(2020, each));
  const isAheadOfOpen = (pipeline: TestPipeline) => {
    const owners = rulesOn(pipeline).flatMap(({ origin, readAs }) => (readAs ? [] : keyOf(origin)));
    return owners.indexOf("b/docs") < owners.indexOf("default/z-open");
  };

  test("keeps its place beside many protected rules that it does not overlap with", () => {
    const docs = routeWith("b/docs", [{ ...m.prefix("/docs"), ...header("x-tenant", "b") }]);
    const pipeline = worldWith(...old(TENANT_MATCHES.header), since(2021, docs));
    expect(isAheadOfOpen(pipeline)).toBe(true);
    expect(routeConditions(pipeline, "b/docs").map(({ type }) => type)).not.toContain("postern.dev/Overruled");
  });

  test("keeps its other requests beside many that it does, each of which keeps its own", () => {
    const pipeline = worldWith(...old(TENANT_MATCHES.header), since(2021, routeWith("b/docs", [m.prefix("/docs")])));
    expect(isAheadOfOpen(pipeline)).toBe(true);
    const written = rulesOn(pipeline).filter(({ readAs }) => !readAs);
    expect(written.findIndex(({ origin }) => keyOf(origin) === "b/docs")).toBe(100);
    expect(policyConditions(pipeline, "default/p6").map(({ type }) => type)).not.toContain("postern.dev/Bypassed");
  });

  test("goes last once its namespace's copies would weigh too much", () => {
    const newcomers = routeWith(
      "b/docs",
      range(20, (n) => m.prefix(`/docs${n}`)),
    );
    const pipeline = worldWith(budget(4), ...old(TENANT_MATCHES.header), since(2021, newcomers));
    const written = rulesOn(pipeline).filter(({ readAs }) => !readAs);
    expect(keyOf(written.at(-1)!.origin)).toBe("b/docs");
    expect(weightOfRules(written.filter(({ match }) => match.also))).toBeLessThan(4 * MIB);
  });
});

describe("missing targets", () => {
  function without(objects: readonly m.Manifest[], ...rest: m.Manifest[]): TestPipeline {
    const pipeline = worldWith(...objects, ...rest);
    pipeline.change(
      [],
      objects.filter(({ kind }) => kind === "HTTPRoute"),
    );
    return pipeline;
  }

  test("each of many keeps its own requests protected, at a cost that follows their number", () => {
    const [few, many] = [48, 144].map((count) => {
      const pipeline = without(tenants(count, TENANT_MATCHES.header), open());
      const inherited = rulesOn(pipeline).filter((rule) => rule.inherited && !rule.readAs);
      expect(inherited.map(({ checks }) => checks?.length)).toEqual(Array(count).fill(1));
      return workOfChange(pipeline, [routeWith("extra", [header("x-tenant", "new")])]);
    });
    expect(many!.steps, many!.busiest).toBeLessThan(3.5 * few!.steps);
  });

  test("hostless ones are not copied into every host before that is known not to fit", () => {
    const hostless = range(100, (n) => routeWith(`wide${n}`, [m.prefix(`/app/${n}`)], { hostnames: undefined }));
    const pipeline = worldWith(...hostless, ...range(100, (n) => protect(`wide${n}`)));
    pipeline.change([], hostless);
    const sites = range(100, (n) => routeWith(`site${n}`, [m.prefix("/app")], { hostnames: [`h${n}.test`] }));
    const work = workOfChange(pipeline, sites);
    expect(rulesOn(pipeline, "h7.test").map(statusOf)).toEqual([500]);
    expect(work.calls("narrowedTo")).toBe(0);
    expect(work.steps, work.busiest).toBeLessThan(5_000_000);
  });

  test("a rule that would be split too often is protected as a whole", () => {
    const canaries = routeWith(
      "z-canaries",
      range(64, (n) => header("x-n", `${n}`)),
    );
    const written = rulesOn(without(tenants(64, TENANT_MATCHES.path), canaries)).filter(({ readAs }) => !readAs);
    expect(written.length).toBeLessThan(64 * 16);
    expect(written.at(-1)).toMatchObject({
      match: { path: { value: "" } },
      inherited: { length: 4 },
      checks: { length: 4 },
    });
  });
});

test("a protected rule with a bad pattern keeps its precedence", () => {
  const bad = { ...m.prefix("/admin"), headers: [{ name: "x", type: "RegularExpression", value: "(" }] };
  const pipeline = worldWith(
    since(2020, routeWith("old", [m.prefix("/admin")])),
    since(2021, routeWith("new", [bad])),
    protect("new"),
  );
  expect(
    rulesOn(pipeline)
      .filter(({ readAs }) => !readAs)
      .map(statusOf),
  ).toEqual([500, 200]);
});

test("a protected gRPC rule whose patterns are too large together keeps its service closed", () => {
  const method = { type: "RegularExpression", service: "a{600}", method: "b{600}" };
  const rules = [{ matches: [{ method }], backendRefs: [{ name: "web", port: 80 }] }];
  const route = m.object("GRPCRoute", "calls", { parentRefs: [{ name: "main" }], hostnames: ["a.test"], rules });
  const pipeline = worldWith(route, m.trafficPolicy("calls", "GRPCRoute/calls", IP));
  expect(rulesOn(pipeline).filter(({ match }) => match.grpc)).toMatchObject([
    { match: { path: { value: "/(?:a{600})/(?:[^/]+)" } }, action: { status: 503 } },
  ]);
});

test("newer TLS routes are each compared with a protected one once, however many others there are", () => {
  const tls = { name: "tls", protocol: "TLS", port: 443, tls: { mode: "Passthrough" } };
  const route = (key: string, year: number, hostname: string) => {
    const spec = { parentRefs: [{ name: "main", namespace: "default" }], hostnames: [hostname] };
    return since(year, m.object("TLSRoute", key, { ...spec, rules: [{ backendRefs: [{ name: "web", port: 80 }] }] }));
  };
  const guarded = (key: string, year: number, hostname: string) => [
    route(key, year, hostname),
    m.trafficPolicy(key, `TLSRoute/${key.split("/")[1]}`, IP),
  ];
  const pipeline = worldWith(
    m.gateway("main", [{ ...tls, allowedRoutes: { namespaces: { from: "All" } } }]),
    ...range(40, (n) => guarded(`b/r${n}`, 2021, "db.a.test")).flat(),
  );
  const work = workOfChange(pipeline, guarded("default/old", 2020, "*.a.test"));
  expect(keyOf(pipeline.ir.tcpProxies.get("default/main|tcp-443/db.a.test")!.origin)).toBe("default/old");
  expect(work.calls("takeoversBetween")).toBeLessThan(3 * 40);
});

test("two rules that two hosts have in different orders get the copies for each order", () => {
  const pipeline = worldWith(
    routeWith("canary", [header("x-n", "1")], { hostnames: ["a.test", "*.test"] }),
    routeWith("admin", [m.prefix("/admin")], { hostnames: ["b.test", "*.test"] }),
    protect("admin"),
  );
  const conditions = (hostname: string) =>
    added(rulesOn(pipeline, hostname))
      .filter(({ origin }) => keyOf(origin) === "default/canary")
      .map(({ match }) => match.also?.map(({ name }) => name));
  expect([conditions("a.test"), conditions("b.test")]).toEqual([[["x-n", ":path"]], [[":path"]]]);
});
