// Measures a controller in the lab cluster from outside: one Gateway, and routes with a host and a Service each.
// CLASS and CONTROLLER, a pattern for its command line, aim it at another controller. It cleans nothing up.
import { once } from "node:events";
import { Agent, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, test } from "vitest";
import { KubeClient } from "../../internal/kube/client.ts";
import { loadKubeConfig } from "../../internal/kube/config.ts";
import { type KindName, KINDS } from "../../internal/table/kinds.ts";
import { kubectl, NODE_IP } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { send } from "../support/traffic.ts";
import { cpuMs, mainThreadMs, memoryMiB, pidOf, pidsOf, quantile, report, round, settle, until } from "./measure.ts";

const { CLASS = "postern", CONTROLLER = "^\\S*node .*postern.* serve", SIZES = "100,1000,5000" } = process.env;
const CHANGES = 20;
const WRITERS = 8;
const SHARDS_FROM = 2000;
const DRAIN_MS = 65_000;

const client = new KubeClient(loadKubeConfig());
const apply = (object: m.Manifest) => client.apply(KINDS[object.kind as KindName], object, "bench");
const statusOf = async (object: m.Manifest) =>
  (await client.get(KINDS[object.kind as KindName], object))?.status as
    | Record<string, { value: string; attachedRoutes: number }[]>
    | undefined;

async function applyAll(objects: readonly m.Manifest[]) {
  const queue = objects.values();
  await Promise.all(
    Array.from({ length: WRITERS }, async () => {
      for (const object of queue) await apply(object);
    }),
  );
}

async function backend(name: string): Promise<m.Target> {
  const server = createServer({ keepAliveTimeout: 600_000 }, (_, response) => response.end(name)).unref();
  await once(server.listen(0, NODE_IP), "listening");
  return server.address() as AddressInfo;
}

const targets = { a: await backend("a"), b: await backend("b") };
const other = (index: number) => (index % 2 ? "a" : "b");
const gateway = m.gateway("bench/main", [m.http(80)], { gatewayClassName: CLASS });
const route = (name: string, to = name) =>
  m.route(`bench/${name}`, [{ backendRefs: [{ name: to, port: 80 }] }], { hostnames: [`${name}.example.com`] });

/** With a label that keeps kube-proxy from spending the machine's time on them. */
const service = (name: string, target: m.Target) =>
  m.backedService(`bench/${name}`, target).map((each) => ({
    ...each,
    metadata: {
      ...each.metadata,
      labels: { ...(each.metadata.labels as object), "service.kubernetes.io/service-proxy-name": "none" },
    },
  }));

const agent = new Agent({ keepAlive: true });
let address: string;
let controller: number;
let envoy: number;
const visit = (name: string) => send(80, "/", { host: address, agent, headers: { host: `${name}.example.com` } });

async function allServe(names: readonly string[]) {
  for (const name of names) await until(name, async () => (await visit(name)).status === 200);
}

interface Scenario {
  prepare?(index: number): Promise<unknown>;
  change(index: number): Promise<unknown>;
  host(index: number): string;
  wanted(index: number): string;
  isNew?: boolean;
}

/** Times each change from its API call to the first right reply. The floor is that call plus Envoy's own work meanwhile. */
async function measure({ prepare, change, host, wanted, isNew }: Scenario) {
  const [times, apiTimes, envoyTimes]: number[][] = [[], [], []];
  let failed = 0;
  await settle(controller, envoy);
  const cpuBefore = cpuMs(controller);
  for (let index = 0; index < CHANGES; index++) {
    let arrived = false;
    async function probe() {
      const { status, body } = await visit(host(index));
      if (status !== 200 && !(status === 404 && isNew && !arrived)) failed++;
      return status === 200 && body === wanted(index);
    }
    // Separate watches have no order among them.
    await prepare?.(index).then(() => sleep(20));
    const [start, envoyBefore] = [performance.now(), mainThreadMs(envoy)];
    await change(index);
    apiTimes.push(performance.now() - start);
    arrived = await until("a change to reach traffic", probe, 3);
    times.push(performance.now() - start);
    envoyTimes.push(mainThreadMs(envoy) - envoyBefore);

    let settled = false;
    const settling = settle(controller, envoy).then(() => (settled = true));
    await Promise.all([settling, until("the change to settle", () => probe().then(() => settled), 50)]);
  }
  const [ms, apiMs, envoyMs] = [times, apiTimes, envoyTimes].map((each) => quantile(each));
  const cpu = round((cpuMs(controller) - cpuBefore) / CHANGES);
  return {
    ms,
    p95Ms: quantile(times, 0.95),
    apiMs,
    envoyMs,
    toFloor: round(ms / (apiMs + envoyMs), 2),
    failed,
    cpuMs: cpu,
  };
}

