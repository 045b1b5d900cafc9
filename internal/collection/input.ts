// Inputs are where data enters the incremental engine (see collection.ts). Watches, files and proxy reports are written
// to them, and all other collections are computed from them.
import { Store } from "./collection.ts";
import { workOn } from "./current-work.ts";

/** A collection that is written from outside the graph. A write is not seen, even by `get`, until the next batch. */
export class Input<T> extends Store<T> {
  /** The writes that wait for the next pass. Only the last write of a key counts. */
  #pending = new Map<string, T | undefined>();
  /** The writes that the pass under way has yet to apply. A write made during a pass goes to `#pending`, not here. */
  #taken: Map<string, T | undefined> | undefined;

  /** Sets a key in the next batch, or deletes it if `value` is undefined. */
  set(key: string, value: T | undefined): void {
    this.#pending.set(key, value);
    this.graph.schedule();
  }

  /** Called by the graph at the start of a pass over all collections. Takes the writes made so far. */
  begin(): void {
    if (this.#pending.size === 0) return;
    this.#taken = this.#pending;
    this.#pending = new Map();
  }

  /** Applies the taken writes. Returns false if the time slice ended first, and the graph then calls it again. */
  settle(isLate: () => boolean): boolean {
    for (const [key, value] of this.#taken ?? []) {
      this.#taken?.delete(key);
      // `workOn` tells the watchdog which key is being written.
      workOn(this.name, this.name, key, () => this.write(key, value));
      if (isLate()) return false;
    }
    this.#taken = undefined;
    return true;
  }
}
