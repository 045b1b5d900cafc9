// Writes lines for people. Each is escaped here, so that no command has to remember to.
import { styleText } from "node:util";
import { printableLine } from "../../internal/text/escape.ts";

const STYLES = { good: "green", bad: "red", warning: "yellow", detail: "dim", title: "bold" } as const;

export interface Span {
  readonly text: string;
  readonly tone?: keyof typeof STYLES;
}

/** One line of output: plain text, or spans that a terminal shows in colour. */
export type Row = string | readonly Span[];

/** An error whose message goes on over more lines. A line feed in a message itself is escaped like any other. */
export class DetailedError extends Error {
  constructor(
    message: string,
    readonly details: readonly string[],
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The lines as they are to be written to the stream. */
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

function render(row: Row, hasColors: boolean): string {
  if (typeof row === "string") return printableLine(row);
  const whole = row.map(({ text }) => text).join("");
  const escaped = printableLine(whole);
  // What is unsafe may reach across two spans, so a line that needs escapes does without colour.
  if (!hasColors || escaped !== whole) return escaped;
  return row.map(({ text, tone }) => (tone ? styleText(STYLES[tone], text) : text)).join("");
}
