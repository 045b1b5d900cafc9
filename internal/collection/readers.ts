/** One key of a derived collection, with what its last run read. */
export class Reader {
  readonly #reads: [Readers, string][] = [];

  constructor(
    readonly key: string,
    /** The dirty keys of the reader's own collection. */
    readonly dirty: Set<string>,
  ) {}

  record(readers: Readers, key: string): void {
    if (readers.add(key, this)) this.#reads.push([readers, key]);
  }

  forget(): void {
    for (const [readers, key] of this.#reads) readers.remove(key, this);
  }
}

/** Who has read each key of a collection or an index, whether or not anything was there. */
export class Readers {
  readonly #byKey = new Map<string, Set<Reader>>();

  /** Returns false if the reader was there already. */
  add(key: string, reader: Reader): boolean {
    const readers = this.#byKey.get(key) ?? new Set();
    if (readers.has(reader)) return false;
    this.#byKey.set(key, readers.add(reader));
    return true;
  }

  remove(key: string, reader: Reader): void {
    const readers = this.#byKey.get(key);
    readers?.delete(reader);
    if (readers?.size === 0) this.#byKey.delete(key);
  }

  wake(key: string): void {
    for (const reader of this.#byKey.get(key) ?? []) reader.dirty.add(reader.key);
  }
}
