// Checks passwords against their hashes in a worker thread, and remembers the ones that were right. Namespaces take
// turns, so guesses at one team's passwords do not keep another team's users waiting.
import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Comparison } from "./hash-thread.ts";

/** The most successes that are remembered. A browser sends the password with every request. */
const MAX_REMEMBERED = 10_000;
/** The most comparisons that may wait for one namespace. */
const MAX_WAITING = 64;

/** "busy" means that too many comparisons are waiting. */
export type Verdict = "right" | "wrong" | "busy";

interface Waiting {
  readonly comparison: Comparison;
  readonly resolve: (isRight: boolean) => void;
}

export class PasswordChecker {
  /** Keys the digests below, so that memory holds nothing from which a password could be found quickly. */
  readonly #key = randomBytes(32);
  /** The digests of the right pairs of a hash and a password, the least recently used first. */
  readonly #remembered = new Set<string>();
  /** The comparisons that are waiting or running, by digest. A page's many requests share one. */
  readonly #pending = new Map<string, Promise<boolean>>();
  /** The waiting comparisons of each namespace, in the order of their turns. */
  readonly #queues = new Map<string, Waiting[]>();
  #worker: Worker | undefined;
  #isWorking = false;

  async check(namespace: string, comparison: Comparison): Promise<Verdict> {
    const digest = createHmac("sha256", this.#key)
      .update(`${comparison.hash}\n`)
      .update(comparison.password)
      .digest("base64");
    if (!this.#remembered.delete(digest)) {
      const pending = this.#pending.get(digest) ?? this.#enqueue(namespace, comparison);
      if (!pending) return "busy";
      this.#pending.set(digest, pending);
      const isRight = await pending;
      this.#pending.delete(digest);
      if (!isRight) return "wrong";
    }
    this.#remembered.add(digest);
    const [oldest] = this.#remembered;
    if (oldest && this.#remembered.size > MAX_REMEMBERED) this.#remembered.delete(oldest);
    return "right";
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  #enqueue(namespace: string, comparison: Comparison): Promise<boolean> | undefined {
    const queue = this.#queues.get(namespace) ?? [];
    if (queue.length >= MAX_WAITING) return undefined;
    this.#queues.set(namespace, queue);
    const result = new Promise<boolean>((resolve) => queue.push({ comparison, resolve }));
    if (!this.#isWorking) void this.#work();
    return result;
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    // The thread starts only once it is needed. dist/ has its code beside this file's. It needs none of Node's options.
    this.#worker ??= new Worker(new URL("hash-thread.js", import.meta.url), { execArgv: [] });
    // A namespace that is set again goes to the end of the map, where this loop still finds it.
    for (const [namespace, queue] of this.#queues) {
      const next = queue.shift();
      if (next) {
        this.#worker.postMessage(next.comparison, []);
        const [isRight] = (await once(this.#worker, "message")) as [boolean];
        next.resolve(isRight);
      }
      this.#queues.delete(namespace);
      if (queue.length > 0) this.#queues.set(namespace, queue);
    }
    this.#isWorking = false;
  }
}
