// A TrafficPolicy's settings for backends, through Envoy.
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createH2cServer } from "node:http2";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createServer as createTcpServer, type Socket } from "node:net";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { podZoneFinder } from "../../internal/controller/zone-finder.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { host, load, reach } from "../support/traffic.ts";
import { startEnvoy, startXds } from "../support/xds.ts";

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway([], ["--zone=east"])));
afterAll(() => gateway.stop());

const pair = await selfSigned("api.test");
const SERVERS = {
  http: createServer,
  h2c: createH2cServer,
  https: (handler: never) => createHttpsServer(pair, handler),
};

/** Answers /healthz with `health`, /hold once it is released, and all else with `status`. */
async function startPod(name: string, protocol: keyof typeof SERVERS = "http") {
  const pod = {
    health: 200,
    status: 200,
    probes: [] as unknown[],
    held: [] as (() => void)[],
    open: new Set<Socket>(),
  };
  const server = SERVERS[protocol]((({ url, headers }: IncomingMessage, response: ServerResponse) => {
    const answer = () => response.writeHead(url === "/healthz" ? pod.health : pod.status, { "x-backend": name }).end();
    if (url === "/healthz") pod.probes.push(headers.host ?? headers[":authority"]);
    if (url === "/hold") pod.held.push(answer);
    else answer();
  }) as never) as Server;
  server.keepAliveTimeout = 0;
  server.on("connection", (socket) => pod.open.add(socket.on("close", () => pod.open.delete(socket))));
  await once(server.listen(0, "192.0.2.10"), "listening");
  onTestFinished(() => (server.close(), pod.open.forEach((socket) => socket.destroy())));
  return Object.assign(pod, server.address() as AddressInfo);
}

/** Takes connections and says nothing. */
async function startMute() {
  const server = createTcpServer((socket) => socket.on("error", () => {}).resume());
  await once(server.listen(0, "192.0.2.10"), "listening");
  onTestFinished(() => void server.close());
  return server.address() as AddressInfo;
}

const startPods = () => Promise.all([startPod("a"), startPod("b"), startPod("c")]);

function service(name: string, pods: (m.Target & { zone?: string })[], port: object = {}): m.Manifest[] {
  const slices = pods.map((pod) => ({
    ...m.slice(name, pod, {}, `-${pod.port}`),
    endpoints: [{ addresses: [pod.address], hints: pod.zone ? { forZones: [{ name: pod.zone }] } : undefined }],
  }));
  return [m.service(name, port), ...slices];
}

/** The host NAME.test, served by these Services under this policy. */
const under = (name: string, spec: object, backends = ["app"], rule: object = {}) => [
  site(name, [{ backendRefs: backends.map((each) => ({ name: each, port: 80 })), ...rule }]),
  m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
];

async function answers(count: number, ...request: Parameters<PolicyGateway["get"]>) {
  const all = [];
  while (all.length < count) all.push(await gateway.get(...request).then(({ backend, status }) => backend ?? status));
  return all;
}

/** Who answers, as in "a,b". */
const reached = async (...request: Parameters<PolicyGateway["get"]>) =>
  [...new Set(await answers(45, ...request))].sort().join();

describe("timeouts", () => {
  test("a route inherits each by itself", async () => {
    const pod = await startPod("a");
    await gateway.apply([
      ...service("app", [pod]),
      m.trafficPolicy("wide", "Gateway/main", { timeouts: { idle: "1s", keepAlive: "0s" } }),
      ...under("short", { timeouts: { keepAlive: "100ms" } }),
      ...under("long", { timeouts: { idle: "0s" } }),
    ]);
    const patient = gateway.status("long/hold");
    await expect.poll(() => pod.held.length, PATIENCE).toBe(1);
    expect(await gateway.status("short/hold")).toBe(504);
    pod.held[0]!();
    expect(await patient).toBe(200);

    // The earlier connection outlives the later.
    const [kept] = pod.open;
    await expect.poll(() => gateway.status("short"), PATIENCE).toBe(200);
    await expect.poll(() => pod.open.size, PATIENCE).toBe(1);
    expect(kept!.destroyed).toBe(false);
  });

  test("the one for connecting covers the handshake", async () => {
    const rule = { timeouts: { request: "2s" } };
    await gateway.apply([
      ...service("app", [await startMute()]),
      ...under("short", { unverifiedTLS: true, timeouts: { connect: "20ms" } }, ["app"], rule),
      ...under("usual", { unverifiedTLS: true }, ["app"], rule),
    ]);
    expect(await Promise.all([gateway.status("short"), gateway.status("usual")])).toEqual([503, 504]);
  });
});

