// Renders the summary that `postern run` prints at the start and after each change: the dashboard's address, each
// Gateway's listeners, and then problems and hints.
import { keyOf, titleOf } from "../../object/ref.ts";
import { formatFileProblem, formatLocation, joinParts } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import { compareText } from "../../table/resources.ts";
import { type ListenerNote, messageOf, type Note, type ProblemNote } from "./notes.ts";

const MAX_LINES_IN_SECTION = 30;

/**
 * Returns the lines to print. Each note is the listeners of a Gateway or ListenerSet, or one problem from an object's
 * status. `files` has the errors and hints from reading the files, and `dashboard` is a URL.
 */
export function renderSummary(notes: readonly Note[], files: FileReport, dashboard: string): string[] {
  const sorted = notes.toSorted(
    (a, b) => compareText(a.ref.kind, b.ref.kind) || compareText(keyOf(a.ref), keyOf(b.ref)),
  );
  const gateways = sorted.flatMap((note) =>
    "listeners" in note ? [titleOf(note.ref), ...columns(note.listeners.map(listenerCells))] : [],
  );
  const problems = [
    ...files.problems.map(formatFileProblem),
    ...sorted.filter((note) => "problem" in note).map((note) => describeProblem(note, files)),
  ];
  return [
    `Dashboard ${dashboard}`,
    ...(gateways.length > 0 ? gateways : ["No Gateway is served."]),
    ...section("Problems", problems),
    ...section("Hints", files.hints),
  ];
}

function describeProblem(note: ProblemNote, files: FileReport): string {
  const location = files.locate(note.ref.kind, keyOf(note.ref));
  return joinParts(location && formatLocation(location), titleOf(note.ref), messageOf(note));
}

function listenerCells({ name, urls, hostname = "any host", attachedRoutes, state }: ListenerNote): string[] {
  return [name, urls.join(" "), hostname, `${attachedRoutes} ${attachedRoutes === 1 ? "route" : "routes"}`, state];
}

function section(title: string, lines: readonly string[]): string[] {
  const more = lines.length > MAX_LINES_IN_SECTION ? [`and ${lines.length - MAX_LINES_IN_SECTION} more`] : [];
  return lines.length > 0
    ? [title, ...[...lines.slice(0, MAX_LINES_IN_SECTION), ...more].map((line) => `  ${line}`)]
    : [];
}

/** Pads the cells so that they line up. */
function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => `  ${row.map((cell, column) => cell.padEnd(width(column))).join("  ")}`.trimEnd());
}
