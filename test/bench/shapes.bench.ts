// Shapes too large for the lab cluster, each at a tenth of its size and in full. The controller is the built command;
// the API server and the proxies are simulated, so the times leave out their work.
import { test } from "vitest";
import { DISCOVERED_FILTERS_VERSION } from "../../internal/xds/encode/http/filters.ts";
import { routeConfigurationOfScope } from "../../internal/xds/encode/http/scoped-routes.ts";
import { routesNameOf } from "../../internal/xds/shards.ts";
import type { ResourceType } from "../../internal/xds/resource.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, postern as runPostern, startPostern } from "../support/postern.ts";
import { connectXds } from "../support/xds-client.ts";
import { COMMAND, IMAGE_ENV } from "./image.ts";
import { cpuMs, memoryMiB, quantile, report, round, settle, until } from "./measure.ts";
import { startSimulatedCluster } from "./simulated-cluster.ts";

const CHANGES = 20;

interface Shape {
  readonly size: number;
  objects(size: number): m.Manifest[] | Promise<m.Manifest[]>;
  change(index: number, size: number): m.Manifest[] | Promise<m.Manifest[]>;
  /** The last thing that a proxy gets of that change. */
  readonly arrivesAs: ResourceType;
  proxies?(size: number): number;
  /** Other changes, one every 10 ms. Only the timed one then changes the size of what arrives. */
  churn?(turn: number, size: number): m.Manifest[];
}

const times = <T>(count: number, make: (index: number) => T | T[]) =>
  Array.from({ length: count }, (_, index) => make(index)).flat() as T[];
const target = { address: "192.0.2.1", port: 8080 };
const gateway = (...more: object[]) =>
  m.gateway("main", [m.http(80), ...more], { allowedListeners: { namespaces: { from: "Same" } } });
const app = (name: string, path = "/", spec: object = { hostnames: [`${name}.example.com`] }) => [
  ...m.backedService(name, target),
  m.route(name, [m.rule(path, name)], spec),
];
const hosts = (count: number) => [gateway(), ...times(count, (index) => app(`r${index}`))];
const addHost = (index: number) => [
  m.route(`new${index}`, [m.rule("/", "r0")], { hostnames: [`new${index}.example.com`] }),
];

async function listenerSet(name: string) {
  const hostname = `${name}.example.com`;
  return [
    m.secret(name, await selfSigned(hostname)),
    m.object("ListenerSet", name, { parentRef: { name: "main" }, listeners: [m.https(443, [name], { hostname })] }),
    ...app(name, "/", { parentRefs: [{ kind: "ListenerSet", name }] }),
  ];
}

/** A hundred endpoints, of which the first moves with each `turn`. */
const slice = (index: number, turn = 100) => ({
  ...m.slice("r0", target, {}, `-${index}`),
  endpoints: times(100, (each) => ({ addresses: [`10.${each === 0 ? turn : 0}.${index}.${each + 1}`] })),
});

const POLICY = { ip: { allow: ["10.0.0.0/8"] }, rateLimits: [{ requests: 100 }], maxRequestSize: "1Mi" };

/** Every shape is in one namespace. Under the default budget, the large ones would measure refusals. */
const CLASS_WITH_ROOM = [
  m.proxyConfig("postern-system/room", { budget: { routes: 100_000, memoryMiB: 4096, copiesMiB: 4096 } }),
  m.gatewayClass("postern", m.parametersRef("room", "postern-system")),
];

const SHAPES: Record<string, Shape> = {
  "routes with a host each": { size: 50_000, objects: hosts, change: addHost, arrivesAs: "routes" },
  "paths under one host": {
    size: 5000,
    objects: (size) => [
      gateway(),
      ...times(size, (index) => app(`r${index}`, `/r${index}`, { hostnames: ["example.com"] })),
    ],
    change: (index) => [m.route(`new${index}`, [m.rule(`/new${index}`, "r0")], { hostnames: ["example.com"] })],
    arrivesAs: "routes",
  },
  "hosts and one hostless route": {
    size: 5000,
    objects: (size) => [...hosts(size), ...app("all", "/all", {})],
    change: addHost,
    arrivesAs: "routes",
  },
  "hosts, as their hostless route changes": {
    size: 5000,
    objects: (size) => [...hosts(size), ...app("all", "/all", {})],
    change: (index) => [m.route("all", [m.rule(`/all${index}`, "all")])],
    arrivesAs: "routes",
  },
  "routes under one policy": {
    size: 5000,
    objects: (size) => [...hosts(size), m.trafficPolicy("all", "Gateway/main", POLICY)],
    change: addHost,
    arrivesAs: "routes",
  },
  "routes with a policy each": {
    size: 5000,
    objects: (size) => [
      ...hosts(size),
      ...times(size, (index) => m.trafficPolicy(`r${index}`, `HTTPRoute/r${index}`, POLICY)),
    ],
    change: addHost,
    arrivesAs: "routes",
  },
  "ListenerSets with a certificate each": {
    size: 1000,
    objects: async (size) => [
      gateway(),
      ...(await Promise.all(times(size, (index) => listenerSet(`r${index}`)))).flat(),
    ],
    change: (index) => listenerSet(`new${index}`),
    arrivesAs: "routes",
  },
  "endpoints of one Service, under churn": {
    size: 5000,
    objects: (size) => [...hosts(1), ...times(size / 100, (index) => slice(index))],
    change: (index) => [m.slice("r0", { address: `192.0.2.${index + 10}`, port: 80 }, {}, `-new${index}`)],
    churn: (turn, size) => [slice(turn % (size / 100), 100 + (turn % 101))],
    arrivesAs: "endpoints",
  },
  "Gateways with 25 routes each": {
    size: 200,
    objects: (size) => [
      ...hosts(25),
      ...times(size - 1, (index) => [
        m.gateway(`g${index}`, [m.http(80)]),
        ...times(25, (each) => app(`g${index}-${each}`, `/${each}`, { parentRefs: [{ name: `g${index}` }] })),
      ]),
    ],
    change: addHost,
    arrivesAs: "routes",
  },
  "proxies of a Gateway with 1,000 routes": {
    size: 500,
    objects: () => hosts(1000),
    change: addHost,
    arrivesAs: "routes",
    proxies: (size) => size,
  },
};

