import { firstValueFrom, Subject } from "rxjs";
import { FairQueue } from "./fair-queue.ts";

/** One step of the graph. */
export interface Stage {
  readonly name: string;
  /** How many times its function has run, which is the measure of a change's cost. */
  readonly runs: number;
  /** Fixes what the batch is made of. */
  begin?(): void;
  /** Brings its dirty keys up to date. Returns false if it stopped early, because `isLate` said so. */
  settle(isLate: () => boolean): boolean;
  /** Lets those outside the graph see this batch, and returns the function that tells its subscribers. */
  commit(): (() => void) | undefined;
}

/** A function threw for one key. The other keys are unaffected. */
export interface Failure {
  readonly stage: string;
  readonly key: string;
  readonly error: unknown;
}

/** A batch gives way to the event loop this often, so that probes, the Lease and the proxies' streams go on. */
const SLICE_MS = 25;

/**
 * Changes that never let up are gathered for longer, since every batch has every proxy rebuild its routes. A batch
 * earns a pause of `factor` times its length. The first `creditMs` of those is not taken, and none passes `maxMs`.
 */
const PACING = { factor: 50, creditMs: 1500, maxMs: 200 };

/**
 * Runs collections in the order in which they were made. Each may read only earlier ones, so one pass settles them
 * all, and no collection shows a change to those outside until that pass is over.
 */
export class Graph {
  readonly stages: Stage[] = [];
  readonly failures = new Subject<Failure>();
  /** Emits after each batch, with the seconds that it took. */
  readonly batches = new Subject<number>();

  readonly #queue = new FairQueue();
  #started = false;
  #cancel: (() => void) | undefined;
  #notBefore = -Infinity;
  /** Whether an input was written since the last batch began. */
  #due = false;
  #pass: { rank: number; readonly began: number } | undefined;

  constructor(private readonly sliceMs = SLICE_MS) {}

  /** Returns the stage's rank: its place in the order. */
  add(stage: Stage): number {
    return this.stages.push(stage) - 1;
  }

  /** Resolves after the first batch. From then on, one runs whenever an input is written. */
  async start(): Promise<void> {
    this.#started = true;
    this.schedule();
    await firstValueFrom(this.batches);
  }

  /** An idle graph starts a batch at once, with whatever arrived in one turn of the event loop. */
  schedule(): void {
    this.#due = true;
    this.#runSoon();
  }

  /** Has `write` called when it is the namespace's turn. `bytes` is the size of the object. */
  enqueue(namespace: string, bytes: number, write: () => void): void {
    if (!this.#started) return write();
    this.#queue.add(namespace, bytes, write);
    this.schedule();
  }

  /** Makes all the writes that wait for their turn, so that what is written next does not overtake them. */
  dequeueAll(): void {
    this.#queue.applyAll();
  }

  /** Takes in all that has been written, without a pause. */
  flush(): void {
    this.dequeueAll();
    if (this.#pass) this.#run(Infinity);
    this.#run(Infinity);
  }

  #runSoon(): void {
    if (!this.#started || this.#cancel) return;
    const run = (): void => this.#run(performance.now() + this.sliceMs);
    const pauseMs = this.#pass ? 0 : this.#notBefore - performance.now();
    if (pauseMs > 0) this.#cancel = clearTimeout.bind(undefined, setTimeout(run, pauseMs));
    else this.#cancel = clearImmediate.bind(undefined, setImmediate(run));
  }

  #run(deadline: number): void {
    const pass = (this.#pass ??= this.#begin());
    // Only now, since the writes that begin a batch ask for one.
    this.#cancel?.();
    this.#cancel = undefined;
    const isLate = (): boolean => performance.now() > deadline;
    while (this.stages[pass.rank]?.settle(isLate)) pass.rank++;
    if (pass.rank < this.stages.length) return this.#runSoon();

    this.#pass = undefined;
    const now = performance.now();
    const earned = Math.max(this.#notBefore, now - PACING.creditMs) + PACING.factor * (now - pass.began);
    this.#notBefore = Math.min(earned, now + PACING.maxMs);
    this.#queue.charge(now - pass.began);
    if (this.#due) this.#runSoon();
    for (const publish of this.stages.map((stage) => stage.commit())) publish?.();
    this.batches.next((performance.now() - pass.began) / 1000);
  }

  #begin(): { rank: number; began: number } {
    this.#queue.applyShares();
    this.#due = !this.#queue.isEmpty;
    for (const stage of this.stages) stage.begin?.();
    return { rank: 0, began: performance.now() };
  }
}
