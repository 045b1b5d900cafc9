// TCPRoute, TLSRoute and UDPRoute in file mode, for what the conformance suite does not test.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { askUdp, reach, startBackend } from "../support/traffic.ts";

const to = (...backendRefs: object[]) => ({ parentRefs: [{ name: "main" }], rules: [{ backendRefs }] });

async function startTcp(name: string) {
  const server = createServer((socket) => socket.on("error", () => {}).on("data", () => socket.write(name))).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  await forThisTest({ stop: () => server.close() });
  return m.backedService(name, server.address() as AddressInfo);
}

async function openTcp(port: number) {
  const socket = connect(port, "127.0.0.1")
    .setEncoding("utf8")
    .on("error", () => {});
  const closed = new Promise((resolve) => socket.on("close", () => resolve("closed")));
  await forThisTest({ stop: () => socket.destroy() });
  return () => Promise.race([closed, new Promise((resolve) => socket.once("data", resolve).write("?"))]);
}

test.each(["delta", "sotw"])(
  "over %s, a TCPRoute moves new connections and leaves open ones alone",
  async (protocol) => {
    const port = await freePort();
    const base = [
      m.gateway("main", [{ name: "tcp", protocol: "TCP", port }]),
      ...(await startTcp("a")),
      ...(await startTcp("b")),
    ];
    const withBackend = (name: string) => [...base, m.object("TCPRoute", "db", to({ name, port: 80 }))];
    const run = await forThisTest(runManifests(withBackend("a"), [`--xds-protocol=${protocol}`]));
    const fresh = async () => (await openTcp(port))();
    await expect.poll(fresh).toBe("a");
    const open = await openTcp(port);
    expect(await open()).toBe("a");

    run.write(withBackend("b"));
    await expect.poll(fresh).toBe("b");
    run.write(withBackend("missing"));
    await expect.poll(fresh).toBe("closed");
    expect(await open()).toBe("a");
    expect(await run.metric("postern_xds_nacks_total")).toBe(0);
  },
);

test("HTTPS and TLS share a port, and a TLS listener keeps its hostname from a wider one", async () => {
  const port = await freePort();
  const [web, raw] = [await forThisTest(startBackend("web")), await forThisTest(startBackend("raw"))];
  const terminate = {
    name: "tls",
    protocol: "TLS",
    port,
    hostname: "*.raw.test",
    tls: { mode: "Terminate", certificateRefs: [{ name: "tls" }] },
  };
  await forThisTest(
    runManifests([
      m.gateway("main", [m.https(port, ["tls"]), terminate]),
      m.secret("tls", await selfSigned("x.test")),
      ...m.backedService("web", web),
      ...m.backedService("raw", raw),
      m.route("web", [m.rule("/", "web")]),
      m.object("TLSRoute", "raw", { hostnames: ["a.raw.test"], ...to({ name: "raw", port: 80 }) }),
    ]),
  );
  const through = (servername: string, host = servername) => reach(port, "/", { servername, headers: { host } });
  await expect.poll(() => through("x.test")).toBe("web");
  expect([await through("a.raw.test"), await through("b.raw.test")]).toEqual(["raw", 0]);
});

test("a UDPRoute drops the share of a backend that is missing", async () => {
  const port = await freePort();
  const backend = createSocket("udp4").bind(0, "127.0.0.1");
  backend.on("message", (_, peer) => backend.send("a", peer.port, peer.address));
  await once(backend, "listening");
  await forThisTest({ stop: () => backend.close() });
  const run = await forThisTest(
    runManifests([
      m.gateway("main", [
        { name: "udp", protocol: "UDP", port },
        { name: "tcp", protocol: "TCP", port },
      ]),
      m.service("a", { protocol: "UDP" }),
      m.slice("a", backend.address()),
      m.object("UDPRoute", "dns", to({ name: "a", port: 80 }, { name: "missing", port: 80 })),
    ]),
  );
  await expect.poll(run.summary).toMatch(/udp .* ready\n.*tcp .* ready/);
  const answers = await Promise.all(Array.from({ length: 40 }, () => askUdp(port)));
  expect(new Set(answers)).toEqual(new Set(["a", undefined]));
});
