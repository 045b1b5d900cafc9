// Connects a collection's changes to a subscriber that is asynchronous and may be slow, without a backlog building up.
import { Observable } from "rxjs";
import type { Batch, Change } from "./collection.ts";
import { isEqual } from "./equal.ts";
import { SerialJob } from "./serial-job.ts";

/**
 * Calls `work` with the batches, one call at a time, for as long as the result is subscribed to. The result errors if
 * `work` rejects. Batches that arrive during a call are merged into one change per key, so a slow subscriber holds up
 * nobody and is never more than one batch behind.
 */
export function consume<T>(batches: Observable<Batch<T>>, work: (batch: Batch<T>) => Promise<void>): Observable<never> {
  return new Observable((subscriber) => {
    const waiting = new Map<string, Change<T>>();
    const job = new SerialJob(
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
        // A change that undoes the one before it leaves nothing to report.
        if (isEqual(previous, value)) waiting.delete(key);
        else waiting.set(key, { key, previous, value });
      }
      job.wake();
    });
  });
}
