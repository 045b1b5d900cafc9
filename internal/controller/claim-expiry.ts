// Ends the claims to hostnames that nothing has used for their Gateway's `hostnames.holdFor`. The translator has no clock, so
// it is told here. Each replica keeps its own time, which starts again with the process.
import { finalize, type Subscription } from "rxjs";
import type { Pipeline } from "./pipeline.ts";

/** A longer delay would make `setTimeout` fire at once. It is 24 days. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Runs until the result is unsubscribed from. */
export function expireUnusedClaims({
  claims,
  expiredClaims,
}: Pick<Pipeline, "claims" | "expiredClaims">): Subscription {
  const timers = new Map<string, NodeJS.Timeout>();
  return claims.standing
    .watch()
    .pipe(finalize(() => timers.forEach((timer) => clearTimeout(timer))))
    .subscribe((batch) => {
      for (const { key, value } of batch) {
        clearTimeout(timers.get(key));
        if (timers.delete(key)) expiredClaims.set(key, undefined);
        if (value?.holdMs === undefined) continue;
        timers.set(
          key,
          setTimeout(() => expiredClaims.set(key, true), Math.min(value.holdMs, MAX_DELAY_MS)),
        );
      }
    });
}
