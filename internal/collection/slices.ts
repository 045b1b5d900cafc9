// Long work outside the graph gives way to the event loop too, so that probes, the Lease and the proxies' streams go on.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** Gives a function to await between small steps. It waits for the next turn of the event loop once a slice is used up. */
export function inSlices(): () => Promise<void> | undefined {
  let deadline = performance.now() + SLICE_MS;
  async function nextSlice(): Promise<void> {
    await setImmediate();
    deadline = performance.now() + SLICE_MS;
  }
  return () => (performance.now() > deadline ? nextSlice() : undefined);
}

/** Work that yields wherever it can be interrupted. */
export type Steps<T> = Generator<void, T>;

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export async function runInSlices<T>(steps: Steps<T>): Promise<T> {
  const pause = inSlices();
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    const turn = pause();
    if (turn) await turn;
  }
}
