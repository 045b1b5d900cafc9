// A work queue for writes to the API server, like client-go's rate-limited one, but fair between namespaces. The caller
// adds an object whenever it may need a write, and the queue calls back until that write succeeds. Status, Events and
// the proxies' generated objects are all written through one.
import { sumBy } from "es-toolkit";
import { keyOf, type NamespacedName } from "../object/ref.ts";
import { hasStatus, retryAfterMs } from "./api-error.ts";
import { type BackoffLimits, backoffMs } from "./backoff.ts";

/** The callbacks and limits of a queue. The callbacks get the `key` and `object` that were passed to `add`. */
export interface WriteQueueOptions {
  /** Brings one object up to date. It works out what to write when it is called, so a retry is never out of date. */
  readonly write: (key: string, object: NamespacedName) => Promise<void>;
  /** Called for each failure. The write is retried regardless. */
  readonly onError: (key: string, error: unknown, object: NamespacedName) => void;
  /** How many writes one namespace may have under way. All together may have twice as many. */
  readonly concurrency?: number;
  /** How long an empty queue waits before it starts on new work. */
  readonly startDelayMs?: number;
  /** Whether the event loop has more urgent work. While it has, each namespace has only one write under way. */
  readonly isBusy?: () => boolean;
}

const BACKOFF: BackoffLimits = { firstMs: 100, maxMs: 30_000 };

/** A write that has yet to succeed. */
interface Job {
  readonly key: string;
  readonly object: NamespacedName;
  /** How many attempts in a row have failed. */
  failures: number;
  /** Whether it was added again since its last write began, so that another write must follow. */
  dirty: boolean;
  /** Ends the backoff early. Set while the job backs off, unless the server asked for the pause. */
  skipWait?: () => void;
  retryTimer?: NodeJS.Timeout;
}

/** The jobs of one namespace. Cluster-scoped objects share the namespace "". */
interface Namespace {
  readonly name: string;
  readonly jobs: Map<string, Job>;
  /** The jobs that wait only for a free slot, oldest first. */
  readonly ready: Set<Job>;
  running: number;
  /** Whether its last write failed. The others are then likely to fail too, and go one at a time. */
  isFailing: boolean;
  /** Set during a pause that the server asked for. */
  pause?: NodeJS.Timeout;
}

/**
 * Runs a write for each added key until it succeeds. Repeats collapse, and no key runs twice at once.
 *
 * The keys of a namespace run in order, and namespaces take turns. None can hold more than half of the slots, so
 * however many or slow its writes are, another's starts at once.
 */
export class WriteQueue {
  readonly #options: Required<WriteQueueOptions>;
  /** The namespaces that have a job. */
  readonly #namespaces = new Map<string, Namespace>();
  /** The namespaces that may have a job to start, in the order of their turns. */
  readonly #turns = new Set<Namespace>();
  /** Set while a call of `#fillSlots` is scheduled. */
  #cancelFill: (() => void) | undefined;
  #running = 0;
  #stopped = false;

  constructor({ write, onError, concurrency = 8, startDelayMs = 0, isBusy = (): boolean => false }: WriteQueueOptions) {
    this.#options = { write, onError, concurrency, startDelayMs, isBusy };
  }

