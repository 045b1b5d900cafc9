// Decides which of the waiting changes from watches go into the graph's next batch (see graph.ts). The graph is the
// incremental engine that translates objects, a batch of changes at a time. Each namespace has its own queue and a
// limited share of a batch, so a namespace that keeps the graph busy delays mostly itself.

/** How many bytes of objects one namespace may bring to a batch. */
const SHARE_BYTES = 256 * 1024;

/**
 * A namespace with a very long queue may bring this fraction of it instead, so that the queue cannot grow without end.
 */
const SHARE_OF_BACKLOG = 1 / 16;

/**
 * A namespace is costly if its last batch took more than twice as long as that of another waiting one, plus this much.
 */
const COSTLY_MS = 50;

/** One change that waits. `apply` writes it to the graph's inputs. */
interface Write {
  readonly bytes: number;
  readonly apply: () => void;
}

/** The waiting changes, by namespace. For each batch, the graph calls `applyShares` before it and `charge` after it. */
export class FairQueue {
  readonly #waiting = new Map<string, Write[]>();
  /** Each namespace's share of the time that its last batch took. */
  readonly #lastCostMs = new Map<string, number>();
  /**
   * The namespaces that will be charged for the time of the batch under way: those that began it with writes of more
   * than zero bytes.
   */
  #inBatch: string[] = [];
  /** Whether the last batch left out a costly namespace. */
  #hasDeferred = false;

  get isEmpty(): boolean {
    return this.#waiting.size === 0;
  }

  /**
   * Queues a write. A namespace's writes are applied in the order in which they were added. `bytes` stands for the cost
   * of the write, and is 0 for one that causes no translation, such as a change of status.
   */
  add(namespace: string, bytes: number, apply: () => void): void {
    const writes = this.#waiting.get(namespace) ?? [];
    writes.push({ bytes, apply });
    this.#waiting.set(namespace, writes);
  }

  /** Applies each namespace's share for the next batch. Costly namespaces skip a batch, but never two in a row. */
  applyShares(): void {
    const waiting = [...this.#waiting.keys()];
    const leastMs = waiting.reduce((min, namespace) => Math.min(min, this.#costMs(namespace)), Infinity);
    const isCheap = (namespace: string): boolean => this.#costMs(namespace) <= 2 * leastMs + COSTLY_MS;
    const chosen = this.#hasDeferred ? waiting : waiting.filter(isCheap);
    this.#hasDeferred = chosen.length < waiting.length;
    this.#inBatch = [];
    for (const namespace of chosen) {
      const bytes = this.#applyShare(namespace);
      if (bytes > 0) this.#inBatch.push(namespace);
    }
  }

  /**
   * Applies the shares of the cheap namespaces whose writes came during the batch under way, and which had no part in
   * its cost. Returns whether there were any.
   */
  applyLatecomers(): boolean {
    const inBatch = new Set(this.#inBatch);
    const late = [...this.#waiting.keys()].filter(
      (namespace) => !inBatch.has(namespace) && this.#costMs(namespace) <= COSTLY_MS,
    );
    for (const namespace of late) this.#applyShare(namespace);
    return late.length > 0;
  }

  /** Applies every waiting write, without regard to shares. */
  applyAll(): void {
    for (const writes of this.#waiting.values()) for (const { apply } of writes) apply();
    this.#waiting.clear();
  }

  /**
   * Splits the time that a batch took between its namespaces. Costs only decide between namespaces that wait, so none
   * is recorded if no write is waiting, and the older cost of a namespace whose queue is empty is forgotten.
   */
  charge(milliseconds: number): void {
    for (const namespace of this.#lastCostMs.keys())
      if (!this.#waiting.has(namespace)) this.#lastCostMs.delete(namespace);
    const charged = this.isEmpty ? [] : this.#inBatch;
    for (const namespace of charged) this.#lastCostMs.set(namespace, milliseconds / charged.length);
    this.#inBatch = [];
  }

  #costMs(namespace: string): number {
    return this.#lastCostMs.get(namespace) ?? 0;
  }

  /** Applies a namespace's oldest writes, up to and including the one that fills its share. Returns their bytes. */
  #applyShare(namespace: string): number {
    const writes = this.#waiting.get(namespace) ?? [];
    let room = Math.max(SHARE_BYTES, totalBytes(writes) * SHARE_OF_BACKLOG);
    let count = 0;
    for (const { bytes } of writes) {
      count++;
      room -= bytes;
      if (room <= 0) break;
    }
    const share = writes.splice(0, count);
    for (const { apply } of share) apply();
    if (writes.length === 0) this.#waiting.delete(namespace);
    return totalBytes(share);
  }
}

function totalBytes(writes: readonly Write[]): number {
  return writes.reduce((sum, { bytes }) => sum + bytes, 0);
}
