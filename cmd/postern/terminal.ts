// Writes lines for people on standard output and standard error, in colour if that is a terminal. Control characters are
// escaped here, so that no command has to remember to.
import { styleText } from "node:util";
import type { LoadMessages } from "../../internal/command/files/load.ts";
import type { Chapter } from "../../internal/inspect/diff/text.ts";
import { printableLine } from "../../internal/text/escape.ts";

const STYLES = { good: "green", bad: "red", warning: "yellow", detail: "dim", title: "bold" } as const;

/** A part of a line. Its tone gives its colour. */
interface Span {
  readonly text: string;
  readonly tone?: keyof typeof STYLES;
}

/** One line of output: plain text, or spans that a terminal shows in colour. */
export type Row = string | readonly Span[];

/** Returns the lines as they are to be written to the stream: escaped, and coloured if the stream shows colour. */
export function renderRows(rows: readonly Row[], stream: NodeJS.WriteStream = process.stdout): string[] {
  const hasColors = stream.isTTY && stream.hasColors();
  return rows.map((row) => render(row, hasColors));
}

export function writeRows(rows: readonly Row[], stream: NodeJS.WriteStream = process.stdout): void {
  if (rows.length > 0) stream.write(`${renderRows(rows, stream).join("\n")}\n`);
}

export function writeErrors(rows: readonly Row[]): void {
  writeRows(rows, process.stderr);
}

export function writeHints(hints: readonly string[]): void {
  writeErrors(hints.map((hint) => `Hint: ${hint}`));
}

/**
 * Prints the errors and hints from loading manifest files. An object with an error is missing from the command's
 * answer, so any error makes the exit status 1.
 */
export function reportLoadMessages({ errors, hints }: LoadMessages): void {
  writeErrors(errors);
  writeHints(hints);
  if (errors.length > 0) process.exitCode = 1;
}

/** Lays out one kind of difference: its title, and under that each change's headline and details. */
export function chapterRows({ title, paragraphs }: Chapter): Row[] {
  const rows: Row[] = [[{ text: title, tone: "title" }]];
  for (const { headline, tone, lines } of paragraphs) {
    rows.push([{ text: `  ${headline}`, tone }]);
    for (const line of lines) rows.push(`    ${line}`);
    rows.push("");
  }
  return rows;
}

function render(row: Row, hasColors: boolean): string {
  if (typeof row === "string") return printableLine(row);
  const whole = row.map(({ text }) => text).join("");
  const escaped = printableLine(whole);
  // An unsafe sequence may straddle two spans, so the line is escaped as a whole. If that changed it,
  // it gets no colour.
  if (!hasColors || escaped !== whole) return escaped;
  return row.map(({ text, tone }) => (tone ? styleText(STYLES[tone], text) : text)).join("");
}
