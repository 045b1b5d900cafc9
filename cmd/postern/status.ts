// The flags, output and exit status of `postern status`, which shows the Gateways, routes and proxies as a tree.
import { type Command, Option } from "commander";
import type { StatusOptions } from "../../internal/command/status.ts";
import { hasProblems, itemsIn } from "../../internal/inspect/overview/model.ts";
import {
  addFlags,
  assumeSecretsFlag,
  classFlag,
  clusterFlags,
  filesFlag,
  type Format,
  repositoryFlags,
  formatFlag,
  switchFlag,
  translationFlags,
} from "./flags.ts";
import { reportLoadMessages } from "./terminal.ts";

interface Flags extends StatusOptions {
  readonly all?: boolean;
  readonly output?: Format;
}

export function addStatus(program: Command): void {
  const command = program
    .command("status")
    .description("show the Gateways, routes and proxies as a tree, problems first")
    .argument("[gateway]", "only this one, as NAME or NAMESPACE/NAME")
    .addHelpText("after", "\nExample:\n  postern status -f examples/canary");
  addFlags(command, [
    // This is not read from the environment, where POSTERN_NAMESPACE is Postern's own namespace.
    new Option("-n, --namespace <name>", "only the objects of this namespace, and what leads to them"),
    switchFlag("--all", "fold nothing"),
    filesFlag(),
    assumeSecretsFlag(),
    ...repositoryFlags(),
    formatFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (gateway: string | undefined, flags: Flags) => {
    const [{ readStatus }, { print }, { renderTree }] = await Promise.all([
      import("../../internal/command/status.ts"),
      import("./print.ts"),
      import("../../internal/inspect/overview/tree.ts"),
    ]);
    const overview = await readStatus(gateway, flags, reportLoadMessages);
    print(overview, flags.output, () => renderTree(overview, !!flags.all));
    if (itemsIn(overview).some(hasProblems)) process.exitCode = 1;
  });
}
