// What shards of a route configuration save Envoy for each change, and what they cost it for each request. Two real
// Envoys serve the same routes, one whole and one as Postern chooses, and take turns. The measure is their own CPU time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { test } from "vitest";
import { derive } from "../../internal/collection/derive.ts";
import { bootstrap, COMMON_FLAGS } from "../../internal/xds/encode/bootstrap.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline, defaulted, putObject } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import type { Form } from "../support/shards.ts";
import { tool } from "../support/tools.ts";
import { host, reach } from "../support/traffic.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import { mainThreadMs, memoryMiB, quantile, report, round, threadsMs, until } from "./measure.ts";

const CHANGES = 21;
const ROUNDS = 101;
const CONNECTIONS = 16;
const REQUESTS = 25;

const routeTo = (name: string, hostname = `${name}.example.com`) =>
  m.route(name, [m.rule("/", "app")], { hostnames: [hostname] });

/** A Gateway with a host for each route and one wildcard host, all with one backend. "whole" forbids shards. */
async function serve(routes: number, form: Form) {
  const server = createServer({ noDelay: true }, (socket) =>
    socket.on("error", () => {}).on("data", () => socket.write("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const port = await freePort();
  const pipeline = createTestPipeline();
  const { ir } = pipeline;
  const resources =
    form === "shards"
      ? pipeline.resources
      : buildResources({
          ...ir,
          largeRouteConfigurations: derive("none", ir.largeRouteConfigurations, () => undefined),
        });
  for (let index = 0; index < routes; index++) putObject(pipeline.provider, defaulted(routeTo(`r${index}`)));
  pipeline.change([
    m.proxyConfig("postern-system/room", {
      budget: { routes: 100_000, memoryMiB: 4096 },
      accessLog: { enabled: true },
    }),
    m.gatewayClass("postern", m.parametersRef("room", "postern-system")),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("app", server.address() as AddressInfo),
    routeTo("wildcard", "*.apps.example.com"),
  ]);
  const xds = await startXds(resources);
  xds.server.open();

  const config = JSON.stringify(bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta" }));
  const flags = ["--disable-hot-restart", "--concurrency", "1", "--file-flush-interval-msec", "1000", ...COMMON_FLAGS];
  const envoy = spawn(tool("envoy"), ["--config-yaml", config, ...flags], { stdio: "ignore" });
  await forThisTest({ stop: () => envoy.kill("SIGKILL") });
  const serves = (name: string, everyMs: number) =>
    until(name, async () => (await reach(port, "/", host(`${name}.example.com`))) === 200, everyMs);
  await serves("r0", 100);
  const caughtUp = () => until("the ACK", () => xds.server.proxies()[0]?.state === "synced", 5);
  return { port, pid: envoy.pid!, pipeline, serves, caughtUp };
}

test.each([500, 5000, 50_000])("Envoy's cost of one more route among %i", async (routes) => {
  for (const form of ["whole", "shards"] as const) {
    const { pid, pipeline, serves, caughtUp } = await serve(routes, form);
    const [envoyMs, servedMs]: number[][] = [[], []];
    for (let change = 0; change < CHANGES; change++) {
      const [start, cpuBefore] = [performance.now(), mainThreadMs(pid)];
      pipeline.change([routeTo(`new${change}`)]);
      await serves(`new${change}`, 1);
      servedMs.push(performance.now() - start);
      await caughtUp();
      envoyMs.push(mainThreadMs(pid) - cpuBefore);
    }
    report({
      addRouteAmong: routes,
      sharding: form === "shards" ? "automatic" : "off",
      envoyCpuMs: quantile(envoyMs),
      untilServedMs: quantile(servedMs),
      envoyMiB: memoryMiB(pid, "VmRSS"),
    });
  }
});

/** Bare sockets, since Node's HTTP would take more of the machine than Envoy does. */
async function ask(socket: Socket, hostname: string) {
  for (let count = 0; count < REQUESTS; count++) {
    socket.write(`GET /some/path HTTP/1.1\r\nhost: ${hostname}\r\nuser-agent: bench\r\naccept: */*\r\n\r\n`);
    const [reply] = await once(socket, "data");
    if (!reply.includes("200 OK")) throw new Error(String(reply));
  }
}

test("the cost of shards for a request", async () => {
  const envoys = [await serve(2000, "whole"), await serve(2000, "shards")];
  const sockets = envoys.map(({ port }) =>
    Array.from({ length: CONNECTIONS }, () =>
      connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => {}),
    ),
  );
  for (const [to, hostname] of Object.entries({ exact: "r1234.example.com", wildcard: "shop.apps.example.com" })) {
    const [whole, shards]: number[][] = [[], []];
    for (let turn = 0; turn < ROUNDS; turn++) {
      for (const envoy of turn % 2 ? envoys : envoys.toReversed()) {
        const cpuBefore = threadsMs(envoy.pid);
        await Promise.all(sockets[envoys.indexOf(envoy)].map((socket) => ask(socket, hostname)));
        (envoy === envoys[0] ? whole : shards).push(
          (CONNECTIONS * REQUESTS * 1000) / (threadsMs(envoy.pid) - cpuBefore),
        );
      }
    }
    report({
      requestsPerCpuSecondTo: `${to} host`,
      whole: round(quantile(whole), 0),
      shards: round(quantile(shards), 0),
      slowerPercent: quantile(shards.map((each, turn) => 100 * (1 - each / whole[turn]))),
    });
  }
});
