import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import type { Logger } from "pino";
import { getOver } from "../../kube/get-over.ts";
import { DUMP_PATHS, type DumpKind } from "../../xds/dump/requests.ts";
import { bootstrap, type BootstrapOptions, QUIET_REQUESTS } from "../../xds/build/bootstrap.ts";
import { localCapacity } from "./capacity.ts";
import { temporaryFolder } from "./private-folder.ts";

const FLAGS = [
  "--disable-hot-restart",
  "--log-level",
  "error",
  ...QUIET_REQUESTS,
  "--file-flush-interval-msec",
  "1000",
  "--drain-strategy",
  "immediate",
  "--drain-time-s",
  "60",
];

/** Waits for a line from Postern. If the pipe ends first, Postern was killed, and its Envoy must not outlive it. */
const WATCHDOG = 'read -r _ || kill -KILL "$1"';

interface ListenerDump {
  readonly listener_statuses?: readonly { readonly name: string }[];
}

/** Fails, with what to do about it, unless the program runs. */
export async function requireEnvoy(program: string): Promise<void> {
  try {
    await promisify(execFile)(program, ["--version"]);
  } catch (cause) {
    throw new Error(
      `Cannot run Envoy as "${program}" (${(cause as NodeJS.ErrnoException).code}). Put Envoy 1.40 on PATH or name it with --envoy. ` +
        "See https://www.envoyproxy.io/docs/envoy/latest/start/install, or run `scripts/install-tool envoy` in a checkout of Postern.",
      { cause },
    );
  }
}

/** One run of Envoy, from its start to its exit. */
export class Envoy {
  /** Resolves with how it ended. */
  readonly exited: Promise<string>;
  readonly #child: ChildProcess;
  readonly #adminSocket: string;

  constructor(program: string, options: BootstrapOptions, log: Logger) {
    const folder = temporaryFolder();
    const config = join(folder.path, "bootstrap.json");
    this.#adminSocket = join(folder.path, "admin");
    writeFileSync(
      config,
      JSON.stringify(bootstrap({ ...options, adminSocket: this.#adminSocket, capacity: localCapacity() })),
    );

    // Detached, so that Ctrl-C reaches Postern alone and it can stop things in order.
    const child = spawn(program, ["--config-path", config, ...FLAGS], {
      detached: true,
      stdio: ["ignore", "inherit", "pipe"],
    });
    const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "watchdog", String(child.pid)], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    watchdog.stdin.on("error", () => log.warn("the watchdog of Envoy was killed"));
    this.#child = child;
    log.debug({ envoyPid: child.pid }, "started Envoy");

    let lastLine = "";
    createInterface({ input: child.stderr }).on("line", (line) =>
      log.warn({ line: (lastLine = line) }, "Envoy wrote to its log"),
    );
    this.exited = once(child, "close")
      .then(([code, signal]) => `Envoy exited with ${signal ?? `status ${code}`}. ${lastLine}`.trim())
      .catch((error: Error) => `Envoy could not be started: ${error.message}.`)
      .finally(() => {
        watchdog.stdin.end("\n");
        folder.remove();
      });
  }

  /** The names of the ports that it has open. Undefined until it holds its first configuration. */
  async listeningPorts(): Promise<string[] | undefined> {
    if ((await this.#admin("/ready")) === undefined) return undefined;
    const dump = await this.#admin("/listeners?format=json");
    if (dump === undefined) return undefined;
    return ((JSON.parse(dump) as ListenerDump).listener_statuses ?? []).map(({ name }) => name);
  }

  /** Not redacted. */
  async dump(kind: DumpKind): Promise<string> {
    const { status, body } = await getOver(connect(this.#adminSocket), DUMP_PATHS[kind]).catch((cause: unknown) => {
      throw new Error("Envoy does not answer. It may be starting, so try again.", { cause });
    });
    if (status !== 200) throw new Error(`Envoy answered ${status}.`);
    return body;
  }

  async stop(): Promise<void> {
    this.#child.kill("SIGTERM");
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), 3000);
    await this.exited;
    clearTimeout(timer);
  }

  async #admin(path: string): Promise<string | undefined> {
    try {
      const request = get({ socketPath: this.#adminSocket, path, agent: false, signal: AbortSignal.timeout(1000) });
      const [response] = (await once(request, "response")) as [IncomingMessage];
      const body = await text(response);
      return response.statusCode === 200 ? body : undefined;
    } catch {
      return undefined;
    }
  }
}
