// The built command really dies of an object, and its log names that object. test/e2e has the kill by a memory limit.
import { expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { FATAL_ROUTE, type Fault, fatalCode } from "../support/fatal-object.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, isRunning, type Postern, runManifests, startPostern } from "../support/postern.ts";

const BLOCKED = "the event loop is blocked";
const NEAR_LIMIT = "memory is near its limit";

const gateway = m.gateway("main", [m.http(8080)]);
const bystander = m.route("bystander", [m.rule("/", "web")], { hostnames: ["other.test"] });
const withFault = (fault: Fault, stage: "route" | "host") => ({
  NODE_OPTIONS: `--max-old-space-size=200 --import=${fatalCode(fault, stage)}`,
});

async function run(fault: Fault, stage: "route" | "host"): Promise<Postern> {
  const running = await runManifests([gateway, bystander], ["--proxies=none", "--xds-port=0"], {
    env: withFault(fault, stage),
  });
  await forThisTest({ stop: () => running.stop("SIGKILL") });
  await expect.poll(() => running.logs("ready")).toHaveLength(1);
  running.write([gateway, bystander, FATAL_ROUTE]);
  return running;
}

test("a route that fills the heap is named before the process dies", async () => {
  const running = await run("fills the heap", "route");
  await expect.poll(() => isRunning(running.pid!)).toBe(false);
  await expect.poll(() => running.output.stderr).toContain("heap out of memory");
  expect(running.logs(NEAR_LIMIT).at(-1)).toMatchObject({ object: "HTTPRoute default/fatal" });
});

test("a host that never ends is named, with the object whose change led to it", async () => {
  const running = await run("never ends", "host");
  await expect
    .poll(() => running.logs(BLOCKED).at(-1))
    .toMatchObject({
      object: "Gateway default/main, listener http, host fatal.test",
      changed: ["HTTPRoute default/fatal"],
    });
});

test("a replica that meets the object as it starts names it too", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.apply([m.namespace("postern-system"), m.gatewayClass("postern"), gateway, bystander, FATAL_ROUTE]);
  const env = { ...withFault("never ends", "route"), KUBECONFIG: api.kubeconfig };
  const running = await startPostern(["serve", "--xds-port=0"], { env });
  await forThisTest({ stop: () => running.stop("SIGKILL") });
  await expect.poll(() => running.logs(BLOCKED).at(-1)).toMatchObject({ object: "HTTPRoute default/fatal" });
});
