import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { apply, createSpace, kubectl, NODE_IP, type Space } from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
const pair = await selfSigned("first.test");
const app = [...m.backedService("app", backend), m.route("my.web", [m.rule("/", "app", { name: "all" })])];
const gateway = (...listeners: object[]) =>
  m.gateway("main", listeners, { infrastructure: m.parametersRef("settings") });
let space: Space;
let host: string;

beforeAll(async () => {
  space = await createSpace("proxies");
  await space.apply(
    m.proxyConfig("settings", { replicas: 1, metrics: { perRoute: true } }),
    gateway(m.http(80), m.https(443, ["tls"])),
    ...app,
  );
  host = await space.address();
});
afterAll(async () => {
  backend.stop();
  await space.stop();
});

test("port 80 serves before the certificate exists, and no certificate, listener or route restarts a pod", async () => {
  const identities = async () =>
    (await space.pods()).map(({ metadata, status }) => [metadata.uid, status.containerStatuses?.[0]?.restartCount]);
  const before = await identities();
  await expect.poll(() => reach(80, "/", { host })).toBe("a");

  const certificate = async () => (await send(443, "/", { host, servername: "x.test" })).certificate;
  await space.apply(m.secret("tls", pair));
  await expect.poll(certificate).toBe("DNS:first.test");
  await space.apply(m.secret("tls", await selfSigned("second.test")));
  await expect.poll(certificate).toBe("DNS:second.test");
  await space.apply(
    gateway(m.http(80), m.https(443, ["tls"]), m.http(81, { name: "more" })),
    m.route("new", [m.rule("/new", "nothing")]),
  );
  await expect.poll(() => reach(81, "/new", { host, signal: AbortSignal.timeout(1000) })).toBe(500);
  expect(await identities()).toEqual(before);
});

test("metrics carry the names of the Service and the route, and the log names the rule", async () => {
  await send(80, "/logged?token=hidden", { host });
  const [pod] = await space.pods();
  const { body } = await send(19002, "/metrics", { host: pod!.status.podIP });
  const series = (name: string, label: string) =>
    body.split("\n").find((line) => line.startsWith(`${name}{`) && line.includes(label));
  expect(series("envoy_cluster_upstream_rq_total", 'backend_service="app"')).toContain(
    `backend_namespace="${space.name}"`,
  );
  expect(series("envoy_vhost_route_upstream_rq_total", 'route_name="my.web"')).toContain('route_rule="all"');

  const entry = async () =>
    (await space.kubectl(`logs ${pod!.metadata.name}`)).split("\n").find((line) => line.includes("/logged"));
  await expect.poll(entry).toBeDefined();
  expect(JSON.parse((await entry())!)).toMatchObject({
    path: "/logged",
    status: 200,
    response_flags: "-",
    route: `HTTPRoute/${space.name}/my.web/all`,
  });
});

test("the proxy's own ports change nothing and show no configuration", async () => {
  const options = { host: (await space.pods())[0]!.status.podIP };
  for (const port of [19002, 19003]) {
    for (const path of [
      "/drain",
      "/config_dump",
      "/healthcheck/fail",
      "/quitquitquit",
      "/ready/../healthcheck/fail",
      "/metrics/../config_dump",
    ]) {
      for (const method of ["GET", "POST"]) {
        expect(
          await reach(port, path, { ...options, method, headers: { "x-postern-drain": "guess" } }),
          `${method} ${path}`,
        ).toBe(404);
      }
    }
  }
  expect(await reach(19003, "/ready", options)).toBe(200);
});

test("no key reaches logs, status, events or generated objects", async () => {
  const texts = await Promise.all([
    kubectl("logs -n postern-system --selector=app.kubernetes.io/name=postern --tail=-1"),
    space.kubectl("logs deployment/main-postern"),
    space.kubectl("get gateways,httproutes,events,configmaps,deployments --output=yaml"),
  ]);
  expect(texts.join()).toContain("BEGIN CERTIFICATE");
  for (const secret of ["PRIVATE KEY", pair.key.split("\n")[2]!, btoa(pair.key).slice(40, 100)])
    expect(texts.join()).not.toContain(secret);
});

test("Programmed follows the pods and says what stops them, while the address stays", async () => {
  const operatorSets = (spec: object) =>
    apply(
      m.proxyConfig(`postern-system/${space.name}`, { gateways: [{ namespace: space.name, name: "main" }], ...spec }),
    );
  await operatorSets({ scheduling: { nodeSelector: { no: "node" } } });
  await expect.poll(async () => (await space.pods()).length).toBe(2);
  expect(await space.address()).toBe(host);
  await space.kubectl("delete replicasets --all");
  await expect
    .poll(async () => (await space.gateway()).status)
    .toMatchObject({
      addresses: [{ value: host }],
      conditions: [
        {},
        { type: "Programmed", status: "False", message: expect.stringContaining("Unschedulable") },
        {},
        {},
      ],
    });
  await kubectl(`delete proxyconfig ${space.name} -n postern-system`);
  expect(await space.address()).toBe(host);
});

test("a proxy whose ServiceAccount is deleted is replaced by one that gets updates", async () => {
  await space.kubectl("delete serviceaccount main-postern");
  await space.apply(m.route("later", [m.rule("/later", "nothing")]));
  await expect.poll(() => reach(80, "/later", { host, signal: AbortSignal.timeout(1000) })).toBe(500);
});

test("a Gateway that asks for Cluster routability serves on a cluster IP, with no load balancer", async () => {
  const inner = await forThisTest(createSpace("inner"));
  await inner.apply(m.gateway("main", [m.http(80)], { addresses: [{ routability: "Cluster" }] }), ...app);
  const address = await inner.address();
  expect((await inner.gateway()).status.addresses).toEqual([
    { type: "IPAddress", value: address, routability: "Cluster" },
  ]);
  expect(await inner.kubectl("get service main-postern --output=jsonpath={.spec.type},{.spec.clusterIP}")).toBe(
    `ClusterIP,${address}`,
  );
  await expect.poll(() => reach(80, "/", { host: address, signal: AbortSignal.timeout(1000) })).toBe("a");
});

test("NodePort and host ports publish the node's address, and the old pods stay until the new serve", async () => {
  const open = await forThisTest(createSpace("host"));
  await kubectl(`label namespace ${open.name} pod-security.kubernetes.io/enforce-`);
  const service = { type: "NodePort", nodePorts: [{ port: 8088, nodePort: 30088 }] };
  await open.apply(m.proxyConfig("settings", { service }), gateway(m.http(8088)), ...app);
  expect(await open.address()).toBe(NODE_IP);
  await expect.poll(() => reach(30088, "/", { host: NODE_IP })).toBe("a");

  const operators = m.proxyConfig(`postern-system/${open.name}`, {
    gateways: [{ namespace: open.name, name: "main" }],
    hostPorts: true,
  });
  await apply(operators);
  await forThisTest({ stop: () => kubectl(`delete proxyconfig ${open.name} -n postern-system`) });
  await expect
    .poll(() => open.kubectl("get deployments,daemonsets --output=name"))
    .toBe("daemonset.apps/main-postern\n");
  expect(await reach(8088, "/", { host: NODE_IP })).toBe("a");
  expect(await open.address()).toBe(NODE_IP);
});
