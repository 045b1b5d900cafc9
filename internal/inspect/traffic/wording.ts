// Puts the figures of live traffic into words, for `postern top` and the dashboard. The browser loads this file too.

/** Returns text such as "0.3", "12" or "1,250". */
export function formatRate(perSecond: number): string {
  return perSecond.toLocaleString("en", { maximumFractionDigits: perSecond < 10 ? 1 : 0 });
}

/** Returns text such as "12%". It says "0%" only of none, and "100%" only of all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  const percent = 100 * share;
  return `${percent < 10 ? Number(percent.toFixed(1)) : Math.min(Math.round(percent), share < 1 ? 99 : 100)}%`;
}

/** Returns text such as "<1ms", "25ms" or "1.2s". */
export function formatDuration(ms: number | undefined): string {
  if (ms === undefined) return "-";
  if (ms < 1) return "<1ms";
  return ms < 1000 ? `${ms}ms` : `${Number((ms / 1000).toFixed(1))}s`;
}
