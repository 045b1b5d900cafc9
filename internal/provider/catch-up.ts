/** Once no watch has come back for this long, those that are still away hold up the others no more. */
export const PATIENCE_MS = 15_000;

/**
 * Watches that were lost together come back one by one. Applied in that order, a route that moved to a new Service
 * meanwhile would fail until the Service was heard of too. So what they bring is held, and applied as one batch.
 * A watch that never failed is never held.
 */
export class CatchUp<Watch> {
  readonly #behind = new Set<Watch>();
  readonly #awaited = new Set<Watch>();
  readonly #returned = new Set<Watch>();
  readonly #held: (() => void)[] = [];
  #timer?: NodeJS.Timeout;

  lost(watch: Watch): void {
    this.#behind.add(watch);
    this.#awaited.add(watch);
  }

  regained(watch: Watch): void {
    if (!this.#awaited.delete(watch)) return;
    if (this.#awaited.size === 0) return this.#release();
    // Once for each, or one that comes and goes would hold the rest for ever.
    if (!this.#returned.has(watch)) this.#timer?.refresh();
    this.#returned.add(watch);
    this.#wait();
  }

  holds(watch: Watch): boolean {
    return this.#behind.has(watch);
  }

  deliver(watch: Watch, apply: () => void): void {
    if (!this.holds(watch)) return apply();
    this.#held.push(apply);
    this.#wait();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #wait(): void {
    this.#timer ??= setTimeout(() => this.#release(), PATIENCE_MS);
  }

  #release(): void {
    this.stop();
    this.#behind.clear();
    this.#awaited.clear();
    this.#returned.clear();
    for (const apply of this.#held.splice(0)) apply();
  }
}
