// Runs tenants' requests one at a time, with the namespaces taking turns, so that one tenant's requests can neither keep
// another's waiting nor fill the thread that serves xDS.
import { setTimeout as sleep } from "node:timers/promises";

/** The longest rest after one job. */
const MAX_REST_MS = 1000;

export class Turns {
  /** The waiting jobs by namespace. The first namespace is next. */
  readonly #waiting = new Map<string, (() => Promise<void>)[]>();
  #isRunning = false;

  /** Resolves as `job` does. A job is skipped, and rejects, if `signal` has aborted by its turn. */
  take<T>(namespace: string, signal: AbortSignal, job: () => T | Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const run = async (): Promise<T> => {
        signal.throwIfAborted();
        return job();
      };
      this.#waiting.set(namespace, [...(this.#waiting.get(namespace) ?? []), () => run().then(resolve, reject)]);
      if (!this.#isRunning) void this.#runAll();
    });
  }

  async #runAll(): Promise<void> {
    this.#isRunning = true;
    // A Map's iterator also visits the entries that are set while it runs.
    for (const [namespace, [job, ...later]] of this.#waiting) {
      this.#waiting.set(namespace, later);
      const began = performance.now();
      await job?.();
      // Resting for as long as the job took leaves at least half of the thread to the controller's own work.
      await sleep(Math.min(performance.now() - began, MAX_REST_MS));
      const rest = this.#waiting.get(namespace) ?? [];
      this.#waiting.delete(namespace);
      if (rest.length > 0) this.#waiting.set(namespace, rest);
    }
    this.#isRunning = false;
  }
}
