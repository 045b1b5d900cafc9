// The flags, output and exit status of `postern diff`, which says what a change to manifests would do.
import type { Command } from "commander";
import type { DiffOptions } from "../../internal/command/diff.ts";
import {
  addFlags,
  addPaths,
  classFlag,
  clusterFlags,
  flag,
  type Format,
  sourceFlags,
  switchFlag,
  translationFlags,
} from "./flags.ts";
import { chapterRows, reportLoadMessages, writeHints, writeRows } from "./terminal.ts";

interface Flags extends DiffOptions {
  readonly cluster?: boolean;
  readonly proxies: "kubernetes" | "process";
  /** What makes the exit status 1: access control that may have become weaker, or any difference. */
  readonly failOn?: "access" | "difference";
  readonly output?: Format | "markdown";
}

export function addDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("say what a change would do to requests, access rules, connections and pods")
    .usage("[options] OLD NEW | -k OLD -k NEW | --cluster NEW...")
    .addHelpText(
      "after",
      "\nExamples:\n  postern diff base/deploy deploy --assume-secrets -o markdown\n  postern diff --cluster deploy --fail-on access",
    );
  addFlags(addPaths(command, "[path...]"), [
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
    const { kustomize = [] } = flags;
    const sides =
      kustomize.length > 0
        ? kustomize.map((folder) => ({ paths: [], kustomize: [folder] }))
        : paths.map((path) => ({ paths: [path] }));
    const [oldSide, newSide] = flags.cluster ? [undefined, { paths, kustomize }] : sides;
    const given = paths.length + kustomize.length;
    if (!newSide || (flags.cluster ? given === 0 : given !== 2))
      return command.error("error: give OLD and NEW, or -k OLD -k NEW, or --cluster and NEW");
    if (paths.filter((path) => path === "-").length > 1) command.error("error: standard input can be read only once");
    const [{ diffChange }, { print }, { chaptersOf, markdownOf, reassurance, weakensAccess }] = await Promise.all([
      import("../../internal/command/diff.ts"),
      import("./print.ts"),
      import("../../internal/inspect/diff/text.ts"),
    ]);
    const { diff, caveats, messages } = await diffChange(oldSide, newSide, flags);

    if (flags.output === "markdown") writeRows(markdownOf(diff));
    // A chapter lists the changes of one kind. `reassurance` is the closing line, as in "No pod restarts."
    else print(diff, flags.output, () => [...chaptersOf(diff).flatMap(chapterRows), reassurance(diff)]);
    writeHints(caveats);
    reportLoadMessages(messages);
    if (flags.failOn === "access" && weakensAccess(diff)) process.exitCode = 1;
    if (flags.failOn === "difference" && chaptersOf(diff).length > 0) process.exitCode = 1;
  });
}
