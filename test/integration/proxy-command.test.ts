import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { afterAll, describe, expect, test, vi } from "vitest";
import { renderDump } from "../../cmd/postern/proxy-text.ts";
import { redactedDump } from "../../internal/xds/dump/redact.ts";
import { DUMP_HEADER, DUMP_PATHS } from "../../internal/xds/dump/requests.ts";
import { METRICS_PORT } from "../../internal/xds/encode/pod-resources.ts";
import { ECDSA, selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { textOf } from "../support/pages.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { htpasswd, site } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE, postern, runManifests } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";
import { asInPod, DRAIN_SECRET, GATEWAY, startEnvoy, startXds } from "../support/xds.ts";

const web = await startBackend("web");
afterAll(() => web.stop());
const certificate = await selfSigned("web.test", ECDSA, new Date("2099-01-02T12:00Z"));

const PLANTED = {
  privateKey: certificate.key.split("\n")[1]!,
  password: htpasswd("ann", "planted").split("}")[1]!,
  apiKey: "planted-api-key-0123456789",
  hmacKey: Buffer.from("planted-hmac-key-".repeat(3)).toString("base64url"),
  clientSecret: "planted-client-secret",
  tracingHeader: "planted-tracing-header",
};
/** These are written in the route itself. */
const IN_ROUTE = { setToken: "planted-set-token", matchedToken: "planted-matched-token" };

const leaksIn = (text: string, planted: object) =>
  Object.entries(planted).flatMap(([name, value]) => (text.includes(value) ? name : []));

async function manifests() {
  const policy = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];
  const secretRef = { name: "all" };
  const issuer = "https://id.test";
  const set = [
    { name: "Authorization", value: IN_ROUTE.setToken },
    { name: "X-Plain", value: "plain-value" },
  ];
  return [
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(await freePort()), m.https(await freePort(), ["cert"], { hostname: "web.test" })]),
    m.secret("cert", certificate),
    m.opaqueSecret("all", {
      auth: htpasswd("ann", "planted"),
      "api-keys": `acme:${PLANTED.apiKey}`,
      "jwks.json": JSON.stringify({ keys: [{ kty: "oct", alg: "HS256", k: PLANTED.hmacKey }] }),
      "client-secret": PLANTED.clientSecret,
    }),
    ...m.backedService("web", web),
    m.service("empty"),
    site("web", [
      m.rule("/", "web", { filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set } }] }),
      m.rule("/", "empty", { matches: [{ headers: [{ name: "X-Token", value: IN_ROUTE.matchedToken }] }] }),
    ]),
    ...policy("basic", { basicAuth: { secretRef } }),
    ...policy("keys", { apiKeys: { secretRef } }),
    ...policy("jwt", { jwt: { issuer, audiences: ["api"], jwksRef: { kind: "Secret", ...secretRef } } }),
    ...policy("oidc", {
      oidc: {
        issuer,
        clientID: "app",
        allowAnyAccount: true,
        clientSecretRef: secretRef,
        authorizationURL: `${issuer}/auth`,
        tokenURL: `${issuer}/token`,
        jwksURL: `${issuer}/keys`,
        backendRef: { name: "web", port: 80 },
      },
    }),
    m.experimental("XTelemetryPolicy", "traces", {
      targetRefs: [{ group: "gateway.networking.k8s.io", kind: "Gateway", name: "main" }],
      tracing: {
        mode: "Enabled",
        provider: {
          backendRef: { name: "web", port: 80 },
          headers: [{ name: "X-Team", value: PLANTED.tracingHeader }],
        },
      },
    }),
  ];
}

/** Shows that Envoy holds each thing that was planted, so that its absence means something. */
function expectEveryKind(json: string): void {
  for (const field of ["private_key", "users", "credentials", "local_jwks", "generic_secret", "initial_metadata"])
    expect(json.includes(`"${field}": "[redacted]"`), field).toBe(true);
}

