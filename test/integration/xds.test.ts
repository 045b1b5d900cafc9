// The xDS server and a real Envoy, with the table edited directly so that changes can come quickly.
import { describe, expect, test } from "vitest";
import { TypedExtensionConfigSchema } from "../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { ListenerSchema } from "../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { RouterSchema } from "../../api/envoy/envoy/extensions/filters/http/router/v3/router_pb.ts";
import { HttpConnectionManagerSchema } from "../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { Input } from "../../internal/collection/input.ts";
import { keyIn } from "../../internal/ir/keys.ts";
import { encode, extension, FROM_ADS, pack, socketAddress } from "../../internal/xds/encode/common.ts";
import { type Resource, versioned } from "../../internal/xds/resource.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { host, load, openSocket, reach, send, startBackend } from "../support/traffic.ts";
import { GATEWAY, PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

const QUICKLY = { interval: 2 };

describe.each(PROTOCOLS)("over %s", (protocol) => {
  async function serving() {
    const [port, xdsPort] = [await freePort(), await freePort()];
    const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
    const pipeline = createTestPipeline();
    const services = [...m.backedService("a", a), ...m.backedService("b", b)];
    const base = [
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...services,
      m.route("web", [m.rule("/", "a")]),
    ];
    pipeline.change(base);
    const xds = await startXds(pipeline.resources, xdsPort);
    xds.server.open();
    const envoy = await startEnvoy(xdsPort, protocol);
    await expect.poll(() => reach(port)).toBe("a");
    return { port, xdsPort, a, b, pipeline, base, xds, envoy };
  }

  test("no request fails and no WebSocket closes while a route moves to ever new backends", async () => {
    const { port, a, b, pipeline, xds } = await serving();
    const socket = await openSocket(port, "/");
    const traffic = await forThisTest(load(port));
    for (let flip = 0; flip < 100; flip++) {
      const [name, target] = flip % 2 ? ["a", a] : ["b", b];
      pipeline.change([...m.backedService(`app-${flip}`, target), m.route("web", [m.rule("/", `app-${flip}`)])]);
      // Every fifth flip is awaited. The others overtake one another.
      if (flip % 5 === 0) await expect.poll(() => reach(port), QUICKLY).toBe(name);
      else await new Promise((resolve) => setTimeout(resolve, flip % 4));
    }
    // Until the old clusters have been removed too.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(await traffic.stop()).toEqual(new Set(["a", "b"]));
    expect(await socket.echoes()).toBe(true);
    expect(xds.logs).toEqual([]);
    socket.close();
  });

  test("a certificate is rotated and a listener added, with open connections left alone", async () => {
    const { port, pipeline } = await serving();
    const tlsPort = await freePort();
    const socket = await openSocket(port, "/");
    const certificate = async () => (await send(tlsPort, "/", { servername: "x.test" })).certificate;
    pipeline.change([
      m.gateway("main", [m.http(port), m.https(tlsPort, ["tls"])]),
      m.secret("tls", await selfSigned("first.test")),
    ]);
    await expect.poll(certificate).toBe("DNS:first.test");
    pipeline.change([m.secret("tls", await selfSigned("second.test"))]);
    await expect.poll(certificate).toBe("DNS:second.test");
    pipeline.change([], [m.secret("tls", { cert: "", key: "" })]);
    await expect.poll(certificate).toBeUndefined();
    expect(await socket.echoes()).toBe(true);
    socket.close();
  });

  test("a proxy keeps its configuration while a new server has not synced, and then catches up", async () => {
    const { port, xdsPort, base, xds } = await serving();
    xds.stop();
    const next = createTestPipeline();
    const { server } = await startXds(next.resources, xdsPort);
    const traffic = await forThisTest(load(port));
    // Long enough for Envoy to have tried to reconnect.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(server.streamCount).toBe(0);
    next.change([...base, m.route("new", [m.rule("/new", "b")])]);
    server.open();
    await expect.poll(() => reach(port, "/new")).toBe("b");
    expect(await traffic.stop()).toEqual(new Set(["a"]));
  });

  test("a new server that read the same objects in another order changes nothing in the proxy", async () => {
    const { port, xdsPort, pipeline, base, xds, envoy } = await serving();
    const [tlsPort, hosts] = [await freePort(), ["x.test", "y.test", "z.test"]];
    const listeners = [
      m.http(port),
      ...hosts.map((hostname) => m.https(tlsPort, ["tls"], { name: hostname, hostname })),
    ];
    const objects = [
      ...base.filter(({ kind }) => kind !== "Gateway"),
      m.secret("tls", await selfSigned("x.test")),
      ...hosts.map((name) => m.route(name, [m.rule("/b", "b")], { hostnames: [name] })),
    ];
    pipeline.change([...objects, m.gateway("main", listeners)]);
    await expect.poll(() => reach(tlsPort, "/b", { servername: "z.test", ...host("z.test") })).toBe("b");
    await expect.poll(() => reach(port, "/b", host("z.test"))).toBe("b");
    await expect.poll(() => envoy.stat("listeners_warming")).toBe(0);
    const changes = () => envoy.stat("(listener|cluster)_(added|modified|removed)|rds.*config_reload$");
    const before = await changes();

    xds.stop();
    const next = createTestPipeline();
    for (const each of [...objects, m.gateway("main", listeners.toReversed())].reverse()) next.change([each]);
    const { server } = await startXds(next.resources, xdsPort);
    server.open();
    // One real change, to one route configuration, shows that the proxy has heard from the new server.
    next.change([m.route("new", [m.rule("/new", "b")], { parentRefs: [{ name: "main", sectionName: "http" }] })]);
    await expect.poll(() => reach(port, "/new")).toBe("b");
    expect(await changes()).toBe(before + 1);
  });

  test("a filter's settings travel by ECDS, and one that Envoy rejects is logged and counted", async () => {
    const [port, xdsPort] = [await freePort(), await freePort()];
    const pipeline = createTestPipeline();
    const [listeners, extensions] = ["listeners", "extensions"].map(
      (name) => new Input<Resource>(pipeline.graph, name),
    );
    function put(input: Input<Resource>, name: string, body: Uint8Array) {
      input.set(keyIn(GATEWAY, name), { gateway: GATEWAY, name, ...versioned(body) });
      pipeline.graph.flush();
    }
    function answerWith(status: number) {
      const routes = [
        {
          match: { pathSpecifier: { case: "prefix", value: "/" } },
          action: { case: "directResponse", value: { status } },
        },
      ] as const;
      const typedConfig = pack(HttpConnectionManagerSchema, {
        statPrefix: "test",
        routeSpecifier: {
          case: "routeConfig",
          value: { virtualHosts: [{ name: "all", domains: ["*"], routes: [...routes] }] },
        },
        httpFilters: [extension("router", RouterSchema, {})],
      });
      put(extensions!, "filter", encode(TypedExtensionConfigSchema, { name: "filter", typedConfig }));
    }
    const discovery = {
      configSource: FROM_ADS,
      typeUrls: [`type.googleapis.com/${HttpConnectionManagerSchema.typeName}`],
    };
    const filterChains = [
      { filters: [{ name: "filter", configType: { case: "configDiscovery" as const, value: discovery } }] },
    ];
    put(
      listeners!,
      "l",
      encode(ListenerSchema, { name: "l", address: socketAddress("127.0.0.1", port), filterChains }),
    );
    answerWith(201);

    const { server, logs } = await startXds({ listeners, extensions }, xdsPort);
    const nacks: string[] = [];
    server.nacks.subscribe((type) => nacks.push(type));
    server.open();
    await startEnvoy(xdsPort, protocol);
    await expect.poll(() => reach(port)).toBe(201);
    answerWith(999);
    await expect.poll(() => nacks).toEqual(["extensions"]);
    expect(logs[0]).toMatchObject({
      msg: "the proxy rejected its configuration",
      reason: expect.stringContaining("Status"),
    });
    answerWith(202);
    await expect.poll(() => reach(port)).toBe(202);
  });
});