describe("balancing", () => {
  test("round robin takes turns, and a route can go back to least request", async () => {
    await gateway.apply([
      ...service("app", await startPods()),
      m.trafficPolicy("wide", "Gateway/main", { loadBalancing: { algorithm: "RoundRobin" } }),
      site("turns", [m.rule("/", "app")]),
      ...under("least", { loadBalancing: { algorithm: "LeastRequest" } }),
    ]);
    // One connection, since each of Envoy's threads keeps its own turn.
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    const repeats = async (name: string) =>
      (await answers(45, name, {}, { agent })).some((each, index, all) => each === all[index - 1]);
    expect([await repeats("turns"), await repeats("least")]).toEqual([false, true]);
  });

  test("equal values reach one endpoint, even across Services, and different ones spread", async () => {
    const [a, b, c] = await startPods();
    const hashing = (consistentHash: object) => ({ loadBalancing: { consistentHash } });
    await gateway.apply([
      ...service("app", [a, b]),
      ...service("canary", [c]),
      ...under("header", hashing({ header: "X-User" }), ["app", "canary"]),
      ...under("cookie", hashing({ cookie: "user" })),
      ...under("query", hashing({ queryParam: "user" })),
      ...under("client", hashing({})),
    ]);
    const kinds: [string, (user: number) => Parameters<PolicyGateway["get"]>][] = [
      ["a,b,c", (user) => ["header", { "x-user": user }]],
      ["a,b", (user) => ["cookie", { cookie: `other=${Math.random()}; user=${user}` }]],
      ["a,b", (user) => [`query/?user=${user}`]],
      ["a,b", (user) => ["client", {}, { localAddress: `127.0.0.${user}` }]],
    ];
    for (const [expected, request] of kinds) {
      const everyone = () =>
        Promise.all(Array.from({ length: 60 }, async (_, index) => (await gateway.get(...request(index + 1))).backend));
      const first = await everyone();
      expect([...new Set(first)].sort().join()).toBe(expected);
      expect(await everyone()).toEqual(first);
    }
  });

  test("a cookie keeps a client on its endpoint across Services, unless the rule has a session of its own", async () => {
    const [a, b, c] = await startPods();
    const affinity = { loadBalancing: { cookieAffinity: { name: "route", lifetime: "1h" } } };
    await gateway.apply([
      ...service("app", [a, b]),
      ...service("canary", [c]),
      ...under("sticky", affinity, ["app", "canary"]),
      ...under("own", affinity, ["app"], { sessionPersistence: { type: "Cookie", cookie: { name: "own" } } }),
    ]);
    const { backend, headers } = await gateway.get("sticky");
    expect(headers["set-cookie"]).toEqual([expect.stringMatching(/^route=.*Max-Age=3600/)]);
    expect(await reached("sticky", { cookie: headers["set-cookie"]![0]!.split(";")[0] })).toBe(backend);
    expect(await reached("sticky")).toContain(",");
    expect((await gateway.get("own")).headers["set-cookie"]).toEqual([expect.stringMatching(/^own=/)]);
  });
});

