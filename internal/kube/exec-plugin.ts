// Runs a kubeconfig's exec plugin, the program that prints a token or a client certificate, for credentials.ts. The
// runner of @kubernetes/client-node is not used: it sets no KUBERNETES_EXEC_INFO, and gives the plugin no terminal, so
// one that asks the user to sign in would wait unseen.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { parse } from "yaml";

/** A user's `exec`, as it is in a kubeconfig. */
export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
  readonly interactiveMode?: "Never" | "IfAvailable" | "Always";
}

/** The `status` of the ExecCredential that a plugin prints. */
export interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

const plugins = new Map<string, ExecPlugin>();

/** One exec plugin for one cluster, with its last answer. */
export class ExecPlugin {
  readonly #config: ExecConfig;
  readonly #cluster: object;
  #running?: Promise<ExecStatus>;
  #status?: ExecStatus;

  /**
   * Returns the instance for these settings. All clients share it,
   * so that a command asks the user to sign in only once.
   */
  static for(config: ExecConfig, cluster: object): ExecPlugin {
    const key = JSON.stringify([config, cluster]);
    const plugin = plugins.get(key) ?? new ExecPlugin(config, cluster);
    plugins.set(key, plugin);
    return plugin;
  }

  private constructor(config: ExecConfig, cluster: object) {
    this.#config = config;
    this.#cluster = cluster;
  }

  /** Runs the plugin, unless its last answer still holds. An answer with no expiry holds until `forget`. */
  async get(): Promise<ExecStatus> {
    if (this.#status && !hasExpired(this.#status)) return this.#status;
    this.#running ??= this.#run().finally(() => {
      this.#running = undefined;
    });
    this.#status = await this.#running;
    return this.#status;
  }

  /** Drops the last answer, as when the API server has refused it. */
  forget(): void {
    this.#status = undefined;
  }

  async #run(): Promise<ExecStatus> {
    const { apiVersion, command, args, env, installHint, provideClusterInfo, interactiveMode } = this.#config;
    if (!command) throw new Error("the kubeconfig's exec plugin has no command");
    const failure = (reason: string): Error => new Error(`the kubeconfig's exec plugin ${command} ${reason}`);
    const interactive = interactiveMode !== "Never" && isatty(0);
    if (interactiveMode === "Always" && !interactive) throw failure("needs a terminal, and standard input is not one");

    const spec = { interactive, ...(provideClusterInfo && { cluster: this.#cluster }) };
    const child = spawn(command, args ?? [], {
      env: {
        ...process.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
      },
      stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    });
    const [output] = await Promise.all([text(child.stdout), once(child, "close")]).catch(
      ({ code }: NodeJS.ErrnoException) => {
        throw failure(code === "ENOENT" ? `was not found. ${installHint ?? "Install it."}` : `cannot be run: ${code}`);
      },
    );
    if (child.exitCode !== 0) throw failure(`failed with ${child.signalCode ?? `exit code ${child.exitCode}`}`);

    const status = parseStatus(output);
    if (status?.token || (status?.clientCertificateData && status.clientKeyData)) return status;
    throw failure("printed no ExecCredential with a token, or with a certificate and key");
  }
}

function hasExpired({ expirationTimestamp }: ExecStatus): boolean {
  return !!expirationTimestamp && Date.parse(expirationTimestamp) <= Date.now();
}

/**
 * Parses a plugin's output, which kubectl also accepts as YAML. The parser's error is dropped:
 * it may quote a credential.
 */
function parseStatus(output: string): ExecStatus | undefined {
  try {
    return (parse(output, { logLevel: "error" }) as { status?: ExecStatus }).status;
  } catch {
    return undefined;
  }
}
