// Parses on another thread, since one large document can take seconds and the YAML library cannot pause.
import { once } from "node:events";
import { deserialize } from "node:v8";
import { Worker } from "node:worker_threads";
import { inSlices } from "../../collection/slices.ts";
import type { Verdict } from "./admission/admit.ts";
import { OverBudget } from "./budget.ts";
import type { Entry } from "./entries.ts";
import type { Job, Result } from "./parser-thread.ts";
import type { Part } from "./parts.ts";

/** The thread takes about a second to warm up, and holds memory while it lasts. */
const IDLE_MS = 10_000;

/** Takes one job at a time. */
export class Parser {
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** As `parseParts` does. `verdicts` are the file's earlier ones. */
  async parse(texts: readonly string[], verdicts: ReadonlyMap<string, Verdict>): Promise<[string, Part][]> {
    const admitted = [...verdicts].filter(([, { faults }]) => faults.length === 0).map(([json]) => json);
    const result = await this.#run({ texts, admitted });
    if ("overBudget" in result) throw new OverBudget(result.overBudget);

    const pause = inSlices();
    const entries: Entry[] = [];
    for (const chunk of result.chunks) {
      for (const entry of deserialize(chunk) as Entry[])
        entries.push({ ...entry, verdict: verdicts.get(entry.json ?? "") ?? entry.verdict });
      await pause();
    }
    let taken = 0;
    return result.parts.map(({ count, ...rest }, index) => [
      texts[index] as string,
      { ...rest, entries: entries.slice(taken, (taken += count)) },
    ]);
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
    // Like a job that was under way then, it never ends. Failing would have the caller parse the file itself.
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
