import type { Command } from "commander";
import { addFlags, flag } from "./flags.ts";

interface Flags {
  readonly namespace: string;
  readonly deployment: string;
}

/** Hidden, because it is for the chart's uninstall hook. */
export function addUnprotect(program: Command): void {
  const command = program
    .command("unprotect", { hidden: true })
    .description("stop the controller, then take its finalizer off its GatewayClasses");

  addFlags(command, [
    flag("-n, --namespace <name>", "the controller's namespace").makeOptionMandatory(),
    flag("--deployment <name>", "the controller's Deployment").makeOptionMandatory(),
  ]).action(async ({ namespace, deployment }: Flags) => {
    const [{ KubeClient }, { loadKubeConfig }, { unprotectClasses }] = await Promise.all([
      import("../../internal/kube/client.ts"),
      import("../../internal/kube/config.ts"),
      import("../../internal/status/unprotect.ts"),
    ]);
    const client = new KubeClient(loadKubeConfig());
    try {
      await unprotectClasses(client, { namespace, name: deployment });
    } finally {
      client.close();
    }
  });
}
