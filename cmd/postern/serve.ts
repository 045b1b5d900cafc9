import type { Command } from "commander";
import { addFlags, controlPlaneFlags, flag, proxiesFlag, switchFlag } from "./flags.ts";
import type { ServeFlags } from "./modes/cluster.ts";

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("serve the Gateways of a Kubernetes cluster")
    .addHelpText("after", "\nExample:\n  postern serve --proxies process");

  addFlags(command, [
    flag("--context <name>", "the kubeconfig's context to use"),
    switchFlag("--protect-classes", "keep a GatewayClass from being deleted while Gateways use it"),
    proxiesFlag().makeOptionMandatory(),
    ...controlPlaneFlags({ healthPort: 19001 }),
  ]).action(async (flags: ServeFlags) => {
    const { serveCluster } = await import("./modes/cluster.ts");
    await serveCluster(flags);
  });
}
