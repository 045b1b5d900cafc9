// The flags and the screen of `postern top`, which shows the rate, the errors and the latency of each route, rule or backend.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { TrafficOptions } from "../../internal/command/live-traffic.ts";
import { addFlags, flag, type Format, formatFlag, switchFlag } from "./flags.ts";
import { renderRows, type Row } from "./terminal.ts";
import type { Grouping } from "./traffic-text.ts";
import { addTrafficFlags } from "./traffic-flags.ts";

interface Flags extends TrafficOptions {
  readonly by: Grouping;
  readonly interval: number;
  readonly once: boolean;
  readonly output?: Format;
}

export function addTop(program: Command): void {
  const command = program
    .command("top")
    .description("show requests a second, errors and latency for each route, over all proxies")
    .addHelpText("after", "\nExample:\n  postern top --by backend");
  addFlags(addTrafficFlags(command), [
    new Option("--by <what>", "what each line is for").choices(["route", "rule", "backend"]).default("route"),
    flag("--interval <seconds>", "the time between refreshes, and until the first").argParser(parseInterval).default(2),
    switchFlag("--once", "print once and end, as it does with -o or without a terminal"),
    formatFlag(),
  ]).action(async (gateway: string | undefined, flags: Flags) => {
    const [{ followRates }, { print }, { trafficTable }] = await Promise.all([
      import("../../internal/command/live-traffic.ts"),
      import("./print.ts"),
      import("./traffic-text.ts"),
    ]);
    const refreshes = process.stdout.isTTY && !flags.once && !flags.output;
    for await (const round of followRates(gateway, flags, 1000 * flags.interval)) {
      if (!refreshes) {
        if (round instanceof Error) throw round;
        return print(round, flags.output, () => trafficTable(round, flags.by));
      }
      const { rows: height = 24 } = process.stdout;
      redraw(round instanceof Error ? [`Trying again: ${round.message}`] : trafficTable(round, flags.by, height - 1));
    }
  });
}

/** Draws over the last screen. Wrapping is off meanwhile, so a long line is cut and cannot push the first ones out. */
function redraw(rows: readonly Row[]): void {
  const [home, noWrap, wrap, clearLine, clearBelow] = ["H", "?7l", "?7h", "K", "J"].map((code) => `\u001B[${code}`);
  process.stdout.write(
    `${home}${noWrap}${renderRows(rows)
      .map((line) => `${clearLine}${line}\n`)
      .join("")}${wrap}${clearBelow}`,
  );
}

/** Proxies stop reporting if nobody asks for longer. */
function parseInterval(text: string): number {
  const seconds = Number(text.replace(/s$/, ""));
  if (seconds >= 0.5 && seconds <= 10) return seconds;
  throw new InvalidArgumentError("Give a number of seconds from 0.5 to 10.");
}
