// Two proxies of one Gateway, of which one falls behind.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { describe, expect, test } from "vitest";
import type { Timing } from "../../internal/xds/server/timing.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { basic, htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { load, reach, startBackend } from "../support/traffic.ts";
import { PROTOCOLS, startEnvoy, startXds, type TestEnvoy } from "../support/xds.ts";

/** The route's, and the two that lead to Postern: for xDS, and for live traffic. */
const CLUSTERS = 3;

const QUICKLY = { interval: 5 };

const CREDENTIALS = m.opaqueSecret("credentials", { "api-keys": "member:key", auth: htpasswd("member", "password") });
const MEMBER = { headers: { "x-api-key": "key", ...basic("member", "password") } };
const BY_KEY = { apiKeys: { secretRef: { name: "credentials" } } };
const BY_PASSWORD = { basicAuth: { secretRef: { name: "credentials" } } };

/** The way from a proxy to the server. */
async function startLink(xdsPort: number) {
  const sockets = new Set<Socket>();
  const waiting: (() => void)[] = [];
  let state: "open" | "held" | "cut" = "open";
  const server = createServer({ noDelay: true }, (proxy) => {
    if (state === "cut") return void proxy.destroy();
    const xds = connect({ port: xdsPort, host: "127.0.0.1", noDelay: true });
    sockets.add(proxy).add(xds);
    for (const socket of [proxy, xds]) socket.on("error", () => {});
    xds.on("close", () => proxy.destroy());
    proxy.pipe(xds);
    xds.on("data", (bytes) => (state === "held" ? waiting.push(() => proxy.write(bytes)) : proxy.write(bytes)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  /** Delivers what the server has sent so far. */
  const pass = () => waiting.splice(0).forEach((write) => write());
  /** Ends the stream, and loses what was held. */
  const drop = () => sockets.forEach((socket) => socket.destroy());
  function set(next: typeof state) {
    state = next;
    if (next === "cut") drop();
    pass();
  }
  const { port } = server.address() as AddressInfo;
  return forThisTest({ port, set, pass, drop, stop: () => (server.close(), set("cut")) });
}

describe.each(PROTOCOLS)("over %s", (protocol) => {
  /** By default no wait for an answer ends, so a proxy that waited for the other would wait for ever. */
  async function twoProxies(timing: Partial<Timing> = {}) {
    const port = await freePort();
    const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
    // As pods, the two can share a port.
    const pipeline = createTestPipeline({ proxies: "kubernetes" });
    pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), CREDENTIALS]);
    const xds = await startXds(pipeline.resources, 0, { graceMs: 300, ...timing });
    xds.server.open();
    const link = await startLink(xds.port);
    const [healthy, lagging] = [await startEnvoy(xds.port, protocol), await startEnvoy(link.port, protocol)];

    let flips = 0;
    const isCurrent = async (envoy: TestEnvoy) =>
      (await envoy.admin("/config_dump?resource=dynamic_route_configs")).includes(`"default/app-${flips}/80"`);

    let present: m.Manifest[] = [];

    /** Moves the route to a new Service, replaces the policies, and waits until the healthy proxy has followed. */
    async function flip(...policies: m.Manifest[]) {
      const name = `app-${++flips}`;
      pipeline.change(
        [...m.backedService(name, flips % 2 ? a : b), m.route("web", [m.rule("/", name)]), ...policies],
        present,
      );
      present = policies;
      await expect.poll(() => isCurrent(healthy), QUICKLY).toBe(true);
    }

    async function expectCaughtUp() {
      await expect.poll(() => isCurrent(lagging)).toBe(true);
      await expect.poll(() => lagging.stat("active_clusters")).toBe(CLUSTERS);
      expect(await lagging.stat("update_rejected")).toBe(0);
    }

    /** Lets the lagging proxy take a step at a time, with requests after each. */
    async function crawl(traffic: { sent(): number }) {
      link.pass();
      const enough = traffic.sent() + 40;
      await expect.poll(traffic.sent, QUICKLY).toBeGreaterThan(enough);
      return isCurrent(lagging);
    }

    await flip();
    for (const envoy of [healthy, lagging]) await expect.poll(() => envoy.admin("/ready")).toBe("LIVE\n");
    // New connections are spread over both proxies.
    const startLoad = () => forThisTest(load(port, { agent: false }));

    /** Clients with credentials, and clients with none. */
    async function startGuardedLoad(policy: m.Manifest) {
      await flip(policy);
      await expect.poll(() => isCurrent(lagging)).toBe(true);
      const [members, strangers] = [await forThisTest(load(port, { agent: false, ...MEMBER })), await startLoad()];
      async function expectOnlyMembersGotIn() {
        expect(await members.stop()).toEqual(new Set(["a", "b"]));
        expect([...(await strangers.stop())].filter((result) => !result.startsWith("401 "))).toEqual([]);
      }
      return { strangers, expectOnlyMembersGotIn };
    }
    return { port, xds, link, healthy, lagging, flip, crawl, startLoad, startGuardedLoad, expectCaughtUp };
  }

  test("a frozen proxy delays no other, and ends up correct", async () => {
    const { port, healthy, lagging, flip, expectCaughtUp } = await twoProxies();
    lagging.signal("SIGSTOP");
    for (let count = 0; count < 11; count++) await flip();
    await expect.poll(() => healthy.stat("active_clusters")).toBe(CLUSTERS);
    lagging.signal("SIGCONT");
    await expectCaughtUp();
    await healthy.stop();
    expect(await reach(port)).toBe("b");
  });

  test("a slow proxy delays no other, skips what it missed and fails no request", async () => {
    const { link, lagging, flip, crawl, startLoad, expectCaughtUp } = await twoProxies();
    const traffic = await startLoad();
    link.set("held");
    for (let count = 1; count <= 20; count++) {
      await flip();
      if (count % 4 === 0) await crawl(traffic);
    }
    await expect.poll(() => crawl(traffic), QUICKLY).toBe(true);
    link.set("open");
    await expectCaughtUp();
    expect(await traffic.stop()).toEqual(new Set(["a", "b"]));
    expect(await lagging.stat("rds.*config_reload$")).toBeLessThan(10);
  });

  test("a proxy that has been silent fails no request as it catches up", async () => {
    const { link, healthy, flip, crawl, startLoad, expectCaughtUp } = await twoProxies();
    const traffic = await startLoad();
    link.set("held");
    await flip();
    await expect.poll(() => healthy.stat("active_clusters")).toBe(CLUSTERS);
    await expect.poll(() => crawl(traffic), QUICKLY).toBe(true);
    link.set("open");
    await expectCaughtUp();
    expect(await traffic.stop()).toEqual(new Set(["a", "b"]));
  });

  test("a proxy that reconnects keeps its old cluster until its route has moved", async () => {
    const { link, flip, crawl, startLoad, expectCaughtUp } = await twoProxies();
    const traffic = await startLoad();
    link.set("cut");
    for (let count = 0; count < 3; count++) await flip();
    link.set("held");
    await expect.poll(() => crawl(traffic), QUICKLY).toBe(true);
    link.set("open");
    await expectCaughtUp();
    expect(await traffic.stop()).toEqual(new Set(["a", "b"]));
  });

  test("at no step from one access rule to another does a stranger get in, or a member fail to", async () => {
    const { link, flip, crawl, startGuardedLoad } = await twoProxies();
    const { strangers, expectOnlyMembersGotIn } = await startGuardedLoad(
      m.trafficPolicy("first", "HTTPRoute/web", BY_KEY),
    );
    const onGateway = (name: string, spec: object) => m.trafficPolicy(name, "Gateway/main", spec);
    const generous = { rateLimits: [{ requests: 1_000_000 }] };
    link.set("held");
    for (const policies of [
      [m.trafficPolicy("first", "HTTPRoute/web", BY_PASSWORD)],
      [m.trafficPolicy("renamed", "HTTPRoute/web", BY_PASSWORD)],
      // Of two that are as old, the first by name wins. It then hands the rule over to the other.
      [onGateway("a", { ...BY_KEY, ...generous }), onGateway("b", BY_KEY)],
      [onGateway("a", generous), onGateway("b", BY_KEY)],
    ]) {
      await flip(...policies);
      await expect.poll(() => crawl(strangers), QUICKLY).toBe(true);
    }
    await expectOnlyMembersGotIn();
  });

  test("a proxy that starts cold, or reconnects at any step of a policy's renaming, lets in members alone", async () => {
    const { xds, link, flip, crawl, startGuardedLoad } = await twoProxies();
    const named = (name: string) => m.trafficPolicy(name, "HTTPRoute/web", BY_KEY);
    const { strangers, expectOnlyMembersGotIn } = await startGuardedLoad(named("first"));
    const cold = await startEnvoy(xds.port, protocol);
    await expect.poll(() => cold.stat("^policy_requests.*started")).toBeGreaterThan(0);
    link.set("held");
    for (let steps = 0; steps < 5; steps++) {
      await flip(named(`after-${steps}`));
      for (let step = 0; step < steps; step++) await crawl(strangers);
      link.drop();
      await expect.poll(() => crawl(strangers), QUICKLY).toBe(true);
    }
    await expectOnlyMembersGotIn();
  });

  test("a rate limit keeps its count through other changes, a reconnection and a restart of Postern", async () => {
    const port = await freePort();
    const objects = [
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...m.backedService("a", await forThisTest(startBackend("a"))),
      m.route("web", [m.rule("/", "a")]),
      m.trafficPolicy("limit", "HTTPRoute/web", { rateLimits: [{ requests: 2, per: "Day" }] }),
      CREDENTIALS,
    ];
    async function start(xdsPort?: number) {
      const pipeline = createTestPipeline();
      pipeline.change(objects);
      const xds = await startXds(pipeline.resources, xdsPort);
      xds.server.open();
      return { pipeline, xds };
    }
    let { pipeline, xds } = await start();
    const link = await startLink(xds.port);
    await startEnvoy(link.port, protocol);
    async function afterAnotherPolicy(name: string) {
      pipeline.change([m.route(name, [m.rule(`/${name}`, "a")]), m.trafficPolicy(name, `HTTPRoute/${name}`, BY_KEY)]);
      await expect.poll(() => reach(port, `/${name}`)).toBe(401);
      return reach(port);
    }

    expect([await afterAnotherPolicy("one"), await reach(port), await reach(port)]).toEqual(["a", "a", 429]);
    expect(await afterAnotherPolicy("two")).toBe(429);
    link.drop();
    expect(await afterAnotherPolicy("three")).toBe(429);
    xds.stop();
    ({ pipeline, xds } = await start(xds.port));
    expect(await afterAnotherPolicy("four")).toBe(429);
  });
});