describe("under postern run", async () => {
  const sick = { address: web.address, port: await freePort() };
  const run = await runManifests([
    ...(await manifests()),
    ...m.backedService("sick", sick),
    site("sick", [m.rule("/", "sick")]),
    m.trafficPolicy("sick", "HTTPRoute/sick", { healthCheck: { path: "/" } }),
  ]);
  afterAll(() => run.stop());
  await vi.waitFor(() => expect(run.summary()).toMatch(/https .* ready/), PATIENCE);
  const proxy = (...args: string[]) => postern(["proxy", ...args, `--admin=${run.adminPort}`]);

  test("the whole configuration holds no secret, and all else", async () => {
    const { stdout } = await proxy("config", "main", "-o", "json");
    expectEveryKind(stdout);
    expect(leaksIn(stdout, { ...PLANTED, ...IN_ROUTE })).toEqual([]);
    expect(stdout).toContain("plain-value");
  });

  test("the examples in the docs print what they show, but for the ports", async () => {
    const linesOf = (text: string) =>
      text
        .trim()
        .split(/ *\n */)
        .map((line) => line.replace(/(?<=[a-z]-|:)\d+/g, "").replace(/ +/g, " "));
    const examples = [...textOf("commands.md").matchAll(/^\$ postern proxy (.*)\n([^$`]*)/gm)];
    expect(examples).toHaveLength(2);
    for (const [, args, shown] of examples)
      expect(linesOf((await proxy(...args!.split(" "))).stdout)).toEqual(expect.arrayContaining(linesOf(shown!)));
  });

  test("endpoints come with their health", async () => {
    const { stdout } = await proxy("endpoints", "default/main");
    expect(stdout).toMatch(new RegExp(`^default/web/80 +${web.address}:${web.port} +healthy `, "m"));
    expect(stdout).toMatch(
      new RegExp(`^default/sick/80\\S* +${sick.address}:${sick.port} +fails its health check `, "m"),
    );
    expect(stdout).toMatch(/^default\/empty\/80 +- +no endpoints$/m);
    expect(stdout).not.toMatch(/^(policy|postern)/m);
  });

  test("the admin API is on loopback alone", async () => {
    const at = (host: string) => reach(run.adminPort, "/api/dump", { host, headers: { host: "localhost" } });
    expect([await at("127.0.0.1"), await at(web.address)]).toEqual([400, 0]);
  });

  test("a Gateway that has no Envoy is an error that names those that do", async () => {
    expect(await proxy("config", "main", "-n", "other")).toMatchObject({
      code: 2,
      stderr: "postern: No Envoy is running for Gateway other/main. Those that have one: default/main.\n",
    });
  });
});

test("with neither --admin nor a kubeconfig, it says so", async () => {
  expect(await postern(["proxy", "config", "main"], { env: { KUBECONFIG: "/no/such/file" } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Found no kubeconfig at /no/such/file"),
  });
});

describe("a pod's Envoy", () => {
  const POD_IP = "192.0.2.10";
  const ask = (path: string, options: object = {}) =>
    send(METRICS_PORT, path, {
      host: POD_IP,
      localAddress: "127.0.0.1",
      headers: { [DUMP_HEADER]: DRAIN_SECRET },
      ...options,
    });

  async function startPod(objects: m.Manifest[]) {
    const pipeline = createTestPipeline();
    pipeline.change(objects);
    const xds = await startXds(pipeline.resources);
    xds.server.open();
    await startEnvoy(xds.port, "delta", GATEWAY, asInPod(POD_IP));
    await expect.poll(() => reach(METRICS_PORT, "/", { host: POD_IP })).toBe(404);
    return pipeline;
  }

  test("redacts its own dump, and gives it only to a GET from loopback that has the secret", async () => {
    const port = await freePort();
    await startPod([
      ...(await manifests()),
      m.gateway("main", [m.http(port), m.https(await freePort(), ["cert"])]),
      ...m.backedService("own", { address: POD_IP, port: METRICS_PORT }),
      site("own", [m.rule("/", "own")]),
    ]);
    const { body } = await ask(DUMP_PATHS.config);
    expectEveryKind(body);
    expect(leaksIn(body, PLANTED)).toEqual([]);
    expect(JSON.parse(body).configs.length).toBeGreaterThan(4);
    expect(JSON.parse((await ask(DUMP_PATHS.endpoints)).body).cluster_statuses).not.toEqual([]);
    expect((await ask("/metrics")).body).toContain("envoy_server_live");

    const refused = await Promise.all([
      ask(DUMP_PATHS.config, { headers: {} }),
      ask(DUMP_PATHS.config, { headers: { [DUMP_HEADER]: "0" } }),
      ask(DUMP_PATHS.config, { localAddress: POD_IP }),
      ask(DUMP_PATHS.config, { method: "POST" }),
      ask(`${DUMP_PATHS.config}?include_eds`),
      ask("/server_info"),
      send(port, DUMP_PATHS.config, { headers: { host: "own.test", [DUMP_HEADER]: DRAIN_SECRET } }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 404));
    expect((await send(port, "/metrics", { headers: { host: "own.test" } })).status).toBe(200);
  });

  test("with 5,000 routes and a rejected listener, gives a whole dump whose summary is short", async () => {
    const [port, taken] = [await freePort(), createServer().listen(0, "127.0.0.1")];
    await forThisTest({ stop: () => taken.close() });
    await once(taken, "listening");
    const routes = Array.from({ length: 5000 }, (_, index) => site(`r${index}`));
    const pipeline = await startPod([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)]),
      ...m.backedService("web", web),
      ...routes,
    ]);
    const dump = async () => redactedDump((await ask(DUMP_PATHS.config)).body);
    const summary = async () => renderDump("config", { source: "", content: await dump() });
    const lines = await summary();
    expect(lines.join("\n")).toContain("and 4980 more");
    expect(lines.length).toBeLessThan(40);

    pipeline.change([m.gateway("main", [m.http((taken.address() as AddressInfo).port)])], routes);
    await expect.poll(async () => (await summary()).join("\n")).toMatch(/^Rejected .*Address already in use/m);
  });
});
