// The limits on listeners, stream routes, endpoints, identity headers, policies and certificates.
import { describe, expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { faultsIn } from "../../../test/support/expensive/faults.ts";
import { MAIN, OPEN, times } from "../../../test/support/expensive/shape.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";

const pair = await selfSigned("*.test");
const TO_WEB = { backendRefs: [{ name: "web", port: 80 }] };
const IP_LIST = { ip: { allow: ["192.0.2.1"] } };

const born = (day: number, object: m.Manifest): m.Manifest => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
});

function worldOf(budget: object, ...objects: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline();
  const tls = { name: "tls", protocol: "TLS", port: 8443, tls: { mode: "Passthrough" }, ...OPEN };
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, OPEN), tls], { allowedListeners: { namespaces: { from: "All" } } }),
    m.proxyConfig("postern-system/budget", { gateways: [MAIN], budget }),
    ...["a", "b"].flatMap((name) => [m.service(`${name}/web`), m.secret(`${name}/tls`, pair)]),
    ...objects,
  ]);
  return pipeline;
}

/** By key, the first thing that is wrong with each object of the kind. */
function faults({ statuses }: TestPipeline, kind: keyof TestPipeline["statuses"]): Record<string, string> {
  return Object.fromEntries(
    [...statuses[kind].entries()].flatMap(([key, status]) =>
      faultsIn(status)
        .slice(0, 1)
        .map(({ message }) => [key, message]),
    ),
  );
}

const naming = (limit: string) => expect.stringContaining(limit);
const route = (key: string, rule: object = TO_WEB, spec: object = {}) =>
  m.route(key, [rule], { parentRefs: [MAIN], hostnames: [`${key.replace("/", ".")}.test`], ...spec });
const answersOn = ({ ir }: TestPipeline, hostname: string) =>
  [...ir.virtualHosts.entries()]
    .filter(([, host]) => host.hostname === hostname)
    .flatMap(([, { rules }]) => rules.map(({ action }) => ("status" in action ? action.status : action.type)));

describe("listeners", () => {
  const set = (key: string, day: number, listeners: object[]) => {
    const named = listeners.map((each, index) => ({ ...each, name: `l${index}` }));
    return born(day, m.object("ListenerSet", key, { parentRef: MAIN, listeners: named }));
  };
  const plain = (key: string, day: number, count: number) =>
    set(
      key,
      day,
      times(count, (index) => m.http(80, { hostname: `${index}.${key.replace("/", ".")}.test` })),
    );

  test("the newest of a namespace are refused and answer 500, until there is room", () => {
    const oldest = plain("a/oldest", 1, 8);
    const routes = [
      route("a/new", TO_WEB, { parentRefs: [{ kind: "ListenerSet", name: "new" }], hostnames: [] }),
      route("b/all", TO_WEB, { hostnames: [] }),
    ];
    const sets = [oldest, plain("a/new", 2, 1), plain("a/newest", 3, 1), plain("b/other", 4, 8)];
    const pipeline = worldOf({ listeners: 8 }, ...sets, ...routes);
    expect(faults(pipeline, "ListenerSet")).toEqual({
      "a/new": naming("limit of 8 listeners"),
      "a/newest": expect.stringMatching(/cannot attach.*limit of 8 listeners/),
    });
    expect(answersOn(pipeline, "0.a.new.test")).toEqual([500]);

    pipeline.change([], [oldest]);
    expect(faults(pipeline, "ListenerSet")).toEqual({});
    expect(answersOn(pipeline, "0.a.new.test")).toEqual(["forward"]);
  });

  test("a long chain counts for each listener, and one that is refused closes its connections", () => {
    const listeners = times(3, (index) => m.https(443, ["long"], { hostname: `${index}.test` }));
    const long = m.secret("a/long", { ...pair, cert: pair.cert.repeat(120) });
    const pipeline = worldOf({ memoryMiB: 1 }, long, set("a/set", 1, listeners));
    expect(faults(pipeline, "ListenerSet")).toEqual({ "a/set": naming("limit of 1 MiB") });
    const { chains } = pipeline.ir.listeners.get("default/main|tcp-443")!;
    expect(chains.map(({ type, serverName }) => `${serverName} ${type}`).sort()).toEqual([
      "0.test http",
      "1.test http",
      "2.test closed",
    ]);
    expect(pipeline.ir.certificates.size).toBe(2);
  });

  test("only four ports without an exact hostname may redirect to HTTPS", () => {
    const redirect = m.trafficPolicy("all", "Gateway/main", { httpsRedirect: {} });
    const listeners = (rest: object) => times(5, (index) => m.http(81 + index, rest));
    const pipeline = worldOf(
      {},
      redirect,
      set("a/wide", 1, listeners({})),
      set("b/exact", 1, listeners({ hostname: "b.test" })),
    );
    expect(faults(pipeline, "ListenerSet")).toEqual({ "a/wide": naming("limit of 4 ports") });
    const { listeners: statuses } = pipeline.statuses.ListenerSet.get("a/wide")!;
    expect(statuses.filter((each) => faultsIn(each).length > 0).map(({ name }) => name)).toEqual(["l4"]);
  });
});

