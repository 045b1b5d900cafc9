import { Store } from "./collection.ts";
import { workOn } from "./current-work.ts";

/** A collection that is written from outside the graph. A write is not seen, even by `get`, until the next batch. */
export class Input<T> extends Store<T> {
  #pending = new Map<string, T | undefined>();
  #taken: Map<string, T | undefined> | undefined;

  /** Undefined deletes the key. */
  set(key: string, value: T | undefined): void {
    this.#pending.set(key, value);
    this.graph.schedule();
  }

  begin(): void {
    if (this.#pending.size > 0) [this.#taken, this.#pending] = [this.#pending, new Map()];
  }

  settle(isLate: () => boolean): boolean {
    for (const [key, value] of this.#taken ?? []) {
      this.#taken?.delete(key);
      workOn(this.name, this.name, key, () => this.write(key, value));
      if (isLate()) return false;
    }
    this.#taken = undefined;
    return true;
  }
}
