// Lays out the output of Envoy's admin interface for people: a summary of `/config_dump` for `postern proxy config`,
// and a table of `/clusters` for `postern proxy endpoints`.
import type { Dump } from "../../internal/command/proxy.ts";
import type { Section } from "../../internal/inspect/explain/text.ts";
import { type ConfigDump, summarize } from "../../internal/xds/dump/config.ts";
import { backendsIn, type ClustersDump } from "../../internal/xds/dump/endpoints.ts";
import type { DumpKind } from "../../internal/xds/dump/requests.ts";
import { renderSections } from "./print.ts";
import { renderRows, type Row } from "./terminal.ts";

type Line = Section["lines"][number];

const MAX_LINES_PER_SECTION = 20;
const MAX_RULES_PER_HOST = 3;

/** Returns the lines to print, under a heading that says which Envoy answered. */
export function renderDump(kind: DumpKind, { source, content }: Dump): string[] {
  const body = kind === "config" ? renderConfig(content as ConfigDump) : renderEndpoints(content as ClustersDump);
  return renderRows([[{ text: source, tone: "title" }], "", ...body]);
}

function renderConfig(dump: ConfigDump): Row[] {
  const { rejected, warming, draining, listeners, chains, hosts, clusters, certificates } = summarize(dump);
  const sections = [
    section(
      "Rejected",
      rejected,
      ({ listener, reason }) => [`listener ${listener}: ${reason}`],
      () => "bad",
    ),
    section(
      "Warming",
      warming,
      (name) => [name],
      () => "warning",
    ),
    section(
      "Draining",
      draining,
      (name) => [name],
      () => "warning",
    ),
    // A listener with no address is an Envoy internal listener.
    section("Listeners", listeners, ({ name, addresses }) => [name, addresses.join(", ") || "inside Envoy"]),
    section("Chains", chains, ({ name, serverNames, endsTls }) => [
      name,
      serverNames.join(", ") || "*",
      endsTls ? "ends TLS" : "",
    ]),
    // `table` is the name of the virtual host's route configuration.
    section("Hosts", hosts, ({ table, host, rules }) => [table, host, listRules(rules)]),
    section("Clusters", clusters, (name) => [name]),
    section(
      "Certificates",
      certificates,
      ({ name, subjects, expires }) => [
        name,
        subjects,
        `${isPast(expires) ? "expired" : "expires"} ${expires.toISOString().slice(0, 10)}`,
      ],
      ({ expires }) => (isPast(expires) ? "bad" : undefined),
    ),
  ].filter(({ lines }) => lines.length > 0);
  return sections.length > 0 ? renderSections(sections) : ["It has no configuration yet."];
}

function listRules(rules: readonly string[]): string {
  const shown = rules.slice(0, MAX_RULES_PER_HOST).join(", ");
  return rules.length > MAX_RULES_PER_HOST ? `${shown} and ${rules.length - MAX_RULES_PER_HOST} more` : shown;
}

function isPast(date: Date): boolean {
  return date.getTime() < Date.now();
}

/** Makes a section with a line for each item. `cellsOf` gives its columns, and `toneOf` its colour. */
function section<T>(
  title: string,
  items: readonly T[],
  cellsOf: (item: T) => string[],
  toneOf?: (item: T) => Line["tone"],
): Section {
  const shown = items.slice(0, MAX_LINES_PER_SECTION);
  const texts = alignColumns(shown.map(cellsOf));
  const lines = shown.map((item, index): Line => ({ text: texts[index] ?? "", tone: toneOf?.(item) }));
  if (items.length > shown.length)
    lines.push({ text: `and ${items.length - shown.length} more, which -o yaml shows`, tone: "detail" });
  return { title, lines };
}

function renderEndpoints(dump: ClustersDump): Row[] {
  const rows = backendsIn(dump).flatMap(([cluster, endpoints]) =>
    endpoints.length === 0
      ? [{ isHealthy: false, cells: [cluster, "-", "no endpoints"] }]
      : endpoints.map(({ address, faults, weight, priority, requests, errors }) => ({
          isHealthy: faults.length === 0,
          cells: [cluster, address, faults.join(", ") || "healthy", weight, priority, requests, errors].map(String),
        })),
  );
  if (rows.length === 0) return ["It has no backends."];
  const titles = ["CLUSTER", "ENDPOINT", "HEALTH", "WEIGHT", "PRIORITY", "REQUESTS", "ERRORS"];
  const [heading = "", ...lines] = alignColumns([titles, ...rows.map(({ cells }) => cells)]);
  return [
    [{ text: heading, tone: "title" }],
    ...lines.map((text, index): Row => [{ text, tone: rows[index]?.isHealthy ? undefined : "bad" }]),
  ];
}

/** Joins the cells of each row into a line, padded so that the columns line up. */
function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const cells of rows) {
    for (const [column, cell] of cells.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