describe("health checks", () => {
  const healthCheck = { path: "/healthz", interval: "100ms", unhealthyThreshold: 2 };

  test("only endpoints that pass get requests, however few, and all do if none passes", async () => {
    const [a, b, c] = await startPods();
    await gateway.apply([
      ...service("app", [a, b, c]),
      m.trafficPolicy("wide", "Gateway/main", { healthCheck }),
      site("checked", [m.rule("/", "app")]),
      ...under("unchecked", { healthCheck: { enabled: false } }),
    ]);
    [a.health, b.health, c.health] = [503, 404, 204];
    await expect.poll(() => reached("checked"), PATIENCE).toBe("c");
    expect(await reached("unchecked")).toBe("a,b,c");
    c.health = 500;
    await expect.poll(() => reached("checked"), PATIENCE).toBe("a,b,c");
    a.health = 200;
    await expect.poll(() => reached("checked"), PATIENCE).toBe("a");
    expect(new Set(a.probes)).toEqual(new Set(["app.default.svc"]));
  });

  test("a probe speaks as the requests do", async () => {
    const [h2c, https, named] = [await startPod("a", "h2c"), await startPod("b", "https"), await startPod("c")];
    await gateway.apply([
      ...service("h2c", [h2c], { appProtocol: "kubernetes.io/h2c" }),
      ...service("https", [https]),
      ...service("app", [named]),
      ...verified("https", "api.test"),
      ...under("both", { healthCheck }, ["h2c", "https"]),
      ...under("named", { healthCheck: { ...healthCheck, host: "shop.test" } }),
    ]);
    await expect
      .poll(() => [h2c, https, named].map(({ probes }) => probes[0]), PATIENCE)
      .toEqual(["h2c.default.svc", "api.test", "shop.test"]);
  });

  test("backends that share a session are each probed under their own name", async () => {
    const pods = [await startPod("a"), await startPod("b")] as const;
    await gateway.apply([
      ...service("one", [pods[0]]),
      ...service("two", [pods[1]]),
      ...under("pooled", { healthCheck, loadBalancing: { cookieAffinity: {} } }, ["one", "two"]),
    ]);
    await expect.poll(() => pods.map(({ probes }) => probes.length > 2), PATIENCE).toEqual([true, true]);
    expect(pods.map(({ probes }) => [...new Set(probes)])).toEqual([["one.default.svc"], ["two.default.svc"]]);
  });

  test("no request fails as checks come and change and the pods are replaced, and a removed pod goes though it passes", async () => {
    const [a, b, c] = await startPods();
    const state = (pod: m.Target, spec: object) => gateway.apply([...service("app", [pod]), ...under("app", spec)]);
    await state(a, {});
    const clients = load(gateway.port, host("app.test"), 2);
    await state(a, { healthCheck });
    await state(b, { healthCheck });
    await expect.poll(() => reached("app"), PATIENCE).toBe("b");
    await state(c, { healthCheck: { interval: "1s" } });
    await expect.poll(() => reached("app"), PATIENCE).toBe("c");
    expect(await clients.stop()).toEqual(new Set(["a", "b", "c"]));
  });

  test("a backend that answers no probe holds up no other change, and is left out", async () => {
    const [pod, stuck] = [await startPod("a"), await startPod("b")];
    await gateway.apply([
      ...service("app", [pod]),
      ...service("stuck", [stuck, await startMute()]),
      ...under(
        "stuck",
        { healthCheck: { path: "/healthz", timeout: "10s", interval: "1h" }, timeouts: { idle: "1s" } },
        ["stuck"],
      ),
      ...under("slow", { healthCheck: { path: "/hold", timeout: "10s", interval: "1h" } }),
    ]);
    // The change is live while a probe still waits. Had it waited for one to time out, the next would be an hour away.
    await expect.poll(() => pod.open.size, PATIENCE).toBe(1);
    expect(await gateway.status("slow")).toBe(200);
    await expect.poll(() => reached("stuck"), PATIENCE).toBe("b");
  });
});

