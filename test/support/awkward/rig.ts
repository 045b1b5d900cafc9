// The pipeline, its xDS server and a real Envoy, with a bystander route that shows whether they still work.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { of } from "rxjs";
import { bootstrap, type XdsProtocol } from "../../../internal/xds/encode/bootstrap.ts";
import { XdsServer } from "../../../internal/xds/server/server.ts";
import { TIMING } from "../../../internal/xds/server/timing.ts";
import * as m from "../manifests.ts";
import { createTestPipeline } from "../pipeline.ts";
import { freePort } from "../ports.ts";
import { tool } from "../tools.ts";
import { host, send, startBackend } from "../traffic.ts";
import { apiWarnedOf, DOCUMENTED_APIS, WARN_OF_APIS } from "../work-in-progress.ts";
import { type Ports, ZONE } from "./hints.ts";

const GATEWAY = "default/main";
const BYSTANDER = "bystander.example";
const FLAGS = "--disable-hot-restart --log-level error --concurrency 1 --drain-time-s 1 --file-flush-interval-msec 50";
const PATIENCE_MS = 90_000;

export async function freePorts(): Promise<Ports> {
  return {
    HTTP: await freePort(),
    HTTPS: await freePort(),
    TLS: await freePort(),
    TCP: await freePort(),
    UDP: await freePort(),
  };
}

/** The Gateway "main" must keep an HTTP listener on `ports.HTTP`. Only `ports` and `spare` are ever bound. */
export async function startRig(protocol: XdsProtocol = "delta") {
  const [ports, spare] = [await freePorts(), await freePorts()];
  const backend = await startBackend("backend");
  const pipeline = createTestPipeline({
    proxies: "process",
    allowExternalBackends: true,
    allowUnverifiedTls: true,
    namespace: "default",
  });
  const names = [ports, spare].flatMap(Object.values).flatMap((port) => [`tcp-${port}`, `udp-${port}`]);
  const listening = Object.fromEntries(names.map((name) => [name, { state: "listening" } as const]));
  pipeline.reports.set(GATEWAY, { addresses: ["127.0.0.1"], binds: ["127.0.0.1"], ports: listening });
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(ports.HTTP)]),
    ...m.backedService("backend", backend),
  ]);

  const complaints: string[] = [];
  const log = pino({ level: "warn", base: null }, { write: (line) => complaints.push(line) });
  const server = new XdsServer(pipeline.resources, log, { ...TIMING, stallMs: PATIENCE_MS, graceMs: 100 }, () =>
    of(ZONE),
  );
  const xdsPort = await server.listen(await freePort());
  server.open();

  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  const adminSocket = join(folder, "admin");
  const config = JSON.stringify(bootstrap({ gateway: GATEWAY, protocol, xdsPort, adminSocket }));
  const envoy = spawn(tool("envoy"), ["--config-yaml", config, ...FLAGS.split(" "), ...WARN_OF_APIS]);
  const exited = once(envoy, "close").then((how) => complaints.push(`Envoy exited: ${how}`));
  const accessLog: string[] = [];
  createInterface(envoy.stdout).on("line", (line) => accessLog.push(line));
  const workInProgress = new Set<string>();
  createInterface(envoy.stderr).on("line", (line) => {
    const api = apiWarnedOf(line);
    if (api) workInProgress.add(api);
    if (api && !DOCUMENTED_APIS.includes(api)) complaints.push(`docs/proxies.md must list this API: ${line}`);
    if (!line.includes("[warning][misc]")) complaints.push(line);
  });

  const admin = async (path: string) => (await send(0, path, { socketPath: adminSocket })).body;
  let step = 0;

  /** What Envoy has yet to do for the bystander's edit and all before it. */
  async function unfinished(isServed: boolean): Promise<string | undefined> {
    if (isServed) {
      const reply = await send(ports.HTTP, "/", host(BYSTANDER));
      if (step > 1 && !reply.backend) complaints.push(`The bystander got ${reply.status} ${reply.body}`);
      if (reply.headers["x-step"] !== String(step)) return "The bystander's edit is not live";
    } else {
      const routes = await admin(`/config_dump?resource=dynamic_route_configs&name_regex=http-${ports.HTTP}/routes`);
      if (!routes.includes(`/bystander/step-${step}"`)) return "The bystander's edit has not arrived";
    }
    const stats = await admin("/stats?type=Gauges&filter=^(listener|cluster)_manager");
    const wanted = [
      "total_listeners_warming: 0",
      "warming_clusters: 0",
      `total_listeners_active: ${pipeline.resources.listeners?.size}`,
    ];
    return wanted.every((line) => stats.includes(`${line}\n`)) ? undefined : `Envoy is not warm:\n${stats}`;
  }

  /**
   * Edits the bystander and waits for that to be live. Resolves with all that went wrong since the last call. The bystander
   * must be served meanwhile, unless the Gateway's owner has a say in that.
   */
  async function settle(isServed = true): Promise<string[]> {
    const set = [{ name: "x-step", value: String(++step) }];
    const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: { set } }];
    complaints.push(...pipeline.failures.splice(0).map((error) => String((error as Error).stack)));
    pipeline.change([
      m.route("bystander", [m.rule("/", "backend", { name: `step-${step}`, filters })], { hostnames: [BYSTANDER] }),
    ]);
    const deadline = Date.now() + PATIENCE_MS;
    for (let left = await unfinished(isServed); left && complaints.length === 0; left = await unfinished(isServed)) {
      if (Date.now() > deadline) complaints.push(left);
      await sleep(10);
    }
    return complaints.splice(0);
  }

  async function stop(): Promise<void> {
    envoy.kill("SIGKILL");
    await exited;
    server.close();
    backend.stop();
    rmSync(folder, { recursive: true, force: true });
  }

  const failed = await settle();
  if (failed.length > 0) await stop().then(() => Promise.reject(new Error(failed.join("\n"))));
  return { pipeline, ports, spare, backend, accessLog, workInProgress, admin, settle, stop };
}
