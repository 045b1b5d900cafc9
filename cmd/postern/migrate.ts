// The flags, output and exit status of `postern migrate`, which reports on Ingresses or converts them.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { MigrateOptions } from "../../internal/command/migrate/migrate.ts";
import type { ManifestGroup } from "../../internal/inspect/migrate/convert.ts";
import {
  addFlags,
  addPaths,
  clusterFlags,
  flag,
  type Format,
  parseList,
  repositoryFlags,
  switchFlag,
} from "./flags.ts";
import { chapterRows, reportLoadMessages, writeErrors, writeRows } from "./terminal.ts";

interface Flags extends MigrateOptions {
  readonly report: boolean;
  readonly setup: boolean;
  readonly output?: Format | "markdown";
  readonly outDir?: string;
}

const PROVED = "Proved: no request goes elsewhere, and no access rule is lost.";
const NOT_PROVED = "Not proved. Do not apply these manifests as they are.";

export function addMigrate(program: Command): void {
  const command = program
    .command("migrate")
    .description(
      "say how ingress-nginx's Ingresses would be served, or convert them to routes and policies, with proof",
    )
    .addHelpText(
      "after",
      "\nExamples:\n  postern migrate --report --cluster\n  postern migrate --cluster --only shop --out-dir routes\n  postern migrate ingress.yaml > routes.yaml",
    );
  addFlags(addPaths(command, "[path...]"), [
    switchFlag("--cluster", "read the cluster, which need not run Postern; files are applied over it"),
    switchFlag("--report", "convert nothing, and say for each Ingress whether it is served the same"),
    switchFlag(
      "--setup",
      "convert nothing, and print the Gateway and ProxyConfig that serve the Ingresses as they are",
    ),
    flag("-o, --output <format>", "how to print the report").choices(["json", "yaml", "markdown"]),
    flag("--out-dir <folder>", "write a file for each Ingress there, and print no manifests"),
    flag("--only <names>", "only these namespaces, or Ingresses as NAMESPACE/NAME (repeatable)").argParser(parseList),
    flag("--ingress-class <name>", "if no ProxyConfig has `ingress`: the class").default("nginx"),
    flag("--config-map <name>", "likewise: the controller's ConfigMap, as NAMESPACE/NAME").argParser(parseName),
    flag("--gateway <name>", "likewise: the Gateway, as NAMESPACE/NAME").argParser(parseName),
    new Option("-n, --namespace <name>", "the namespace of the objects in files that name none (default: default)"),
    ...repositoryFlags(),
    ...clusterFlags().filter(({ long }) => long !== "--admin"),
  ]).action(async (paths: string[], flags: Flags) => {
    const hasFiles = paths.length > 0 || !!flags.kustomize;
    if (!hasFiles && !flags.cluster) command.error("error: give files, or --cluster");
    if (flags.report && flags.setup) command.error("error: give --report or --setup, not both");
    if (flags.output && !flags.report) command.error("error: --output is for --report; manifests are always YAML");
    if (flags.outDir && (flags.report || flags.setup)) command.error("error: --out-dir is only for converting");
    if (flags.namespace && !hasFiles) command.error("error: --namespace is for files; use --only to pick a namespace");
    if (flags.report) await printReport(paths, flags);
    else if (flags.setup) await printSetup(paths, flags);
    else await printConversion(paths, flags);
  });
}

function parseName(text: string): NonNullable<MigrateOptions["gateway"]> {
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!namespace || !name) throw new InvalidArgumentError("Give NAMESPACE/NAME.");
  return { namespace, name };
}

async function printReport(paths: readonly string[], flags: Flags): Promise<void> {
  const [{ reportOn }, { reportChapters, reportMarkdown, totalsLines }, { print }] = await Promise.all([
    import("../../internal/command/migrate/migrate.ts"),
    import("../../internal/inspect/migrate/report-text.ts"),
    import("./print.ts"),
  ]);
  const { report, messages } = await reportOn(paths, flags);
  if (flags.output === "markdown") writeRows(reportMarkdown(report));
  else print(report, flags.output, () => [...reportChapters(report).flatMap(chapterRows), ...totalsLines(report)]);
  reportLoadMessages(messages);
}

async function printSetup(paths: readonly string[], flags: Flags): Promise<void> {
  const [{ readInput }, { manifestsYaml }] = await Promise.all([
    import("../../internal/command/migrate/input.ts"),
    import("./print.ts"),
  ]);
  const input = await readInput(paths, flags);
  if (input.setup.length === 0) writeErrors(["A ProxyConfig serves Ingresses already."]);
  process.stdout.write(manifestsYaml(input.setup));
  reportLoadMessages(input);
}

async function printConversion(paths: readonly string[], flags: Flags): Promise<void> {
  const [{ migrate }, { writeNewFiles }, { chaptersOf }, { manifestsYaml }] = await Promise.all([
    import("../../internal/command/migrate/migrate.ts"),
    import("../../internal/command/migrate/write.ts"),
    import("../../internal/inspect/diff/text.ts"),
    import("./print.ts"),
  ]);
  const { groups, proof, isProved, messages } = await migrate(paths, flags);
  const files = new Map(groups.map((group) => [pathOf(group), manifestsYaml(group.objects, group.comments)]));
  if (!flags.outDir) process.stdout.write((isProved ? "" : `# ${NOT_PROVED}\n`) + [...files.values()].join(""));
  else if (isProved) await writeNewFiles(flags.outDir, files);
  reportLoadMessages(messages);
  if (!isProved) process.exitCode = 1;
  const failure = flags.outDir ? "Not proved, so no file was written." : NOT_PROVED;
  writeErrors([...chaptersOf(proof).flatMap(chapterRows), isProved ? PROVED : failure]);
}

/** `kubectl apply -R` goes by name, and no namespace sorts before the operator's file. */
function pathOf({ ingress }: ManifestGroup): string {
  return ingress ? `${ingress.namespace}/${ingress.name}.yaml` : "0-gateway.yaml";
}
