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
