// The connection managers of HTTPS hostnames, which travel by ECDS and which Envoy must be given only once.
import { Agent } from "node:https";
import { describe, expect, onTestFinished, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { caughtUp, manyHosts } from "../support/shards.ts";
import { load, reach, send, startBackend } from "../support/traffic.ts";
import { GATEWAY, PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

const LONG_DRAIN_SECONDS = 600;

describe.each(PROTOCOLS)("over %s", (protocol) => {
  async function serving(...names: string[]) {
    const [http, port] = [await freePort(), await freePort()];
    const backend = await forThisTest(startBackend("app"));
    const tenant = async (name: string) => [
      m.secret(name, await selfSigned(`${name}.test`)),
      m.object("ListenerSet", name, {
        parentRef: { name: "main" },
        listeners: [m.https(port, [name], { hostname: `${name}.test` })],
      }),
      m.route(name, [m.rule("/", "app")], { parentRefs: [{ kind: "ListenerSet", name }] }),
    ];
    const pipeline = createTestPipeline();
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(http)], { allowedListeners: { namespaces: { from: "Same" } } }),
      ...m.backedService("app", backend),
      ...(await Promise.all(names.map(tenant))).flat(),
    ]);
    const xds = await startXds(pipeline.resources, 0, { graceMs: 0 });
    xds.server.open();
    const envoy = await startEnvoy(xds.port, protocol, GATEWAY, undefined, LONG_DRAIN_SECONDS);
    const to = (name: string, host = name) => ({ servername: `${name}.test`, headers: { host: `${host}.test` } });
    const serves = (name: string) => expect.poll(() => reach(port, "/", to(name))).toBe("app");
    for (const name of names) await serves(name);
    return { port, pipeline, envoy, tenant, to, serves };
  }

  test("one more certificate closes no connection, and each hostname keeps to itself", async () => {
    const { port, pipeline, tenant, to, serves } = await serving("b", "c");
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    const onKeptConnection = async () => (await send(port, "/", { ...to("b"), agent })).headers.connection;
    expect(await onKeptConnection()).toBeUndefined();

    pipeline.change(await tenant("a"));
    await serves("a");
    expect(await onKeptConnection()).toBeUndefined();
    expect((await send(port, "/", to("a"))).certificate).toBe("DNS:a.test");
    await expect.poll(() => reach(port, "/", to("b", "a"))).toBe(421);
    expect(await reach(port, "/", to("unknown", "a"))).toBe(0);
  });

  test("a hostname can return while its old chain drains", async () => {
    const { port, pipeline, envoy, tenant, to, serves } = await serving("a", "b", "c");
    const leaving = await tenant("c");
    pipeline.change([], leaving);
    await expect.poll(() => reach(port, "/", to("c"))).toBe(0);
    // The removals of one round are sent before what later rounds add.
    pipeline.change(await tenant("d"));
    await serves("d");
    const managers = (await envoy.admin("/config_dump")).match(/connection-manager:[^:]+/g);
    expect(managers).toContain(`connection-manager:https-${port}/c.test`);

    pipeline.change(leaving);
    await serves("c");
  });
});

test("a wildcard hostname's chain takes its manager back to use shards, and gives it up again, with no failed request", async () => {
  const port = await freePort();
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.secret("tls", await selfSigned("*.example")),
    m.gateway("main", [m.https(port, ["tls"], { hostname: "*.example" })]),
    ...m.backedService("app", await forThisTest(startBackend("app"))),
    m.route("shop", [m.rule("/", "app")], { hostnames: ["shop.example"] }),
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, "delta");
  const shop = { servername: "shop.example", headers: { host: "shop.example" } };
  await expect.poll(() => reach(port, "/", shop)).toBe("app");
  async function isScoped() {
    await caughtUp(xds.server);
    const { configs } = JSON.parse(await envoy.admin("/config_dump?resource=dynamic_listeners"));
    return JSON.stringify(configs[0].active_state).includes("scoped_routes");
  }

  const traffic = await forThisTest(load(port, shop, 20));
  const many = manyHosts("many", 2080);
  pipeline.change(many);
  await expect.poll(isScoped).toBe(true);
  pipeline.change([], many);
  await expect.poll(isScoped).toBe(false);
  expect(await traffic.stop()).toEqual(new Set(["app"]));
});