test("endpoints that keep failing are set aside, up to the stated share", async () => {
  const [a, b, c] = await startPods();
  a.status = b.status = 500;
  const outlierEjection = { consecutiveErrors: 2, duration: "10m" };
  await gateway.apply([
    ...service("app", [a, b, c]),
    ...under("most", { outlierEjection: { ...outlierEjection, maxPercent: 100 } }),
    ...under("half", { outlierEjection }),
    site("none", [m.rule("/", "app")]),
  ]);
  await expect.poll(() => reached("most"), PATIENCE).toBe("c");
  await expect.poll(() => reached("half"), PATIENCE).toMatch(/^[ab],c$/);
  expect(await reached("none")).toBe("a,b,c");
});

test("past a limit requests get 503, and another route to the same Service does not", async () => {
  const pod = await startPod("a");
  await gateway.apply([
    ...service("app", [pod]),
    ...under("limited", { connectionLimits: { maxRequests: 2 } }),
    site("free", [m.rule("/", "app")]),
  ]);
  const waiting = [gateway.status("limited/hold"), gateway.status("limited/hold")];
  await expect.poll(() => pod.held.length, PATIENCE).toBe(2);
  expect([await gateway.status("limited"), await gateway.status("free")]).toEqual([503, 200]);
  for (const answer of pod.held) answer();
  expect([...(await Promise.all(waiting)), await gateway.status("limited")]).toEqual([200, 200, 200]);
});

test("past the limit on those that wait for a connection, requests get 503", async () => {
  const spec = { unverifiedTLS: true, connectionLimits: { maxPendingRequests: 1 } };
  await gateway.apply([
    ...service("app", [await startMute()]),
    ...under("app", spec, ["app"], { timeouts: { request: "1s" } }),
  ]);
  const statuses = await Promise.all(Array.from({ length: 8 }, () => gateway.status("app")));
  expect(new Set(statuses)).toEqual(new Set([503, 504]));
});

describe("zones", () => {
  const hinted = (pods: m.Target[], ...zones: (string | undefined)[]) =>
    service(
      "app",
      pods.map((pod, index) => ({ ...pod, zone: zones[index] })),
    );

  test("a proxy keeps to its zone while that has a healthy endpoint and the hints are complete", async () => {
    const pods = await startPods();
    const routes = [
      ...under("near", { preferZone: true, healthCheck: { path: "/healthz", interval: "100ms" } }),
      site("any", [m.rule("/", "app")]),
    ];
    await gateway.apply([...hinted(pods, "east", "east", "west"), ...routes]);
    await expect.poll(() => reached("near"), PATIENCE).toBe("a,b");
    expect(await reached("any")).toBe("a,b,c");
    pods[0].health = 503;
    await expect.poll(() => reached("near"), PATIENCE).toBe("b");
    pods[1].health = 503;
    await expect.poll(() => reached("near"), PATIENCE).toBe("c");
    pods[0].health = pods[1].health = 200;

    for (const [expected, ...zones] of [
      ["a,b,c", "east", "west", undefined],
      ["c", "west", "west", "east"],
      ["a,b,c", "west", "west", "north"],
    ]) {
      await gateway.apply([...hinted(pods, ...zones), ...routes]);
      await expect.poll(() => reached("near"), PATIENCE).toBe(expected);
    }
  });

  test.each(["delta", "sotw"] as const)(
    "over %s, a proxy's zone is its node's own, or else that of its pod",
    async (protocol) => {
      const [pods, port, pipeline] = [await startPods(), await freePort(), createTestPipeline()];
      pipeline.change([
        m.gatewayClass("postern"),
        m.gateway("main", [m.http(port)]),
        ...hinted(pods, "east", "west", "north"),
        ...under("near", { preferZone: true }),
      ]);
      const xds = await startXds(pipeline.resources, 0, {}, podZoneFinder(pipeline));
      xds.server.open();
      const start = (node: object) =>
        startEnvoy(xds.port, protocol, undefined, (config) => ({
          ...config,
          node: { id: "proxy-1", cluster: "default/main", ...node },
        }));
      const near = async () =>
        [...new Set(await Promise.all(Array.from({ length: 45 }, () => reach(port, "/", host("near.test")))))]
          .sort()
          .join();

      const first = await start({});
      await expect.poll(near, PATIENCE).toBe("a,b,c");
      const labels = { "kubernetes.io/service-name": "main-postern", "postern.dev/proxy": "main-postern" };
      const endpoints = [
        {
          addresses: ["192.0.2.11"],
          conditions: { ready: false },
          zone: "west",
          targetRef: { kind: "Pod", name: "proxy-1" },
        },
      ];
      pipeline.change([
        m.manifest("discovery.k8s.io/v1", "EndpointSlice", "proxies", { addressType: "IPv4", endpoints }, { labels }),
      ]);
      await expect.poll(near, PATIENCE).toBe("b");
      const stages = pipeline.change(hinted(pods, "west", "east", "north"));
      expect(Object.keys(stages).filter((stage) => !/endpoint|^(addresses|eds)$/i.test(stage))).toEqual([]);
      await expect.poll(near, PATIENCE).toBe("a");

      await first.stop();
      await start({ locality: { zone: "north" } });
      await expect.poll(near, PATIENCE).toBe("c");
    },
  );
});

