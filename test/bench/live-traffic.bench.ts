// What watching live traffic costs a busy proxy, and the controller at 5,000 routes.
import { Agent } from "node:http";
import { expect, test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { follow, top } from "../support/live-traffic.ts";
import * as m from "../support/manifests.ts";
import { site, startPolicyGateway } from "../support/policies.ts";
import { forThisTest } from "../support/postern.ts";
import { startBackend } from "../support/traffic.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import { cpuMs, memoryMiB, report, round, settle, until } from "./measure.ts";
import { prepare, slowerPercent, startEnvoy, takeTurns } from "./throughput.ts";

async function startProxy(isWatched: boolean) {
  const { pipeline, port, headers } = await prepare({ policies: [] });
  const { server, port: xdsPort } = await startXds(pipeline.resources);
  server.open();
  const envoy = await startEnvoy(bootstrap({ gateway: GATEWAY, xdsPort, protocol: "delta" }), port, headers);
  const counts = { reports: 0, estimate: 0 };
  server.traffic.requests.subscribe((batch) => {
    counts.reports += batch.length;
    for (const { weight } of batch) counts.estimate += weight;
  });
  if (isWatched) server.traffic.watch(new Set([GATEWAY]));
  return { envoy, headers, counts };
}

test("a proxy that is watched, against one that is not", async () => {
  const [watched, other] = [await startProxy(true), await startProxy(false)];
  const sent = await takeTurns([watched.envoy, other.envoy], watched.headers);
  await settle(watched.envoy.pid);
  report({
    sent,
    ...watched.counts,
    slowerPercent: slowerPercent(watched.envoy.perCpuSecond, other.envoy.perCpuSecond),
  });
});

test("5,000 routes that all get requests, of which one breaks", async () => {
  const [gateway, fragile] = [await forThisTest(startPolicyGateway()), await startBackend("fragile")];
  const names = Array.from({ length: 5000 }, (_, index) => `site-${index}`);
  await gateway.apply([
    ...m.backedService("fragile", fragile),
    ...names.map((name) => site(name, [m.rule("/", name === "site-0" ? "fragile" : "web")])),
  ]);
  const { pid, adminPort } = gateway.postern;
  await settle(pid!);

  const agent = new Agent({ keepAlive: true });
  let [sent, isDone] = [0, false];
  const clients = Array.from({ length: 4 }, async () => {
    // Every fiftieth request is for the route that will break.
    while (!isDone && sent++ < 1_000_000) await gateway.get(names[sent % 50 === 0 ? 0 : sent % 5000]!, {}, { agent });
  });
  const logs = await follow([`--admin=${adminPort}`, "--status=5xx"]);
  const before = { ms: performance.now(), cpu: cpuMs(pid!), sent, memory: memoryMiB(pid!, "VmRSS") };
  const { routes, total } = await top([`--admin=${adminPort}`, "--interval=10"]);
  const seconds = (performance.now() - before.ms) / 1000;
  report({
    routesSeen: routes.length,
    sentPerSecond: round((sent - before.sent) / seconds, 0),
    shownPerSecond: total.requestsPerSecond,
    controllerCores: round((cpuMs(pid!) - before.cpu) / 1000 / seconds, 2),
    controllerGrowthMiB: memoryMiB(pid!, "VmRSS") - before.memory,
  });

  fragile.stop();
  const broke = performance.now();
  const secondsUntil = async (done: Promise<unknown>) => done.then(() => round((performance.now() - broke) / 1000));
  const showing = top([`--admin=${adminPort}`]);
  const [logsS, topS] = await Promise.all([
    secondsUntil(until("a failure", () => logs.lines().length, 20)),
    secondsUntil(showing),
  ]);
  isDone = true;
  await Promise.all(clients);
  expect((await showing).routes[0]!.route).toBe("HTTPRoute default/site-0");
  report({ logsS, topS });
});
