// Keeps the counts of shared rate limits in the service's own memory, which needs nothing installed, and allows one replica.
import { maxBy } from "es-toolkit";
import type { Rate } from "../../ir/shared-limits.ts";
import { type Counts, MAX_BUCKETS_PER_OWNER, type Usage } from "./counts.ts";

/** The most buckets of all owners together. Past it, the owner with the most gives some up. */
const MAX_BUCKETS = 500_000;

/** The share of an owner's buckets that goes at a time. Finding the oldest entry of a Map is slow after many deletions. */
const EVICTED_SHARE = 0.01;

const SWEEP_MS = 60_000;

interface Bucket {
  /** What it held at the time `at`, in seconds. */
  readonly used: number;
  readonly at: number;
  /** When it is empty, and a whole period old. */
  readonly expiresAt: number;
}

export interface MemoryOptions {
  readonly maxPerOwner?: number;
  readonly maxInAll?: number;
  /** Gives the time in seconds. */
  readonly now?: () => number;
}

export class MemoryCounts implements Counts {
  /** Each owner's buckets, the least recently used first. */
  readonly #owners = new Map<string, Map<string, Bucket>>();
  readonly #options: Required<MemoryOptions>;
  readonly #sweeping = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  #size = 0;

  constructor(options: MemoryOptions = {}) {
    const now = (): number => performance.now() / 1000;
    this.#options = { maxPerOwner: MAX_BUCKETS_PER_OWNER, maxInAll: MAX_BUCKETS, now, ...options };
  }

  /** How many buckets there are. */
  get size(): number {
    return this.#size;
  }

  take(owner: string, name: string, { requests, seconds, burst }: Rate): Promise<Usage> {
    const now = this.#options.now();
    const buckets = this.#owners.get(owner) ?? new Map<string, Bucket>();
    this.#owners.set(owner, buckets);
    const old = buckets.get(name);
    if (old) buckets.delete(name);
    else this.#makeRoom(buckets);

    const perSecond = requests / seconds;
    // After an edit has lowered the limit, a bucket may hold more than the burst.
    const before = old ? Math.max(0, Math.min(old.used, burst) - (now - old.at) * perSecond) : 0;
    if (old && before + 1 > burst) {
      buckets.set(name, old);
      return Promise.resolve({ isAdmitted: false, used: before });
    }
    const used = before + 1;
    buckets.set(name, { used, at: now, expiresAt: now + Math.max(seconds, used / perSecond) });
    return Promise.resolve({ isAdmitted: true, used });
  }

  close(): void {
    clearInterval(this.#sweeping);
  }

  /** Makes room for one more of these buckets. */
  #makeRoom(buckets: Map<string, Bucket>): void {
    const { maxPerOwner, maxInAll } = this.#options;
    if (buckets.size >= maxPerOwner) this.#evict(buckets);
    if (this.#size >= maxInAll) this.#evict(maxBy([...this.#owners.values()], ({ size }) => size) ?? buckets);
    this.#size++;
  }

  #evict(buckets: Map<string, Bucket>): void {
    const kept = buckets.size - Math.ceil(buckets.size * EVICTED_SHARE);
    for (const name of buckets.keys()) {
      if (buckets.size <= kept) break;
      buckets.delete(name);
      this.#size--;
    }
  }

  #sweep(): void {
    const now = this.#options.now();
    for (const [owner, buckets] of this.#owners) {
      this.#size -= buckets.size;
      for (const [name, { expiresAt }] of buckets) if (expiresAt <= now) buckets.delete(name);
      this.#size += buckets.size;
      if (buckets.size === 0) this.#owners.delete(owner);
    }
  }
}
