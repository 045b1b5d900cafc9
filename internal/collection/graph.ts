import { Subject } from "rxjs";

/** One step of the graph. */
export interface Stage {
  readonly name: string;
  /** How many times its function has run, which is the measure of a change's cost. */
  readonly runs: number;
  /** Brings its dirty keys up to date. */
  settle(): void;
  /** Tells its subscribers what changed in this batch. */
  publish(): void;
}

/** A function threw for one key. The other keys are unaffected. */
export interface Failure {
  readonly stage: string;
  readonly key: string;
  readonly error: unknown;
}

/**
 * Runs collections in the order in which they were made. Each may read only earlier ones, so one pass settles them
 * all, and nobody is told of a change until that pass is over.
 */
export class Graph {
  readonly stages: Stage[] = [];
  readonly failures = new Subject<Failure>();
  /** Emits after each batch, with the seconds that it took. */
  readonly batches = new Subject<number>();
  #started = false;
  #scheduled: NodeJS.Immediate | undefined;

  /** Returns the stage's rank: its place in the order. */
  add(stage: Stage): number {
    return this.stages.push(stage) - 1;
  }

  /** Runs the first batch, and from then on one whenever an input is written. */
  start(): void {
    this.#started = true;
    this.flush();
  }

  /** There is no debounce: a batch holds whatever arrived in one turn of the event loop, so it grows with the load. */
  schedule(): void {
    if (this.#started) this.#scheduled ??= setImmediate(() => this.flush());
  }

  flush(): void {
    clearImmediate(this.#scheduled);
    this.#scheduled = undefined;
    const began = performance.now();
    for (const stage of this.stages) stage.settle();
    for (const stage of this.stages) stage.publish();
    this.batches.next((performance.now() - began) / 1000);
  }
}
