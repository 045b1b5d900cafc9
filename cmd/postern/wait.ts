// The flags, output and exit status of `postern wait`, which waits until every ready proxy serves some objects.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { WaitOptions } from "../../internal/command/wait.ts";
import { count } from "../../internal/inspect/overview/wording.ts";
import type { Result } from "../../internal/inspect/rollout/wait.ts";
import { addFlags, clusterFlags, flag, type Format, formatFlag, switchFlag } from "./flags.ts";
import { writeErrors } from "./terminal.ts";

interface Flags extends WaitOptions {
  readonly output?: Format;
}

const MILLISECONDS_PER_UNIT: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const MAX_TIMEOUT_MS = 24 * 3_600_000;

/** No progress is printed for this long, and most waits are over by then. */
const QUIET_MS = 300;

export function addWait(program: Command): void {
  const command = program
    .command("wait")
    .description("wait until every ready proxy serves an object as it is now")
    .argument("<kind/name...>", "a route, Gateway, ListenerSet or policy, as in httproute/web")
    .addHelpText("after", "\nExample:\n  kubectl apply -f web.yaml && postern wait httproute/web --timeout 2m");
  addFlags(command, [
    // This is not read from the environment, where POSTERN_NAMESPACE is Postern's own namespace.
    new Option("-n, --namespace <name>", "the objects' namespace (default: the context's)").argParser(parseNamespace),
    flag("--timeout <duration>", "when to give up, as in 30s or 5m").argParser(parseDuration).default(60_000, "1m"),
    switchFlag("--allow-shadowed", "succeed although an older route takes the requests, as before you delete that one"),
    formatFlag(),
    ...clusterFlags(),
  ]).action(async (objects: string[], flags: Flags) => {
    const { print } = await import("./print.ts");
    const printProgress = progressPrinter();
    const { waitForObjects } = await import("../../internal/command/wait.ts");
    const results = await waitForObjects(objects, flags, printProgress);

    // An object that is refused or missing ends the wait early, so those that are still waiting have not timed out.
    const endedEarly = results.some(({ state }) => state === "refused" || state === "missing");
    // "live" means that every ready proxy has acknowledged the configuration that has the object.
    const failures = results.filter(({ state }) => state !== "live" && !(endedEarly && state === "waiting"));
    writeErrors(failures.flatMap(describeResult));
    if (flags.output || failures.length === 0) print(results, flags.output, () => results.flatMap(describeResult));
    // A pending request to a controller replica would keep the process alive until it timed out, so exit explicitly.
    // The callbacks of the two empty writes run once both streams have been flushed.
    process.stdout.write("", () => process.stderr.write("", () => process.exit(failures.length > 0 ? 1 : 0)));
  });
}

/** Returns a function that prints each reason to wait once, on standard error. */
function progressPrinter(): (result: Result) => void {
  const began = performance.now();
  const printed = new Set<string>();
  return ({ object, reasons }) => {
    if (performance.now() - began < QUIET_MS) return;
    for (const reason of reasons) {
      const line = `Waiting for ${object}. ${reason}`;
      if (!printed.has(line)) writeErrors([line]);
      printed.add(line);
    }
  };
}

function describeResult({ object, state, reasons, proxies }: Result): string[] {
  const headline = {
    live: `${object} is live on ${count(proxies.length, "proxy")}.`,
    waiting: `Timed out waiting for ${object}.`,
    refused: `${object} is not served as it is written.`,
    missing: `${object} does not exist.`,
  }[state];
  return [headline, ...reasons.map((reason) => `  ${reason}`)];
}

/** Checks that the text has the characters of a DNS label, as a namespace's name must. */
function parseNamespace(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("Give a namespace's name.");
}

/** Parses a duration such as "1m30s" into milliseconds. */
function parseDuration(text: string): number {
  let total = 0;
  let parsedLength = 0;
  // The sticky flag stops at the first text that is not a number with a unit, which leaves `parsedLength` short.
  for (const [part, amount, unit = ""] of text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy)) {
    total += Number(amount) * (MILLISECONDS_PER_UNIT[unit] ?? 0);
    parsedLength += part.length;
  }
  if (parsedLength === text.length && total > 0 && total <= MAX_TIMEOUT_MS) return Math.ceil(total);
  throw new InvalidArgumentError("Give a duration above 0 and up to 24h, such as 30s or 1m30s.");
}
