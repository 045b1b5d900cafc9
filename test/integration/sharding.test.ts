// A Gateway with thousands of hosts, whose proxy holds its routes in shards, and how it gets into that form and out.
import { Agent } from "node:http";
import { expect, test } from "vitest";
import { derive } from "../../internal/collection/derive.ts";
import { summarize } from "../../internal/xds/dump/config.ts";
import { HEALTH_PORT } from "../../internal/xds/encode/pod-resources.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import { SHARDS } from "../../internal/xds/shards.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { caughtUp, manyHosts } from "../support/shards.ts";
import { host, load, reach, send, startBackend } from "../support/traffic.ts";
import { asInPod, GATEWAY, startEnvoy, startXds } from "../support/xds.ts";

const POD_IP = "127.0.0.2";
/** Long enough that no old filter chain ends during a test. */
const LONG_DRAIN = 600;

const routeTo = (backend: string, hostname: string, name = hostname.replace("*", "any"), more?: object) =>
  m.route(name, [m.rule("/", backend, more)], { hostnames: [hostname] });

/** With the two hosts below, these make 1,442 exact hosts, then 1,762, then 2,082. */
const [FEW, BETWEEN, MANY] = [manyHosts("few", 1440), manyHosts("between", 320), manyHosts("many", 320)];

async function serving(
  more: m.Manifest[],
  protocol: "delta" | "sotw" = "delta",
  { drainSeconds = 1, isPod = false } = {},
) {
  const port = await freePort();
  const backends = await Promise.all(["a", "b"].map((name) => forThisTest(startBackend(name))));
  const pipeline = createTestPipeline();
  // Envoy rejects a rule whose route is called "poison".
  const virtualHosts = derive("spoiledHosts", pipeline.ir.virtualHosts, (each) => ({
    ...each,
    rules: each.rules.map((rule) =>
      rule.origin.name === "poison" ? { ...rule, requestHeaders: { set: [], add: [], remove: [":path"] } } : rule,
    ),
  }));
  const resources = buildResources({ ...pipeline.ir, virtualHosts }, protocol);
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("a", backends[0]!),
    ...m.backedService("b", backends[1]!),
    routeTo("a", "shop.test"),
    routeTo("a", "moving.test"),
    routeTo("b", "*.test"),
    ...FEW,
    ...more,
  ]);
  let xds = await startXds(resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, protocol, GATEWAY, isPod ? asInPod(POD_IP) : undefined, drainSeconds);
  await caughtUp(xds.server);
  await expect.poll(() => reach(port, "/", host("shop.test"))).toBe("a");

  return {
    port,
    envoy,
    rejected: () => xds.server.proxies().flatMap((each) => each.rejections.map(({ object }) => object)),
    ask: (hostname: string) => reach(port, "/", host(hostname)),
    async change(put: m.Manifest[], remove: m.Manifest[] = []) {
      pipeline.change(put, remove);
      await caughtUp(xds.server);
    },
    async restart(meanwhile = () => {}) {
      await xds.stop();
      meanwhile();
      xds = await startXds(resources, xds.port);
      xds.server.open();
      await caughtUp(xds.server);
    },
    pipeline,
    /** Whether the listener that takes new connections uses scoped RDS. */
    async isScoped() {
      const dump = JSON.parse(await envoy.admin("/config_dump?resource=dynamic_listeners"));
      return JSON.stringify(dump.configs[0].active_state).includes("scoped_routes");
    },
    /** How often Envoy has built a shard. */
    shardBuilds: () => envoy.stat(String.raw`\.rds\..*#\d+\.config_reload$`),
  };
}

