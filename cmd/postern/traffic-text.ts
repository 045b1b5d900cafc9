// Lays out live traffic for people: the table of `postern top`, and the lines of `postern logs`.
import type { Round } from "../../internal/command/live-traffic.ts";
import { count } from "../../internal/inspect/overview/wording.ts";
import type { Coverage, Rates, RequestEntry, Traffic } from "../../internal/inspect/traffic/model.ts";
import { formatDuration, formatRate, formatShare } from "../../internal/inspect/traffic/wording.ts";
import type { Row } from "./terminal.ts";

export type Grouping = "route" | "rule" | "backend";

/** Returns a summary and a table, in at most `height` lines. */
export function trafficTable(traffic: Round<Traffic>, by: Grouping, height = Infinity): Row[] {
  const { total, isSampled, gaps } = traffic;
  const figures = `${formatRate(total.requestsPerSecond)} requests a second, ${formatShare(total.errorShare)} errors`;
  const summary = `${figures}, on ${describeScope(traffic)}${isSampled ? ", estimated from a sample" : ""}.`;
  const head: Row[] = [summary, ...gaps.map((text): Row => [{ text, tone: "warning" }]), ""];
  const all = traffic[`${by}s`];
  if (all.length === 0) return [...head, "No requests."];

  const room = height - head.length - 1;
  const shown = all.length > room ? all.slice(0, Math.max(1, room - 1)) : all;
  const titles = [by.toUpperCase(), "REQ/S", "ERRORS", "4XX", "P50", "P99"];
  const cells = shown.map(cellsOf);
  const widths = titles.map((title, column) => Math.max(title.length, ...cells.map((row) => row[column]?.length ?? 0)));
  const aligned = (row: readonly string[]): string =>
    row.map((text, column) => text[column === 0 ? "padEnd" : "padStart"](widths[column] ?? 0)).join("  ");
  return [
    ...head,
    [{ text: `${aligned(titles)}  CAUSE`, tone: "title" }],
    ...shown.map(({ errorShare, cause }, index): Row => [
      { text: aligned(cells[index] ?? []), tone: errorShare > 0 ? "bad" : undefined },
      { text: cause ? `  ${cause}` : "", tone: errorShare > 0 ? undefined : "detail" },
    ]),
    ...(shown.length < all.length ? [`and ${all.length - shown.length} more (see --once)`] : []),
  ];
}

function cellsOf(rates: Rates): string[] {
  const { route = "(no route)", rule, backend } = rates;
  return [
    backend ?? (rule === undefined ? route : `${route}, rule ${rule}`),
    formatRate(rates.requestsPerSecond),
    formatShare(rates.errorShare),
    formatShare(rates.clientErrorShare),
    formatDuration(rates.p50Ms),
    formatDuration(rates.p99Ms),
  ];
}

function describeScope({ proxies, onlyNamespace }: Round<Pick<Coverage, "proxies">>): string {
  return count(proxies, "proxy") + (onlyNamespace ? `, for the routes of namespace ${onlyNamespace}` : "");
}

/** Returns one line for a request, in UTC. It ends with the cause of a failure, or else with the backend. */
export function requestRow(request: RequestEntry): Row {
  const { time, status, durationMs, client, method, url, route, rule, backend, failure, cause } = request;
  const tone = failure && (failure === "error" ? "bad" : "warning");
  return [
    { text: `${time.slice(11, 23)}  `, tone: "detail" },
    { text: status ? String(status) : "---", tone },
    { text: `  ${formatDuration(durationMs).padStart(5)}  ${client}  ${method} ${url}` },
    { text: route ? `  ${route}, rule ${rule}` : "", tone: "detail" },
    cause ? { text: `  ${cause}`, tone } : { text: backend ? `  ${backend}` : "", tone: "detail" },
  ];
}

/** Returns what someone who follows requests should know about those that are not shown. */
export function requestNotices(round: Round<Coverage & { readonly requests: readonly RequestEntry[] }>): string[] {
  const isSampled = round.requests.some(({ oneIn }) => oneIn);
  return [
    ...(round.isStarting ? [] : [`Following ${describeScope(round)}.`]),
    ...(isSampled ? ["A proxy is too busy to report every request, so these are a sample."] : []),
    ...round.gaps,
  ];
}
