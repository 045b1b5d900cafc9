// Requests per second through Postern's configuration, against the least that serves the same route with the same
// access log. Client, Envoy and backend share the machine, so the measure is requests per second of Envoy's own CPU.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { test } from "vitest";
import { bootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { resourceToJson } from "../../internal/xds/encode/json.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach } from "../support/traffic.ts";
import { GATEWAY, startXds } from "../support/xds.ts";
import { quantile, report, round, threadsMs, until } from "./measure.ts";

const ROUNDS = 61;
const CONNECTIONS = 16;
const REQUESTS = 100;
const TYPE = "type.googleapis.com/envoy.extensions.filters";

function minimal(port: number, backend: m.Target, access_log: unknown) {
  const at = (port_value: number) => ({ socket_address: { address: "127.0.0.1", port_value } });
  const typed_config = {
    "@type": `${TYPE}.network.http_connection_manager.v3.HttpConnectionManager`,
    stat_prefix: "http",
    access_log,
    route_config: {
      virtual_hosts: [
        { name: "app", domains: ["app.test"], routes: [{ match: { prefix: "/" }, route: { cluster: "app" } }] },
      ],
    },
    http_filters: [{ name: "router", typed_config: { "@type": `${TYPE}.http.router.v3.Router` } }],
  };
  const endpoints = [{ lb_endpoints: [{ endpoint: { address: at(backend.port) } }] }];
  return {
    static_resources: {
      listeners: [{ address: at(port), filter_chains: [{ filters: [{ name: "http", typed_config }] }] }],
      clusters: [{ name: "app", load_assignment: { cluster_name: "app", endpoints } }],
    },
  };
}

async function startEnvoy(config: unknown, port: number) {
  const flags = ["--disable-hot-restart", "--concurrency", "1", "--file-flush-interval-msec", "1000"];
  const child = spawn(tool("envoy"), ["--config-yaml", JSON.stringify(config), ...flags], { stdio: "ignore" });
  await forThisTest({ stop: () => child.kill("SIGKILL") });
  await until("Envoy", async () => (await reach(port, "/", { headers: { host: "app.test" } })) === 200);
  return { port, pid: child.pid!, perCpuSecond: [] as number[], perSecond: [] as number[] };
}

/** Bare sockets, since Node's HTTP would take more of the machine than Envoy does. */
async function ask(port: number) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  for (let count = 0; count < REQUESTS; count++) {
    socket.write("GET /some/path HTTP/1.1\r\nhost: app.test\r\nuser-agent: bench\r\naccept: */*\r\n\r\n");
    const [reply] = await once(socket, "data");
    if (!reply.includes("200 OK")) throw new Error(String(reply));
  }
  socket.destroy();
}

const POLICIES = {
  none: undefined,
  shaping: {
    maxRequestSize: "1Mi",
    responseHeaders: { set: [{ name: "strict-transport-security", value: "max-age=1" }] },
  },
  access: { ip: { allow: ["127.0.0.1"] }, rateLimits: [{ requests: 1_000_000 }] },
};

test.each(Object.entries(POLICIES))("the data path, with the policy %s", async (policy, spec) => {
  const server = createServer({ noDelay: true }, (socket) =>
    socket.on("error", () => {}).on("data", () => socket.write("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const backend = server.address() as AddressInfo;

  const [ours, theirs] = [await freePort(), await freePort()];
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.proxyConfig("logged", { accessLog: { enabled: true } }),
    m.gateway("main", [m.http(ours)], { infrastructure: m.parametersRef("logged") }),
    ...m.backedService("app", backend),
    m.route("app", [m.rule("/", "app")], { hostnames: ["app.test"] }),
    ...(spec ? [m.trafficPolicy("all", "Gateway/main", spec)] : []),
  ]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const listener = pipeline.resources.listeners!.get(`${GATEWAY}|tcp-${ours}`)!;
  const { access_log } = JSON.parse(JSON.stringify(resourceToJson("listeners", listener))).filter_chains[0].filters[0]
    .typed_config;
  const envoys = [
    await startEnvoy(bootstrap({ gateway: GATEWAY, xdsPort: xds.port, protocol: "delta" }), ours),
    await startEnvoy(minimal(theirs, backend, access_log), theirs),
  ];

  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const { port, pid, perCpuSecond, perSecond } of turn % 2 ? envoys : envoys.toReversed()) {
      const [start, cpuBefore] = [performance.now(), threadsMs(pid)];
      await Promise.all(Array.from({ length: CONNECTIONS }, () => ask(port)));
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
      minimal: round(quantile(least), 0),
      slowerPercent,
    });
  }
});
