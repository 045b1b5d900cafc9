// What happens if Envoy rejects something anyway. The translator lets nothing of the kind through, so these tests spoil its IR.
import { describe, expect, test, vi } from "vitest";
import { pino } from "pino";
import { derive } from "../../internal/collection/derive.ts";
import { Metrics } from "../../internal/controller/metrics.ts";
import { reportRejections } from "../../internal/controller/rejection-events.ts";
import type { HttpRule } from "../../internal/ir/http.ts";
import { HEALTH_PORT } from "../../internal/xds/encode/pod-resources.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import type { ProxyRejection } from "../../internal/xds/server/server.ts";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE } from "../support/postern.ts";
import { load, reach, startBackend } from "../support/traffic.ts";
import { asInPod, GATEWAY, PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

const POD_IP = "127.0.0.2";
const POISON = { filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { remove: ["poison"] } }] };

const POISONED_POLICY = { ip: { deny: ["192.0.2.1"] } };
/** With an exempt path, its spoiled rule is not inline but in an access listener. */
const POISONED_LISTENER = { ...POISONED_POLICY, exemptPaths: ["/open"] };
const SOUND_POLICY = { ip: { allow: ["127.0.0.1"] } };

const settings = (spec: object) => m.proxyConfig("settings", spec);
const TRACING = m.experimental("XTelemetryPolicy", "tracing", {
  targetRefs: [{ group: "gateway.networking.k8s.io", kind: "Gateway", name: "main" }],
  tracing: { mode: "Enabled", provider: { backendRef: { name: "b", port: 80 } } },
});

function spoilRule(rule: HttpRule): HttpRule {
  if (rule.requestHeaders?.remove.includes("poison"))
    return { ...rule, requestHeaders: { set: [], add: [], remove: [":path"] } };
  return rule.match.path.value === "/poison.*" ? { ...rule, match: { path: { type: "regex", value: "(" } } } : rule;
}

/** Whatever is called "poison" reaches Envoy as something that it rejects. */
function spoiledWorld() {
  const pipeline = createTestPipeline();
  const { ir } = pipeline;
  const resources = buildResources({
    ...ir,
    virtualHosts: derive("spoiledHosts", ir.virtualHosts, (host) => ({
      ...host,
      hostname: host.hostname.replace("poison.example", "poison\n"),
      rules: host.rules.map(spoilRule),
    })),
    tcpProxies: derive("spoiledProxies", ir.tcpProxies, (proxy) =>
      proxy.shares.length > 1
        ? { ...proxy, shares: proxy.shares.map((share) => ({ ...share, backend: "poison'" })) }
        : proxy,
    ),
    accessListeners: derive("spoiledAccessListeners", ir.accessListeners, (accessListener) =>
      accessListener.ip?.deny.length
        ? { ...accessListener, basicAuth: { users: "poison", count: 1, realm: "poison" } }
        : accessListener,
    ),
    backends: derive("spoiledBackends", ir.backends, (backend) =>
      backend.retryBudget ? { ...backend, retryBudget: { percent: 101, minConcurrent: 0 } } : backend,
    ),
    endpoints: derive("spoiledEndpoints", ir.endpoints, (each) => ({
      ...each,
      addresses: each.addresses.map((endpoint) => (endpoint.port === 1 ? { address: "poison", port: 1 } : endpoint)),
    })),
    listeners: derive("spoiledListeners", ir.listeners, (listener) => ({
      ...listener,
      // Envoy takes no connection manager with these.
      clients: listener.clients.http10
        ? { ...listener.clients, maxRequestHeadersKiB: { value: 100_000, isDefault: false } }
        : listener.clients,
      tracing: listener.tracing && { ...listener.tracing, attributes: [{ name: "", source: "literal", value: "" }] },
      chains: listener.chains.map((chain) => {
        const { tls } = chain;
        const bundle = tls?.clientValidation?.bundle;
        if (chain.serverName === "poison.test") return { ...chain, tls: { certificates: [] } };
        return bundle?.pems.join("").includes(rogue.cert.split("\n")[2]!)
          ? {
              ...chain,
              tls: { ...tls!, clientValidation: { required: true, bundle: { ...bundle, pems: ["poison"] } } },
            }
          : chain;
      }),
    })),
  });
  return { ...pipeline, resources };
}

