// Converts the Gateway API's durations, such as "1m30s", to the milliseconds that the IR uses. The schemas have already
// checked their syntax.
const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Gives a duration in milliseconds. It gives undefined both for zero and for no duration, since either means no limit. */
export function milliseconds(duration = ""): number | undefined {
  let total = 0;
  for (const [, count, unit] of duration.matchAll(/(\d+)(ms|h|m|s)/g))
    total += Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  return total === 0 ? undefined : total;
}

/**
 * Converts a timeout that has a default, so that zero and unset must stay apart. Zero gives 0, for no limit, and no
 * duration gives undefined, for the default.
 */
export function timeoutMs(duration: string | undefined): number | undefined {
  return duration === undefined ? undefined : (milliseconds(duration) ?? 0);
}
