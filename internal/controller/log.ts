// Creates the log of `postern run` and `postern serve`. It goes to standard error as JSON, or as plainer lines if that is
// a terminal. Control characters from users' objects are escaped in both.
import { destination, type Logger, pino } from "pino";
import pretty from "pino-pretty";
import { printableJson, withPrintableStrings } from "../text/escape.ts";

export function createLog(level: string): Logger {
  const options = { level, base: undefined };
  if (!process.stderr.isTTY) return pino({ ...options, hooks: { streamWrite: printableJson } }, destination(2));
  // pino-pretty parses each line, which would undo JSON's escapes, so the strings themselves are escaped.
  const streamWrite = (line: string): string => `${JSON.stringify(JSON.parse(line, withPrintableStrings))}\n`;
  return pino({ ...options, hooks: { streamWrite } }, pretty({ destination: 2, sync: true, singleLine: true }));
}
