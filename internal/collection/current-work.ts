// Announces each piece of work before the main thread starts on it. The watchdog (internal/watchdog) listens, so that
// it can log which object was being worked on if the thread hangs or runs out of memory,
// and never gets to say so itself.

/** Is told when each piece of work begins and ends. */
export interface WorkObserver {
  /**
   * `stage` names the collection that is being computed. `collection` names the one that `key` comes from, such as
   * "HTTPRoute" for "shop/web".
   */
  begin(stage: string, collection: string, key: string): void;
  end(): void;
}

/** There is one for the process, as there is one main thread. */
let observer: WorkObserver | undefined;

/** Sets the process's observer, or removes it. */
export function observeWork(next: WorkObserver | undefined): void {
  observer = next;
}

/** Runs `work`, and tells the observer before and after. Calls must not nest. */
export function workOn<T>(stage: string, collection: string, key: string, work: () => T): T {
  observer?.begin(stage, collection, key);
  try {
    return work();
  } finally {
    observer?.end();
  }
}
