// The dependency records of `derive`, which computes a collection key by key and reruns a key when something that it
// read changes. A `Reader` lists what one derived key has read, and each collection or index has a `Readers` that lists
// who has read each of its keys. A change finds the keys to recompute through `Readers`, and a rerun clears its old
// records through its `Reader`. There are several records for every object, so both are laid out to save memory.

/** One key of a derived collection, with what its last run read. */
export class Reader {
  /** Pairs of a `Readers` and the key that was read there, in one flat array: [readers, key, readers, key, ...]. */
  #reads: (Readers | string)[] = [];

  constructor(
    readonly key: string,
    /** The set of keys that the reader's own collection must recompute. A change adds `key` to it. */
    readonly dirty: Set<string>,
  ) {}

  get hasRead(): boolean {
    return this.#reads.length > 0;
  }

  /** Notes that this run has read `key` from the collection or index that owns `readers`. */
  record(readers: Readers, key: string): void {
    const sharedKey = readers.add(key, this);
    if (sharedKey !== undefined) this.#reads.push(readers, sharedKey);
  }

  /** Frees the spare capacity that the array got as it grew. Call it when the run is over. */
  shrink(): this {
    this.#reads = this.#reads.slice();
    return this;
  }

  /** Removes all of this run's records, so that no change wakes it any more. */
  forget(): void {
    const reads = this.#reads;
    for (let at = 0; at < reads.length; at += 2) (reads[at] as Readers).remove(reads[at + 1] as string, this);
  }
}

/** The readers of one key, once there are several. They all share its copy of the key's string. */
class ReaderSet extends Set<Reader> {
  constructor(
    readonly key: string,
    readers: readonly Reader[],
  ) {
    super(readers);
  }
}

/**
 * The derived keys that have read each key of a collection, or group of an index, whether or not anything was there.
 */
export class Readers {
  /** Most keys have one reader, which is stored bare, since a set would be several times its size. */
  readonly #byKey = new Map<string, Reader | ReaderSet>();

  /**
   * Records a read. Returns the copy of the key that its readers share, or undefined if the read was already recorded.
   */
  add(key: string, reader: Reader): string | undefined {
    const known = this.#byKey.get(key);
    if (known === reader || (known instanceof ReaderSet && known.has(reader))) return undefined;
    if (known instanceof ReaderSet) return known.add(reader).key;
    this.#byKey.set(key, known ? new ReaderSet(key, [known, reader]) : reader);
    return key;
  }

  remove(key: string, reader: Reader): void {
    const known = this.#byKey.get(key);
    if (known instanceof ReaderSet) {
      known.delete(reader);
      if (known.size === 0) this.#byKey.delete(key);
    } else if (known === reader) {
      this.#byKey.delete(key);
    }
  }

  /** Marks every reader of `key` as dirty, so that it runs again when the pass reaches its collection. */
  wake(key: string): void {
    const known = this.#byKey.get(key);
    if (!known) return;
    const readers = known instanceof ReaderSet ? known : [known];
    for (const reader of readers) reader.dirty.add(reader.key);
  }
}
