// Keeps what the dashboard shows up to date, by asking the server again and again. Nothing on the page is asked only once, so
// nothing can be out of date without saying so.
import { useEffect, useState } from "preact/hooks";
import { ask, type Query, Refusal } from "./api.ts";

/** The last answer, and why there is no newer one. */
export interface Polled<T> {
  readonly value?: T;
  readonly failure?: string;
}

/**
 * Returns the pause before the next poll: five times as long as the last took, between 1 s and 10 s. A large answer
 * takes a while to build, and the controller has other work.
 */
function pauseAfter(tookMs: number): number {
  return Math.min(Math.max(1000, 5 * tookMs), 10_000);
}

/** Runs `poll` now, and then after each pause unless the tab is hidden. Returns the function that ends that. */
export function repeat(poll: () => Promise<void>): () => void {
  let timer: number;
  let isWanted = true;
  async function tick(isFirst = false): Promise<void> {
    const start = performance.now();
    if (isFirst || !document.hidden) await poll();
    if (isWanted) timer = setTimeout(tick, pauseAfter(performance.now() - start));
  }
  void tick(true);
  return () => {
    isWanted = false;
    clearTimeout(timer);
  };
}

/** Returns `last` if `next` is equal to it, so that nothing is drawn again. */
export function unlessSame<T>(last: T, next: T): T {
  return JSON.stringify(last) === JSON.stringify(next) ? last : next;
}

/**
 * Polls an endpoint for as long as there is a query. The answer to an earlier query is dropped at once, unless `keepsEarlier`
 * is set.
 */
export function usePolled<T>(endpoint: string, query: Query | undefined, keepsEarlier = false): Polled<T> {
  const key = JSON.stringify(query);
  const [state, setState] = useState<Polled<T> & { readonly key?: string }>({});
  useEffect(() => {
    if (!query) return undefined;
    // Cleared when the query changes, so that a late answer to this one is dropped.
    let isCurrent = true;
    const stop = repeat(async () => {
      const answer = await ask<T>(endpoint, query).catch((error: Error) => error);
      if (!isCurrent) return;
      setState((last) => {
        if (!(answer instanceof Error)) return unlessSame(last, { key, value: answer });
        const value = last.key === key && !(answer instanceof Refusal) ? last.value : undefined;
        return unlessSame(last, { key, value, failure: answer.message });
      });
    });
    return () => {
      isCurrent = false;
      stop();
    };
  }, [endpoint, key]);
  return query && (state.key === key || keepsEarlier) ? state : NOTHING;
}

const NOTHING = {};
