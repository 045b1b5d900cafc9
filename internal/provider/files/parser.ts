// Parses large edits of manifest files on a worker thread, since one large document can take seconds and the YAML
// library cannot pause. This is the main thread's side. It starts parser-thread.ts when there is work, and stops it
// when it has been idle.
import { once } from "node:events";
import { deserialize } from "node:v8";
import { Worker } from "node:worker_threads";
import { inSlices } from "../../collection/slices.ts";
import type { Admission } from "./admission/admit.ts";
import { OverBudget } from "./budget.ts";
import type { Entry } from "./entries.ts";
import { manifestProblem } from "./file-problem.ts";
import type { Job, Result } from "./parser-thread.ts";
import type { Part } from "./parts.ts";

/** How long an idle thread is kept. It takes about a second to warm up, and holds memory while it lasts. */
const IDLE_MS = 10_000;

/** A handle on the worker thread. Give it one job at a time. */
export class Parser {
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  /**
   * Parses and validates YAML documents on the thread, and returns each text with its result, as `parseParts` does.
   * `earlier` has the validation results of the file's last version, by each object's JSON, so that unchanged objects
   * are not validated again. Throws OverBudget if the file is too costly to parse.
   */
  async parse(texts: readonly string[], earlier: ReadonlyMap<string, Admission>): Promise<[string, Part][]> {
    const admitted = [...earlier].filter(([, { problems }]) => problems.length === 0).map(([json]) => json);
    const result = await this.#run({ texts, admitted });
    if ("overBudget" in result) throw new OverBudget(result.overBudget);

    const yieldIfDue = inSlices();
    const entries: Entry[] = [];
    for (const chunk of result.chunks) {
      for (const entry of deserialize(chunk) as Entry[])
        entries.push({ ...entry, admission: earlier.get(entry.json ?? "") ?? revive(entry.admission) });
      await yieldIfDue();
    }
    // The entries came as one list. Each part takes the next `count` of them.
    let end = 0;
    return result.parts.map(({ count, ...part }, index) => {
      end += count;
      return [texts[index] as string, { ...part, entries: entries.slice(end - count, end) }];
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#stopThread();
  }

  #stopThread(): void {
    clearTimeout(this.#idle);
    void this.#thread?.terminate();
    this.#thread = undefined;
  }

  async #run(job: Job): Promise<Result> {
    // After `close`, the promise never settles, like that of a job that was cut short. A rejection would make the
    // caller parse the file on the main thread.
    if (this.#isClosed) return new Promise(() => {});
    clearTimeout(this.#idle);
    // scripts/bundle.mjs puts the thread beside the chunk that this ends up in. It needs none of Node's options.
    const thread = (this.#thread ??= new Worker(new URL("parser-thread.js", import.meta.url), { execArgv: [] }));
    thread.postMessage(job);
    try {
      const [result] = (await once(thread, "message")) as [Result];
      this.#idle = setTimeout(() => this.#stopThread(), IDLE_MS).unref();
      return result;
    } catch (error) {
      this.#stopThread();
      throw error;
    }
  }
}

/** A `Problem` arrives from another thread as plain data, so it is made again. */
function revive(admission: Admission): Admission {
  if (admission.problems.length === 0) return admission;
  const problems = admission.problems.map(({ field, reason, message, object }) =>
    manifestProblem(field, reason, message, object),
  );
  return { ...admission, problems };
}