function verified(name: string, hostname: string): m.Manifest[] {
  const validation = { hostname, caCertificateRefs: [{ group: "", kind: "ConfigMap", name }] };
  return [
    m.authority(name, pair.cert),
    m.object("BackendTLSPolicy", name, { targetRefs: [{ group: "", kind: "Service", name }], validation }),
  ];
}

describe("unverified TLS", () => {
  test("takes any certificate, but never overrides a BackendTLSPolicy or reaches a mirror", async () => {
    const [pod, copy] = [await startPod("a", "https"), await startPod("b")];
    const filters = [{ type: "RequestMirror", requestMirror: { backendRef: { name: "copy", port: 80 } } }];
    await gateway.apply([
      ...service("app", [pod], { appProtocol: "https" }),
      ...service("pinned", [pod]),
      ...service("copy", [copy]),
      ...verified("pinned", "other.test"),
      ...under("any", { unverifiedTLS: true }, ["app"], { filters }),
      ...under("pinned", { unverifiedTLS: true }, ["pinned"]),
      ...under("off", { unverifiedTLS: false }),
    ]);
    expect([await gateway.status("any/healthz"), await gateway.status("pinned"), await gateway.status("off")]).toEqual([
      200, 503, 500,
    ]);
    await expect.poll(() => copy.probes, PATIENCE).toEqual(["any.test"]);
  });

  test.each([
    [true, "a"],
    [false, 500],
  ])("in a cluster whose operator says %s, a request gets %s", async (allowUnverifiedTls, expected) => {
    const [port, pipeline] = [await freePort(), createTestPipeline({ allowUnverifiedTls })];
    // Were anything sent in the clear, the second would answer it.
    const pod = await startPod("a", allowUnverifiedTls ? "https" : "http");
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...service("app", [pod]),
      ...under("app", { unverifiedTLS: true }),
    ]);
    const xds = await startXds(pipeline.resources);
    xds.server.open();
    await startEnvoy(xds.port, "delta");
    await expect.poll(() => reach(port, "/", host("app.test")), PATIENCE).toBe(expected);
  });
});

test("a duration that Envoy would reject is named, and the route goes on without the setting", async () => {
  const spec = { timeouts: { connect: "0s" }, healthCheck: { interval: "0s" }, outlierEjection: { duration: "0s" } };
  await gateway.apply(under("app", spec, ["web"]));
  expect(await gateway.status("app")).toBe(200);
  for (const field of ["timeouts.connect", "healthCheck.interval", "outlierEjection.duration"])
    await expect.poll(gateway.postern.summary).toContain(`spec.${field} is 0s`);
});
