// Dual-stack Services, through an Envoy that has both IP families.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { reach, send } from "../support/traffic.ts";
import { startEnvoy, startXds } from "../support/xds.ts";

const IPV4 = "192.0.2.10";
const IPV6 = "2001:db8::10";

/** The pods share their addresses and differ by port. Each answers with its name and the family that it was reached by. */
async function startPod(name: string, listensOn = "::") {
  const probedBy = new Set<string>();
  const server = createServer(({ url, socket }, response) => {
    const family = socket.localAddress === IPV6 ? "IPv6" : "IPv4";
    if (url === "/healthz") probedBy.add(family);
    response.writeHead(200, { "x-backend": `${name} ${family}` }).end();
  });
  await once(server.listen(0, listensOn), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const slices = [IPV4, IPV6].map((address, index) => ({
    ...m.slice("web", { address, port }, {}, `-${name}-${index}`),
    endpoints: [{ addresses: [address], targetRef: { kind: "Pod", namespace: "default", name } }],
  }));
  return { probedBy, slices };
}

async function startGateway(ipFamilies: string[], objects: m.Manifest[]) {
  const port = await freePort();
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    m.manifest("v1", "Service", "web", { spec: { ipFamilies, ports: [{ name: "http", port: 80 }] } }),
    m.route("web", [m.rule("/", "web")]),
  ]);
  pipeline.change(objects);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, "delta");
  await expect.poll(() => reach(port)).not.toBe(0);
  return { port, pipeline, envoy };
}

async function answers(port: number, headers = {}): Promise<unknown[]> {
  const seen = new Set<unknown>();
  for (let count = 0; count < 40; count++) seen.add(await reach(port, "/", { headers }));
  return [...seen].sort();
}

test.each([
  ["IPv4", "IPv6"],
  ["IPv6", "IPv4"],
])("with %s first, each pod is one endpoint, and is probed and reached by that family", async (first, second) => {
  const pods = [await startPod("a"), await startPod("b")];
  const probing = m.trafficPolicy("probing", "HTTPRoute/web", { healthCheck: { path: "/healthz", interval: "100ms" } });
  const { port, envoy } = await startGateway([first, second], [...pods.flatMap(({ slices }) => slices), probing]);
  await expect.poll(() => answers(port)).toEqual([`a ${first}`, `b ${first}`]);
  expect((await envoy.admin("/clusters")).match(/^default\/web\/.*::health_flags::/gm)).toHaveLength(2);
  await expect.poll(() => pods.map(({ probedBy }) => [...probedBy])).toEqual([[first], [first]]);
});

test("pods that listen only in the second family fail no request, and keep their sessions", async () => {
  const pods = [await startPod("a", IPV4), await startPod("b", IPV4)];
  const sticky = m.route("web", [m.rule("/", "web", { sessionPersistence: { type: "Cookie", cookie: {} } })]);
  const { port } = await startGateway(["IPv6", "IPv4"], [...pods.flatMap(({ slices }) => slices), sticky]);
  expect(await answers(port)).toEqual(["a IPv4", "b IPv4"]);

  const { backend, headers } = await send(port);
  expect(await answers(port, { cookie: headers["set-cookie"]![0]!.split(";")[0] })).toEqual([backend]);
});

test("a TCP connection falls back to the second family too", async () => {
  const pod = await startPod("a", IPV4);
  const tcp = { name: "tcp", protocol: "TCP", port: await freePort() };
  const { port, pipeline } = await startGateway(["IPv6", "IPv4"], pod.slices);
  pipeline.change([
    m.gateway("main", [m.http(port), tcp]),
    m.object("TCPRoute", "tcp", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
    }),
  ]);
  await expect.poll(() => reach(tcp.port)).toBe("a IPv4");
});

test("a pod gains its second address when the second slice lists it", async () => {
  const [ofIPv4, ofIPv6] = (await startPod("a", IPV4)).slices;
  const { port, pipeline } = await startGateway(["IPv6", "IPv4"], [ofIPv6!]);
  expect(await reach(port)).toBe(503);
  pipeline.change([ofIPv4!]);
  await expect.poll(() => reach(port)).toBe("a IPv4");
});
