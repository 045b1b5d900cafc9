/**
 * Remembers the results of a pure function of a string, up to a total size. There are two generations: when the young
 * one is full, the old one is dropped, except for what has been used since.
 */
export class BoundedCache<T extends object | string> {
  #young = new Map<string, T>();
  #old = new Map<string, T>();
  #youngSize = 0;
  readonly #capacity: number;
  readonly #sizeOf: (key: string, value: T) => number;

  constructor(capacity: number, sizeOf: (key: string, value: T) => number) {
    this.#capacity = capacity;
    this.#sizeOf = sizeOf;
  }

  get(key: string, compute: (key: string) => T): T {
    const known = this.#young.get(key);
    if (known !== undefined) return known;
    const value = this.#old.get(key) ?? compute(key);
    const size = this.#sizeOf(key, value);
    if (this.#youngSize + size > this.#capacity / 2)
      [this.#old, this.#young, this.#youngSize] = [this.#young, new Map(), 0];
    this.#young.set(key, value);
    this.#youngSize += size;
    return value;
  }
}
