// A cache with a limit on its memory, for results that are keyed by text and so cannot be kept in a WeakMap. For
// example, the translator uses it for what it has worked out about users' regular expressions.

/**
 * Remembers the results of a pure function of a string, up to a total size.
 *
 * Entries are kept in two generations, each of up to half the capacity. When the young generation is full, it becomes
 * the old one, and the previous old one is dropped. Using an old entry copies it to the young generation.
 */
export class BoundedCache<T extends object | string> {
  #young = new Map<string, T>();
  #old = new Map<string, T>();
  #youngSize = 0;
  readonly #capacity: number;
  readonly #sizeOf: (key: string, value: T) => number;

  /** `sizeOf` estimates the size of one entry, in the same unit as `capacity`. */
  constructor(capacity: number, sizeOf: (key: string, value: T) => number) {
    this.#capacity = capacity;
    this.#sizeOf = sizeOf;
  }

  /** Returns the remembered result for the key, and calls `compute` only if there is none. */
  get(key: string, compute: (key: string) => T): T {
    const known = this.#young.get(key);
    if (known !== undefined) return known;

    const value = this.#old.get(key) ?? compute(key);
    const size = this.#sizeOf(key, value);
    if (this.#youngSize + size > this.#capacity / 2) {
      this.#old = this.#young;
      this.#young = new Map();
      this.#youngSize = 0;
    }
    this.#young.set(key, value);
    this.#youngSize += size;
    return value;
  }
}