/** Searched for as text, since decoding a thousand chains would take longer than what is measured. */
function finderIn(resources: { body: Uint8Array }[]) {
  const text = Buffer.concat(resources.map(({ body }) => body)).toString("latin1");
  return (pattern: RegExp) => [...new Set(text.match(pattern))];
}

/** Asks for what Envoy would, and counts the answers. */
function simulateProxy(port: number, onNews: (type: ResourceType) => void) {
  const asked = new Set<string>();
  const sizes = new Map<string, number>();
  function ask(type: ResourceType, names: string[]) {
    const fresh = names.filter((name) => !asked.has(`${type} ${name}`) && asked.add(`${type} ${name}`));
    if (fresh.length > 0) proxy.subscribe(type, fresh);
  }
  const proxy = connectXds({
    port,
    gateway: "default/main",
    protocol: "delta",
    // A proxy of another release would get no shards.
    metadata: { filterGroup: DISCOVERED_FILTERS_VERSION },
    onResponse(type, resources) {
      if (type === "clusters")
        ask(
          "endpoints",
          resources.map(({ name }) => name),
        );
      if (type === "listeners") {
        const find = finderIn(resources);
        const scopes = find(/xdstp:[\w./]+\*/g);
        const scoped = scopes.map(routeConfigurationOfScope);
        const chains = find(/http-8\d|https-443\/\w+\.example\.com/g).map(routesNameOf);
        ask("secrets", find(/tcp-443\/\w+\.example\.com\/0/g));
        ask("scopes", scopes);
        ask(
          "routes",
          chains.filter((chain) => !scoped.includes(chain)),
        );
      }
      if (type === "scopes") ask("routes", finderIn(resources)(/http-80\/routes(#\d+)?/g));
      const size = resources[0]?.body.length ?? 0;
      if (type !== "endpoints" || sizes.get(type) !== size) onNews(type);
      sizes.set(type, size);
    },
  });
  proxy.subscribe("clusters");
  proxy.subscribe("listeners");
  return forThisTest(proxy);
}

const cases = Object.entries(SHAPES).flatMap(([name, shape]) =>
  [shape.size / 10, shape.size].map((size) => [size, name, shape] as const),
);

test.each(cases)("%i %s", async (size, name, { objects, change, arrivesAs, proxies, churn }) => {
  const cluster = await forThisTest(startSimulatedCluster());
  cluster.apply([...CLASS_WITH_ROOM, ...(await objects(size))]);

  const began = performance.now();
  const args = ["serve", "--proxies=none", "--xds-port=0"];
  const postern = await forThisTest(
    startPostern(args, { ...COMMAND, env: { ...IMAGE_ENV, KUBECONFIG: cluster.kubeconfig } }),
  );
  const pid = postern.pid!;
  await until("readiness", () => postern.logs("ready").length, 10);
  const readyS = round((performance.now() - began) / 1000);

  let awaited = { type: "routes" as ResourceType, left: 0, done: () => {} };
  const arrivals = (type: ResourceType, left: number) => new Promise<void>((done) => (awaited = { type, left, done }));
  const count = proxies?.(size) ?? 1;
  const synced = arrivals("routes", count);
  for (let index = 0; index < count; index++)
    await simulateProxy(postern.xdsPort, (type) => type === awaited.type && --awaited.left === 0 && awaited.done());
  await synced;
  await settle(pid);
  const startCpuS = round(cpuMs(pid) / 1000);

  let turn = 0;
  const churning = churn && setInterval(() => cluster.apply(churn(turn++, size)), 10);
  const [delays, cpuBefore] = [[] as number[], cpuMs(pid)];
  for (let index = 0; index < CHANGES; index++) {
    const manifests = await change(index, size);
    const [start, arrived] = [performance.now(), arrivals(arrivesAs, count)];
    cluster.apply(manifests);
    await arrived;
    delays.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 100 + delays.at(-1)!));
  }
  clearInterval(churning);
  const changeCpuMs = round((cpuMs(pid) - cpuBefore) / CHANGES);

  // This wakes every route of the Gateway in one batch.
  const rebuilt = arrivals("listeners", count);
  cluster.apply([gateway(m.http(81, { name: "more", hostname: "other.test" }))]);
  await rebuilt;
  await settle(pid);
  const longestStallMs = postern.logs("stall").at(-1).ms;
  report({
    shape: name,
    size,
    readyS,
    startCpuS,
    changeMs: quantile(delays),
    changeCpuMs,
    longestStallMs,
    peakMiB: memoryMiB(pid, "VmHWM"),
  });
});

test("--help", async () => {
  const delays = [];
  for (let index = 0; index < CHANGES; index++) {
    const start = performance.now();
    await runPostern(["--help"], COMMAND);
    delays.push(performance.now() - start);
  }
  report({ helpMs: quantile(delays) });
});
