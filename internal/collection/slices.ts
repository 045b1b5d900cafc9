// Helps long computations outside the incremental engine, such as building the dashboard's data, to share the one
// thread. They run in time slices with a turn of the event loop in between, so that health probes, Lease renewals and
// xDS streams go on.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/**
 * Returns a function to await between small steps of a long loop. It waits for the next turn of the event loop if the
 * time slice is used up, and otherwise returns at once.
 */
export function inSlices(): () => Promise<void> | undefined {
  let deadline = performance.now() + SLICE_MS;
  async function nextSlice(): Promise<void> {
    await setImmediate();
    deadline = performance.now() + SLICE_MS;
  }
  return () => (performance.now() > deadline ? nextSlice() : undefined);
}

/** A computation written as a generator, which yields wherever it may be interrupted and returns its result. */
export type Steps<T> = Generator<void, T>;

/** Runs a computation to its end without a pause. */
export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Runs a computation to its end, and lets the event loop run after each time slice. */
export async function runInSlices<T>(steps: Steps<T>): Promise<T> {
  const pause = inSlices();
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    const turn = pause();
    if (turn) await turn;
  }
}
