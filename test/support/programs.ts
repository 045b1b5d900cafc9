// Runs other people's programs for a test.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { vi } from "vitest";
import { PATIENCE } from "./postern.ts";

/** A program gets only these variables and PATH, so that no proxy, account or setting of the developer's reaches it. */
const environment = (env: NodeJS.ProcessEnv) => ({ PATH: process.env["PATH"], ...env });

/** Resolves with the standard output; rejects with the standard error. */
export async function runProgram(path: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const running = promisify(execFile)(path, args, { env: environment(env), maxBuffer: 2 ** 26 });
  running.child.stdin?.end();
  return (await running).stdout;
}

/** Resolves once `isReady` holds. Fails with the end of the program's log if it never does. */
export async function startProgram(
  path: string,
  args: readonly string[],
  { env = {}, isReady }: { env?: NodeJS.ProcessEnv; isReady: (log: string) => boolean | Promise<boolean> },
) {
  const child = spawn(path, args, { env: environment(env), stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  async function stop(): Promise<void> {
    child.kill("SIGKILL");
    await closed;
  }
  try {
    await vi.waitUntil(() => isReady(log), PATIENCE);
  } catch (cause) {
    await stop();
    throw new Error(`${path} did not start:\n${log.slice(-4000)}`, { cause });
  }
  return {
    log: () => log,
    stop,
    exitCode: closed.then(([code]) => code as number | null),
    pid: child.pid!,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
  };
}

export type Program = Awaited<ReturnType<typeof startProgram>>;
