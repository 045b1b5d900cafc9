import type { Command } from "commander";
import {
  addFlags,
  addPaths,
  classFlag,
  clusterFlags,
  flag,
  overClusterFlag,
  sourceFlags,
  switchFlag,
  translationFlags,
} from "./flags.ts";
import type { CheckFlags } from "./modes/check.ts";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("find what an API server or Postern would refuse in manifest files, and what cannot work")
    .addHelpText(
      "after",
      "\nExample:\n  postern check examples/shop\n  postern check --cluster    # with no files: the cluster's own objects, as before an upgrade",
    );
  addFlags(addPaths(command, "[path...]"), [
    flag("-o, --output <format>", "print for scripts, or as annotations for GitHub Actions").choices([
      "json",
      "yaml",
      "github",
    ]),
    switchFlag("--strict", "exit with 1 on warnings too"),
    ...sourceFlags(),
    overClusterFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (paths: string[], flags: CheckFlags) => {
    if (paths.length === 0 && !flags.cluster) command.error("error: give files to check, or --cluster");
    const { check } = await import("./modes/check.ts");
    await check(paths, flags);
  });
}
