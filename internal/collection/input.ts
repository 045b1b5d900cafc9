import { Store } from "./collection.ts";

/** A collection that is written from outside the graph. A write is not seen, even by `get`, until the next batch. */
export class Input<T> extends Store<T> {
  readonly #pending = new Map<string, T | undefined>();

  /** Undefined deletes the key. */
  set(key: string, value: T | undefined): void {
    this.#pending.set(key, value);
    this.graph.schedule();
  }

  settle(): void {
    for (const [key, value] of this.#pending) this.write(key, value);
    this.#pending.clear();
  }
}
