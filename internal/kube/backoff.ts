// Computes how long to wait before retrying something that failed: exponential backoff with jitter.
import { retryAfterMs } from "./api-error.ts";

/** The longest wait after the first failure, and the longest after any. */
export interface BackoffLimits {
  readonly firstMs: number;
  readonly maxMs: number;
}

/**
 * How long to wait after the given number of failures in a row. The wait doubles each time, and is drawn from the
 * upper half of its range so that clients which failed together do not return together. Retry-After is a floor.
 */
export function backoffMs({ firstMs, maxMs }: BackoffLimits, failures: number, error: unknown): number {
  const ceiling = Math.min(firstMs * 2 ** (failures - 1), maxMs);
  return Math.max(jitter(ceiling), retryAfterMs(error));
}

/** A random amount between half of the ceiling and all of it. */
export function jitter(ceiling: number): number {
  return (ceiling * (1 + Math.random())) / 2;
}
