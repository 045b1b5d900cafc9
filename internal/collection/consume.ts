import { isDeepStrictEqual } from "node:util";
import { Observable } from "rxjs";
import type { Batch, Change } from "./collection.ts";
import { Lane } from "./lane.ts";

/**
 * Hands batches to a subscriber that takes its time, one call at a time. What arrives meanwhile is merged into one
 * change per key, so a slow subscriber holds up nobody and never falls further behind than one batch.
 */
export function consume<T>(batches: Observable<Batch<T>>, work: (batch: Batch<T>) => Promise<void>): Observable<never> {
  return new Observable((subscriber) => {
    const waiting = new Map<string, Change<T>>();
    const lane = new Lane(
      async () => {
        const batch = [...waiting.values()];
        waiting.clear();
        if (batch.length > 0 && !subscriber.closed) await work(batch);
      },
      (error) => subscriber.error(error),
    );

    return batches.subscribe((batch) => {
      for (const change of batch) {
        const { key, value } = change;
        const { previous } = waiting.get(key) ?? change;
        if (isDeepStrictEqual(previous, value)) waiting.delete(key);
        else waiting.set(key, { key, previous, value });
      }
      lane.wake();
    });
  });
}