  /** How many keys are queued, running or waiting for a retry. */
  get size(): number {
    return sumBy([...this.#namespaces.values()], ({ jobs }) => jobs.size);
  }

  /** Asks for a write for `object`. Give a `key` if one object can have several writes that must not collapse. */
  add(object: NamespacedName, key = keyOf(object)): void {
    if (this.#stopped) return;
    const { startDelayMs } = this.#options;
    if (startDelayMs > 0 && this.#namespaces.size === 0) {
      const timer = setTimeout(() => this.#fillSlots(), startDelayMs);
      this.#cancelFill = () => clearTimeout(timer);
    }
    const namespace = this.#getOrAddNamespace(object.namespace);
    const job = namespace.jobs.get(key);
    if (!job) return this.#enqueue(namespace, { key, object, failures: 0, dirty: true });
    job.dirty = true;
    job.skipWait?.();
  }

  /** Drops all work. Writes under way are left to end, and their results are ignored. */
  stop(): void {
    this.#stopped = true;
    for (const { jobs, pause } of this.#namespaces.values()) {
      clearTimeout(pause);
      for (const job of jobs.values()) clearTimeout(job.retryTimer);
    }
    this.#cancelFill?.();
    this.#namespaces.clear();
    this.#turns.clear();
  }

  #getOrAddNamespace(name: string): Namespace {
    let namespace = this.#namespaces.get(name);
    if (!namespace) {
      namespace = { name, jobs: new Map(), ready: new Set(), running: 0, isFailing: false };
      this.#namespaces.set(name, namespace);
    }
    return namespace;
  }

  #enqueue(namespace: Namespace, job: Job): void {
    clearTimeout(job.retryTimer);
    job.skipWait = undefined;
    namespace.jobs.set(job.key, job);
    namespace.ready.add(job);
    this.#fillSoon(namespace);
  }

  /**
   * Schedules `#fillSlots` for the next turn of the event loop. That lets the caller finish its batch first, and keeps
   * a long queue of jobs that turn out to write nothing from blocking the thread.
   */
  #fillSoon(namespace: Namespace): void {
    if (namespace.ready.size > 0) this.#turns.add(namespace);
    if (this.#turns.size === 0 || this.#cancelFill) return;
    const immediate = setImmediate(() => this.#fillSlots());
    this.#cancelFill = () => clearImmediate(immediate);
  }

  /** Starts one job for each namespace in turn, until the slots are full or no namespace may start another. */
  #fillSlots(): void {
    this.#cancelFill = undefined;
    const { concurrency, isBusy } = this.#options;
    // A namespace that is put back comes last, and this loop reaches it again.
    for (const namespace of this.#turns) {
      if (this.#running >= 2 * concurrency) return;
      this.#turns.delete(namespace);
      const [job] = namespace.ready;
      if (!job || namespace.pause) continue;
      const slots = namespace.isFailing || isBusy() ? 1 : concurrency;
      if (namespace.running >= slots) continue;
      namespace.ready.delete(job);
      this.#turns.add(namespace);
      void this.#run(namespace, job);
    }
  }

  async #run(namespace: Namespace, job: Job): Promise<void> {
    this.#running++;
    namespace.running++;
    job.dirty = false;
    try {
      await this.#options.write(job.key, job.object);
      if (!this.#stopped) this.#onSuccess(namespace, job);
    } catch (error) {
      if (!this.#stopped) this.#onFailure(namespace, job, error);
    } finally {
      this.#running--;
      namespace.running--;
      if (!this.#stopped) this.#fillSoon(namespace);
    }
  }

  #onSuccess(namespace: Namespace, job: Job): void {
    job.failures = 0;
    namespace.isFailing = false;
    if (job.dirty) return this.#enqueue(namespace, job);
    namespace.jobs.delete(job.key);
    if (namespace.jobs.size === 0) this.#namespaces.delete(namespace.name);
  }

  #onFailure(namespace: Namespace, job: Job, error: unknown): void {
    // These two codes say only that this one object has changed or gone.
    namespace.isFailing = !hasStatus(error, 404, 409);
    job.failures++;
    const retry = (): void => this.#enqueue(namespace, job);
    job.retryTimer = setTimeout(retry, backoffMs(BACKOFF, job.failures, error));
    if (retryAfterMs(error) > 0) {
      this.#pause(namespace, retryAfterMs(error));
    } else {
      // A change to the object may be just what its write lacked, as after a conflict, so `add` retries at once.
      job.skipWait = retry;
    }
    if (job.dirty) job.skipWait?.();
    this.#options.onError(job.key, error, job.object);
  }

  /**
   * Starts no write in a namespace for the time that the server asked for. The server limits Postern as a whole, so a
   * busy namespace that went on would use up what the others need.
   */
  #pause(namespace: Namespace, ms: number): void {
    namespace.pause ??= setTimeout(() => {
      namespace.pause = undefined;
      this.#fillSoon(namespace);
    }, ms);
  }
}
