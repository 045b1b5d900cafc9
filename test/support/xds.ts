// The xDS server in the test's own process and a real Envoy, so that changes can come quickly and Envoy can be asked about them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pino } from "pino";
import { bootstrap, podBootstrap, type XdsProtocol } from "../../internal/xds/encode/bootstrap.ts";
import type { Resources } from "../../internal/xds/resource.ts";
import { XdsServer, type ZoneFinder } from "../../internal/xds/server/server.ts";
import { TIMING, type Timing } from "../../internal/xds/server/timing.ts";
import { forThisTest } from "./postern.ts";
import { tool } from "./tools.ts";
import { send } from "./traffic.ts";

export const PROTOCOLS = ["delta", "sotw"] as const;

export type Bootstrap = { admin: object; static_resources: { listeners?: object[]; clusters: object[] } };

export const GATEWAY = "default/main";

/** Lasts until the end of the test. It refuses streams until `server.open()`, and logs nothing while all is well. */
export async function startXds(resources: Resources, port = 0, timing: Partial<Timing> = {}, zoneOf?: ZoneFinder) {
  const logs: { msg: string; reason?: string }[] = [];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const server = new XdsServer(resources, log, { ...TIMING, graceMs: 1000, ...timing }, zoneOf);
  return forThisTest({ server, logs, port: await server.listen(port), stop: () => server.close() });
}

/** Lasts until the end of the test. What it drains, it closes after `drainSeconds`. */
export function startEnvoy(
  xdsPort: number,
  protocol: XdsProtocol,
  gateway = GATEWAY,
  adjust = (config: Bootstrap) => config,
  drainSeconds = 1,
) {
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  const adminSocket = join(folder, "admin");
  const child = spawn(
    tool("envoy"),
    [
      ["--config-yaml", JSON.stringify(adjust(bootstrap({ gateway, xdsPort, protocol, adminSocket }) as Bootstrap))],
      ["--disable-hot-restart", "--concurrency", "2", "--log-level", "error"],
      ["--drain-strategy", "immediate", "--drain-time-s", String(drainSeconds)],
    ].flat(),
    { stdio: ["ignore", "ignore", "pipe"] },
  );
  const errors: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    errors.push(line);
    process.stderr.write(`${line}\n`);
  });
  const exited = once(child, "close");
  const admin = async (path: string) => (await send(0, path, { socketPath: adminSocket })).body;

  return forThisTest({
    admin,
    /** The lines that it has logged. */
    errors,
    /** The sum of the counters and gauges whose names match. Throws if there is none. */
    async stat(pattern: string): Promise<number> {
      const answer = await admin(`/stats?filter=${encodeURIComponent(pattern)}`);
      const values = [...answer.matchAll(/: (\d+)$/gm)];
      if (values.length === 0) throw new Error(`Envoy has no stat that matches ${pattern}. ${answer}`);
      return values.reduce((sum, [, value]) => sum + Number(value), 0);
    },
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  });
}

export const DRAIN_SECRET = "5ec2e75ec2e7";

/** A pod's bootstrap, but for how it reaches Postern. Tests that run at once need an address each. */
export const asInPod =
  (address: string, drainTimes = { delaySeconds: 0, timeSeconds: 1 }) =>
  (local: Bootstrap): Bootstrap => {
    const drain = { secret: DRAIN_SECRET, ...drainTimes };
    const xds = { hostname: "localhost", port: 1, configDir: "/", tokenFile: "/token" };
    const json = JSON.stringify(podBootstrap({ gateway: GATEWAY, protocol: "delta", address, xds, drain }));
    const pod: Bootstrap = JSON.parse(json.replaceAll("@postern-", `@${address}-`));
    const clusters = [...local.static_resources.clusters, ...pod.static_resources.clusters.slice(2)];
    return { ...local, admin: pod.admin, static_resources: { ...pod.static_resources, clusters } };
  };

export type TestEnvoy = Awaited<ReturnType<typeof startEnvoy>>;
