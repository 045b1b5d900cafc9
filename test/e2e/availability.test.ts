// Under steady load: keep-alive clients and fresh TLS handshakes, through the Service from inside and outside the
// cluster, and through a slow balancer.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startBalancer } from "../support/balancer.ts";
import { selfSigned } from "../support/certificates.ts";
import {
  createSpace,
  get,
  installPostern,
  isReady,
  kubectl,
  leaderPod,
  NODE_IP,
  run,
  type Space,
} from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { OUTSIDE_IP, startOutsideRelay } from "../support/outside.ts";
import { forThisTest } from "../support/postern.ts";
import { load, reach, send, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
const held: ServerResponse[] = [];
const slow = createServer((_, response) => held.push(response)).listen(0, NODE_IP);
await once(slow, "listening");
let space: Space;
let host: string;
let relay: { stop(): Promise<void> } | undefined;

// Longer than the slow balancer takes to notice. The cluster's own values have no delay.
const drain = { delaySeconds: 12, timeSeconds: 60 };

beforeAll(async () => {
  space = await createSpace("availability");
  await space.apply(
    m.proxyConfig("settings", { replicas: 2, drain }),
    m.gateway("main", [m.http(80), m.https(443, ["tls"])], { infrastructure: m.parametersRef("settings") }),
    m.secret("tls", await selfSigned("x.test")),
    ...m.backedService("app", backend),
    ...m.backedService("slow", { address: NODE_IP, port: (slow.address() as AddressInfo).port }),
    m.route("web", [m.rule("/", "app"), m.rule("/slow", "slow")]),
  );
  host = await space.address();
  relay = await startOutsideRelay(host, 80);
  await vi.waitFor(
    async () => {
      expect((await space.pods()).filter(isReady)).toHaveLength(2);
      expect(await reach(443, "/", { host, servername: "x.test", signal: AbortSignal.timeout(1000) })).toBe("a");
    },
    { timeout: 90_000, interval: 250 },
  );
});
afterAll(async () => {
  backend.stop();
  slow.close().closeAllConnections();
  await relay?.stop();
  await space.stop();
});

const podIPs = async () => (await space.pods()).flatMap(({ status }) => status.podIP ?? []);

async function underLoad(what: string, disturb: () => Promise<void>): Promise<void> {
  const balancer = await forThisTest(startBalancer(podIPs, [80, 443], 8000));
  const tls = { servername: "x.test" };
  const loads = [
    load(80, { host }, 25),
    load(443, { host, ...tls }, 100),
    load(80, { host: OUTSIDE_IP }, 100),
    load(balancer.ports[0]!, {}, 25),
    load(balancer.ports[1]!, tls, 100),
  ];
  for (const each of loads) await forThisTest(each);
  await disturb();
  expect(await Promise.all(loads.map((each) => each.stop()))).toEqual(loads.map(() => new Set(["a"])));
  console.log(`${what}: ${loads.reduce((sum, each) => sum + each.sent(), 0)} requests, none failed`);
}

/** A new route gets its status, and reaches every proxy. */
async function changeGoesThrough(name: string, statusWithinMs?: number): Promise<void> {
  const began = performance.now();
  await space.apply(m.route(name, [m.rule(`/${name}`, "nothing")]));
  await space.kubectl(
    `wait httproute/${name} --for=jsonpath={.status.parents[0].controllerName} --timeout=${statusWithinMs ?? 60_000}ms`,
  );
  console.log(`${name}: status after ${Math.round(performance.now() - began)} ms`);
  for (const pod of await podIPs()) await expect.poll(() => reach(80, `/${name}`, { host: pod })).toBe(500);
}

test("by default, a proxy sees the address of a client outside the cluster", async () => {
  expect((await send(80, "/", { host: OUTSIDE_IP })).seen?.headers["x-forwarded-for"]).toBe(OUTSIDE_IP);
});

test("no request fails while the leader is killed", () =>
  underLoad("leader killed", async () => {
    const container = (await leaderPod()).status.containerStatuses![0]!.containerID.replace("containerd://", "");
    await run("ctr", ["--namespace=k8s.io", "task", "kill", "--signal=SIGKILL", container]);
    await changeGoesThrough("after-kill");
  }));

test("a leader that stops cleanly hands over without waiting for its Lease to run out", () =>
  underLoad("leader stopped", async () => {
    await kubectl("rollout status deployment/postern -n postern-system");
    const began = performance.now();
    await kubectl(`delete pod ${(await leaderPod()).metadata.name} -n postern-system`);
    await changeGoesThrough("after-stop", 8000);
    console.log(
      `from the deletion of the leader's pod until a change is through: ${Math.round(performance.now() - began)} ms`,
    );
  }));

test("no request fails and no proxy restarts while the controller is upgraded", () =>
  underLoad("controller upgraded", async () => {
    const before = await podIPs();
    await installPostern("--set=podAnnotations.upgraded=yes");
    await changeGoesThrough("after-upgrade");
    expect(await podIPs()).toEqual(before);
  }));

test("no request fails while the proxies are rolled, and one in flight outlasts the delay", () =>
  underLoad("proxies rolled", async () => {
    const [first, second] = await podIPs();
    const inFlight = send(80, "/slow", { host: first, signal: AbortSignal.timeout(120_000) });
    await expect.poll(() => held).toHaveLength(1);
    await space.kubectl("rollout restart deployment/main-postern");
    await space.kubectl("rollout status deployment/main-postern");
    await expect.poll(podIPs, { interval: 1000 }).not.toContain(second);
    await new Promise((resolve) => setTimeout(resolve, 5000));

    expect(await reach(19003, "/ready", { host: first })).toBe(503);
    held[0]!.end("done");
    expect((await inFlight).body).toBe("done");
    await expect.poll(podIPs, { interval: 1000 }).not.toContain(first);
  }));

test("a node whose last proxy stops fails its health check, and serves what the load balancer still sends", async () => {
  const { healthCheckNodePort } = (await get(`service main-postern -n ${space.name}`)).spec;
  const nodeHealth = () => reach(healthCheckNodePort, "/", { host: NODE_IP });
  expect(await nodeHealth()).toBe(200);
  await space.apply(m.proxyConfig("settings", { replicas: 0, drain }));
  await expect.poll(nodeHealth).toBe(503);

  const late = await forThisTest(load(80, { host: OUTSIDE_IP }, 100));
  await new Promise((resolve) => setTimeout(resolve, 8000));
  expect(await late.stop()).toEqual(new Set(["a"]));
});
