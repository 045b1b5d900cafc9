// Runs a tenant's `postern diff --cluster`. That translates the whole cluster twice, with manifests that nothing has
// admitted, so it runs in a process of its own (command/tenant-diff-process.ts), with limits on its time and its memory.
import { execFile } from "node:child_process";
import { addAbortSignal } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Logger } from "pino";
import { AdminError, jsonReply } from "../../admin/api-server.ts";
import { MAX_DIFF_BYTES } from "../../admin/tenant/protocol.ts";
import type { TenantRequest } from "../../admin/tenant/server.ts";
import type { Inputs } from "../../inspect/inputs.ts";

const MAX_SECONDS = 30;
const MAX_UPLOAD_MS = 10_000;
const MAX_RESULT_BYTES = 16 * 2 ** 20;
const HEAP_MIB = { least: 96, most: 1024 };

/** `inputs` gives the cluster's objects, without secret data. */
export async function runDiff(request: TenantRequest, inputs: () => Promise<Inputs>, log: Logger): Promise<unknown> {
  const { namespace, signal } = request;
  const body = await readBody(request);
  // The body is passed on as a string, so that only the other process parses what the tenant wrote.
  const { chunks } = await jsonReply({ inputs: await inputs(), namespace, body });
  signal.throwIfAborted();

  // The process shares the container's memory limit, and must leave the controller room to grow.
  const heapMiB = Math.min(Math.max(Math.floor(process.availableMemory() / 2 ** 21), HEAP_MIB.least), HEAP_MIB.most);
  const flags = [`--max-old-space-size=${heapMiB}`, "--max-semi-space-size=4"];
  const program = fileURLToPath(new URL("tenant-diff-process.js", import.meta.url));
  const running = promisify(execFile)(process.execPath, [...flags, program], {
    env: {},
    timeout: MAX_SECONDS * 1000,
    maxBuffer: MAX_RESULT_BYTES,
    killSignal: "SIGKILL",
  });
  const { child } = running;
  signal.addEventListener("abort", () => child.kill("SIGKILL"));
  // If the process ends before it has read everything, its exit status says why.
  child.stdin?.on("error", () => {});
  for (const chunk of chunks) child.stdin?.write(chunk);
  child.stdin?.end();

  const { stdout } = await running.catch((error: Error) => {
    log.warn({ namespace, heapMiB, reason: error.message.slice(0, 2000) }, "a tenant's diff failed");
    const remedy = "Compare fewer files, or ask someone with the role postern-operator to run it";
    throw new AdminError(422, `the diff failed, or needs more than ${MAX_SECONDS} s or ${heapMiB} MiB. ${remedy}`);
  });
  return JSON.parse(stdout);
}

async function readBody({ message }: TenantRequest): Promise<string> {
  // Node reads no more than the declared length.
  if (!(Number(message.headers["content-length"]) <= MAX_DIFF_BYTES))
    throw new AdminError(413, `a diff takes at most ${MAX_DIFF_BYTES / 2 ** 20} MiB of files, with a Content-Length`);
  return text(addAbortSignal(AbortSignal.timeout(MAX_UPLOAD_MS), message));
}
