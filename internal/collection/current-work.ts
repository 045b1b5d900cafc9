// Tells an observer what the main thread is about to work on, in case it never gets to say so itself.

/** `collection` is the one that gave the work its key, such as "HTTPRoute" for "shop/web". */
export interface WorkObserver {
  begin(stage: string, collection: string, key: string): void;
  end(): void;
}

/** There is one for the process, as there is one main thread. */
let observer: WorkObserver | undefined;

export function observeWork(next: WorkObserver | undefined): void {
  observer = next;
}

/** Calls must not nest. */
export function workOn<T>(stage: string, collection: string, key: string, work: () => T): T {
  observer?.begin(stage, collection, key);
  try {
    return work();
  } finally {
    observer?.end();
  }
}
