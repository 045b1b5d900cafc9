#!/usr/bin/env node
// A subcommand's file imports its machinery only when it runs, so that `postern --help` is quick.
// The X.509 library needs this as it loads, and the bundler may put that library in a chunk that runs before its importer.
import "reflect-metadata";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBootstrap } from "./bootstrap.ts";
import { addCheck } from "./check.ts";
import { addDashboard } from "./dashboard.ts";
import { addDiff } from "./diff.ts";
import { addExplain } from "./explain.ts";
import { refuseIdleClusterFlags } from "./flags.ts";
import { addProxy } from "./proxy.ts";
import { addRun } from "./run.ts";
import { addServe } from "./serve.ts";
import { addStatus } from "./status.ts";
import { DetailedError, writeErrors } from "./terminal.ts";
import { addTranslate } from "./translate.ts";
import { addUnprotect } from "./unprotect.ts";
import { addWait } from "./wait.ts";

const CANNOT_RUN = 2;

const program = new Command("postern").description(manifest.description).version(manifest.version).exitOverride();
// Commander quotes the arguments that it refuses, and may add a suggestion on a line of its own.
program.configureOutput({ outputError: (text) => writeErrors(text.trimEnd().split(/\n(?=\(Did you mean .*$)/)) });
for (const add of [
  addRun,
  addServe,
  addCheck,
  addExplain,
  addDiff,
  addStatus,
  addWait,
  addProxy,
  addDashboard,
  addTranslate,
  addBootstrap,
  addUnprotect,
])
  add(program);
program.hook("preAction", (_, command) => refuseIdleClusterFlags(command));
program.addHelpText("after", "\n`postern COMMAND --help` has a command's flags, and an example.");

for (const command of program.commands.flatMap((each) => [each, ...each.commands])) {
  const usage = command.createHelp().commandUsage(command);
  const files = command.options.some(({ long }) => long === "--filename") ? "Give files with -f. " : "";
  command.showHelpAfterError(`Usage: ${usage}\n${files}--help has the flags, and an example.`);
}

// A dependency of the Kubernetes client is deprecated, and Node's warning would break into the JSON logs.
process.noDeprecation = true;

// Whoever read the output has had enough, as `head` does.
process.stdout.on("error", () => process.exit());
// An error that nobody reads still has its exit status.
process.stderr.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own.
  if (!(error instanceof CommanderError))
    writeErrors([`postern: ${(error as Error).message}`, ...(error instanceof DetailedError ? error.details : [])]);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : CANNOT_RUN;
}
