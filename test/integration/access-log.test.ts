// The examples of docs/proxies.md.
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { LOG_FIELDS, DEFAULT_LOG_FIELDS } from "../../api/v1alpha1/access-log.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { manifestsIn } from "../support/pages.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, runManifests } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";
import { Agent } from "node:http";

const [https, http, tcp, every, everyTcp] = [
  await freePort(),
  await freePort(),
  await freePort(),
  await freePort(),
  await freePort(),
];
const app = await startBackend("app");
app.server.prependListener("request", (_, response) => response.setHeader("x-cache", "hit"));

async function startCollector() {
  const server = new Server();
  const collector = { port: await freePort(), address: "127.0.0.1", received: "", stop: () => server.forceShutdown() };
  const same = (bytes: Buffer) => bytes;
  function collect({ request }: { request: Buffer }, reply: (error: null, bytes: Buffer) => void) {
    collector.received += request.toString("latin1");
    reply(null, Buffer.alloc(0));
  }
  server.register("/opentelemetry.proto.collector.logs.v1.LogsService/Export", collect, same, same, "unary");
  await new Promise((resolve) =>
    server.bindAsync(`127.0.0.1:${collector.port}`, ServerCredentials.createInsecure(), resolve),
  );
  return collector;
}
const collector = await startCollector();

const documented = (name: string) => manifestsIn("proxies.md").find(({ metadata }) => metadata.name === name)!;
const gateway = (name: string, listeners: object[]) =>
  m.gateway(name, listeners, { infrastructure: m.parametersRef(name) });
const tcpListener = (port: number) => ({ name: "tcp", protocol: "TCP", port });
const parentRefs = [{ name: "exported" }, { name: "every" }];
const base = [
  documented("logged"),
  documented("exported"),
  m.proxyConfig("every", { accessLog: { enabled: true, extraFields: LOG_FIELDS.slice(DEFAULT_LOG_FIELDS.length) } }),
  gateway("logged", [m.https(https, ["tls"])]),
  gateway("exported", [m.http(http), tcpListener(tcp)]),
  gateway("every", [m.https(every, ["tls"]), tcpListener(everyTcp)]),
  m.secret("tls", await selfSigned("a.test")),
  ...m.backedService("app", app),
  m.route("web", [m.rule("/", "app")], { parentRefs: [...parentRefs, { name: "logged" }] }),
  m.route("keyed", [m.rule("/keyed", "app")], { parentRefs }),
  m.opaqueSecret("keys", { "api-keys": "acme:one" }),
  m.trafficPolicy("partners", "HTTPRoute/keyed", { apiKeys: { secretRef: { name: "keys" } } }),
  m.object("TCPRoute", "raw", { parentRefs, rules: [{ backendRefs: [{ name: "app", port: 80 }] }] }),
];
const service = [m.service("telemetry/collector", { port: 4317 }), m.slice("telemetry/collector", collector)];

let postern: Awaited<ReturnType<typeof runManifests>>;
beforeAll(async () => {
  postern = await runManifests([...base, documented("logs")]);
  await vi.waitFor(() => expect(postern.summary().match(/ ready/g), postern.summary()).toHaveLength(5), PATIENCE);
});
afterAll(async () => {
  await postern.stop();
  app.stop();
  collector.stop();
});

test.concurrent("a line has the fields and headers that were chosen, as text", async () => {
  const tenant = String.raw`"a" \ %REQ(host)%`;
  await send(https, "/chosen?a=%20b", { servername: "a.test", headers: { "x-tenant": tenant, "user-agent": "x" } });
  const line = await postern.accessLog("/chosen");
  const added = {
    query: "a=%20b",
    tls_version: "TLSv1.3",
    "request_header.x-tenant": tenant,
    "response_header.x-cache": "hit",
  };
  expect(line).toMatchObject(added);
  expect(new Set(Object.keys(line))).toEqual(
    new Set([...DEFAULT_LOG_FIELDS.filter((each) => each !== "user_agent"), ...Object.keys(added)]),
  );
});

test.concurrent("Envoy knows every field, and a TCP connection has only those that apply", async () => {
  await send(every, "/every", { servername: "a.test" });
  await send(everyTcp);
  const [request, connection] = [await postern.accessLog("/every"), await postern.accessLog("TCPRoute/default/raw/0")];
  expect(new Set(Object.keys(request))).toEqual(new Set(LOG_FIELDS));
  expect(request).toMatchObject({
    scheme: "https",
    server_name: "a.test",
    peer: "127.0.0.1",
    attempts: 1,
    tls_cipher: expect.stringContaining("TLS_"),
  });
  expect(connection).toMatchObject({ peer: "127.0.0.1", backend: "default/app/80/tcp" });
  expect(connection).not.toHaveProperty("method");
});

test("a collector gets the log, and no connection notices when it is missing, not granted or down", async () => {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  let connections = 0;
  const seen = new WeakSet<object>();
  agent.on("free", (socket) => seen.has(socket) || (seen.add(socket), connections++));
  const visit = async (path: string) =>
    expect(await send(http, path, { agent })).toMatchObject({
      backend: "app",
      headers: expect.not.objectContaining({ connection: "close" }),
    });
  const arrives = (path: string) =>
    expect.poll(() => visit(path).then(() => collector.received.includes(path))).toBe(true);

  expect(postern.output.stdout).toContain("Service telemetry/collector, which does not exist");
  await visit("/without");

  postern.write([...base, ...service, documented("logs")]);
  await arrives("/first");
  expect(collector.received).toMatch(/service\.name.{4}default\/exported/s);
  expect(collector.received).toMatch(/route.{4}HTTPRoute\/default\/web\/0/s);
  expect(collector.received).toMatch(/user.{4}-.+refused_by.{4}-/s);
  for (const key of ["one", "wrong"]) await send(http, "/keyed", { headers: { "x-api-key": key } });
  await expect.poll(() => collector.received).toMatch(/user.{4}acme/s);
  await expect.poll(() => collector.received).toMatch(/refused_by.{4}default\/partners/s);
  expect(await reach(tcp)).toBe("app");
  await expect.poll(() => collector.received).toContain("TCPRoute/default/raw/0");

  postern.write([...base, ...service]);
  await expect
    .poll(() => postern.summary())
    .toContain("Create a ReferenceGrant in telemetry from the kind ProxyConfig in default");
  await visit("/revoked");
  postern.write([...base, ...service, documented("logs")]);
  await arrives("/again");

  collector.stop();
  await visit("/stopped");
  expect(connections).toBe(1);
  expect(postern.output.stdout).not.toContain('"/first"');
  agent.destroy();
});
