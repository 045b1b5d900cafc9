// `postern run`, and the Envoy processes that it looks after.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, isRunning, postern, runManifests, startPostern, toYaml } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach, startBackend } from "../support/traffic.ts";

// Envoy tries both addresses of localhost. If the kernel picked b's port, it might give that to another on 127.0.0.1.
const [a, b] = [await startBackend("a", "127.0.0.1"), await startBackend("b", "::1", await freePort())];
afterAll(() => [a, b].forEach((each) => each.stop()));

const local = (name: string, targetPort: number) =>
  m.manifest("v1", "Service", name, {
    spec: { type: "ExternalName", externalName: "localhost", ports: [{ port: 80, targetPort }] },
  });
const services = [local("a", a.port), local("b", b.port)];

/** A Gateway, and a route from it to one backend. */
const site = (name: string, port: number, backend: string, spec: object = {}) => [
  m.gateway(name, [m.http(port)], spec),
  m.route(name, [m.rule("/", backend)], { parentRefs: [{ name }] }),
];

async function running() {
  const port = await freePort();
  const run = await forThisTest(runManifests([...site("main", port, "a"), ...services]));
  await expect.poll(run.summary).toContain(`http  http://127.0.0.1:${port}  any host  1 route  ready`);
  expect(await reach(port)).toBe("a");
  return { port, run };
}

test("edits apply live, and a broken file keeps the traffic going and names its line", async () => {
  const { port, run } = await running();
  expect((await run.get("/healthz")).status).toBe(200);
  expect((await run.get("/readyz")).status).toBe(200);
  expect(await reach(port, "/", { host: "192.0.2.10" })).toBe(0);

  run.write([...site("main", port, "b"), ...services]);
  await expect.poll(() => reach(port)).toBe("b");
  run.write(toYaml(site("main", port, "b")).replace(/Prefix\n[^]*$/, ""));
  await expect.poll(run.summary).toContain("spec.rules[0].matches[0].path.type");
  expect(await reach(port)).toBe("b");
  run.write("kind: [Gateway\nmetadata: {");
  await expect.poll(run.summary).toMatch(/manifests\.yaml:\d+: /);
  expect(await reach(port)).toBe("b");

  run.write([...site("main", port, "typo"), m.route("lost", [m.rule("/", "a")], { parentRefs: [{ name: "mian" }] })]);
  await expect
    .poll(run.summary)
    .toMatch(/manifests\.yaml:\d+: HTTPRoute default\/main: .*Service default\/typo, which does not exist/);
  expect(run.summary()).toContain("names Gateway default/mian, which does not exist");
  await expect.poll(() => reach(port)).toBe(500);
  expect(run.envoyPids()).toHaveLength(1);
});

test("an Envoy that dies is restarted", async () => {
  const { port, run } = await running();
  process.kill(run.envoyPids()[0]!, "SIGKILL");
  await expect.poll(run.envoyPids).toHaveLength(2);
  await expect.poll(() => reach(port)).toBe("a");
  await expect.poll(run.summary).toMatch(/ready\n$/);
});

test.each(["SIGTERM", "SIGINT"] as const)("%s is a clean exit, after Envoy's", async (signal) => {
  const { run } = await running();
  expect((await run.stop(signal)).code).toBe(0);
  expect(run.envoyPids().map(isRunning)).toEqual([false]);
});

test("Envoy does not outlive a Postern that is killed", async () => {
  const { run } = await running();
  await run.stop("SIGKILL");
  await expect.poll(() => run.envoyPids().map(isRunning)).toEqual([false]);
});

test("a port in use shows in status, spares the other listeners, and is taken once it is free", async () => {
  const [port, busy] = [await freePort(), await freePort()];
  const other = createServer().listen(busy, "127.0.0.1");
  await once(other, "listening");
  const gateway = m.gateway("main", [m.http(port), m.http(busy, { name: "second" })]);
  const run = await forThisTest(runManifests([gateway, m.route("web", [m.rule("/", "a")]), ...services]));
  await expect.poll(run.summary).toContain(`Listener second: Port ${busy} of 127.0.0.1 is in use`);
  await expect.poll(() => reach(port)).toBe("a");
  other.close();
  await expect.poll(() => reach(busy)).toBe("a");
  expect(await run.metric("postern_xds_nacks_total")).toBe(0);
});

