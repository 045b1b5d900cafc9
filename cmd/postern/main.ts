#!/usr/bin/env node
// The entry point of the `postern` program. It registers the subcommands, runs the one that was asked for, and turns
// whatever that throws into a message and an exit status. Each subcommand has a file here with its flags and its output,
// which imports its logic from internal/ only when it runs, so that `postern --help` is quick.

// @peculiar/x509 needs this polyfill as it loads. It is imported first, because the bundler may put that library in a
// chunk that runs before the module that imports it.
import "reflect-metadata";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBootstrap } from "./bootstrap.ts";
import { addCheck } from "./check.ts";
import { addDashboard } from "./dashboard.ts";
import { addDiff } from "./diff.ts";
import { addExplain } from "./explain.ts";
import { refuseUnusedClusterFlags, takeKustomizeAsFiles } from "./flags.ts";
import { addLogs } from "./logs.ts";
import { addMigrate } from "./migrate.ts";
import { addPolicyService } from "./policy-service.ts";
import { addProxy } from "./proxy.ts";
import { addRun } from "./run.ts";
import { addServe } from "./serve.ts";
import { addStatus } from "./status.ts";
import { DetailedError } from "../../internal/text/detailed-error.ts";
import { writeErrors } from "./terminal.ts";
import { addTop } from "./top.ts";
import { addTranslate } from "./translate.ts";
import { addUnprotect } from "./unprotect.ts";
import { addWait } from "./wait.ts";

/** The exit status when a command could not run at all. 1 means that it ran, and found something wrong. */
const CANNOT_RUN = 2;

// `exitOverride` makes Commander throw instead of exiting, so that the `catch` below chooses the exit status.
const program = new Command("postern").description(manifest.description).version(manifest.version).exitOverride();
// Commander's errors quote the user's arguments, so they go through `writeErrors`, which escapes control characters.
// The split keeps the line break before Commander's own "(Did you mean ...?)" from being escaped too.
program.configureOutput({ outputError: (text) => writeErrors(text.trimEnd().split(/\n(?=\(Did you mean .*$)/)) });
const subcommands = [
  addRun,
  addServe,
  addCheck,
  addExplain,
  addDiff,
  addMigrate,
  addStatus,
  addTop,
  addLogs,
  addWait,
  addProxy,
  addDashboard,
  addTranslate,
  addBootstrap,
  addUnprotect,
  addPolicyService,
];
for (const addSubcommand of subcommands) addSubcommand(program);
program.hook("preAction", (_, command) => takeKustomizeAsFiles(command));
program.hook("preAction", (_, command) => refuseUnusedClusterFlags(command));
program.addHelpText("after", "\n`postern COMMAND --help` has a command's flags, and an example.");

// After a wrong flag, a command prints its usage line, and not its whole help.
for (const command of program.commands.flatMap((parent) => [parent, ...parent.commands])) {
  const usage = command.createHelp().commandUsage(command);
  const files = command.options.some(({ long }) => long === "--filename") ? "Give files with -f. " : "";
  command.showHelpAfterError(`Usage: ${usage}\n${files}--help has the flags, and an example.`);
}

// A dependency of the Kubernetes client is deprecated, and Node's warning would break into the JSON logs.
process.noDeprecation = true;

// EPIPE: the reader has closed the pipe, as `head` does, so exit quietly.
process.stdout.on("error", () => process.exit());
// If standard error is closed, ignore the failed write, so that the command still ends with its own exit status.
process.stderr.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own errors already. It also throws, with status 0, after --help and --version.
  if (!(error instanceof CommanderError))
    writeErrors([`postern: ${(error as Error).message}`, ...(error instanceof DetailedError ? error.details : [])]);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : CANNOT_RUN;
}