describe("TLSRoutes", () => {
  const tlsRoute = (key: string, day: number, hostnames: string[]) =>
    born(day, m.object("TLSRoute", key, { parentRefs: [MAIN], hostnames, rules: [TO_WEB] }));
  const names = (count: number, domain: string) => times(count, (index) => `${index}.${domain}.test`);
  const backendsFor = ({ ir }: TestPipeline, hostname: string) =>
    ir.tcpProxies.get(`default/main|tcp-8443/${hostname}`)?.shares.map(({ backend }) => backend);

  test("the newest past the budget closes its connections", () => {
    const routes = [
      tlsRoute("a/old", 1, names(10, "old")),
      tlsRoute("a/new", 2, names(4, "new")),
      tlsRoute("b/all", 3, ["*.test"]),
    ];
    const pipeline = worldOf({ memoryMiB: 1 }, ...routes);
    expect(faults(pipeline, "TLSRoute")).toEqual({ "a/new": naming("limit of 1 MiB") });
    expect(backendsFor(pipeline, "0.old.test")).toEqual(["a/web/80/tcp-passthrough"]);
    expect(backendsFor(pipeline, "0.new.test")).toEqual([]);
  });

  test("with no room for that either, its IP list closes its namespace's wider routes", () => {
    const pipeline = worldOf(
      { memoryMiB: 1 },
      tlsRoute("a/wide", 1, ["*.secret.test", "exact.secret.test", "*.open.test"]),
      tlsRoute("a/large", 2, names(100, "secret")),
    );
    expect(backendsFor(pipeline, "0.secret.test")).toBeUndefined();
    expect(backendsFor(pipeline, "*.secret.test")).toHaveLength(1);

    pipeline.change([m.trafficPolicy("a/ip", "TLSRoute/large", IP_LIST)]);
    expect(backendsFor(pipeline, "*.secret.test")).toEqual([]);
    expect(["exact.secret.test", "*.open.test"].flatMap((each) => backendsFor(pipeline, each))).toHaveLength(2);
    expect(faults(pipeline, "TrafficPolicy")).toEqual({ "a/ip": naming("budget has no room") });
  });

  test("a namespace may have 64 for one wildcard", () => {
    const older = times(64, (index) => tlsRoute(`a/old${index}`, 1, ["*.test"]));
    const pipeline = worldOf({}, ...older, tlsRoute("a/new", 2, ["*.test"]), tlsRoute("b/new", 2, ["*.test"]));
    expect(faults(pipeline, "TLSRoute")).toEqual({ "a/new": naming("limit of 64 TLSRoutes for *.test") });
  });
});

describe("endpoints", () => {
  const slice = (count: number) => ({
    ...m.slice("a/web", { address: "198.18.0.0", port: 80 }),
    endpoints: times(count, (index) => ({ addresses: [`198.18.0.${index}`] })),
  });
  const routes = [born(1, route("a/first")), born(2, route("a/same")), born(3, route("a/tuned"))];
  const tuned = (spec: object) => m.trafficPolicy("a/tuned", "HTTPRoute/tuned", spec);

  test("count once for each set of settings", () => {
    const pipeline = worldOf({ endpoints: 150 }, slice(64), ...routes, tuned({ timeouts: { connect: "1s" } }));
    expect(faults(pipeline, "HTTPRoute")).toEqual({});
    expect(pipeline.change([slice(65)])).not.toHaveProperty("HTTPRouteClaims");

    pipeline.change([slice(100)]);
    expect(faults(pipeline, "HTTPRoute")).toEqual({ "a/tuned": naming("limit of 150 endpoints") });
    expect(answersOn(pipeline, "a.tuned.test")).toEqual([500]);
  });

  test("count more the more often they are probed", () => {
    const pipeline = worldOf({ endpoints: 150 }, slice(10), ...routes, tuned({ healthCheck: { interval: "1s" } }));
    expect(faults(pipeline, "HTTPRoute")).toEqual({});
    pipeline.change([tuned({ healthCheck: { interval: "100ms" } })]);
    expect(faults(pipeline, "HTTPRoute")).toEqual({ "a/tuned": naming("limit of 150 endpoints") });
  });
});

