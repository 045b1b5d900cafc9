// The flags of `postern run`, which serves the Gateways in manifest files until it is stopped.
import type { Command } from "commander";
import type { ControlPlaneOptions } from "../../internal/controller/options.ts";
import { addFlags, addPaths, classFlag, controlPlaneFlags, proxiesFlag } from "./flags.ts";
import { writeRows } from "./terminal.ts";

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("serve the Gateways in manifest files, and follow edits to them")
    .addHelpText("after", "\nExample:\n  postern run examples/quickstart");

  addFlags(addPaths(command), [
    classFlag(),
    proxiesFlag("process", "none"),
    ...controlPlaneFlags({ healthPort: 0, adminPort: 0 }),
  ]).action(async (paths: string[], flags: ControlPlaneOptions) => {
    const { runFiles } = await import("../../internal/controller/file-mode.ts");
    await runFiles(paths, flags, writeRows);
  });
}
