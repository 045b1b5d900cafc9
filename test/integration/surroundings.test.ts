// The whole product under load, while what is around it fails. Objects change during each fault. After each, no request
// has failed, writes have stopped, and Envoy's configuration and every status are what a fresh start arrives at.
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, describe, test, type TestContext, vi } from "vitest";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { type Exchange, forward } from "../support/fault-proxy.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { createSite, INSTALLED, type Replica } from "../support/site.ts";
import { gatewayApi } from "../support/tools.ts";
import { load, reach, startBackend } from "../support/traffic.ts";

// This one process carries all the traffic and every call to the API server, so only a few sites run at once.
vi.setConfig({ testTimeout: 400_000, maxConcurrency: 3 });
/** A Lease, a dead connection and a backoff each take up to half a minute of real time. */
const LONG = { timeout: 90_000, interval: 500 };

const [a, b] = [await startBackend("a"), await startBackend("b", "192.0.2.11")];
let api: ApiServer;

beforeAll(async () => {
  // Without a watch cache, a position expires as soon as etcd is compacted.
  api = await startApiServer({ crds: "standard", flags: ["--watch-cache-sizes=endpointslices.discovery.k8s.io#0"] });
  await api.apply([...INSTALLED, m.gatewayClass("postern")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
});
afterAll(async () => {
  a.stop();
  b.stop();
  await api.stop();
});

const route = (name: string, backend: string, spec = {}) => m.route(name, [m.rule(`/${name}`, backend)], spec);
const loaded = (backend: string) => m.route("loaded", [m.rule("/", backend)]);
const refuse = (exchange: Exchange) => exchange.response.destroy();

async function start(name: string, context: TestContext, address?: string) {
  const { expect } = context;
  const eventually = <T>(read: () => T) => expect.poll(read, LONG);
  const site = createSite(api, name, context);
  const ports = [await freePort(), await freePort()] as const;
  const gateway = (...numbers: number[]) =>
    m.gateway(
      "main",
      numbers.map((port) => m.http(port, { name: `http-${port}` })),
    );
  const servicePorts = async () =>
    new Set(
      ((await site.get("Service"))?.spec as { ports: { port: number }[] } | undefined)?.ports.map(({ port }) => port),
    );
  const reaches = (path: string) => eventually(() => reach(ports[0], path));
  const isIdle = (replica: Replica) =>
    eventually(async () => [
      await replica.health(),
      await replica.metric("postern_leader"),
      replica.logs("writing status").length > 0,
      await replica.metric("postern_status_backlog"),
    ]).toEqual(["ok\n", 1, true, 0]);

  await site.apply(m.namespace(name), ...site.rights, gateway(ports[0]), ...m.backedService("a", a));
  await site.apply(loaded("a"), route("deleted", "a"), route("detached", "a"), route("mended", "b"));
  const first = await site.startReplica({ address });
  await isIdle(first);
  const envoy = await site.startEnvoy(first);
  await reaches("/").toBe("a");
  const traffic = load(ports[0], {}, 200);
  context.onTestFinished(async () => void (await traffic.stop()));

  /** A safe move from one Service to another, among other edits. Each step may wait until Envoy has the one before. */
  const steps = {
    async prepare() {
      await site.apply(...m.backedService("b", b), gateway(...ports));
      await site.apply(...Array.from({ length: 10 }, (_, index) => route(`added-${index}`, index % 2 ? "b" : "none")));
      await site.apply(route("detached", "a", { parentRefs: [{ name: "elsewhere" }] }));
      await site.remove(route("deleted", "a"));
    },
    async move({ wait }: { wait: boolean }) {
      if (wait) await reaches("/mended").toBe("b");
      await site.apply(loaded("b"));
      if (wait) await reaches("/").toBe("b");
      await site.remove(...m.backedService("a", a));
    },
  };

  return {
    ...site,
    ...steps,
    first,
    envoy,
    eventually,
    isIdle,
    gateway,
    ports,
    servicePorts,
    /** For while Postern hears nothing. */
    change: () => steps.prepare().then(() => steps.move({ wait: false })),

    /** `others` are stopped before a fresh replica takes over. */
    async verify(leader = first, ...others: Replica[]) {
      await eventually(() => reach(ports[1])).toBe("b");
      await eventually(servicePorts).toEqual(new Set(ports));
      const fresh = await site.startReplica();
      const freshEnvoy = await site.startEnvoy(fresh);
      await eventually(async () => {
        const [config, freshConfig] = [await envoy.config(), await freshEnvoy.config()];
        expect(config).toEqual(freshConfig);
        return config.join();
      }).toContain("added-9");
      expect(await traffic.stop()).toEqual(new Set(["a", "b"]));
      await Promise.all([envoy.stop(), freshEnvoy.stop()]);

      await isIdle(leader);
      const writes = leader.writes().length;
      const statuses = await site.statuses();
      await leader.rounds(2);
      expect(leader.writes().slice(writes).map(describeRequest)).toEqual([]);
      expect(await leader.metric("postern_xds_nacks_total")).toBe(0);
      expect(await leader.metric("postern_xds_certificate_expiry_timestamp_seconds")).toBeGreaterThan(
        Date.now() / 1000,
      );

      for (const replica of [...others, leader]) await replica.stop();
      await isIdle(fresh);
      expect(fresh.writes().map(describeRequest)).toEqual([]);
      // Postern leaves some status as it finds it, so only status that is written from nothing shows a leftover.
      await site.eraseStatuses();
      await eventually(site.statuses).toEqual({ ...statuses, "HTTPRoute detached": { parents: [] } });
      expect(statuses["HTTPRoute detached"]).toEqual({ parents: [] });
    },
  };
}

const describeRequest = ({ method, path }: Exchange) => `${method} ${path}`;

test("the API server restarts in the middle of a change", async (context) => {
  const site = await start("restart", context);
  await site.prepare();
  await api.restart(() => site.eventually(site.first.health).toContain("HTTPRoute is stale"));
  await site.move({ wait: true });
  await site.verify();
});

describe.concurrent("side by side", () => {
  test("a proxy that starts while the API server hangs is served by a replica that never saw it", async (context) => {
    const site = createSite(api, "away", context);
    const eventually = <T>(read: () => T) => context.expect.poll(read, LONG);
    const port = await freePort();
    await site.apply(m.namespace("away"), ...site.rights, m.gateway("main", [m.http(port)]));
    await site.apply(...m.backedService("a", a), loaded("a"));
    const replica = await site.startReplica();
    await eventually(() => replica.logs("read the API server's token keys")).toHaveLength(1);
    await eventually(() => site.get("Deployment")).toBeDefined();

    replica.proxy.handle = () => {};
    await site.startEnvoy(replica);
    await eventually(() => reach(port)).toBe("a");
  });

  test("a leader that is frozen past its Lease is replaced, and writes nothing when it thaws", async (context) => {
    const site = await start("frozen", context);
    const { first, eventually } = site;
    const second = await site.startReplica();
    site.envoy.moveTo(second);

    // It has decided on a port for the Service, and is frozen between reading the Service and writing it.
    const held: Exchange[] = [];
    first.proxy.handle = (each) => (each.path.endsWith("/services/main-postern") ? held.push(each) : each.forward());
    await site.apply(site.gateway(site.ports[0], await freePort()));
    await eventually(() => held).toHaveLength(1);
    await eventually(site.statuses).toMatchObject({ "Gateway main": { listeners: [{}, {}] } });
    await site.isIdle(first);
    process.kill(first.pid!, "SIGSTOP");
    first.proxy.handle = forward;

    await site.prepare();
    await site.move({ wait: true });
    await site.isIdle(second);
    await eventually(site.servicePorts).toEqual(new Set(site.ports));
    const writes = first.writes().length;
    held.forEach(forward);
    process.kill(first.pid!, "SIGCONT");
    await first.rounds(2);
    context.expect(first.writes().slice(writes).map(describeRequest)).toEqual([]);

    await eventually(first.health).toBe("ok\n");
    site.envoy.moveTo(first);
    await site.verify(second, first);
  });

  test("nothing is served or deleted while a list fails, nor on the word of a watch that lags", async (context) => {
    const site = createSite(api, "partial", context);
    const eventually = <T>(read: () => T) => context.expect.poll(read, LONG);
    const gateway = m.gateway("main", [m.http(80)], { infrastructure: m.parametersRef("config") });
    const budget = m.proxyConfig("config", { replicas: 1, disruptionBudget: { maxUnavailable: 1 } });
    await site.apply(m.namespace("partial"), ...site.rights, budget, gateway);
    const first = await site.startReplica();
    await eventually(() => site.get("PodDisruptionBudget")).toBeDefined();
    await first.stop();

    const held: Exchange[] = [];
    const second = await site.startReplica({
      handle: (each) => (each.path.endsWith("/gateways") ? refuse : forward)(each),
    });
    await eventually(second.health).toMatch(/^not ready\nGateway is not synced: .*\n$/);
    context.expect(second.writes()).toEqual([]);
    await second.stop();

    // This one lists a ProxyConfig without the budget, and does not hear that it is put back.
    await site.apply(m.proxyConfig("config", { replicas: 1 }));
    const isLagging = ({ verb, path }: Exchange) => verb === "watch" && path.endsWith("/proxyconfigs");
    const third = await site.startReplica({
      handle: (each) => (isLagging(each) || /leases/.test(each.path) ? held.push(each) : each.forward()),
    });
    await eventually(third.health).toBe("ok\n");
    await site.apply(budget);
    third.proxy.handle = (each) => (isLagging(each) ? held.push(each) : each.forward());
    held.filter((each) => !isLagging(each)).forEach(forward);
    await eventually(() => third.output.stderr).toContain("a ProxyConfig in partial has just changed");
    context.expect(third.writes().filter(({ method }) => method === "DELETE")).toEqual([]);
  });

  test("Postern is killed with a batch half written", async (context) => {
    const site = await start("killed", context);
    const { first } = site;
    const limit = first.writes().length + 3;
    first.proxy.handle = (each) => (first.writes().length > limit ? void first.stop("SIGKILL") : each.forward());
    await site.prepare();
    await site.eventually(async () => (await first.get("/healthz")).status).toBe(0);
    await site.move({ wait: false });
    const next = await site.startReplica();
    site.envoy.moveTo(next);
    await site.verify(next);
  });

  test("packets to the API server vanish, and Postern notices without waiting for a watch to run out", async (context) => {
    // An address of this test's own, in its network namespace. While it is gone, no packet and no reset gets through.
    const address = "192.0.2.20";
    const env = { PATH: `${process.env["PATH"]}:/usr/sbin:/sbin` };
    const ip = (verb: string) => execFileSync("ip", ["address", verb, `${address}/32`, "dev", "lo"], { env });
    ip("replace");
    const site = await start("silent", context, address);
    ip("delete");
    site.first.proxy.cut();
    await site.change();
    const reasons = () => site.first.logs("cannot follow a kind, and serves what was last read");
    await site.eventually(reasons).toContainEqual(context.expect.objectContaining({ kind: "HTTPRoute" }));
    context.expect(reasons().filter(({ reason }) => reason.includes("deadline"))).toEqual([]);
    context.expect(await site.first.metric('postern_kind_stale{kind="HTTPRoute"}')).toBe(1);
    ip("replace");
    await site.verify();
  });

  test("the connection is cut, and routes are heard of again before the Services that they moved to", async (context) => {
    const site = await start("cut", context);
    const { proxy, health } = site.first;
    proxy.handle = refuse;
    proxy.cut();
    await site.change();
    proxy.handle = (each) => (/\/(services|endpointslices)$/.test(each.path) ? refuse : forward)(each);
    await site.eventually(health).toMatch(/^(?![^]*HTTPRoute)[^]*Service is stale/);
    proxy.handle = forward;
    await site.verify();
  });

  test("etcd is compacted under a watch, and then past its position", async (context) => {
    const site = await start("compacted", context);
    const { proxy } = site.first;
    const lists = () => proxy.requests("list").filter(({ path }) => path.endsWith("/endpointslices")).length;
    await api.compact();
    const before = lists();
    proxy.handle = refuse;
    proxy.cut();
    await site.change();
    await api.compact();
    proxy.handle = forward;
    await site.eventually(lists).toBeGreaterThan(before);
    await site.verify();
  });

  test("the API server answers 429 to everything, and then to writes", async (context) => {
    const site = await start("throttled", context);
    const { proxy, writes } = site.first;
    const throttle = ({ response }: Exchange) =>
      response.writeHead(429, { "retry-after": "1" }).end("Too many requests");
    proxy.handle = throttle;
    proxy.cut();
    await site.change();
    await site.eventually(site.first.health).toContain("HTTPRoute is stale: the API server answered 429");
    proxy.handle = (each) => (writes().includes(each) ? throttle : forward)(each);
    const before = writes().length;
    await site.eventually(() => writes().length).toBeGreaterThan(before + 30);
    proxy.handle = forward;
    await site.verify();
  });

  test("Postern's rights are revoked, and restored", async (context) => {
    const site = await start("revoked", context);
    const { proxy, health } = site.first;
    await site.remove(...site.rights);
    await site.eventually(() => site.first.logs("cannot take or renew the Lease")).not.toEqual([]);
    // Permission is checked only when a watch starts.
    proxy.cut();
    await site.eventually(health).toMatch(/HTTPRoute is stale: .*grant list and watch/);
    await site.change();
    await site.apply(...site.rights);
    await site.verify();
  });

  test("a CRD that the traffic does not use is deleted, and installed again", async (context) => {
    const site = await start("crd", context);
    const attached = (attachedRoutes: number) => ({ "Gateway main": { listeners: [{ attachedRoutes }] } });
    const grpc = m.object("GRPCRoute", "grpc", {
      parentRefs: [{ name: "main" }],
      hostnames: ["grpc.test"],
      rules: [{}],
    });
    await site.apply(grpc);
    await site.eventually(site.statuses).toMatchObject(attached(5));
    await api.kubectl(["delete", "crd", "grpcroutes.gateway.networking.k8s.io"]);
    await site.eventually(site.statuses).toMatchObject(attached(4));
    await site
      .eventually(() => site.first.logs("a kind counts as empty until its CRD is installed"))
      .toContainEqual(context.expect.objectContaining({ kind: "GRPCRoute" }));
    await site.prepare();
    await site.move({ wait: true });
    const file = gatewayApi("config/crd/standard/gateway.networking.k8s.io_grpcroutes.yaml");
    await api.kubectl(["create", "--filename", file]);
    await site.eventually(() => site.apply(grpc)).toBeUndefined();
    await site.eventually(site.statuses).toMatchObject({ "GRPCRoute grpc": { parents: [{}] } });
    await site.verify();
  });
});
