// The log of `run` and `serve`, on standard error: JSON, or plainer lines if that is a terminal.
import { destination, type Logger, pino } from "pino";
import pretty from "pino-pretty";
import { printableJson, withPrintableStrings } from "../../internal/text/escape.ts";

export function createLog(level: string): Logger {
  const options = { level, base: undefined };
  if (!process.stderr.isTTY) return pino({ ...options, hooks: { streamWrite: printableJson } }, destination(2));
  // pino-pretty parses each line, which would undo JSON's escapes.
  const streamWrite = (line: string): string => `${JSON.stringify(JSON.parse(line, withPrintableStrings))}\n`;
  return pino({ ...options, hooks: { streamWrite } }, pretty({ destination: 2, sync: true, singleLine: true }));
}
