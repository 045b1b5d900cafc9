import { hasStatus, retryAfterMs } from "./api-error.ts";
import { type BackoffLimits, backoffMs } from "./backoff.ts";

export interface WriteQueueOptions {
  /** Brings one object up to date. It works out what to write when it is called, so a retry is never out of date. */
  readonly write: (key: string) => Promise<void>;
  /** Hears of each failure. The write is retried regardless. */
  readonly onError: (key: string, error: unknown) => void;
  /** How many writes one namespace may have under way. All together may have twice as many. */
  readonly concurrency?: number;
  /** How long an empty queue waits before it starts on new work. */
  readonly leadMs?: number;
}

const BACKOFF: BackoffLimits = { firstMs: 100, maxMs: 30_000 };

/** A key with a write still to succeed. */
interface Job {
  failures: number;
  /** Added since its last write began, so that write is not enough. */
  dirty: boolean;
  /** Set while it backs off, unless the server asked for the pause. */
  skipWait?: () => void;
  timer?: NodeJS.Timeout;
}

/** The jobs of one namespace. */
interface Namespace {
  readonly name: string;
  readonly jobs: Map<string, Job>;
  /** Those that wait only for a free slot, oldest first. */
  readonly ready: Map<string, Job>;
  running: number;
  /** Its last write failed, so the others are likely to, and go one at a time. */
  isFailing: boolean;
  /** Set during a pause that the server asked for. */
  pause?: NodeJS.Timeout;
}

/**
 * Runs a write for each added key until it succeeds. Repeats collapse, and no key runs twice at once.
 *
 * A key is "namespace/name", or a name alone. The keys of a namespace run in order, and namespaces take turns. None can
 * hold more than half of the slots, so however many or slow its writes are, another's starts at once.
 */
export class WriteQueue {
  readonly #options: Required<WriteQueueOptions>;
  /** Those that have a job. */
  readonly #namespaces = new Map<string, Namespace>();
  /** Those that may have a job to start, in the order of their turns. */
  readonly #turns = new Set<Namespace>();
  /** Set while a turn to fill the slots is due. */
  #cancelFill: (() => void) | undefined;
  #running = 0;
  #stopped = false;

  constructor({ write, onError, concurrency = 8, leadMs = 0 }: WriteQueueOptions) {
    this.#options = { write, onError, concurrency, leadMs };
  }

  /** The keys that are queued, running or waiting for a retry. */
  get size(): number {
    return [...this.#namespaces.values()].reduce((sum, { jobs }) => sum + jobs.size, 0);
  }

  add(key: string): void {
    if (this.#stopped) return;
    const { leadMs } = this.#options;
    if (leadMs > 0 && this.#namespaces.size === 0) {
      const timer = setTimeout(() => this.#fillSlots(), leadMs);
      this.#cancelFill = () => clearTimeout(timer);
    }
    const namespace = this.#namespaceOf(key);
    const job = namespace.jobs.get(key);
    if (!job) return this.#enqueue(namespace, key, { failures: 0, dirty: true });
    job.dirty = true;
    job.skipWait?.();
  }

  /** Drops all work. Writes under way are left to end, and their results are ignored. */
  stop(): void {
    this.#stopped = true;
    for (const { jobs, pause } of this.#namespaces.values()) {
      clearTimeout(pause);
      for (const job of jobs.values()) clearTimeout(job.timer);
    }
    this.#cancelFill?.();
    this.#namespaces.clear();
    this.#turns.clear();
  }

  #namespaceOf(key: string): Namespace {
    const name = key.slice(0, Math.max(key.indexOf("/"), 0));
    let namespace = this.#namespaces.get(name);
    if (!namespace) {
      namespace = { name, jobs: new Map(), ready: new Map(), running: 0, isFailing: false };
      this.#namespaces.set(name, namespace);
    }
    return namespace;
  }

  #enqueue(namespace: Namespace, key: string, job: Job): void {
    clearTimeout(job.timer);
    job.skipWait = undefined;
    namespace.jobs.set(key, job);
    namespace.ready.set(key, job);
    this.#fillSoon(namespace);
  }

  /** In a turn of its own: the caller finishes its batch first, and a long queue with nothing to write starves nobody. */
  #fillSoon(namespace: Namespace): void {
    if (namespace.ready.size > 0) this.#turns.add(namespace);
    if (this.#turns.size === 0 || this.#cancelFill) return;
    const turn = setImmediate(() => this.#fillSlots());
    this.#cancelFill = () => clearImmediate(turn);
  }

  #fillSlots(): void {
    this.#cancelFill = undefined;
    const { concurrency } = this.#options;
    // A namespace that is put back comes last, and this loop reaches it again.
    for (const namespace of this.#turns) {
      if (this.#running >= 2 * concurrency) return;
      this.#turns.delete(namespace);
      const [next] = namespace.ready;
      if (!next || namespace.pause || namespace.running >= (namespace.isFailing ? 1 : concurrency)) continue;
      const [key, job] = next;
      namespace.ready.delete(key);
      this.#turns.add(namespace);
      void this.#run(namespace, key, job);
    }
  }

  async #run(namespace: Namespace, key: string, job: Job): Promise<void> {
    this.#running++;
    namespace.running++;
    job.dirty = false;
    try {
      await this.#options.write(key);
      if (!this.#stopped) this.#succeeded(namespace, key, job);
    } catch (error) {
      if (!this.#stopped) this.#failed(namespace, key, job, error);
    } finally {
      this.#running--;
      namespace.running--;
      if (!this.#stopped) this.#fillSoon(namespace);
    }
  }

  #succeeded(namespace: Namespace, key: string, job: Job): void {
    job.failures = 0;
    namespace.isFailing = false;
    if (job.dirty) return this.#enqueue(namespace, key, job);
    namespace.jobs.delete(key);
    if (namespace.jobs.size === 0) this.#namespaces.delete(namespace.name);
  }

  #failed(namespace: Namespace, key: string, job: Job, error: unknown): void {
    // These two say only that this object has changed or gone.
    namespace.isFailing = !hasStatus(error, 404, 409);
    const retry = (): void => this.#enqueue(namespace, key, job);
    job.timer = setTimeout(retry, backoffMs(BACKOFF, ++job.failures, error));
    if (retryAfterMs(error) > 0) this.#pause(namespace, retryAfterMs(error));
    // News about a key may be just what its write lacked, as after a conflict.
    else job.skipWait = retry;
    if (job.dirty) job.skipWait?.();
    this.#options.onError(key, error);
  }

  /** The server limits Postern as a whole. If a busy namespace went on, it would use up what the others need. */
  #pause(namespace: Namespace, ms: number): void {
    namespace.pause ??= setTimeout(() => {
      namespace.pause = undefined;
      this.#fillSoon(namespace);
    }, ms);
  }
}
