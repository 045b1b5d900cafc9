import type { Collection } from "./collection.ts";
import { Readers } from "./readers.ts";

/** Groups a collection by another key. A change wakes those who looked up the group that it left or joined. */
export class Index<T> {
  readonly readers = new Readers();
  readonly #groups = new Map<string, Map<string, T>>();

  constructor(
    readonly source: Collection<T>,
    groupOf: (value: T) => string,
  ) {
    source.follow(({ key, previous, value }) => {
      if (previous !== undefined) this.#leave(groupOf(previous), key);
      if (value !== undefined) this.#join(groupOf(value), key, value);
    });
  }

  /** The members in order of their keys, so that no result depends on the order in which objects arrived. */
  lookup(group: string): T[] {
    const members = this.#groups.get(group);
    return members ? [...members.keys()].sort().map((key) => members.get(key) as T) : [];
  }

  count(group: string): number {
    return this.#groups.get(group)?.size ?? 0;
  }

  #join(group: string, key: string, value: T): void {
    this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, T>()).set(key, value));
    this.readers.wake(group);
  }

  #leave(group: string, key: string): void {
    const members = this.#groups.get(group);
    members?.delete(key);
    if (members?.size === 0) this.#groups.delete(group);
    this.readers.wake(group);
  }
}
