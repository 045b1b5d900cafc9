// Makes the changes that were missed during an outage of the API server take effect together, for kubernetes.ts.
//
// Watches that failed together come back one by one. If their changes were applied in that order, a route that had
// moved to a new Service meanwhile would fail until the Services' watch was back too. So each watch's changes are held
// until all are back. A watch that never failed is never held.

/** The held changes are applied anyway once no further watch has come back for this long. */
export const PATIENCE_MS = 15_000;

/** Holds back the changes of the watches that have failed. `Watch` is any value that identifies a watch. */
export class CatchUp<Watch> {
  /** The watches that have failed since the last release, whether or not they are back. */
  readonly #failed = new Set<Watch>();
  readonly #stillFailing = new Set<Watch>();
  readonly #recoveredOnce = new Set<Watch>();
  readonly #heldChanges: (() => void)[] = [];
  #timer?: NodeJS.Timeout;

  /** Notes that a watch has failed. */
  lost(watch: Watch): void {
    this.#failed.add(watch);
    this.#stillFailing.add(watch);
  }

  /** Notes that a watch has delivered all that it missed. If it was the last to do so, the held changes are applied. */
  regained(watch: Watch): void {
    if (!this.#stillFailing.delete(watch)) return;
    if (this.#stillFailing.size === 0) return this.#release();
    // Each watch extends the wait only once, or one that keeps failing and recovering would hold the rest for ever.
    if (!this.#recoveredOnce.has(watch)) this.#timer?.refresh();
    this.#recoveredOnce.add(watch);
    this.#startTimer();
  }

  /** Whether this watch's changes are being held. */
  holds(watch: Watch): boolean {
    return this.#failed.has(watch);
  }

  /** Calls `apply` now, or at the release if this watch's changes are being held. */
  deliver(watch: Watch, apply: () => void): void {
    if (!this.holds(watch)) return apply();
    this.#heldChanges.push(apply);
    this.#startTimer();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #startTimer(): void {
    this.#timer ??= setTimeout(() => this.#release(), PATIENCE_MS);
  }

  /**
   * Applies all held changes in one turn of the event loop, which puts them in one batch of the pipeline, so they are
   * translated together.
   */
  #release(): void {
    this.stop();
    this.#failed.clear();
    this.#stillFailing.clear();
    this.#recoveredOnce.clear();
    for (const apply of this.#heldChanges.splice(0)) apply();
  }
}
