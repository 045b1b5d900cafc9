import { type Command, Option } from "commander";
import { hasProblems, type Item, itemsIn, type Overview, withFleet } from "../../internal/admin/overview/model.ts";
import { narrow } from "../../internal/admin/overview/narrow.ts";
import {
  addFlags,
  assumeSecretsFlag,
  classFlag,
  clusterFlags,
  type ClusterFlags,
  filesFlag,
  type Format,
  formatFlag,
  switchFlag,
  type TranslationFlags,
  translationFlags,
} from "./flags.ts";

interface Flags extends TranslationFlags, ClusterFlags {
  readonly namespace?: string;
  readonly assumeSecrets?: boolean;
  readonly all?: boolean;
  readonly filename?: readonly string[];
  readonly output?: Format;
}

export function addStatus(program: Command): void {
  const command = program
    .command("status")
    .description("show the Gateways, routes and proxies as a tree, problems first")
    .argument("[gateway]", "only this one, as NAME or NAMESPACE/NAME")
    .addHelpText("after", "\nExample:\n  postern status -f examples/canary");
  addFlags(command, [
    // POSTERN_NAMESPACE is Postern's own.
    new Option("-n, --namespace <name>", "only the objects of this namespace, and what leads to them"),
    switchFlag("--all", "fold nothing"),
    filesFlag(),
    assumeSecretsFlag(),
    formatFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (gateway: string | undefined, flags: Flags) => {
    const [{ print }, { renderTree }] = await Promise.all([
      import("./print.ts"),
      import("../../internal/admin/overview/tree.ts"),
    ]);
    const overview = narrowed(await read(flags), gateway, flags.namespace);
    print(overview, flags.output, () => renderTree(overview, !!flags.all));
    if (itemsIn(overview).some(hasProblems)) process.exitCode = 1;
  });
}

async function read({ namespace: _, ...flags }: Flags): Promise<Overview> {
  if (flags.filename) {
    const [{ loadFiles, reportMistakes }, { buildOverview }] = await Promise.all([
      import("./sources/files.ts"),
      import("../../internal/admin/overview/build.ts"),
    ]);
    const loaded = await loadFiles(flags.filename, flags);
    // The mistakes are in the overview.
    reportMistakes({ ...loaded, report: { ...loaded.report, mistakes: [] } });
    return buildOverview(loaded, loaded.report);
  }
  const [{ withReplicas }, { gatherStatus }] = await Promise.all([
    import("./sources/replicas.ts"),
    import("../../internal/admin/overview/gather.ts"),
  ]);
  const { overview, fleet } = await withReplicas(flags, async (replicas) =>
    gatherStatus(await replicas.list(), flags.admin === undefined),
  );
  return withFleet(overview as Overview, fleet);
}

function narrowed(all: Overview, gateway: string | undefined, namespace: string | undefined): Overview {
  const isNamed = ({ kind, key }: Item): boolean =>
    kind === "Gateway" && (key === gateway || key.endsWith(`/${gateway}`));
  if (gateway && !all.gateways.some(isNamed)) {
    const known = all.gateways.slice(0, 10).map(({ key }) => key);
    throw new Error(`Postern serves no Gateway ${gateway}. It serves: ${known.join(", ") || "none"}`);
  }
  const ofGateway = gateway ? narrow(all, isNamed) : all;
  if (!namespace) return ofGateway;
  const isThere = ({ key }: Item): boolean => key.startsWith(`${namespace}/`);
  if (!itemsIn(ofGateway).some(isThere))
    throw new Error(`Postern serves nothing in namespace ${namespace}. Check its name.`);
  return narrow(ofGateway, isThere, false);
}
