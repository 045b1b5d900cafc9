// Writes to the inputs, waiting for a batch. Each namespace has its own queue, so one that keeps the graph busy delays mostly itself.

/** How many bytes of objects one namespace brings to a batch. A larger backlog goes in quarters, so it cannot grow without end. */
const SHARE_BYTES = 256 * 1024;

/** A namespace is costly if its last batch took twice as long as that of another one that is waiting, and this much more. */
const COSTLY_MS = 50;

interface Write {
  readonly bytes: number;
  readonly apply: () => void;
}

export class FairQueue {
  readonly #waiting = new Map<string, Write[]>();
  /** Each namespace's share of its last batch, in milliseconds. */
  readonly #used = new Map<string, number>();
  #inBatch: string[] = [];
  #hasDeferred = false;

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  /** A namespace's writes are applied in the order in which they were added. */
  add(namespace: string, bytes: number, apply: () => void): void {
    const writes = this.#waiting.get(namespace) ?? [];
    writes.push({ bytes, apply });
    this.#waiting.set(namespace, writes);
  }

  /** Applies the writes of the next batch. Costly namespaces let the others have one to themselves, but never two in a row. */
  applyShares(): void {
    const all = [...this.#waiting.keys()];
    const usedBy = (namespace: string): number => this.#used.get(namespace) ?? 0;
    const least = all.reduce((min, namespace) => Math.min(min, usedBy(namespace)), Infinity);
    this.#inBatch = this.#hasDeferred ? all : all.filter((namespace) => usedBy(namespace) <= 2 * least + COSTLY_MS);
    this.#hasDeferred = this.#inBatch.length < all.length;

    for (const namespace of this.#inBatch) {
      const writes = this.#waiting.get(namespace) ?? [];
      let room = Math.max(SHARE_BYTES, writes.reduce((sum, { bytes }) => sum + bytes, 0) / 4);
      const last = writes.findIndex(({ bytes }) => (room -= bytes) <= 0);
      for (const { apply } of writes.splice(0, last < 0 ? writes.length : last + 1)) apply();
      if (writes.length === 0) this.#waiting.delete(namespace);
    }
  }

  applyAll(): void {
    for (const writes of this.#waiting.values()) for (const { apply } of writes) apply();
    this.#waiting.clear();
  }

  /** Splits a batch's time between its namespaces. It is remembered for as long as it could decide who goes first. */
  charge(milliseconds: number): void {
    for (const namespace of this.#used.keys()) if (!this.#waiting.has(namespace)) this.#used.delete(namespace);
    const charged = this.isEmpty ? [] : this.#inBatch;
    for (const namespace of charged) this.#used.set(namespace, milliseconds / charged.length);
    this.#inBatch = [];
  }
}
