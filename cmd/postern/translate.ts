import type { Command } from "commander";
import {
  addFlags,
  classFlag,
  flag,
  type Format,
  outputFlag,
  type TranslationFlags,
  translationFlags,
} from "./flags.ts";
import type { StageName } from "./modes/once.ts";

interface Flags extends TranslationFlags {
  readonly to: StageName;
  readonly output: Format;
}

export function addTranslate(program: Command): void {
  const command = program
    .command("translate")
    .description("print what Postern makes of manifest files, with secrets redacted")
    .argument("<path...>", "files and folders of YAML or JSON; - is standard input")
    .addHelpText("after", "\nExample:\n  postern translate examples/quickstart --to xds");

  const to = flag("--to <stage>", "the stage to print").choices(["status", "ir", "xds"]).default("status");
  addFlags(command, [to, outputFlag(), classFlag(), ...translationFlags()]).action(
    async (paths: string[], flags: Flags) => {
      const [{ translateOnce }, { serialize }] = await Promise.all([import("./modes/once.ts"), import("./print.ts")]);
      const { output, errors, hints } = await translateOnce(paths, flags.to, flags);
      process.stdout.write(serialize(output, flags.output));
      for (const line of [...errors, ...hints.map((hint) => `Hint: ${hint}`)]) console.error(line);
      if (errors.length > 0) process.exitCode = 1;
    },
  );
}
