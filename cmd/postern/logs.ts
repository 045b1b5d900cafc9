// The flags and output of `postern logs`, which follows requests across all proxies.
import type { Command } from "commander";
import type { TrafficOptions } from "../../internal/command/live-traffic.ts";
import { printableJson } from "../../internal/text/escape.ts";
import { addFlags, flag } from "./flags.ts";
import { writeErrors, writeRows } from "./terminal.ts";
import { addTrafficFlags } from "./traffic-flags.ts";

interface Flags extends TrafficOptions {
  readonly output?: "json";
}

export function addLogs(program: Command): void {
  const command = program
    .command("logs")
    .description("follow requests across all proxies, with the cause of each failure")
    .addHelpText("after", "\nExample:\n  postern logs --route shop/web --status failed");
  addFlags(addTrafficFlags(command), [
    flag("-o, --output <format>", "print each request as one line for scripts").choices(["json"]),
  ]).action(async (gateway: string | undefined, flags: Flags) => {
    const [{ followRequests }, { requestRow, requestNotices }] = await Promise.all([
      import("../../internal/command/live-traffic.ts"),
      import("./traffic-text.ts"),
    ]);
    // A notice is printed when it begins to hold, and not in every round.
    let lastNotices: readonly string[] = [];
    for await (const round of followRequests(gateway, flags)) {
      const notices = round instanceof Error ? [`Trying again: ${round.message}`] : requestNotices(round);
      writeErrors(notices.filter((notice) => !lastNotices.includes(notice)));
      lastNotices = notices;
      const requests = round instanceof Error ? [] : round.requests;
      if (flags.output)
        process.stdout.write(requests.map((each) => `${printableJson(JSON.stringify(each))}\n`).join(""));
      else writeRows(requests.map(requestRow));
    }
  });
}