test("a pod with many hosts becomes ready on shards, where every spelling of a Host finds its routes", async () => {
  const { port, ask, change } = await serving([...BETWEEN, ...MANY], "delta", { isPod: true });
  await expect.poll(() => reach(HEALTH_PORT, "/serving", { host: POD_IP })).toBe(200);
  const spellings = ["shop.test", "SHOP.Test", "shop.test.", "shop.test:8080", "Shop.test.:1", "shop.test:"];
  for (const spelling of spellings) expect(await ask(spelling), spelling).toBe("a");
  const others = ["x.test", "X.y.test.:80", "other.example", "[::1]:80", "shop%2Ex.test", "a:1:2"];
  expect(await Promise.all(others.map(ask))).toEqual(["b", "b", 404, 404, 400, 400]);
  // Each of these is in its shard alone, so Envoy's hash agrees with Postern's on every letter and digit.
  const hostnames = [..."abcdefghijklmnopqrstuvwxyz0123456789"].map((character) => `${character}-x.test`);
  await change(hostnames.map((hostname) => routeTo("a", hostname)));
  for (const hostname of hostnames) await expect.poll(() => ask(hostname.toUpperCase())).toBe("a");

  const forged = await send(port, "/", { headers: { host: "shop.test", "x-envoy-postern-shard": ["1", "2"] } });
  expect(forged.backend).toBe("a");
  expect(Object.keys(forged.seen!.headers).join()).not.toContain("shard");
});

test("a change to a host rebuilds one shard, and the dump lists each host once", async () => {
  const { port, envoy, ask, change, shardBuilds } = await serving([...BETWEEN, ...MANY]);
  expect(await shardBuilds()).toBe(SHARDS.length);
  await change([routeTo("a", "new.test")]);
  expect([await ask("new.test"), await shardBuilds()]).toEqual(["a", SHARDS.length + 1]);

  await change([m.trafficPolicy("all", "Gateway/main", { ip: { allow: ["192.0.2.1"] } })]);
  for (const hostname of ["shop.test", "new.test", "x.test", "few-1.example", "many-7.example"])
    await expect.poll(() => ask(hostname)).toBe(403);

  const { hosts } = summarize(JSON.parse(await envoy.admin("/config_dump")));
  expect(new Set(hosts.map(({ table }) => table))).toEqual(new Set([`http-${port}`]));
  expect(hosts.filter((each) => each.host === "*.test")).toHaveLength(1);
  expect(hosts.filter((each) => !each.host.startsWith("*"))).toHaveLength(2083);
});

test("a filter that has the route matched again stays in the host's shard", async () => {
  const rules = [m.rule("/", "a"), m.rule("/x/y", "b")];
  const { port } = await serving([
    ...BETWEEN,
    ...MANY,
    m.route("slashes", rules, { hostnames: ["slashes.example"] }),
    m.trafficPolicy("slashes", "HTTPRoute/slashes", { slashes: { repeated: "Merge" } }),
  ]);
  const { backend, seen } = await send(port, "/x//y", host("Slashes.example.:80"));
  expect([backend, seen?.url]).toEqual(["b", "/x/y"]);
});

test("state of the world keeps the routes whole", async () => {
  const { isScoped } = await serving([...BETWEEN, ...MANY], "sotw");
  expect(await isScoped()).toBe(false);
});

test.each([1, LONG_DRAIN])(
  "a Gateway crosses the line both ways with no failed request, and does not flap (drain of %i s)",
  async (drainSeconds) => {
    const { port, envoy, ask, change, restart, pipeline, isScoped } = await serving([], "delta", { drainSeconds });
    const traffic = await Promise.all(["shop.test", "x.test"].map((name) => forThisTest(load(port, host(name), 2))));
    const manyPaths = m.rule("/", "b", { matches: Array.from({ length: 64 }, (_, n) => m.prefix(`/${n}`)) });
    const heavy = [1, 2, 3, 4].map((n) => m.route(`heavy-${n}`, [manyPaths], { hostnames: [`*.heavy-${n}.test`] }));
    let backend = "a";
    /** Every step also moves a host, which must be in effect once the proxy has caught up. */
    async function step(put: m.Manifest[], remove: m.Manifest[], expectsScoped: boolean) {
      backend = backend === "a" ? "b" : "a";
      await change([...put, routeTo(backend, "moving.test")], remove);
      await expect.poll(() => ask("moving.test")).toBe(backend);
      await expect.poll(isScoped).toBe(expectsScoped);
    }

    await step(BETWEEN, [], false);
    await step(MANY, [], true);
    await step([], MANY, true);
    await restart();
    await step([], [], true);
    // The wildcard hosts no longer fit in every shard, and then fit again. Neither changes the listener.
    await step(heavy, [], true);
    await expect.poll(() => envoy.admin("/stats?filter=rds.*config_reload$")).not.toContain("#");
    await step([], heavy, true);
    await restart(() => pipeline.change(heavy));
    await step([], heavy, true);
    expect(await envoy.stat("listener_manager.listener_modified")).toBe(1);

    await step([], BETWEEN, false);
    await step([...BETWEEN, ...MANY], [], true);
    await step([], [...BETWEEN, ...MANY], false);
    expect(await Promise.all(traffic.map((each) => each.stop()))).toEqual([new Set(["a"]), new Set(["b"])]);
    expect(envoy.errors).toEqual([]);
  },
);

