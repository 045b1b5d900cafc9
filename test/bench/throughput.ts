// Measures Envoys against each other, in turns. Client, Envoy and backend share the machine, so the measure is requests per
// second of Envoy's own CPU.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { resourceToJson } from "../../internal/xds/encode/json.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach } from "../support/traffic.ts";
import { GATEWAY } from "../support/xds.ts";
import { type Case, USERS } from "./data-path-cases.ts";
import * as byHand from "./hand-written.ts";
import { quantile, threadsMs, until } from "./measure.ts";

const ROUNDS = Number(process.env["ROUNDS"] ?? 61);
const CONNECTIONS = 16;
const REQUESTS = 100;

/** Starts a backend, and translates one route to it under the case's policies. */
export async function prepare({ policies, filters = [], credentials, listeners = 1 }: Case) {
  const server = createServer({ noDelay: true }, (socket) =>
    socket.on("error", () => {}).on("data", () => socket.write("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const backend = server.address() as AddressInfo;

  const [port, second, theirs] = [await freePort(), await freePort(), await freePort()];
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.proxyConfig("logged", { accessLog: { enabled: true } }),
    m.gateway("main", [m.http(port), m.http(second, { name: "second" })].slice(0, listeners), {
      infrastructure: m.parametersRef("logged"),
    }),
    ...m.backedService("app", backend),
    m.route("app", [m.rule("/", "app")], { hostnames: ["app.test"] }),
    m.opaqueSecret("credentials", { auth: USERS, "api-keys": "acme:key" }),
    ...policies,
  ]);
  const listener = pipeline.resources.listeners!.get(`${GATEWAY}|tcp-${port}`)!;
  const { access_log } = JSON.parse(JSON.stringify(resourceToJson("listeners", listener))).filter_chains[0].filters[0]
    .typed_config;
  const stdoutLog = access_log.slice(0, 1);
  const headers = { host: "app.test", "user-agent": "bench", accept: "*/*", ...credentials };
  const startByHand = () => startEnvoy(byHand.minimal(theirs, backend, stdoutLog, filters), theirs, headers);
  return { pipeline, port, headers, startByHand };
}

export interface Contestant {
  readonly port: number;
  readonly pid: number;
  /** Its result in each turn. */
  readonly perCpuSecond: number[];
  readonly perSecond: number[];
}

export async function startEnvoy(config: unknown, port: number, headers: object): Promise<Contestant> {
  const flags = ["--disable-hot-restart", "--concurrency", "1", "--file-flush-interval-msec", "1000"];
  const child = spawn(tool("envoy"), ["--config-yaml", JSON.stringify(config), ...flags], { stdio: "ignore" });
  await forThisTest({ stop: () => child.kill("SIGKILL") });
  await until("Envoy", async () => {
    if (child.exitCode !== null) throw new Error("Envoy refused its configuration.");
    return (await reach(port, "/", { headers })) === 200;
  });
  return { port, pid: child.pid!, perCpuSecond: [], perSecond: [] };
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

/** Resolves with the number of requests that each got. */
export async function takeTurns(envoys: readonly Contestant[], headers: object): Promise<number> {
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const { port, pid, perCpuSecond, perSecond } of turn % 2 ? envoys : envoys.toReversed()) {
      const [start, cpuBefore] = [performance.now(), threadsMs(pid)];
      await Promise.all(Array.from({ length: CONNECTIONS }, () => ask(port, headers)));
      perSecond.push((CONNECTIONS * REQUESTS * 1000) / (performance.now() - start));
      perCpuSecond.push((CONNECTIONS * REQUESTS * 1000) / (threadsMs(pid) - cpuBefore));
    }
  }
  return ROUNDS * CONNECTIONS * REQUESTS;
}

/** The median, over the turns, of how much lower the first result is than the second. */
export const slowerPercent = (ours: readonly number[], theirs: readonly number[]) =>
  quantile(ours.map((each, turn) => 100 * (1 - each / theirs[turn]!)));
