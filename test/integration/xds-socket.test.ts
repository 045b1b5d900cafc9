// Outside a cluster xDS is not authenticated and carries private keys, so only Postern's own user may reach it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE, type Postern, postern, runManifests } from "../support/postern.ts";
import { tool } from "../support/tools.ts";
import { reach, startBackend } from "../support/traffic.ts";

const app = await startBackend("app");
afterAll(app.stop);

const site = (port: number) => [
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(port)]),
  ...m.backedService("app", app),
  m.route("app", [m.rule("/", "app")]),
];

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const socketOf = (run: Postern): string => run.logs("listening")[0].xdsSocket;
const modeOf = (path: string): number => statSync(path).mode & 0o777;

function listeningPorts(pid: number): number[] {
  // A descriptor may be closed between the listing and the reading.
  const links = readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
  const own = links.filter(existsSync).map((link) => readlinkSync(link));
  return ["tcp", "tcp6"]
    .flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === "0A" && own.includes(`socket:[${columns[9]}]`))
    .map((columns) => parseInt(columns[1]!.split(":")[1]!, 16));
}

test.each(["SIGTERM", "SIGKILL"] as const)(
  "run serves xDS on a socket of its owner's and on no port, and leaves nothing after %s",
  async (signal) => {
    const [port, TMPDIR] = [await freePort(), scratch()];
    const run = await forThisTest(runManifests(site(port), [], { env: { TMPDIR } }));
    await expect.poll(() => reach(port), PATIENCE).toBe("app");
    expect(new Set(listeningPorts(run.pid!))).toEqual(new Set([run.healthPort, run.adminPort]));
    expect([socketOf(run), `${socketOf(run)}.pol`].map(modeOf)).toEqual([0o600, 0o600]);
    // One holds the xDS socket, and the other Envoy's admin socket.
    expect(readdirSync(TMPDIR).map((name) => modeOf(join(TMPDIR, name)))).toEqual([0o700, 0o700]);
    await run.stop(signal);
    await expect.poll(() => readdirSync(TMPDIR), PATIENCE).toEqual([]);
  },
);

test.each([
  ["by default", () => ({ XDG_RUNTIME_DIR: scratch() })],
  ["if it is named", () => ({ POSTERN_XDS_SOCKET: join(scratch(), "named") })],
])("with --proxies none, bootstrap finds the socket %s, and it outlasts a crash", async (_, environment) => {
  const [port, env] = [await freePort(), environment()];
  const start = () => forThisTest(runManifests(site(port), ["--proxies=none"], { env }));
  const first = await start();
  const { stdout } = await postern(["bootstrap", "default/main"], { env });
  const envoy = spawn(tool("envoy"), ["--disable-hot-restart", "--config-yaml", stdout], { stdio: "ignore" });
  await forThisTest({ stop: () => envoy.kill() && once(envoy, "exit") });
  await expect.poll(() => reach(port), PATIENCE).toBe("app");
  expect(modeOf(socketOf(first))).toBe(0o600);

  const rival = await postern(["run", "examples/quickstart", "--proxies=none"], { env });
  expect(rival).toMatchObject({ code: 2, stderr: expect.stringMatching(/in use.*--xds-socket/) });

  await first.stop("SIGKILL");
  const second = await start();
  await expect.poll(() => second.metric("postern_xds_streams"), PATIENCE).toBe(1);
  expect((await second.stop()).code).toBe(0);
  expect(existsSync(socketOf(second))).toBe(false);
});

test("a folder that others can open is refused, and a file in the socket's place is left alone", async () => {
  const XDG_RUNTIME_DIR = scratch();
  const file = join(XDG_RUNTIME_DIR, `postern-${process.getuid!()}`, "notes");
  mkdirSync(dirname(file));
  chmodSync(dirname(file), 0o777);
  writeFileSync(file, "mine");
  const run = ["run", "examples/quickstart", "--proxies=none"];
  for (const [args, message] of [
    [run, "only you can open"],
    [["bootstrap", "default/main"], "only you can open"],
    [[...run, `--xds-socket=${file}`], "Choose another path with --xds-socket"],
    [[...run, `--xds-socket=/${"a".repeat(120)}`], "at most 103 bytes"],
    [[...run, `--xds-socket=${file}`, "--xds-port=0"], "cannot be used with"],
  ] as const)
    expect(await postern(args, { env: { XDG_RUNTIME_DIR } })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  expect(readFileSync(file, "utf8")).toBe("mine");
});
