// The scheduler of the incremental engine (see collection.ts). The graph gathers writes to its inputs into a batch, and
// brings every collection up to date in one pass over them, in the order in which they were made. Only then does the
// batch become visible, in all collections at once, so no subscriber sees a state that is partly old and partly new.
import { firstValueFrom, Subject } from "rxjs";
import { FairQueue } from "./fair-queue.ts";
import { ReadTable } from "./readers.ts";

/** A collection, as the graph sees it. */
export interface Stage {
  readonly name: string;
  /** How many times its function has run, which is the measure of a change's cost. */
  readonly runs: number;
  /** Called on all stages at the start of a pass. An input takes the writes that belong to that pass. */
  begin?(): void;
  /**
   * Brings the stage up to date. Returns false if it stopped early because `isLate` said that the time slice is over,
   * and is then called again to do the rest.
   */
  settle(isLate: () => boolean): boolean;
  /** Makes the batch visible outside the graph. Returns a function that tells the subscribers, if anything changed. */
  commit(): (() => void) | undefined;
}

/** An exception that a stage's function threw for one key. The other keys are unaffected. */
export interface Failure {
  readonly stage: string;
  readonly key: string;
  readonly error: unknown;
}

/** One run through all the stages. A batch has one pass, or two if other namespaces' writes join it late. */
interface Pass {
  /** The rank of the stage that the pass has reached. */
  rank: number;
  /** When the batch began, by `performance.now()`. */
  readonly began: number;
  /**
   * A first pass is "uninterrupted" until it yields to the event loop, and "interrupted" from then on. Only then can
   * other namespaces' writes have arrived. They get a "second" pass, which no further writes may join.
   */
  phase: "uninterrupted" | "interrupted" | "second";
}

/** A batch yields to the event loop this often, so that health probes, Lease renewals and xDS streams go on. */
const SLICE_MS = 25;

/**
 * Spaces out the batches while changes never let up, since every batch makes every proxy rebuild its routes.
 *
 * Each batch adds `factor` times its duration to a pause that is due before the next one. A quiet graph builds up a
 * credit of at most `creditMs` against that, and no pause is longer than `maxMs`. So after a quiet spell, the first
 * 30 ms of work run without a pause, and from then on batches of 2 ms are about 100 ms apart.
 */
const PACING = { factor: 50, creditMs: 1500, maxMs: 200 };

/** Owns a set of collections and runs their batches. Each may read only earlier ones, so one pass settles them all. */
export class Graph {
  readonly stages: Stage[] = [];
  /** Records what each derived key has read. */
  readonly reads = new ReadTable();
  /** Emits each exception that a derivation throws. */
  readonly failures = new Subject<Failure>();
  /** Emits after each batch, with the seconds that it took. */
  readonly batches = new Subject<number>();

  readonly #queue = new FairQueue();
  #started = false;
  /** Cancels the scheduled call of `#run`. It is undefined while none is scheduled. */
  #cancel: (() => void) | undefined;
  /** The earliest time for the next batch. See `PACING`. */
  #notBefore = -Infinity;
  /** Whether there are writes that the pass under way has not taken, so that another batch must follow. */
  #due = false;
  #pass: Pass | undefined;

  constructor(private readonly sliceMs = SLICE_MS) {}

  /** Whether a batch has yielded to the event loop, and has more to do. */
  get isBusy(): boolean {
    return this.#pass !== undefined;
  }

  /** Called by each collection as it is made. Returns the stage's rank: its place in the order. */
  add(stage: Stage): number {
    return this.stages.push(stage) - 1;
  }

  /** Runs the first batch, and resolves after it. From then on, one runs whenever an input is written. */
  async start(): Promise<void> {
    this.#started = true;
    this.schedule();
    await firstValueFrom(this.batches);
  }

  /** Asks for a batch. An idle graph starts one in the next turn of the event loop, with all writes until then. */
  schedule(): void {
    this.#due = true;
    this.#runSoon();
  }

  /**
   * Calls `write`, which sets some inputs, when it is the namespace's turn (see fair-queue.ts), or at once if the graph
   * has not started. `bytes` is the size of the object, and stands for the cost of the change.
   */
  enqueue(namespace: string, bytes: number, write: () => void): void {
    if (!this.#started) return write();
    this.#queue.add(namespace, bytes, write);
    this.schedule();
  }

  /** Makes all the writes that wait for their turn, so that what is written next does not overtake them. */
  dequeueAll(): void {
    this.#queue.applyAll();
  }

  /** Brings all collections up to date with everything written so far, synchronously. It works without `start`. */
  flush(): void {
    this.dequeueAll();
    // A batch that is under way has taken only the earlier writes.
    if (this.#pass) this.#run(Infinity);
    this.#run(Infinity);
  }

  #runSoon(): void {
    if (!this.#started || this.#cancel) return;
    const run = (): void => this.#run(performance.now() + this.sliceMs);
    const pauseMs = this.#pass ? 0 : this.#notBefore - performance.now();
    if (pauseMs > 0) {
      const timer = setTimeout(run, pauseMs);
      this.#cancel = () => clearTimeout(timer);
    } else {
      const immediate = setImmediate(run);
      this.#cancel = () => clearImmediate(immediate);
    }
  }

  /** Begins or continues a batch, and works on it until it is complete or the deadline has passed. */
  #run(deadline: number): void {
    this.#pass ??= this.#begin();
    const pass = this.#pass;
    // This comes after `#begin`, because the queued writes that it applies schedule a run themselves.
    this.#cancel?.();
    this.#cancel = undefined;
    const isLate = (): boolean => performance.now() > deadline;
    // Stops after the last stage, or at one that ran out of time.
    while (this.stages[pass.rank]?.settle(isLate)) pass.rank++;
    if (pass.rank < this.stages.length) {
      if (pass.phase === "uninterrupted") pass.phase = "interrupted";
      return this.#runSoon();
    }
    // Other namespaces' writes that arrived during a long pass join this batch, in a second pass. If they were left for
    // the next batch, they would also have to wait for the proxies to load this one.
    if (pass.phase === "interrupted" && this.#queue.applyLatecomers()) {
      this.#pass = { ...this.#takeWrites(), began: pass.began, phase: "second" };
      return this.#run(deadline);
    }
    this.#finishBatch(pass);
  }

  #finishBatch(pass: Pass): void {
    this.#pass = undefined;
    const now = performance.now();
    const pauseEnd = Math.max(this.#notBefore, now - PACING.creditMs) + PACING.factor * (now - pass.began);
    this.#notBefore = Math.min(pauseEnd, now + PACING.maxMs);
    this.#queue.charge(now - pass.began);
    if (this.#due) this.#runSoon();
    // All stages commit before any subscriber is told, so a subscriber may read any collection.
    const notifiers = this.stages.map((stage) => stage.commit());
    for (const notify of notifiers) notify?.();
    this.batches.next((performance.now() - pass.began) / 1000);
  }

  #begin(): Pass {
    this.#queue.applyShares();
    return this.#takeWrites();
  }

  /** Has the inputs take what was written to them, and returns a new pass. */
  #takeWrites(): Pass {
    this.#due = !this.#queue.isEmpty;
    for (const stage of this.stages) stage.begin?.();
    return { rank: 0, began: performance.now(), phase: "uninterrupted" };
  }
}
