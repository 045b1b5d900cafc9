// The flags of `postern unprotect`, which takes Postern's finalizer off its GatewayClasses before it is uninstalled.
import type { Command } from "commander";
import { addFlags, flag } from "./flags.ts";

interface Flags {
  readonly namespace: string;
  readonly deployment: string;
}

/** The command is hidden from `--help`, because only the chart's uninstall hook runs it. */
export function addUnprotect(program: Command): void {
  const command = program
    .command("unprotect", { hidden: true })
    .description("stop the controller, then take its finalizer off its GatewayClasses");

  addFlags(command, [
    flag("-n, --namespace <name>", "the controller's namespace").makeOptionMandatory(),
    flag("--deployment <name>", "the controller's Deployment").makeOptionMandatory(),
  ]).action(async ({ namespace, deployment }: Flags) => {
    const { unprotect } = await import("../../internal/command/unprotect.ts");
    await unprotect({ namespace, name: deployment });
  });
}
