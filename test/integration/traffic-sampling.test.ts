// What live traffic costs a real Envoy: no report while nobody looks, and a bounded number while someone does.
import { Agent } from "node:http";
import { chunk, sumBy } from "es-toolkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { Recorder } from "../../internal/inspect/traffic/recorder.ts";
import type { LoggedRequest } from "../../internal/xds/logged-request.ts";
import { Sampler } from "../../internal/xds/server/sampler.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";
import { GATEWAY, PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

async function start(protocol: (typeof PROTOCOLS)[number], more: m.Manifest[] = []) {
  const [port, web] = [await freePort(), await forThisTest(startBackend("web"))];
  const pipeline = createTestPipeline({ xdsProtocol: protocol });
  pipeline.change([
    m.gatewayClass("postern"),
    m.proxyConfig("counted", { metrics: { perRoute: true } }),
    m.gateway("main", [m.http(port)], { infrastructure: m.parametersRef("counted") }),
    ...m.backedService("web", web),
    m.route("web", [m.rule("/", "web"), m.rule("/typo", "typo")]),
    ...more,
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, protocol);
  await expect.poll(() => reach(port)).toBe("web");
  return { port, xds, envoy, pipeline };
}

test.each(PROTOCOLS)(
  "over %s, a proxy reports only while it is watched, and watching changes no listener",
  async (protocol) => {
    const { port, xds, envoy, pipeline } = await start(protocol);
    const reports: LoggedRequest[] = [];
    xds.server.traffic.requests.subscribe((batch) => reports.push(...batch));
    const runtime = async () => Object.keys(JSON.parse(await envoy.admin("/runtime")).entries).join();
    await reach(port, "/before");

    const recorder = new Recorder(xds.server.traffic, 2000);
    const watch = () => recorder.watch(new Set([GATEWAY]));
    await expect.poll(watch).toEqual({ proxies: 1, isStarting: false, gaps: [] });
    await reach(port, "/during");
    await expect.poll(() => watch() && reports.map(({ path }) => path)).toEqual(["/during"]);

    await expect.poll(runtime).not.toContain("postern.traffic");
    expect(recorder.batchesAfter(0, new Set([GATEWAY]))).toEqual([]);
    await reach(port, "/after");
    expect(await envoy.stat("postern_traffic.logs_written$")).toBe(1);
    expect(await envoy.stat("^listener_manager.listener_modified$")).toBe(0);

    // A replica that takes over gets the reports, although the proxy knew another's key.
    xds.stop();
    const next = await startXds(pipeline.resources, xds.port);
    next.server.open();
    next.server.traffic.requests.subscribe((batch) => reports.push(...batch));
    next.server.traffic.watch(new Set([GATEWAY]));
    await expect.poll(async () => (await reach(port, "/next")) && reports.at(-1)!.path).toBe("/next");
    expect(envoy.errors).toEqual([]);
  },
);

test("a sample of the successes stands for all of them, and every one of a few failures is reported", async () => {
  const { port, xds } = await start("delta");
  const reports: LoggedRequest[] = [];
  xds.server.traffic.requests.subscribe((batch) => reports.push(...batch));
  xds.server.traffic.watch(new Set([GATEWAY]));
  const [feed] = xds.server.traffic.watchedFeeds();
  // The real allowance is more than this machine can send, so the proxy is held to one in eight by hand.
  const sampling = { successes: 8, clientErrors: 1, serverErrors: 1 };
  vi.spyOn(Sampler.prototype, "sampling", "get").mockReturnValue(sampling);
  onTestFinished(() => void vi.restoreAllMocks());
  feed!.onChange();
  await expect.poll(async () => (await reach(port, "/first")) && reports.at(-1)?.weight).toBe(8);

  const agent = new Agent({ keepAlive: true, maxSockets: 8 });
  const paths = Array.from({ length: 4000 }, (_, index) => (index % 400 === 399 ? "/typo" : "/counted"));
  for (const some of chunk(paths, 100)) await Promise.all(some.map((path) => reach(port, path, { agent })));
  agent.destroy();
  const weightOf = (path: string) => () => sumBy(reports, (each) => (each.path === path ? each.weight : 0));
  await expect.poll(weightOf("/typo")).toBe(10);
  // The standard deviation is about 170.
  await expect.poll(weightOf("/counted")).toBeGreaterThan(3000);
  expect(weightOf("/counted")()).toBeLessThan(5000);
});

test("each answer of a route counts once in Prometheus, whether a backend or the proxy made it", async () => {
  const down = { address: "192.0.2.10", port: await freePort() };
  const policies = {
    ip: { ip: { allow: ["198.51.100.0/24"] } },
    password: { basicAuth: { secretRef: { name: "users" } } },
    size: { maxRequestSize: 1 },
    limit: { rateLimits: [{ requests: 1, per: "Hour" }] },
    broken: { basicAuth: { secretRef: { name: "missing" } } },
  };
  const { port, envoy } = await start("delta", [
    m.service("empty"),
    ...m.backedService("down", down),
    m.opaqueSecret("users", { auth: htpasswd("ann", "secret") }),
    ...["empty", "down", "none"].map((name) => m.route(name, [m.rule(`/${name}`, name)])),
    ...Object.entries(policies).flatMap(([name, spec]) => [
      m.route(`${name}.app`, [m.rule(`/${name}`, "web", { name: "main" })]),
      m.trafficPolicy(name, `HTTPRoute/${name}.app`, spec),
    ]),
  ]);
  for (const name of ["empty", "down", "none", "limit", ...Object.keys(policies)])
    await send(port, `/${name}`, { method: "POST" }, "body");

  async function counts() {
    const series = /^envoy_(?:vhost_route_upstream_rq_xx|route_local_replies)\{(.*)\} ([1-9]\d*)$/gm;
    return Array.from((await envoy.admin("/stats/prometheus")).matchAll(series), ([, labels, value]) => {
      const of = (name: string) => new RegExp(`${name}="(.*?)"`).exec(labels!)?.[1];
      const status = of("envoy_response_code") ?? `${of("envoy_response_code_class")}xx`;
      return `${of("postern_gateway")} ${of("route_namespace")}/${of("route_name")}/${of("route_rule")} ${status} ${value}`;
    })
      .filter((line) => !line.includes("/web/"))
      .sort();
  }
  await expect
    .poll(counts)
    .toEqual(
      [
        "broken.app/main 500",
        "down/0 5xx",
        "empty/0 5xx",
        "ip.app/main 403",
        "limit.app/main 2xx",
        "limit.app/main 429",
        "none/0 500",
        "password.app/main 401",
        "size.app/main 413",
      ].map((each) => `default/main default/${each} 1`),
    );
});
