// The flags and output of `postern translate`, which prints the status, IR or xDS that manifest files are translated
// to. The IR is Postern's intermediate representation, between the Kubernetes objects and Envoy's resources.
import type { Command } from "commander";
import type { ManifestOptions } from "../../internal/command/options.ts";
import type { TranslationOptions } from "../../internal/controller/options.ts";
import type { StageName } from "../../internal/inspect/stages.ts";
import {
  addFlags,
  addPaths,
  classFlag,
  flag,
  type Format,
  outputFlag,
  repositoryFlags,
  translationFlags,
} from "./flags.ts";
import { reportLoadMessages } from "./terminal.ts";

interface Flags extends TranslationOptions, ManifestOptions {
  readonly to: StageName;
  readonly output: Format;
}

export function addTranslate(program: Command): void {
  const command = program
    .command("translate")
    .description("print what Postern makes of manifest files, with secrets redacted")
    .addHelpText("after", "\nExample:\n  postern translate examples/quickstart --to xds");

  const to = flag("--to <stage>", "the stage to print").choices(["status", "ir", "xds"]).default("status");
  addFlags(addPaths(command, "[path...]"), [
    to,
    outputFlag(),
    ...repositoryFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (paths: string[], flags: Flags) => {
    if (paths.length === 0 && !flags.kustomize) command.error("error: give files, or -k");
    const [{ translateFiles }, { serialize }] = await Promise.all([
      import("../../internal/command/translate.ts"),
      import("./print.ts"),
    ]);
    const { output, messages } = await translateFiles(paths, flags.to, flags);
    process.stdout.write(serialize(output, flags.output));
    reportLoadMessages(messages);
  });
}
