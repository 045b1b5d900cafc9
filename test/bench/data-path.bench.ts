// Requests per second through Postern's configuration, against the least that serves the same route with the same
// access log and the same access rules. Client, Envoy and backend share the machine, so the measure is requests per second
// of Envoy's own CPU.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { resourceToJson } from "../../internal/xds/encode/json.ts";
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { basic, htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach } from "../support/traffic.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import * as byHand from "./hand-written.ts";
import { quantile, report, round, threadsMs, until } from "./measure.ts";

const ROUNDS = Number(process.env["ROUNDS"] ?? 61);
const CONNECTIONS = 16;
const REQUESTS = 100;

const KEY = keyFor("RS256");
const TOKEN = signToken(KEY, { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 86_400 }, "RS256");
const USERS = htpasswd("ann", "secret");

async function startEnvoy(config: unknown, port: number, headers: object) {
  const flags = ["--disable-hot-restart", "--concurrency", "1", "--file-flush-interval-msec", "1000"];
  const child = spawn(tool("envoy"), ["--config-yaml", JSON.stringify(config), ...flags], { stdio: "ignore" });
  await forThisTest({ stop: () => child.kill("SIGKILL") });
  await until("Envoy", async () => (await reach(port, "/", { headers })) === 200);
  return { port, pid: child.pid!, perCpuSecond: [] as number[], perSecond: [] as number[] };
}

/** Bare sockets, since Node's HTTP would take more of the machine than Envoy does. */
async function ask(port: number, headers: object) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  const request = `GET /some/path HTTP/1.1\r\n${lines.join("")}\r\n`;
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  for (let count = 0; count < REQUESTS; count++) {
    socket.write(request);
    const [reply] = await once(socket, "data");
    if (!reply.includes("200 OK")) throw new Error(String(reply));
  }
  socket.destroy();
}

interface Case {
  readonly policies: readonly m.Manifest[];
  /** The same access rules, written by hand. */
  readonly filters?: readonly object[];
  readonly credentials?: object;
  readonly listeners?: number;
}

const onGateway = (spec: object) => m.trafficPolicy("wide", "Gateway/main", spec);
const onRoute = (spec: object) => m.trafficPolicy("narrow", "HTTPRoute/app", spec);

const IP_AND_LIMIT = { ip: { allow: ["127.0.0.1"] }, rateLimits: [{ requests: 1_000_000 }] };
const IP_AND_LIMIT_FILTERS = [byHand.ipList("127.0.0.1"), byHand.limitByAddress(1_000_000)];
const BEARER = { authorization: `Bearer ${TOKEN}` };

const CASES: Record<string, Case> = {
  none: { policies: [] },
  "size cap and header": {
    policies: [
      onGateway({
        maxRequestSize: "1Mi",
        responseHeaders: { set: [{ name: "strict-transport-security", value: "max-age=1" }] },
      }),
    ],
  },
  "IP list and limit on the Gateway": { policies: [onGateway(IP_AND_LIMIT)], filters: IP_AND_LIMIT_FILTERS },
  "IP list and limit on a route": { policies: [onRoute(IP_AND_LIMIT)], filters: IP_AND_LIMIT_FILTERS },
  "IP list and limit at two levels": {
    policies: [onGateway(IP_AND_LIMIT), onRoute(IP_AND_LIMIT)],
    filters: [...IP_AND_LIMIT_FILTERS, ...IP_AND_LIMIT_FILTERS],
  },
  "IP list and limit with an exempt path": {
    policies: [onGateway({ ...IP_AND_LIMIT, exemptPaths: ["/healthz"] })],
    filters: IP_AND_LIMIT_FILTERS,
  },
  "IP list and limit on two ports": {
    policies: [onGateway(IP_AND_LIMIT)],
    filters: IP_AND_LIMIT_FILTERS,
    listeners: 2,
  },
  "basic auth": {
    policies: [onRoute({ basicAuth: { secretRef: { name: "credentials" }, identityHeader: "X-User" } })],
    filters: [byHand.basicAuth(USERS)],
    credentials: basic("ann", "secret"),
  },
  "API keys": {
    policies: [onRoute({ apiKeys: { secretRef: { name: "credentials" }, identityHeader: "X-Client" } })],
    filters: [byHand.apiKey("acme", "key")],
    credentials: { "x-api-key": "key" },
  },
  "JWT with its keys in the policy": {
    policies: [onRoute({ jwt: { issuer: "id", audiences: ["api"], jwks: jwksOf(KEY) } })],
    filters: [byHand.jwt("id", "api", jwksOf(KEY), true)],
    credentials: BEARER,
  },
};

test.each(Object.entries(CASES))("the data path, with the policy %s", async (policy, testCase) => {
  const { policies, filters = [], credentials, listeners = 1 } = testCase;
  const headers = { host: "app.test", "user-agent": "bench", accept: "*/*", ...credentials };
  const server = createServer({ noDelay: true }, (socket) =>
    socket.on("error", () => {}).on("data", () => socket.write("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const backend = server.address() as AddressInfo;

  const [ours, second, theirs] = [await freePort(), await freePort(), await freePort()];
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.proxyConfig("logged", { accessLog: { enabled: true } }),
    m.gateway("main", [m.http(ours), m.http(second, { name: "second" })].slice(0, listeners), {
      infrastructure: m.parametersRef("logged"),
    }),
    ...m.backedService("app", backend),
    m.route("app", [m.rule("/", "app")], { hostnames: ["app.test"] }),
    m.opaqueSecret("credentials", { auth: USERS, "api-keys": "acme:key" }),
    ...policies,
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const listener = pipeline.resources.listeners!.get(`${GATEWAY}|tcp-${ours}`)!;
  const { access_log } = JSON.parse(JSON.stringify(resourceToJson("listeners", listener))).filter_chains[0].filters[0]
    .typed_config;
  const envoys = [
    await startEnvoy(bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta" }), ours, headers),
    await startEnvoy(byHand.minimal(theirs, backend, access_log, filters), theirs, headers),
  ];

  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const { port, pid, perCpuSecond, perSecond } of turn % 2 ? envoys : envoys.toReversed()) {
      const [start, cpuBefore] = [performance.now(), threadsMs(pid)];
      await Promise.all(Array.from({ length: CONNECTIONS }, () => ask(port, headers)));
      perSecond.push((CONNECTIONS * REQUESTS * 1000) / (performance.now() - start));
      perCpuSecond.push((CONNECTIONS * REQUESTS * 1000) / (threadsMs(pid) - cpuBefore));
    }
  }
  for (const measure of ["perCpuSecond", "perSecond"] as const) {
    const [postern, least] = envoys.map((each) => each[measure]);
    const slowerPercent = quantile(postern.map((each, turn) => 100 * (1 - each / least[turn])));
    report({
      dataPath: measure,
      policy,
      postern: round(quantile(postern), 0),
      byHand: round(quantile(least), 0),
      slowerPercent,
    });
  }
});
