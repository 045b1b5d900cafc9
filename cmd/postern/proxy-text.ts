// What `postern proxy` prints for people.
import type { Section } from "../../internal/explain/text.ts";
import { type ConfigDump, summarize } from "../../internal/xds/dump/config.ts";
import { backendsIn, type ClustersDump } from "../../internal/xds/dump/endpoints.ts";
import type { DumpKind } from "../../internal/xds/dump/requests.ts";
import { renderSections } from "./print.ts";
import type { Dump } from "./sources/proxies.ts";
import { renderRows, type Row } from "./terminal.ts";

type Line = Section["lines"][number];

const MOST_LINES = 20;
const MOST_RULES = 3;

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
      (each) => [each],
      () => "warning",
    ),
    section(
      "Draining",
      draining,
      (each) => [each],
      () => "warning",
    ),
    section("Listeners", listeners, ({ name, addresses }) => [name, addresses.join(", ") || "inside Envoy"]),
    section("Chains", chains, ({ name, serverNames, endsTls }) => [
      name,
      serverNames.join(", ") || "*",
      endsTls ? "ends TLS" : "",
    ]),
    section("Hosts", hosts, ({ table, host, rules }) => [
      table,
      host,
      rules.slice(0, MOST_RULES).join(", ") +
        (rules.length > MOST_RULES ? ` and ${rules.length - MOST_RULES} more` : ""),
    ]),
    section("Clusters", clusters, (each) => [each]),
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

function isPast(date: Date): boolean {
  return date.getTime() < Date.now();
}

function section<T>(
  title: string,
  items: readonly T[],
  cellsOf: (item: T) => string[],
  toneOf?: (item: T) => Line["tone"],
): Section {
  const shown = items.slice(0, MOST_LINES);
  const texts = aligned(shown.map(cellsOf));
  const lines = shown.map((item, index): Line => ({ text: texts[index] ?? "", tone: toneOf?.(item) }));
  if (items.length > shown.length)
    lines.push({ text: `and ${items.length - shown.length} more, which -o yaml shows`, tone: "detail" });
  return { title, lines };
}

function renderEndpoints(dump: ClustersDump): Row[] {
  const rows = backendsIn(dump).flatMap(([cluster, endpoints]) =>
    endpoints.length === 0
      ? [{ isWell: false, cells: [cluster, "-", "no endpoints"] }]
      : endpoints.map(({ address, faults, weight, priority, requests, errors }) => ({
          isWell: faults.length === 0,
          cells: [cluster, address, faults.join(", ") || "healthy", weight, priority, requests, errors].map(String),
        })),
  );
  if (rows.length === 0) return ["It has no backends."];
  const titles = ["CLUSTER", "ENDPOINT", "HEALTH", "WEIGHT", "PRIORITY", "REQUESTS", "ERRORS"];
  const [heading = "", ...lines] = aligned([titles, ...rows.map(({ cells }) => cells)]);
  return [
    [{ text: heading, tone: "title" }],
    ...lines.map((text, index): Row => [{ text, tone: rows[index]?.isWell ? undefined : "bad" }]),
  ];
}

function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const cells of rows)
    cells.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
