// An `Index` groups the values of a collection by a second key, like an indexer in client-go. It is the only way for a
// derivation to find values whose keys it does not know: there is no scan,
// so a change reruns only the readers of its group.
//
//   const slicesByService = new Index(slices, (slice) => slice.service);
//   derive("endpoints", services, (_service, read, key) => read.lookup(slicesByService, key).flatMap(addresses));
import type { Collection } from "./collection.ts";
import { Readers } from "./readers.ts";

/** Groups the values of `source` by `groupOf`. A change to a value reruns the readers of its old and its new group. */
export class Index<T> {
  readonly readers: Readers;
  /** Most groups have one key, which is stored bare, since a `Group` would be several times its size. */
  readonly #groups = new Map<string, Group | string>();

  constructor(
    readonly source: Collection<T>,
    groupOf: (value: T) => string,
  ) {
    this.readers = new Readers(source.graph.reads);
    source.follow(({ key, previous, value }) => {
      const oldGroup = previous === undefined ? undefined : groupOf(previous);
      const newGroup = value === undefined ? undefined : groupOf(value);
      if (oldGroup !== undefined) this.readers.wake(oldGroup);
      if (oldGroup === newGroup) return;
      if (oldGroup !== undefined) this.#leave(oldGroup, key);
      if (newGroup !== undefined) this.#join(newGroup, key);
    });
  }

  /**
   * The values in a group, in the order of their keys, so that no result depends on the order in which objects arrived.
   * Unlike a collection's `get`, this shows a batch that is under way. In a derivation, use `read.lookup`.
   */
  lookup(group: string): T[] {
    const members = this.#groups.get(group);
    if (members === undefined) return [];
    const keys = members instanceof Group ? members.sorted() : [members];
    return keys.map((key) => this.source.latest(key) as T);
  }

  /** The number of values in a group. In a derivation, use `read.count`. */
  count(group: string): number {
    const members = this.#groups.get(group);
    if (members === undefined) return 0;
    return members instanceof Group ? members.size : 1;
  }

  #join(group: string, key: string): void {
    const members = this.#groups.get(group);
    if (members instanceof Group) members.add(key);
    else this.#groups.set(group, members === undefined ? key : new Group([members, key]));
    this.readers.wake(group);
  }

  #leave(group: string, key: string): void {
    const members = this.#groups.get(group);
    if (members instanceof Group) members.delete(key);
    if (!(members instanceof Group) || members.size === 0) this.#groups.delete(group);
  }
}

/**
 * The keys of one group. They stay sorted between lookups, so the sort after a small change takes linear time.
 * Deletions are collected and applied together, so that deleting many keys does not cost a search for each.
 */
class Group {
  /** The keys that were deleted but are still in `keys`, until the next sweep. */
  #deleted: Set<string> | undefined;

  constructor(private keys: string[]) {}

  get size(): number {
    return this.keys.length - (this.#deleted?.size ?? 0);
  }

  add(key: string): void {
    const isStillListed = this.#deleted?.delete(key);
    if (!isStillListed) this.keys.push(key);
  }

  delete(key: string): void {
    this.#deleted ??= new Set();
    this.#deleted.add(key);
    if (this.#deleted.size > this.size) this.#sweep();
  }

  sorted(): readonly string[] {
    this.#sweep();
    return this.keys.sort();
  }

  #sweep(): void {
    const deleted = this.#deleted;
    if (deleted) this.keys = this.keys.filter((key) => !deleted.has(key));
    this.#deleted = undefined;
  }
}
