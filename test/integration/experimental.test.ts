// The experimental channel, which the conformance suite leaves out: sessions, XBackend, retry budgets and tracing.
import { once } from "node:events";
import { createServer as createHttp } from "node:http";
import { createServer as createHttps } from "node:https";
import type { AddressInfo } from "node:net";
import { type Metadata, Server, ServerCredentials } from "@grpc/grpc-js";
import { expect, test } from "vitest";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../internal/table/resources.ts";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests, startPostern } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const toXBackend = (path: string, name: string) => ({
  matches: [m.prefix(path)],
  backendRefs: [{ group: EXPERIMENTAL_GROUP, kind: "XBackend", name }],
});
const onService = (name: string) => ({ targetRefs: [{ group: "", kind: "Service", name }] });

async function serving(...manifests: m.Manifest[]) {
  const port = await freePort();
  const run = await forThisTest(runManifests([m.gateway("main", [m.http(port)]), ...manifests]));
  await expect.poll(run.summary).toMatch(/http .* ready/);
  expect(await run.metric("postern_xds_nacks_total")).toBe(0);
  return { port, run };
}

async function reached(port: number, path: string, headers = {}) {
  const backends = new Set<unknown>();
  for (let count = 0; count < 60; count++) backends.add(await reach(port, path, { headers }));
  return backends;
}

test("a session keeps its endpoint, by cookie or header, and across weighted backends", async () => {
  const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
  const cookie = { absoluteTimeout: "1h", cookie: { name: "sticky", lifetimeType: "Permanent" } };
  const { port } = await serving(
    ...m.backedService("a", a),
    ...m.backedService("b", b),
    ...m.backedService("both", a),
    ...m.backedService("left", a),
    ...m.backedService("right", b),
    m.slice("both", b, {}, "-2"),
    m.experimental("XBackendTrafficPolicy", "both", {
      targetRefs: ["both", "left", "right"].map((name) => ({ group: "", kind: "Service", name })),
      sessionPersistence: { type: "Header", header: { name: "X-Session" } },
    }),
    m.route("web", [
      {
        matches: [m.prefix("/split")],
        backendRefs: ["a", "b"].map((name) => ({ name, port: 80 })),
        sessionPersistence: cookie,
      },
      m.rule("/policy", "both"),
      { matches: [m.prefix("/shared")], backendRefs: ["left", "right"].map((name) => ({ name, port: 80 })) },
      {
        matches: [m.prefix("/partly")],
        backendRefs: ["a", "b", "missing"].map((name) => ({ name, port: 80 })),
        sessionPersistence: { cookie: {} },
      },
    ]),
  );
  expect([await reached(port, "/split"), await reached(port, "/policy")]).toEqual([
    new Set(["a", "b"]),
    new Set(["a", "b"]),
  ]);

  expect(await reached(port, "/partly")).toEqual(new Set(["a", "b", 500]));

  const first = await send(port, "/split");
  const [setCookie = ""] = first.headers["set-cookie"] ?? [];
  expect(setCookie).toMatch(/^sticky=.*Max-Age=3600.*Path=\//);
  expect(await reached(port, "/split", { cookie: setCookie.split(";")[0] })).toEqual(new Set([first.backend]));
  for (const path of ["/policy", "/shared"]) {
    const { headers, backend } = await send(port, path);
    expect(await reached(port, path, { "x-session": headers["x-session"] })).toEqual(new Set([backend]));
  }
});

test("a retry budget stops the retries that a rule asks for, with 503", async () => {
  let tries = 0;
  const failing = createHttp(({ url }, response) =>
    response.writeHead(url!.endsWith("/well") ? 200 : 502, { "x-tries": ++tries }).end(),
  ).listen(0, "127.0.0.1");
  await once(failing, "listening");
  await forThisTest({ stop: () => failing.close().closeAllConnections() });
  const retry = { attempts: 2, codes: [502], backoff: "1ms" };
  const { port } = await serving(
    ...["free", "limited"].flatMap((name) => m.backedService(name, failing.address() as AddressInfo)),
    m.experimental("XBackendTrafficPolicy", "none", {
      ...onService("limited"),
      retryConstraint: { budget: { percent: 0 }, minRetryRate: { interval: "1s" } },
    }),
    m.route(
      "web",
      ["free", "limited"].map((name) => m.rule(`/${name}`, name, { retry })),
    ),
  );
  expect(await send(port, "/free")).toMatchObject({ status: 502, headers: { "x-tries": "3" } });
  expect(await send(port, "/limited")).toMatchObject({ status: 503, headers: { "x-tries": "4" } });
  const { status, headers } = await send(port, "/limited/well");
  expect([status, headers["x-postern-flags"]]).toEqual([200, undefined]);
});

test("an XBackend reaches an external hostname, with a client certificate if its mode says so", async () => {
  const [server, client] = [await selfSigned("outer.test"), await selfSigned("client.test")];
  const outer = createHttps({ ...server, ca: client.cert, requestCert: true }, (_, response) =>
    response.setHeader("x-backend", "outer").end(),
  );
  await once(outer.listen(0, "127.0.0.1"), "listening");
  await forThisTest({ stop: () => outer.close().closeAllConnections() });
  const external = (name: string, tls: object) =>
    m.experimental("XBackend", name, {
      type: "ExternalHostname",
      externalHostname: { hostname: "localhost" },
      port: { number: (outer.address() as AddressInfo).port },
      tls: {
        validation: { hostname: "outer.test", caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] },
        ...tls,
      },
    });
  const { port, run } = await serving(
    m.authority("ca", server.cert),
    m.secret("client", client),
    external("mutual", { mode: "ClientAndServer", clientCertificateRef: { name: "client" } }),
    external("anonymous", { mode: "ServerOnly" }),
    external("broken", { mode: "ClientAndServer", clientCertificateRef: { name: "missing" } }),
    m.route(
      "web",
      ["mutual", "anonymous", "broken"].map((name) => toXBackend(`/${name}`, name)),
    ),
  );
  expect(await Promise.all(["/mutual", "/anonymous", "/broken"].map((path) => reach(port, path)))).toEqual([
    "outer",
    503,
    500,
  ]);
  await expect.poll(run.summary).toMatch(/XBackend default\/broken, which cannot be used: .*Secret default\/missing/);
});