test("a route that brings too many identity headers is refused, and the older routes' are still removed", () => {
  const vouching = (name: string, day: number, prefix: string) => {
    const http = { allowedResponseHeaders: times(64, (index) => `x-${prefix}-${index}`) };
    const externalAuth = { protocol: "HTTP", backendRef: { name: "auth", port: 80 }, http };
    return born(day, route(`a/${name}`, { ...TO_WEB, filters: [{ type: "ExternalAuth", externalAuth }] }));
  };
  const older = times(4, (index) => vouching(`old${index}`, 1, `old${index}`));
  const newer = [vouching("more", 2, "more"), vouching("same", 3, "old0")];
  const pipeline = worldOf({}, m.service("a/auth"), route("a/open"), ...older, ...newer);
  expect(faults(pipeline, "HTTPRoute")).toEqual({
    "a/more": naming("limit of 256 identity headers for Service a/web"),
  });
  expect(answersOn(pipeline, "a.more.test")).toEqual([500]);
  const removed = pipeline.ir.virtualHosts.get("default/main|http|a.open.test")!.rules[0]!.requestHeaders!.remove;
  expect(removed.filter((name) => name.startsWith("x-old"))).toHaveLength(256);
  expect(removed).toHaveLength(256);
});

test("a policy past an object's 512 is left out, and closes the object if it keeps requests out", () => {
  const older = times(512, (index) => born(1, m.trafficPolicy(`a/p${index}`, "HTTPRoute/web", { maxRequestSize: 1 })));
  const newest = (spec: object) => born(2, m.trafficPolicy("a/newest", "HTTPRoute/web", spec));
  const pipeline = worldOf({}, route("a/web"), ...older, newest({ compression: {} }));
  expect(faults(pipeline, "TrafficPolicy")["a/newest"]).toMatch(/512 older TrafficPolicies.*left out/);
  expect(answersOn(pipeline, "a.web.test")).toEqual(["forward"]);

  pipeline.change([newest(IP_LIST)]);
  expect(faults(pipeline, "HTTPRoute")).toEqual({ "a/web": naming("more than 512 TrafficPolicies") });
  expect(answersOn(pipeline, "a.web.test")).toEqual([500]);
});

test("past 256 missing hostless routes, their namespace's rules on other hostnames close", () => {
  const hostless = times(257, (index) => route(`a/gone${index}`, m.rule(`/${index}`, "web"), { hostnames: [] }));
  const policies = times(257, (index) => m.trafficPolicy(`a/gone${index}`, `HTTPRoute/gone${index}`, IP_LIST));
  const sites = ["a/site", "b/site"].map((key) => route(key, m.rule("/app", "web")));
  const pipeline = worldOf({}, ...sites, ...hostless, ...policies);
  pipeline.change([], hostless);
  expect([answersOn(pipeline, "a.site.test"), answersOn(pipeline, "b.site.test")]).toEqual([[500], ["forward"]]);
  expect(JSON.stringify(pipeline.statuses.HTTPRoute.get("a/site"))).toContain("PolicyTargetMissing");

  pipeline.change([], policies.slice(0, 1));
  expect(answersOn(pipeline, "a.site.test")).toEqual(["forward"]);
});

test("a hostname of many labels weighs more, on a route and on a listener", () => {
  const deep = `${"a.".repeat(120)}test`;
  const listeners = [m.http(80, { hostname: `l.${deep}` })];
  const pipeline = worldOf(
    { memoryMiB: 1, listeners: 10 },
    route("a/deep", TO_WEB, { hostnames: [deep, `b.${deep}`] }),
    m.object("ListenerSet", "a/deep", { parentRef: MAIN, listeners }),
  );
  expect(faults(pipeline, "HTTPRoute")).toEqual({ "a/deep": naming("limit of 1 MiB") });
  expect(faults(pipeline, "ListenerSet")).toEqual({ "a/deep": naming("limit of 10 listeners") });
});

test("a list of CAs may have 1,000 certificates, and a chain 200", () => {
  const caCertificateRefs = ["first", "second"].map((name) => ({ group: "", kind: "ConfigMap", name }));
  const pipeline = worldOf(
    {},
    route("a/web"),
    m.authority("a/first", pair.cert),
    m.authority("a/second", pair.cert.repeat(1000)),
    m.object("BackendTLSPolicy", "a/web", {
      targetRefs: [{ group: "", kind: "Service", name: "web" }],
      validation: { hostname: "a.test", caCertificateRefs },
    }),
    m.secret("a/long", { ...pair, cert: pair.cert.repeat(201) }),
    m.object("ListenerSet", "a/set", { parentRef: MAIN, listeners: [m.https(443, ["long"])] }),
  );
  expect(faults(pipeline, "BackendTLSPolicy")).toEqual({ "a/web": expect.stringMatching(/a\/second.*1,000 CA cert/) });
  expect(pipeline.ir.backends.get("default/main|a/web/80")!.tls).toMatchObject({
    bundle: { name: "ConfigMap/a/first" },
  });
  expect(faults(pipeline, "ListenerSet")).toEqual({ "a/set": naming("more than 200 certificates") });
});