test("of two Gateways on one address and port the older wins, even if it asks later", async () => {
  const [first, shared] = [await freePort(), await freePort()];
  const run = await forThisTest(runManifests([...site("old", first, "a"), ...services]));
  await expect.poll(() => reach(first)).toBe("a");
  const others = [
    ...site("new", shared, "b"),
    ...site("apart", shared, "b", { addresses: [{ value: "192.0.2.11" }] }),
    ...services,
  ];
  run.write([...site("old", first, "a"), ...others]);
  await expect.poll(() => reach(shared)).toBe("b");

  run.write([...site("old", shared, "a"), ...others]);
  await expect.poll(() => reach(shared)).toBe("a");
  await expect
    .poll(run.summary)
    .toContain(`Gateway default/new: Listener http: Port ${shared} is taken by Gateway default/old`);
  await expect.poll(() => reach(shared, "/", { host: "192.0.2.11" })).toBe("b");

  run.write(others);
  await expect.poll(() => reach(shared)).toBe("b");
  expect(isRunning(run.envoyPids()[0]!)).toBe(false);
});

test("an address that the machine lacks shows in status", async () => {
  const run = await forThisTest(
    runManifests(site("main", await freePort(), "a", { addresses: [{ value: "192.0.2.99" }] })),
  );
  await expect.poll(run.summary).toContain("192.0.2.99 is not an address of this machine");
  expect(run.envoyPids()).toEqual([]);
});

test("addresses that overlap are bound once, and a bad new one leaves the proxy as it was", async () => {
  const port = await freePort();
  const on = (...values: string[]) => [
    ...site("main", port, "a", { addresses: values.map((value) => ({ value })) }),
    ...services,
  ];
  const run = await forThisTest(runManifests(on("127.0.0.1", "0.0.0.0", "::1", "0:0:0:0:0:0:0:1")));
  await expect.poll(run.summary).toMatch(/ready\n$/);
  run.write(on("192.0.2.99"));
  await expect.poll(run.summary).toContain("192.0.2.99 is not an address of this machine");
  expect([await reach(port), await reach(port, "/", { host: "::1" })]).toEqual(["a", "a"]);
  expect(run.envoyPids()).toHaveLength(1);
});

test("a Gateway that has lost a port keeps no other from it", async () => {
  const port = await freePort();
  const at = (value: string) => ({ addresses: [{ value }] });
  await forThisTest(
    runManifests([
      ...site("a", port, "a"),
      ...site("b", port, "a", at("0.0.0.0")),
      ...site("c", port, "b", at("192.0.2.11")),
      ...services,
    ]),
  );
  await expect.poll(() => reach(port, "/", { host: "192.0.2.11" })).toBe("b");
});

test("Ctrl-C ends a run that still waits on standard input", async () => {
  const run = await startPostern(["run", "-"], { stdin: false });
  expect((await run.stop("SIGINT")).code).toBe(0);
});

test("a typo in a class's parameters leaves its proxies running, and starts no new one", async () => {
  const { port, run } = await running();
  const typo = m.gatewayClass("postern", { parametersRef: { group: "example.com", kind: "Typo", name: "x" } });
  run.write([typo, ...site("main", port, "b"), ...site("late", await freePort(), "a"), ...services]);
  await expect.poll(() => reach(port)).toBe("b");
  await expect.poll(run.summary).toMatch(/Gateway default\/late\n.* not served/);
  expect(run.envoyPids().map(isRunning)).toEqual([true]);
});

test("a proxy keeps its settings when its ProxyConfig is gone", async () => {
  const port = await freePort();
  const main = (backend: string) => [
    ...site("main", port, backend, { infrastructure: m.parametersRef("own") }),
    ...services,
  ];
  const run = await forThisTest(
    runManifests([...main("a"), m.proxyConfig("own", { http: { escapedSlashes: "Reject" } })]),
  );
  await expect.poll(() => reach(port)).toBe("a");
  run.write(main("b"));
  await expect.poll(() => reach(port)).toBe("b");
  expect(await reach(port, "/a%2Fb")).toBe(400);
});