async function grow(from: number, size: number) {
  const [start, cpuBefore] = [performance.now(), cpuMs(controller)];
  const names = Array.from({ length: size - from }, (_, index) => `r${from + index}`);
  for (let index = 0; index < names.length; index += 20)
    await applyAll(names.slice(index, index + 20).flatMap((name) => [...service(name, targets.a), route(name)]));
  const written = performance.now();
  await allServe(names.slice(-20));
  const hasStatus = async () =>
    (await statusOf(gateway))?.listeners?.[0]?.attachedRoutes === size &&
    (await statusOf(route(names.at(-1)!)))?.parents?.length;
  await until("status", hasStatus, 50);
  const lagS = round((performance.now() - written) / 1000, 2);
  await allServe(names);
  await settle(controller, envoy);
  return {
    added: names.length,
    writingS: round((written - start) / 1000),
    lagS,
    cpuS: round((cpuMs(controller) - cpuBefore) / 1000),
  };
}

beforeAll(async () => {
  await applyAll([m.namespace("bench")]);
  await applyAll([gateway, ...service("r0", targets.a), route("r0")]);
  address = await until("an address", async () => (await statusOf(gateway))?.addresses?.[0]?.value);
  await allServe(["r0"]);
  [controller, envoy] = [pidOf(new RegExp(CONTROLLER)), pidOf(/^\S*\benvoy /)];
}, 300_000);

test("changes at each size", async () => {
  let count = 1;
  for (const routes of SIZES.split(",").map(Number)) {
    const growth = await grow(count, routes);
    // A proxy that has switched to shards also rebuilds the whole route configuration until its old chain has drained.
    if (count < SHARDS_FROM && routes >= SHARDS_FROM) await sleep(DRAIN_MS);
    const addRoute = await measure({
      prepare: (index) => applyAll(service(`r${routes + index}`, targets.a)),
      change: (index) => apply(route(`r${routes + index}`)),
      host: (index) => `r${routes + index}`,
      wanted: () => "a",
      isNew: true,
    });
    const moveEndpoint = await measure({
      change: (index) => apply(service("r1", targets[other(index)])[1]),
      host: () => "r1",
      wanted: other,
    });
    const switchBackend = await measure({
      prepare: (index) => applyAll(service(`s${routes}-${index}`, targets[other(index)])),
      change: (index) => apply(route("r0", `s${routes}-${index}`)),
      host: () => "r0",
      wanted: other,
    });
    count = routes + CHANGES;
    const memory = { peakMiB: memoryMiB(controller, "VmHWM"), envoyMiB: memoryMiB(envoy, "VmRSS") };
    report({ routes, growth, addRoute, switchBackend, moveEndpoint, memory });
  }
});

test("idle", async () => {
  const before = cpuMs(controller);
  await sleep(60_000);
  report({ idlePercent: round((cpuMs(controller) - before) / 600, 2) });
});

test.runIf(CLASS === "postern")("a cold start", async () => {
  const statusWrites = async () =>
    (await kubectl("get --raw=/metrics"))
      .split("\n")
      .filter((line) => /^apiserver_request_total.*group="gateway.*subresource="status".*verb="(PUT|PATCH)"/.test(line))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  await settle(controller, envoy);
  const before = await statusWrites();
  await kubectl("scale deployment postern -n postern-system --replicas=0");
  await until("the controller to stop", async () => !(await kubectl("get pods -n postern-system -o name")));
  // The proxy shows this only once the new controller serves it.
  await apply(service("r1", targets.b)[1]);
  await kubectl("scale deployment postern -n postern-system --replicas=1");
  controller = await until("a new controller", () => pidsOf(new RegExp(CONTROLLER))[0], 20);
  const start = performance.now();

  const podIP = await until(
    "its address",
    () => kubectl("get pods -n postern-system -o jsonpath={..status.podIP}"),
    500,
  );
  await until("readiness", async () => (await send(19001, "/readyz", { host: podIP })).status === 200, 20);
  const readyS = round((performance.now() - start) / 1000);
  await until("the proxy to catch up", async () => (await visit("r1")).body === "b", 20);
  const proxyCurrentS = round((performance.now() - start) / 1000);
  await sleep(10_000);
  report({
    coldStart: {
      readyS,
      proxyCurrentS,
      statusWrites: (await statusWrites()) - before,
      peakMiB: memoryMiB(controller, "VmHWM"),
    },
  });
});