test("an HTTPS listener with a hostname crosses the line too, and still tells misdirected requests", async () => {
  const [{ change, envoy, shardBuilds }, port] = [await serving([]), await freePort()];
  const listeners = ["*.example", "other.test"].map((hostname, index) =>
    m.https(port, ["tls"], { name: `l${index}`, hostname }),
  );
  await change([m.secret("tls", await selfSigned("*.example")), m.gateway("main", listeners)]);
  const to = (name: string) => ({ ...host(name), servername: "few-1.example" });
  await expect.poll(() => reach(port, "/", to("few-1.example"))).toBe("a");
  const traffic = await forThisTest(load(port, to("few-1.example"), 10));

  await change([...BETWEEN, ...MANY]);
  await expect.poll(() => reach(port, "/", to("many-1.example"))).toBe("a");
  expect(await shardBuilds()).toBe(SHARDS.length);
  await expect.poll(() => envoy.stat("listener_manager.total_listeners_warming")).toBe(0);
  const answers = ["other.test", "nobody.test", "nobody.example"].map((name) => reach(port, "/", to(name)));
  expect(await Promise.all(answers)).toEqual([421, 404, 404]);

  await change([], [...BETWEEN, ...MANY]);
  await expect.poll(() => reach(port, "/", to("many-1.example"))).toBe(404);
  expect(await traffic.stop()).toEqual(new Set(["a"]));
});

test("a connection on the chain that drains gets the current routes, in either direction", async () => {
  const { port, change, isScoped } = await serving(BETWEEN, "delta", { drainSeconds: LONG_DRAIN });
  for (const [put, remove, backend, expectsScoped] of [
    [MANY, [], "b", true],
    [[], [...BETWEEN, ...MANY], "a", false],
  ] as const) {
    const options = { ...host("moving.test"), agent: new Agent({ keepAlive: true }) };
    await reach(port, "/", options);
    await change([...put], [...remove]);
    await expect.poll(isScoped).toBe(expectsScoped);
    await change([routeTo(backend, "moving.test")]);
    await expect.poll(() => reach(port, "/", host("moving.test"))).toBe(backend);
    const reply = await send(port, "/", options);
    expect([reply.backend, reply.headers.connection]).toEqual([backend, "close"]);
  }
});

test("a route that Envoy rejects fails closed alone, in shards and across the line", async () => {
  const { ask, change, rejected, isScoped } = await serving([...BETWEEN, ...MANY]);
  const poison = routeTo("a", "*.poison.test", "poison");
  for (const [put, remove, expectsScoped] of [
    [[poison], [], true],
    [[], [...BETWEEN, ...MANY], false],
    [[...BETWEEN, ...MANY], [], true],
  ] as const) {
    await change([...put], [...remove]);
    await expect.poll(isScoped).toBe(expectsScoped);
    await expect.poll(() => Promise.all(["x.poison.test", "shop.test"].map(ask))).toEqual([500, "a"]);
    expect(rejected()).toEqual(["HTTPRoute default/poison"]);
  }
  await change([], [poison]);
  await expect.poll(rejected).toEqual([]);
});
