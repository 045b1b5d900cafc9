import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createSpace, get, installPostern, isReady, kubectl, NODE_IP, run, type Space } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, ROOT } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
const site = [
  m.gateway("main", [m.http(80)]),
  ...m.backedService("app", backend),
  m.route("web", [m.rule("/", "app")]),
];
let space: Space;

beforeAll(async () => {
  space = await createSpace("install");
  await space.apply(...site);
});
afterAll(async () => {
  backend.stop();
  await installPostern();
  await space.stop();
});

const controllers = () => kubectl("get pods -n postern-system --selector=app.kubernetes.io/name=postern --output=name");
const serviceUid = () => space.kubectl("get service main-postern --output=jsonpath={.metadata.uid}");
const finalizers = async () => (await get("gatewayclass postern")).metadata.finalizers;

async function serves(host: string, path: string): Promise<void> {
  await space.apply(m.route("probe", [m.rule(path, "nothing")]));
  await expect.poll(() => reach(80, path, { host, signal: AbortSignal.timeout(1000) })).toBe(500);
}

test("uninstalling leaves no finalizer, and reinstalling, by either method, keeps the Service and its address", async () => {
  const host = await space.address();
  const uid = await serviceUid();
  await expect.poll(async () => (await space.pods()).filter(isReady)).toHaveLength(2);
  await installPostern("--set=protectClasses=true");
  await expect.poll(finalizers).toHaveLength(1);
  await run("helm", ["uninstall", "postern", "--namespace=postern-system"]);
  await expect.poll(controllers).toBe("");
  expect(await finalizers()).toBeUndefined();
  expect(await reach(80, "/", { host })).toBe("a");

  // With no controller, a new proxy has no configuration, and so gets no traffic.
  await space.kubectl("scale deployment main-postern --replicas=3");
  const running = async () =>
    (await space.pods()).filter(({ status }) => "running" in (status.containerStatuses?.[0]?.state ?? {}));
  await expect.poll(running).toHaveLength(3);
  await new Promise((resolve) => setTimeout(resolve, 3000));
  expect((await space.pods()).filter(isReady)).toHaveLength(2);

  const manifest = join(ROOT, "deploy/install.yaml");
  await kubectl(`apply --filename=${manifest}`);
  await expect.poll(async () => (await space.pods()).filter(isReady)).toHaveLength(3);
  await serves(host, "/with-kubectl");
  await kubectl(`delete --filename=${manifest} --selector=app.kubernetes.io/component=controller`);
  await expect.poll(controllers).toBe("");

  await installPostern();
  await serves(host, "/with-helm");
  expect([await serviceUid(), await space.address()]).toEqual([uid, host]);
});

test("deleting the class stops the proxies, and its return brings the traffic back on the same address", async () => {
  const host = await space.address();
  const uid = await serviceUid();
  await kubectl("delete gatewayclass postern");
  await expect.poll(space.pods).toEqual([]);
  await installPostern();
  expect([await space.address(), await serviceUid()]).toEqual([host, uid]);
  await serves(host, "/with-class");
});

test("limited to one namespace, Postern serves that one and has no rights in another", async () => {
  await installPostern(`--set=namespaces={${space.name}}`);
  await expect.poll(async () => (await controllers()).trim().split("\n")).toHaveLength(2);
  const other = await forThisTest(createSpace("outside"));
  await other.apply(...site);
  await space.apply(m.gateway("second", [m.http(80)]));
  await space.address("second");
  expect(await other.kubectl("get deployments --output=name")).toBe("");
  await expect(
    other.kubectl("auth can-i list secrets --as=system:serviceaccount:postern-system:postern"),
  ).rejects.toMatchObject({ stdout: "no\n" });
});
