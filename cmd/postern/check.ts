// The flags and exit status of `postern check`, which finds what is wrong in manifest files or in a cluster's objects.
import type { Command } from "commander";
import type { CheckOptions } from "../../internal/command/check.ts";
import {
  addFlags,
  addPaths,
  classFlag,
  clusterFlags,
  flag,
  type Format,
  overClusterFlag,
  sourceFlags,
  switchFlag,
  translationFlags,
} from "./flags.ts";

interface Flags extends CheckOptions {
  readonly output?: Format | "github";
  readonly strict: boolean;
}

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("find what an API server or Postern would refuse in manifest files, and what cannot work")
    .addHelpText(
      "after",
      "\nExample:\n  postern check examples/shop\n  postern check . --exclude docs/ --var DOMAIN=example.com\n  postern check -k overlays/prod\n  postern check --cluster    # with no files: the cluster's own objects, as before an upgrade",
    );
  addFlags(addPaths(command, "[path...]"), [
    flag("-o, --output <format>", "print for scripts, or as annotations for GitHub Actions").choices([
      "json",
      "yaml",
      "github",
    ]),
    switchFlag("--strict", "exit with 1 on warnings too"),
    switchFlag("-v, --verbose", "name everything that is passed over or assumed"),
    ...sourceFlags(),
    overClusterFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (paths: string[], flags: Flags) => {
    if (paths.length === 0 && !flags.kustomize && !flags.cluster)
      command.error("error: give files to check, or --cluster");
    const [{ check }, { printFindings }] = await Promise.all([
      import("../../internal/command/check.ts"),
      import("./check-text.ts"),
    ]);
    const result = await check(paths, flags);
    printFindings(result, flags.output);
    if (result.findings.some(({ severity }) => flags.strict || severity === "error")) process.exitCode = 1;
  });
}
