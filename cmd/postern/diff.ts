import type { Command } from "commander";
import {
  addFlags,
  addPaths,
  classFlag,
  clusterFlags,
  type ClusterFlags,
  flag,
  type Format,
  type SourceFlags,
  sourceFlags,
  switchFlag,
  type TranslationFlags,
  translationFlags,
} from "./flags.ts";
import { type Row, writeErrors } from "./terminal.ts";

interface Flags extends TranslationFlags, ClusterFlags, SourceFlags {
  readonly cluster?: boolean;
  readonly proxies: "kubernetes" | "process";
  readonly failOn?: "access" | "difference";
  readonly output?: Format | "markdown";
}

export function addDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("say what a change would do to requests, access rules, connections and pods")
    .usage("[options] OLD NEW | --cluster NEW...")
    .addHelpText(
      "after",
      "\nExamples:\n  postern diff base/deploy deploy --assume-secrets -o markdown\n  postern diff --cluster deploy --fail-on access",
    );
  addFlags(addPaths(command), [
    switchFlag("--cluster", "OLD is the cluster, and the files are applied over it"),
    flag("--fail-on <what>", "exit with 1 if access rules are lost or changed, or on any difference").choices([
      "access",
      "difference",
    ]),
    flag("-o, --output <format>", "print for scripts, or for a pull request").choices(["json", "yaml", "markdown"]),
    ...sourceFlags(),
    flag("--proxies <where>", "where Envoy would run, if OLD is files")
      .choices(["kubernetes", "process"])
      .default("kubernetes"),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (paths: string[], flags: Flags) => {
    if (!flags.cluster && paths.length !== 2) command.error("error: give OLD and NEW, or --cluster and NEW");
    if (paths.filter((each) => each === "-").length > 1) command.error("error: standard input can be read only once");
    const [{ loadChange }, { compare }, { reportMistakes }, { print }, text] = await Promise.all([
      import("./sources/change.ts"),
      import("./sources/compare.ts"),
      import("./sources/files.ts"),
      import("./print.ts"),
      import("../../internal/explain/diff/text.ts"),
    ]);
    const [before, after] = await loadChange(flags.cluster ? undefined : paths.splice(0, 1), paths, flags);
    const result = compare(before, after);
    const { output, failOn } = flags;
    print(result, output === "markdown" ? undefined : output, () => {
      if (output === "markdown") return text.markdownOf(result);
      const chapters = text
        .chaptersOf(result)
        .flatMap(({ title, paragraphs }): Row[] => [
          [{ text: title, tone: "title" }],
          ...paragraphs.flatMap(({ headline, tone, lines }): Row[] => [
            [{ text: `  ${headline}`, tone }],
            ...lines.map((line) => `    ${line}`),
            "",
          ]),
        ]);
      return [...chapters, text.reassurance(result)];
    });
    // A mistake in OLD must not fail the change that mends it.
    if (before.report.mistakes.length > 0)
      writeErrors(["Hint: OLD has mistakes, and is compared without what they are in."]);
    if (flags.cluster && [...before.table.secrets.entries()].some(([key]) => after.report.locate("Secret", key)))
      writeErrors(["Hint: the cluster's Secrets are never read, so one that is in the files too counts as changed."]);
    reportMistakes({ ...after, failures: [...before.failures, ...after.failures] });
    if (failOn === "access" ? text.weakensAccess(result) : failOn && text.chaptersOf(result).length > 0)
      process.exitCode = 1;
  });
}
