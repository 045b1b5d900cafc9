import { afterAll, expect, onTestFinished, test } from "vitest";
import { createSpace, isReady, kubectl, NODE_IP } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

const [near, far] = [await startBackend("near", NODE_IP), await startBackend("far", NODE_IP)];
afterAll(() => [near, far].forEach((each) => each.stop()));
const site = [m.gateway("main", [m.http(80)]), m.route("web", [m.rule("/", "app")])];

test("an API key and an IP list hold in a running pod, and in a new one from the moment that it is ready", async () => {
  const space = await forThisTest(createSpace("policies"));
  await space.apply(...site, ...m.backedService("app", near));
  await space.address();
  const key = "a-key-for-this-test";
  const policy = (allow: string) =>
    m.trafficPolicy("guard", "HTTPRoute/web", { ip: { allow: [allow] }, apiKeys: { secretRef: { name: "keys" } } });
  const ready = async () => (await space.pods()).filter(isReady).map(({ status }) => status.podIP);
  const answers = async (host?: string) => [
    await reach(80, "/", { host }),
    await reach(80, "/", { host, headers: { "x-api-key": key } }),
  ];

  await expect.poll(ready).toHaveLength(2);
  await space.apply(m.opaqueSecret("keys", { "api-keys": `acme:${key}` }), policy(NODE_IP));
  for (const host of await ready()) await expect.poll(() => answers(host)).toEqual([401, "near"]);

  await space.kubectl("scale deployment main-postern --replicas=3");
  await expect.poll(ready).toHaveLength(3);
  for (const host of await ready()) expect(await answers(host)).toEqual([401, "near"]);

  await space.apply(policy("192.0.2.1"));
  for (const host of await ready()) await expect.poll(() => answers(host)).toEqual([403, 403]);
});

test("a pod prefers the endpoints that are hinted at its node's zone", async () => {
  await kubectl("label nodes --all topology.kubernetes.io/zone=near");
  onTestFinished(async () => void (await kubectl("label nodes --all topology.kubernetes.io/zone-")));
  const space = await forThisTest(createSpace("zones"));
  const slices = Object.entries({ near, far }).map(([name, backend]) => ({
    ...m.slice("app", backend, {}, `-${name}`),
    endpoints: [{ addresses: [NODE_IP], hints: { forZones: [{ name }] } }],
  }));
  await space.apply(...site, m.service("app"), ...slices);
  const host = await space.address();
  async function reached() {
    const answers = new Set();
    for (let count = 0; count < 40; count++) answers.add(await reach(80, "/", { host }));
    return answers;
  }
  await expect.poll(reached).toEqual(new Set(["near", "far"]));
  await space.apply(m.trafficPolicy("near", "HTTPRoute/web", { preferZone: true }));
  await expect.poll(reached).toEqual(new Set(["near"]));
});
