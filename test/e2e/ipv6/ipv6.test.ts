// The chart with its default values, in a cluster whose node, pods and Services have only IPv6 addresses.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../../support/certificates.ts";
import { createSpace, get, isReady, NODE_IP, type Pod, type Space } from "../../support/cluster.ts";
import * as m from "../../support/manifests.ts";
import { forThisTest, postern } from "../../support/postern.ts";
import { reach, send, startBackend } from "../../support/traffic.ts";

const ECHO_IMAGE = "registry.k8s.io/gateway-api/conformance/echo-basic:v0.2.0";

const onNode = await startBackend("node", NODE_IP);
const pair = await selfSigned("ipv6.test");

/** A pod that answers with the request that it got, and a Service whose slices Kubernetes writes. */
const app = [
  m.manifest(
    "v1",
    "Pod",
    "app",
    {
      spec: {
        terminationGracePeriodSeconds: 0,
        securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
        containers: [
          {
            name: "app",
            image: ECHO_IMAGE,
            securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
          },
        ],
      },
    },
    { labels: { app: "app" } },
  ),
  m.manifest("v1", "Service", "app", { spec: { selector: { app: "app" }, ports: [{ port: 80, targetPort: 3000 }] } }),
];

let space: Space;
let host: string;

const proxies = async () => (await space.pods()).filter(({ metadata }) => metadata.name !== "app");
const soon = () => ({ host, signal: AbortSignal.timeout(2000) });

beforeAll(async () => {
  space = await createSpace("ipv6");
  await space.apply(
    m.proxyConfig("settings", { replicas: 1 }),
    m.secret("tls", pair),
    m.gateway(
      "main",
      [
        m.http(80),
        m.https(443, ["tls"]),
        { name: "tcp", protocol: "TCP", port: 81 },
        { name: "udp", protocol: "UDP", port: 82 },
      ],
      { infrastructure: m.parametersRef("settings") },
    ),
    ...app,
    ...m.backedService("node", onNode),
    m.route("web", [m.rule("/", "app")]),
    m.object("TCPRoute", "tcp", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "node", port: 80 }] }],
    }),
  );
  host = await space.address();
});
afterAll(async () => {
  onNode.stop();
  await space.stop();
});

test("the controller and the proxy are ready, and serve their probes and metrics", async () => {
  const controllers: Pod[] = (await get("pods -n postern-system --selector=app.kubernetes.io/name=postern")).items;
  const [proxy] = await proxies();
  expect([...controllers, proxy!].map((pod) => [isReady(pod), isIPv6(pod.status.podIP!)])).toEqual(
    Array(3).fill([true, true]),
  );

  for (const { status } of controllers)
    expect((await send(19001, "/metrics", { host: status.podIP })).body).toContain("postern_leader");
  expect(await reach(19003, "/ready", { host: proxy!.status.podIP })).toBe(200);
  expect((await send(19002, "/metrics", { host: proxy!.status.podIP })).body).toMatch(
    /^envoy_control_plane_connected_state\{.*\} 1$/m,
  );
});

test("HTTP and HTTPS reach a pod, which is told the client's address", async () => {
  await expect.poll(() => reach(80, "/", soon())).toBe(200);
  const { headers } = JSON.parse((await send(80, "/", { host })).body);
  expect(headers["X-Forwarded-For"].map(isIPv6)).toEqual([true]);
  expect(await send(443, "/", { host, servername: "ipv6.test" })).toMatchObject({
    status: 200,
    certificate: "DNS:ipv6.test",
  });
});

test("TCP and UDP reach their backends", async () => {
  await expect.poll(() => reach(81, "/", soon())).toBe("node");

  const echo = createSocket("udp6").on("message", (message, { port, address }) => echo.send(message, port, address));
  await forThisTest({ stop: () => echo.close() });
  await once(echo.bind(0, NODE_IP), "listening");
  await space.apply(
    m.service("echo", { protocol: "UDP" }),
    m.slice("echo", echo.address()),
    m.object("UDPRoute", "udp", {
      parentRefs: [{ name: "main" }],
      rules: [{ backendRefs: [{ name: "echo", port: 80 }] }],
    }),
  );
  async function ask(): Promise<string> {
    const client = createSocket("udp6");
    client.send("ping", 82, host);
    const answered = once(client, "message", { signal: AbortSignal.timeout(1000) }).finally(() => client.close());
    return String((await answered)[0]);
  }
  await expect.poll(ask).toBe("ping");
});

test("a backend's health check is made, and takes out the endpoint that fails it", async () => {
  const failing = await forThisTest(startBackend("failing", NODE_IP));
  failing.server.removeAllListeners("request").on("request", ({ url }, response) => {
    response.writeHead(url === "/healthz" ? 500 : 200, { "x-backend": "failing" }).end();
  });
  await space.apply(
    ...m.backedService("probed", onNode),
    m.slice("probed", failing, {}, "-failing"),
    m.route("probed", [m.rule("/probed", "probed")]),
  );
  async function answers(): Promise<unknown[]> {
    const all = await Promise.all(Array.from({ length: 20 }, () => reach(80, "/probed", soon())));
    return [...new Set(all)].sort();
  }
  await expect.poll(answers).toEqual(["failing", "node"]);
  await space.apply(
    m.trafficPolicy("probing", "HTTPRoute/probed", { healthCheck: { path: "/healthz", interval: "200ms" } }),
  );
  await expect.poll(answers).toEqual(["node"]);
});

test("the commands reach the controller and the proxy", async () => {
  expect(await postern(["status"])).toMatchObject({ stdout: expect.stringContaining(host), stderr: "" });
  expect(await postern(["proxy", "config", `${space.name}/main`])).toMatchObject({ code: 0 });
});

test("a proxy drains as it is replaced", async () => {
  const [old] = await proxies();
  await space.kubectl(`delete pod ${old!.metadata.name}`);
  expect(await space.kubectl("get events --field-selector=reason=FailedPreStopHook --output=name")).toBe("");
  await expect.poll(() => reach(80, "/", soon())).toBe(200);
});
