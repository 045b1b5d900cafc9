// What an installation with the default settings does when a proxy, a node, the API server or a replica fails.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import {
  createSpace,
  get,
  installPostern,
  isReady,
  kubectl,
  NODE_IP,
  type Pod,
  run,
  type Space,
} from "../support/cluster.ts";
import { FATAL_ROUTE, fatalCode } from "../support/fatal-object.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";
import { load, reach, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
let space: Space;
let host: string;

const readyPods = async () => (await space.pods()).filter(isReady);
const hasTwoProxies = () =>
  vi.waitFor(async () => expect(await readyPods()).toHaveLength(2), { timeout: 90_000, interval: 250 });
const budget = () => get(`pdb main-postern -n ${space.name}`);

beforeAll(async () => {
  space = await createSpace("failures");
  await space.apply(
    m.gateway("main", [m.http(80)]),
    ...m.backedService("app", backend),
    m.route("web", [m.rule("/", "app")]),
  );
  host = await space.address();
});
afterAll(async () => {
  backend.stop();
  await space.stop();
});

function evict({ metadata: { name } }: Pod): Promise<string> {
  const path = `/api/v1/namespaces/${space.name}/pods/${name}/eviction`;
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  return run("kubectl", ["create", `--raw=${path}`, "--filename=-"], JSON.stringify(eviction));
}

test("a Gateway has two proxies, and only one can be evicted at a time", async () => {
  await hasTwoProxies();
  await expect.poll(async () => (await budget()).status.disruptionsAllowed).toBe(1);
  const [first, second] = await readyPods();
  const traffic = await forThisTest(load(80, { host: second!.status.podIP }, 50));
  await evict(first!);
  await expect(evict(second!)).rejects.toThrow("disruption budget");
  await hasTwoProxies();
  expect(await traffic.stop()).toEqual(new Set(["a"]));
});

test("the budget does not block the drain of the only node", async () => {
  await hasTwoProxies();
  onTestFinished(async () => void (await kubectl("uncordon lab")));
  await kubectl(`drain lab --pod-selector=postern.dev/proxy=main-postern --timeout=90s`);
  expect(await readyPods()).toEqual([]);
  await kubectl("uncordon lab");
  await hasTwoProxies();
  await expect.poll(async () => (await budget()).spec.maxUnavailable).toBe(1);
});

test("a proxy that is killed while the API server is frozen serves again", async () => {
  await hasTwoProxies();
  await expect.poll(() => reach(80, "/", { host })).toBe("a");
  const [{ status }] = (await readyPods()) as [Pod];
  const answer = () => reach(80, "/", { host: status.podIP, signal: AbortSignal.timeout(1000) });
  // The cluster has a PID namespace of its own, so this finds no other.
  const apiServer = Number(await run("pgrep", ["--exact", "kube-apiserver"]));
  onTestFinished(() => void process.kill(apiServer, "SIGCONT"));
  process.kill(apiServer, "SIGSTOP");

  const container = status.containerStatuses![0]!.containerID.replace("containerd://", "");
  await run("ctr", ["--namespace=k8s.io", "task", "kill", "--signal=SIGKILL", container]);
  const began = performance.now();
  await expect.poll(answer, { interval: 10 }).not.toBe("a");
  await expect.poll(answer).toBe("a");
  console.log(`a killed proxy served again after ${Math.round(performance.now() - began)} ms`);
});

test("a replica that its memory limit kills has logged the object", async () => {
  const controller = (command: string) => kubectl(`${command} -n postern-system`);
  onTestFinished(async () => {
    await space.kubectl("delete httproute fatal --ignore-not-found");
    await controller("set env deployment/postern NODE_OPTIONS-");
    await installPostern();
  });
  const options = `NODE_OPTIONS=--import=${fatalCode("fills memory", "route")}`;
  await run("kubectl", ["set", "env", "deployment/postern", "--namespace=postern-system", options]);
  await controller("rollout status deployment/postern");
  await space.apply(FATAL_ROUTE);

  const killed = async () =>
    ((await get("pods -n postern-system --selector=app.kubernetes.io/name=postern")).items as Pod[]).find(
      ({ status }) => status.containerStatuses?.[0]?.lastState.terminated?.reason === "OOMKilled",
    );
  await expect.poll(killed).toBeDefined();
  const lines = (await controller(`logs --previous ${(await killed())!.metadata.name}`)).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ msg: "memory is near its limit", object: `HTTPRoute ${space.name}/fatal` }),
  );
});
