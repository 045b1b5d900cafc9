// Starts and stops one Envoy as a child process, and queries its admin interface over a private Unix socket. It is the
// lowest level of `--proxies process`: local-proxy.ts restarts it, and fleet.ts keeps one for each Gateway.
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
import { SUPPORTED_ENVOY } from "../../ir/envoy-version.ts";
import { getOver } from "../../kube/get-over.ts";
import { DUMP_PATHS, type DumpKind } from "../../xds/dump/requests.ts";
import { bootstrap, type BootstrapOptions, COMMON_FLAGS } from "../../xds/encode/bootstrap.ts";
import { localCapacity } from "./capacity.ts";
import { temporaryFolder } from "./private-folder.ts";

const ENVOY_FLAGS = [
  "--disable-hot-restart",
  "--log-level",
  "error",
  ...COMMON_FLAGS,
  "--file-flush-interval-msec",
  "1000",
  "--drain-strategy",
  "immediate",
  "--drain-time-s",
  "60",
];

/**
 * A shell runs this beside each Envoy, and waits for a line from Postern. If the pipe ends first, Postern was killed,
 * and its Envoy must not outlive it.
 */
const WATCHDOG_SCRIPT = 'read -r _ || kill -KILL "$1"';

/** The answer of Envoy's /listeners. */
interface ListenerDump {
  readonly listener_statuses?: readonly { readonly name: string }[];
}

/** Checks that the program runs, and rejects with the remedy if not. Resolves with its version, if it prints one. */
export async function requireEnvoy(program: string): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(program, ["--version"]);
    // As in "envoy  version: COMMIT/1.40.2/Clean/RELEASE/BoringSSL".
    return /version: \w*\/(\d+\.\d+\.\d+)/.exec(stdout)?.[1];
  } catch (cause) {
    throw new Error(
      `Cannot run Envoy as "${program}" (${(cause as NodeJS.ErrnoException).code}). Put Envoy ${SUPPORTED_ENVOY} on PATH or name it with --envoy. ` +
        "See https://www.envoyproxy.io/docs/envoy/latest/start/install, or run `scripts/install-tool envoy` in a checkout of Postern.",
      { cause },
    );
  }
}

/** One run of Envoy, from its start to its exit. */
export class Envoy {
  /** Resolves when the process has ended, with a sentence that says how. */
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
    const child = spawn(program, ["--config-path", config, ...ENVOY_FLAGS], {
      detached: true,
      stdio: ["ignore", "inherit", "pipe"],
    });
    const watchdog = spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "watchdog", String(child.pid)], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    watchdog.stdin.on("error", () => log.warn("the watchdog of Envoy was killed"));
    this.#child = child;
    log.debug({ envoyPid: child.pid }, "started Envoy");

    let lastLine = "";
    createInterface({ input: child.stderr }).on("line", (line) => {
      lastLine = line;
      log.warn({ line }, "Envoy wrote to its log");
    });
    this.exited = once(child, "close")
      .then(([code, signal]) => `Envoy exited with ${signal ?? `status ${code}`}. ${lastLine}`.trim())
      .catch((error: Error) => `Envoy could not be started: ${error.message}.`)
      .finally(() => {
        watchdog.stdin.end("\n");
        folder.remove();
      });
  }

  /**
   * Returns the names of the listeners that Envoy has open. Undefined until it has its first configuration, or if it
   * does not answer.
   */
  async listeningPorts(): Promise<string[] | undefined> {
    if ((await this.#getFromAdmin("/ready")) === undefined) return undefined;
    const dump = await this.#getFromAdmin("/listeners?format=json");
    if (dump === undefined) return undefined;
    return ((JSON.parse(dump) as ListenerDump).listener_statuses ?? []).map(({ name }) => name);
  }

  /** Returns Envoy's configuration or endpoints as JSON text. Secrets are not redacted yet. */
  async dump(kind: DumpKind): Promise<string> {
    const { status, body } = await getOver(connect(this.#adminSocket), DUMP_PATHS[kind]).catch((cause: unknown) => {
      throw new Error("Envoy does not answer. It may be starting, so try again.", { cause });
    });
    if (status !== 200) throw new Error(`Envoy answered ${status}.`);
    return body;
  }

  /** Asks Envoy to exit, and kills it if it has not within three seconds. */
  async stop(): Promise<void> {
    this.#child.kill("SIGTERM");
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), 3000);
    await this.exited;
    clearTimeout(timer);
  }

  /** Returns the body, or undefined unless Envoy answers 200 within a second. */
  async #getFromAdmin(path: string): Promise<string | undefined> {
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
