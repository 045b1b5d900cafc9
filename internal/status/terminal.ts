import { type FileReport, formatMistake } from "../provider/files/source.ts";
import { compareText } from "../table/resources.ts";
import type { ListenerNote, Note } from "./summary.ts";

const MOST_PROBLEMS = 30;

export function renderSummary(notes: readonly Note[], files: FileReport, dashboard: string): string[] {
  const sorted = notes.toSorted((a, b) => compareText(a.kind, b.kind) || compareText(a.key, b.key));
  const gateways = sorted.flatMap((note) =>
    "listeners" in note ? [`${note.kind} ${note.key}`, ...columns(note.listeners.map(rowOf))] : [],
  );
  const problems = [
    ...files.mistakes.map(formatMistake),
    ...sorted.flatMap((note) =>
      "problem" in note
        ? formatMistake({
            file: "",
            ...files.locate(note.kind, note.key),
            object: `${note.kind} ${note.key}`,
            message: note.problem,
          })
        : [],
    ),
  ];
  return [
    `Dashboard ${dashboard}`,
    ...(gateways.length > 0 ? gateways : ["No Gateway is served."]),
    ...section("Problems", problems),
    ...section("Hints", files.hints),
  ];
}

function rowOf({ name, urls, hostname = "any host", attachedRoutes, state }: ListenerNote): string[] {
  return [name, urls.join(" "), hostname, `${attachedRoutes} ${attachedRoutes === 1 ? "route" : "routes"}`, state];
}

function section(title: string, lines: readonly string[]): string[] {
  const more = lines.length > MOST_PROBLEMS ? [`and ${lines.length - MOST_PROBLEMS} more`] : [];
  return lines.length > 0 ? [title, ...[...lines.slice(0, MOST_PROBLEMS), ...more].map((line) => `  ${line}`)] : [];
}

function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(width(column))).join("  ")}`.trimEnd());
}