test("an XBackend follows the pods that it selects, which are watched only while it does", async () => {
  const api = await forThisTest(
    startApiServer({ crds: "experimental", flags: ["--disable-admission-plugins=ServiceAccount"] }),
  );
  const [port, a] = [await freePort(), await forThisTest(startBackend("a"))];
  const pod = m.manifest(
    "v1",
    "Pod",
    "app",
    { spec: { containers: [{ name: "app", image: "none" }] } },
    { labels: { app: "a" } },
  );
  const setReady = (status: string) =>
    api.kubectl([
      "patch",
      "pod",
      "app",
      "--subresource=status",
      "--type=merge",
      `--patch=${JSON.stringify({ status: { podIP: a.address, conditions: [{ type: "Ready", status }] } })}`,
    ]);
  await api.apply([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    pod,
    m.experimental("XBackend", "pods", {
      type: "EndpointSelector",
      endpointSelector: { matchLabels: { app: "a" } },
      port: { number: a.port },
    }),
    m.experimental("XBackend", "outside", {
      type: "ExternalHostname",
      externalHostname: { hostname: "localhost" },
      port: { number: 1 },
    }),
    m.route("web", [toXBackend("/", "pods"), toXBackend("/outside", "outside")]),
  ]);
  await setReady("True");
  const postern = await forThisTest(
    startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } }),
  );
  await expect.poll(() => reach(port)).toBe("a");
  expect(await reach(port, "/outside")).toBe(500);
  await expect
    .poll(() => api.get("xbackend", "pods"))
    .toMatchObject({ status: { ancestors: [{ ancestorRef: { name: "main" } }] } });
  await setReady("False");
  await expect.poll(() => reach(port)).toBe(503);
  await setReady("True");
  await expect.poll(() => reach(port)).toBe("a");

  await api.kubectl(["delete", "xbackend", "pods"]);
  await expect.poll(() => postern.metric('postern_table_objects{collection="pods"')).toBe(0);
  await expect.poll(async () => (await postern.get("/readyz")).body).toBe("ok\n");
});

test("spans reach an OTLP collector, sampled as the policy and the parent say", async () => {
  const collectorPort = await freePort();
  let received = "";
  const collector = new Server();
  const same = (bytes: Buffer) => bytes;
  function collect(
    { request, metadata }: { request: Buffer; metadata: Metadata },
    reply: (error: null, bytes: Buffer) => void,
  ) {
    received += `${request.toString("latin1")} key=${metadata.get("x-key")} `;
    reply(null, Buffer.alloc(0));
  }
  collector.register("/opentelemetry.proto.collector.trace.v1.TraceService/Export", collect, same, same, "unary");
  await new Promise((resolve) =>
    collector.bindAsync(`127.0.0.1:${collectorPort}`, ServerCredentials.createInsecure(), resolve),
  );
  await forThisTest({ stop: () => collector.forceShutdown() });

  const tracing = {
    mode: "Enabled",
    provider: { backendRef: { name: "collector", port: 80 }, headers: [{ name: "X-Key", value: "5%" }] },
    samplingRate: { numerator: 0 },
    serviceName: "my-edge",
    spanName: "at the edge",
    attributes: [
      { name: "who", sourceType: "Header", headerName: "X-Who" },
      { name: "fixed", sourceType: "Literal", literalValue: "%literal%" },
      { name: "verb", sourceType: "Attribute", attributeKey: "http.request.method" },
    ],
  };
  const { port } = await serving(
    ...m.backedService("collector", { address: "127.0.0.1", port: collectorPort }),
    m.experimental("XTelemetryPolicy", "traces", {
      targetRefs: [{ group: GATEWAY_GROUP, kind: "Gateway", name: "main" }],
      tracing,
    }),
  );
  // By default, Envoy would read the "a" in this ID as an order to trace it.
  const forcing = "00000000-0000-a000-8000-000000000000";
  await send(port, "/", { headers: { "x-who": "without-parent", "x-request-id": forcing } });
  await send(port, "/", {
    method: "PATCH",
    headers: {
      "x-who": "with-parent",
      "x-request-id": "no-uuid",
      traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01`,
    },
  });
  await expect.poll(() => received).toContain("with-parent");
  for (const text of ["my-edge", "at the edge", "%literal%", "key=5%"]) expect(received).toContain(text);
  expect(received).toMatch(/verb.{4}PATCH/s);
  expect(received).not.toContain("without-parent");
});