test("a Gateway of another class is named in a hint, and --class serves it", async () => {
  const port = await freePort();
  const manifests = [...site("main", port, "a", { gatewayClassName: "theirs" }), ...services];
  const without = await forThisTest(runManifests(manifests));
  await expect.poll(without.summary).toContain("--class theirs");
  await forThisTest(runManifests(manifests, ["--class", "theirs"]));
  await expect.poll(() => reach(port)).toBe("a");
  expect(without.envoyPids()).toEqual([]);
});

test("with --proxies none, an Envoy of one's own serves from the printed bootstrap", async () => {
  const port = await freePort();
  const env = { POSTERN_XDS_PORT: String(await freePort()), POSTERN_ENVOY: "not-needed" };
  const run = await forThisTest(runManifests([...site("main", port, "a"), ...services], ["--proxies=none"], { env }));
  const { stdout } = await postern(["bootstrap", "default/main"], { env });
  const envoy = spawn(tool("envoy"), ["--disable-hot-restart", "--config-yaml", stdout], { stdio: "ignore" });
  await forThisTest({ stop: () => envoy.kill() && once(envoy, "exit") });
  await expect.poll(() => reach(port)).toBe("a");
  expect(await run.metric("postern_xds_streams")).toBe(1);
  expect(run.envoyPids()).toEqual([]);
  await expect(once(connect(run.xdsPort, "192.0.2.10"), "connect")).rejects.toThrow("ECONNREFUSED");
  expect((await run.stop()).code).toBe(0);
  expect(await reach(port)).toBe("a");
});

test("with --proxies none, a typo in a parametersRef keeps the last valid settings", async () => {
  const port = await freePort();
  const manifests = (name: string, backend: string) => [
    m.proxyConfig("strict", { http: { escapedSlashes: "Reject" } }),
    ...site("main", port, backend, { infrastructure: m.parametersRef(name) }),
    ...services,
  ];
  const run = await forThisTest(runManifests(manifests("strict", "a"), ["--proxies=none", "--xds-port=0"]));
  const explained = async () =>
    (await postern(["explain", `http://a.test:${port}/a%2Fb`, `--admin=${run.adminPort}`])).stdout;
  await expect.poll(explained).toContain("escapedSlashes is Reject");
  run.write(manifests("strikt", "b"));
  await expect.poll(run.summary).toContain("strikt");
  expect(await explained()).toContain("escapedSlashes is Reject");
});

test("without Envoy, it says how to get one", async () => {
  const { code, stderr } = await postern(["run", "-"], {
    stdin: toYaml(services),
    env: { POSTERN_ENVOY: "no-such-envoy" },
  });
  expect(code).toBe(2);
  expect(stderr).toMatch(/no-such-envoy.*--envoy.*install/);
});

test("one summary is printed at the start, even if Envoy never connects", async () => {
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  await forThisTest({ stop: () => rmSync(folder, { recursive: true }) });
  const POSTERN_ENVOY = join(folder, "stuck");
  writeFileSync(POSTERN_ENVOY, '#!/bin/sh\n[ "$1" = --version ] || exec sleep 120\n', { mode: 0o755 });
  const manifests = [...site("main", await freePort(), "a"), ...services];
  const run = await forThisTest(runManifests(manifests, [], { env: { POSTERN_ENVOY } }));
  await expect.poll(run.summary).toMatch(/127.0.0.1:\d+ +any host +1 route +starting/);
  expect(run.output.stdout.match(/^Dashboard/gm)).toHaveLength(1);
});

test("a TMPDIR too long for a Unix socket does not keep Envoy from starting", async () => {
  const TMPDIR = mkdtempSync(join(tmpdir(), "long-".repeat(24)));
  await forThisTest({ stop: () => rmSync(TMPDIR, { recursive: true }) });
  const manifests = [...site("main", await freePort(), "a"), ...services];
  const run = await forThisTest(runManifests(manifests, [], { env: { TMPDIR } }));
  await expect.poll(run.summary).toContain("1 route  ready");
});