const [pair, client, rogue] = await Promise.all(
  ["*.test", "client.test", "rogue.test"].map((name) => selfSigned(name)),
);

describe.each(PROTOCOLS)("over %s", (protocol) => {
  async function serving(...more: m.Manifest[]) {
    const port = await freePort();
    const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
    const pipeline = spoiledWorld();
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...["a", "c", "d"].flatMap((name) => m.backedService(name, a)),
      ...m.backedService("b", b),
      m.route("bystander", [m.rule("/", "a")]),
      ...more,
    ]);
    const rejections: ProxyRejection[] = [];
    async function serve(xdsPort?: number) {
      const xds = await startXds(pipeline.resources, xdsPort);
      xds.server.rejections.subscribe((each) => rejections.push(each));
      xds.server.open();
      return xds;
    }
    const xds = await serve();
    await startEnvoy(xds.port, protocol);
    await expect.poll(() => reach(port)).toBe("a");
    const blamed = () => rejections.map(({ object, closed }) => `${object} ${closed ? "closed" : "kept"}`);
    const reachAll = (...paths: string[]) => Promise.all(paths.map((path) => reach(port, path)));
    return { port, pipeline, xds, serve, b, blamed, reachAll };
  }

  test("a route that is rejected fails closed until it is edited, and the rest keeps updating", async () => {
    const { port, pipeline, blamed, reachAll } = await serving(
      m.route("bad", [m.rule("/bad", "b")]),
      m.route("gone", [m.rule("/gone", "b")]),
    );
    const traffic = await forThisTest(load(port, {}, 5));
    const innocents = [1, 2, 3].map((index) => m.route(`with-${index}`, [m.rule(`/with-${index}`, "b")]));
    pipeline.change([m.route("bad", [m.rule("/bad", "b", POISON)]), ...innocents], [m.route("gone", [])]);
    await expect
      .poll(() => reachAll("/bad", "/gone", "/with-1", "/with-2", "/with-3"))
      .toEqual([500, "a", "b", "b", "b"]);

    pipeline.change([m.route("later", [m.rule("/later", "b")])]);
    await expect.poll(() => reachAll("/bad", "/later")).toEqual([500, "b"]);
    expect(blamed()).toEqual(["HTTPRoute default/bad closed"]);

    pipeline.change([m.route("bad", [m.rule("/bad", "b")])]);
    await expect.poll(() => reach(port, "/bad")).toBe("b");
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("of a route whose pattern is rejected, only that match is dropped", async () => {
    const pattern = (value: string) => ({
      ...m.rule("/", "b"),
      matches: [{ path: { type: "RegularExpression", value } }],
    });
    const { pipeline, blamed, reachAll } = await serving(m.route("bad", [pattern("/old.*")]));
    const bad = m.route("bad", ["/old.*", "/new.*", "/poison.*"].map(pattern));
    pipeline.change([bad, m.route("with", [pattern("/with.*")])]);
    await expect.poll(blamed).toContain("HTTPRoute default/bad closed");
    await expect.poll(() => reachAll("/old", "/new", "/poison", "/with")).toEqual([500, 500, "a", "b"]);

    pipeline.change([m.route("with", [{ ...pattern("/with.*"), ...POISON }])]);
    await expect.poll(blamed).toContain("HTTPRoute default/with closed");
    expect(await reachAll("/with")).toEqual([500]);
  });

  test("a hostname that is rejected is left out, and what is deleted afterwards goes", async () => {
    const { pipeline, blamed, reachAll } = await serving(m.route("gone", [m.rule("/gone", "b")]));
    pipeline.change([m.route("bad", [m.rule("/", "b")], { hostnames: ["poison.example"] })]);
    await expect.poll(blamed).toEqual(["undefined closed"]);
    pipeline.change([m.route("later", [m.rule("/later", "b")])], [m.route("gone", [])]);
    await expect.poll(() => reachAll("/gone", "/later")).toEqual(["a", "b"]);
  });

  test("a TCPRoute that is rejected closes its connections, and does not keep its old backend", async () => {
    const { port, pipeline, blamed } = await serving();
    const tcp = await freePort();
    const limited = (requests: number) =>
      m.trafficPolicy("limit", "HTTPRoute/bystander", { rateLimits: [{ requests }] });
    const to = (...names: string[]) =>
      m.object("TCPRoute", "db", {
        parentRefs: [{ name: "main" }],
        rules: [{ backendRefs: names.map((name) => ({ name, port: 80 })) }],
      });
    pipeline.change([
      m.gateway("main", [m.http(port), { name: "tcp", protocol: "TCP", port: tcp }]),
      to("b"),
      limited(1),
    ]);
    await expect.poll(() => reach(tcp)).toBe("b");
    // With a second change of that type, the two are sent again one by one.
    pipeline.change([to("a", "c"), limited(2)]);
    await expect.poll(blamed).toEqual(["TCPRoute default/db closed"]);
    await expect.poll(() => reach(tcp)).toBe(0);
  });

  test.each([
    ["inline", POISONED_POLICY],
    ["in an access listener", POISONED_LISTENER],
  ])("a policy that is rejected %s closes its own targets alone, whether it is new or edited", async (_, poisoned) => {
    const names = ["edited", "new", "sound"];
    const policy = (name: string, spec: object) => m.trafficPolicy(name, `HTTPRoute/${name}`, spec);
    const { port, pipeline, xds, serve, blamed, reachAll } = await serving(
      ...names.map((name) => m.route(name, [m.rule(`/${name}`, "b")])),
      policy("edited", SOUND_POLICY),
      policy("sound", SOUND_POLICY),
    );
    const reachEach = () => reachAll(...names.map((name) => `/${name}`));
    const traffic = await forThisTest(load(port, {}, 5));
    const elsewhere = { ip: { allow: ["192.0.2.1"] } };
    pipeline.change([policy("edited", poisoned), policy("new", poisoned), policy("sound", elsewhere)]);
    await expect.poll(reachEach).toEqual([500, 500, 403]);
    await expect
      .poll(() => blamed().sort())
      .toEqual(["TrafficPolicy default/edited closed", "TrafficPolicy default/new closed"]);

    xds.stop();
    pipeline.change([policy("new", SOUND_POLICY), policy("sound", SOUND_POLICY)]);
    await serve(xds.port);
    await expect.poll(reachEach).toEqual([500, "b", "b"]);
    pipeline.change([policy("edited", SOUND_POLICY)]);
    await expect.poll(reachEach).toEqual(["b", "b", "b"]);
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("a proxy that moves to another replica keeps the route closed, and keeps updating", async () => {
    const { port, pipeline, xds, serve, blamed, reachAll } = await serving();
    pipeline.change([m.route("bad", [m.rule("/bad", "b", POISON)])]);
    await expect.poll(blamed).toHaveLength(1);
    const traffic = await forThisTest(load(port, {}, 5));
    xds.stop();
    pipeline.change([m.route("meanwhile", [m.rule("/meanwhile", "b")])]);
    await serve(xds.port);
    await expect.poll(() => reachAll("/bad", "/meanwhile")).toEqual([500, "b"]);
    await expect.poll(blamed).toHaveLength(2);
    pipeline.change([m.route("bad", [m.rule("/bad", "b")])]);
    await expect.poll(() => reach(port, "/bad")).toBe("b");
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("a backend whose cluster or endpoints are rejected answers 503, and does not keep what it had", async () => {
    const { port, pipeline, b, blamed, reachAll } = await serving(
      m.route("web", [m.rule("/c", "c"), m.rule("/d", "d")]),
    );
    const traffic = await forThisTest(load(port, {}, 5));
    const budget = m.experimental("XBackendTrafficPolicy", "poison", {
      targetRefs: [{ group: "", kind: "Service", name: "c" }],
      retryConstraint: {},
    });
    pipeline.change([budget, m.slice("d", { address: "192.0.2.1", port: 1 }), m.route("with", [m.rule("/with", "b")])]);
    await expect.poll(() => reachAll("/c", "/d", "/with")).toEqual([503, 503, "b"]);
    await expect.poll(() => blamed().sort()).toEqual(["Service default/c closed", "Service default/d closed"]);

    pipeline.change([m.slice("d", b)], [budget]);
    await expect.poll(() => reachAll("/c", "/d")).toEqual(["a", "b"]);
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("a ListenerSet that is rejected is closed, while its port's other listeners keep updating", async () => {
    const { port, pipeline, blamed } = await serving(m.secret("tls", pair));
    const secure = await freePort();
    const listener = (name: string) => m.https(secure, ["tls"], { name, hostname: `${name}.test` });
    const gateway = (...names: string[]) =>
      m.gateway("main", [m.http(port), ...names.map(listener)], { allowedListeners: { namespaces: { from: "Same" } } });
    const visit = (name: string) =>
      reach(secure, "/", { servername: `${name}.test`, headers: { host: `${name}.test` } });
    pipeline.change([gateway("first")]);
    await expect.poll(() => visit("first")).toBe("a");

    pipeline.change([m.object("ListenerSet", "bad", { parentRef: { name: "main" }, listeners: [listener("poison")] })]);
    await expect.poll(blamed).toEqual(["ListenerSet default/bad closed"]);
    pipeline.change([gateway("second")]);
    await expect.poll(() => Promise.all(["first", "second", "poison"].map(visit))).toEqual([0, "a", 0]);
  });

  /** Serves two HTTPS hostnames, whose connection managers travel by ECDS, under a ProxyConfig that begins empty. */
  async function servingHostnames(...more: m.Manifest[]) {
    const secure = await freePort();
    const listeners = ["first", "second"].map((name) => m.https(secure, ["tls"], { name, hostname: `${name}.test` }));
    const parametersRef = { group: "postern.dev", kind: "ProxyConfig", name: "settings" };
    const world = await serving(m.secret("tls", pair), settings({}));
    const gateway = m.gateway("main", [m.http(world.port), ...listeners], { infrastructure: { parametersRef } });
    world.pipeline.change([gateway, ...more]);
    const options = { servername: "second.test", headers: { host: "second.test" } };
    await expect.poll(() => reach(secure, "/", options)).toBe("a");
    return {
      ...world,
      traffic: await forThisTest(load(secure, options, 5)),
      visit: (path: string) => reach(secure, path, options),
    };
  }

  test("HTTPS hostnames keep serving when settings of their connection managers are rejected", async () => {
    const { pipeline, blamed, traffic, visit } = await servingHostnames();
    pipeline.change([settings({ http: { http10: { enabled: true } } })]);
    await expect.poll(blamed).not.toEqual([]);
    pipeline.change([m.route("later", [m.rule("/later", "b")])]);
    await expect.poll(() => visit("/later")).toBe("b");
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("HTTPS hostnames keep serving when their tracing is rejected, and take new settings without it", async () => {
    const { pipeline, blamed, visit } = await servingHostnames();
    pipeline.change([TRACING]);
    await expect.poll(blamed).toContain("XTelemetryPolicy default/tracing closed");
    expect(await visit("/a%2Fb")).toBe("a");
    pipeline.change([settings({ http: { escapedSlashes: "Reject" } })]);
    await expect.poll(() => visit("/a%2Fb")).toBe(400);
  });

  test("HTTPS hostnames that arrive together with a rejected policy are served", async () => {
    const { visit } = await servingHostnames(
      m.route("guarded", [m.rule("/guarded", "a")]),
      m.trafficPolicy("bad", "HTTPRoute/guarded", POISONED_LISTENER),
    );
    await expect.poll(() => visit("/guarded")).toBe(500);
  });

  test("a proxy that starts while a policy is rejected serves its HTTPS hostnames", async () => {
    const port = await freePort();
    const pipeline = spoiledWorld();
    pipeline.change([
      m.gatewayClass("postern"),
      m.secret("tls", pair),
      m.gateway(
        "main",
        ["first", "second"].map((name) => m.https(port, ["tls"], { name, hostname: `${name}.test` })),
      ),
      ...m.backedService("a", await forThisTest(startBackend("a"))),
      m.route("bystander", [m.rule("/", "a")]),
      m.route("guarded", [m.rule("/guarded", "a")]),
      m.trafficPolicy("bad", "HTTPRoute/guarded", POISONED_LISTENER),
    ]);
    const xds = await startXds(pipeline.resources);
    xds.server.open();
    await startEnvoy(xds.port, protocol);
    await expect
      .poll(() => reach(port, "/", { servername: "second.test", headers: { host: "second.test" } }))
      .toBe("a");
  });

  test("a CA bundle that is rejected does not leave the one before it trusted", async () => {
    const { port, pipeline, blamed } = await serving(m.secret("tls", pair), m.authority("ca", client.cert));
    const secure = await freePort();
    const validation = { caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] };
    pipeline.change([
      m.gateway("main", [m.http(port), m.https(secure, ["tls"])], { tls: { frontend: { default: { validation } } } }),
    ]);
    const visit = () => reach(secure, "/", { servername: "a.test", ...client });
    await expect.poll(visit).toBe("a");
    pipeline.change([m.authority("ca", rogue.cert)]);
    await expect.poll(visit).toBe(0);
    await expect.poll(blamed).toEqual([expect.stringMatching(/ closed$/)]);
  });

  test.each([
    ["routes", m.route("bad", [m.rule("/bad", "a", POISON)]), false],
    ["extensions", m.trafficPolicy("bad", "HTTPRoute/guarded", POISONED_LISTENER), true],
  ])("a new pod that rejects its %s stays unready until they are mended", async (type, bad, closed) => {
    const pipeline = spoiledWorld();
    const port = await freePort();
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...m.backedService("a", await forThisTest(startBackend("a"))),
      m.route("bystander", [m.rule("/", "a")]),
      m.route("guarded", [m.rule("/guarded", "a")]),
      m.trafficPolicy("sound", "Gateway/main", SOUND_POLICY),
      bad,
    ]);
    const xds = await startXds(pipeline.resources);
    const rejected = new Promise((resolve) => xds.server.rejections.subscribe(resolve));
    let rounds = 0;
    xds.server.answers.subscribe((answer) => (rounds += Number(answer.type === "routes")));
    xds.server.open();
    await startEnvoy(xds.port, protocol, GATEWAY, asInPod(POD_IP));
    const health = () => reach(HEALTH_PORT, "/ready", { host: POD_IP });
    expect(await rejected).toMatchObject({ type, closed });
    // Envoy opens no port while it waits for the go-ahead, unless a rejection of routes has ended that wait.
    const unready = type === "routes" ? 404 : 0;
    await expect.poll(health).toBe(unready);
    for (const name of ["more", "yet-more"]) {
      const before = rounds;
      pipeline.change([m.route(name, [m.rule(`/${name}`, "a")])]);
      await expect.poll(() => rounds).toBeGreaterThan(before);
    }
    expect(await health()).toBe(unready);

    pipeline.change([], [bad]);
    await expect.poll(health).toBe(200);
    expect(await reach(port)).toBe("a");
    expect(await reach(port, "/", { localAddress: "127.0.0.3" })).toBe(403);
  });
});

test("the object that was rejected gets one Event, whichever replicas saw it", async () => {
  const server = await forThisTest(startApiServer({ crds: "standard" }));
  const bad = m.route("bad", [m.rule("/bad", "a", POISON)]);
  await server.apply(bad);
  const pipeline = spoiledWorld();
  const port = await freePort();
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), m.route("web", [{}])]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  await startEnvoy(xds.port, "delta");
  await expect.poll(() => reach(port)).toBe(500);

  const kube = server.client();
  await forThisTest({ stop: () => kube.close() });
  for (let replica = 0; replica < 2; replica++)
    reportRejections(xds.server, pipeline.ir.gateways, kube, pino({ enabled: false }));
  const { graph, provider, ir } = pipeline;
  const health = () => ({ unsynced: [], stale: [] });
  const { registry } = new Metrics({
    graph,
    table: provider.table,
    certificates: ir.certificates,
    xds: xds.server,
    health,
  });
  pipeline.change([bad]);
  await vi.waitFor(async () => expect(await server.requests(/resource="events".*verb="POST"/)).toBe(2), PATIENCE);
  expect(await registry.metrics()).toContain("\npostern_xds_closed_objects_total 1\n");
  const described = await server.kubectl(["describe", "httproute", "bad"]);
  expect(described.match(/Warning +RejectedByProxy .*/g)).toEqual([
    expect.stringMatching(/until it is edited. Envoy said: .*may not be/),
  ]);
});
