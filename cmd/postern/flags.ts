// The flags that subcommands share.
import { isIP } from "node:net";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { AcceptClasses } from "../../internal/provider/election.ts";
import type { XdsProtocol } from "../../internal/xds/build/bootstrap.ts";

export const DEFAULT_XDS_PORT = 18000;
export const DEFAULT_ADMIN_PORT = 19000;
export const DEFAULT_NAMESPACE = "postern-system";

/** A flag that can also be given in the environment: `--xds-port` as `POSTERN_XDS_PORT`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`POSTERN_${option.name().replaceAll("-", "_").toUpperCase()}`);
}

/** Takes no value, or it would swallow the path in `--strict deploy`. */
export const switchFlag = (name: string, description: string): Option => flag(name, description).default(false);

export function addFlags(command: Command, flags: readonly Option[]): Command {
  for (const each of flags) {
    command.addOption(each);
    // Commander would turn a switch on for any value of its variable, `false` too.
    if (each.isBoolean())
      command.on(`optionEnv:${each.name()}`, () => {
        const text = process.env[each.envVar ?? ""];
        if (text !== "true" && text !== "false") command.error(`error: set ${each.envVar} to true or false`);
        command.setOptionValueWithSource(each.attributeName(), text === "true", "env");
      });
  }
  return command;
}

/** For a command whose arguments are files. It lets a `-f` before them pass, as kubectl and the other commands teach it. */
export function addPaths(command: Command, argument: "<path...>" | "[path...]" = "<path...>"): Command {
  return command
    .argument(argument, "files and folders of YAML or JSON; - is standard input")
    .addOption(new Option("-f").hideHelp());
}

function invalid(remedy: string): never {
  throw new InvalidArgumentError(remedy);
}

export function parsePort(text: string): number {
  return /^\d{1,5}$/.test(text) && Number(text) <= 65535 ? Number(text) : invalid("Give a port, from 0 to 65535.");
}

function parseAddress(text: string): string {
  return isIP(text) ? text : invalid("Give an IP address, such as 127.0.0.1 or 0.0.0.0.");
}

function parseSocketPath(text: string): string {
  const path = resolve(text);
  return Buffer.byteLength(path) <= 103 ? path : invalid("Give a path that has at most 103 bytes when it is absolute.");
}

export function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").filter(Boolean)];
}

export type Format = "yaml" | "json";

export const outputFlag = (): Option =>
  flag("-o, --output <format>", "how to print").choices(["yaml", "json"]).default("yaml");

/** For the commands that print for people unless told otherwise. */
export const formatFlag = (): Option => flag("-o, --output <format>", "print for scripts").choices(["json", "yaml"]);

/** For a flag that is repeated, and whose values may hold commas. */
export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export const filesFlag = (): Option =>
  flag(
    "-f, --filename <path>",
    "read these files or folders, not the cluster; - is standard input (repeatable)",
  ).argParser(collect);

/** What to make of what files leave out. */
export interface SourceFlags {
  readonly namespace?: string;
  readonly assumeSecrets?: boolean;
}

export function sourceFlags(): Option[] {
  return [
    // POSTERN_NAMESPACE is Postern's own.
    new Option(
      "-n, --namespace <name>",
      "the namespace of the objects in files that name none (default: with --cluster the context's, else default)",
    ),
    assumeSecretsFlag(),
  ];
}

export const assumeSecretsFlag = (): Option =>
  switchFlag("--assume-secrets", "take each Secret that is named and missing to be there, and valid");

/** How a command finds a running Postern. */
export interface ClusterFlags {
  readonly context?: string;
  readonly posternNamespace: string;
  readonly admin?: number;
}

export function clusterFlags(): Option[] {
  return [
    flag("--context <name>", "the kubeconfig's context to use"),
    flag("--postern-namespace <name>", "where Postern is installed").default(DEFAULT_NAMESPACE),
    flag("--admin <port>", "ask a `postern run`, not a cluster: the port in its dashboard's URL").argParser(parsePort),
  ];
}

/** Or an answer from files alone would pass for the cluster's. */
export function refuseIdleClusterFlags(command: Command): void {
  const { cluster, filename } = command.opts<{ cluster?: boolean; filename?: unknown }>();
  const readsFiles = filename ?? command.registeredArguments.some((each) => each.name() === "path");
  const given = clusterFlags().find((each) => command.getOptionValueSource(each.attributeName()) === "cli");
  if (given && readsFiles && !cluster)
    command.error(
      `error: ${given.long} does nothing with files alone; ${cluster === false ? "add --cluster" : "leave out -f"}`,
    );
}

export const overClusterFlag = (): Option =>
  switchFlag("--cluster", "apply the files over what the cluster has, as a dry run");

export interface XdsFlags {
  readonly xdsSocket?: string;
  readonly xdsPort?: number;
  readonly xdsProtocol: XdsProtocol;
}

export function xdsFlags(): Option[] {
  return [
    flag("--xds-socket <path>", "the Unix socket for xDS on this machine (default: one that only you can open)")
      .argParser(parseSocketPath)
      .conflicts("xdsPort"),
    flag(
      "--xds-port <port>",
      `a loopback port for xDS instead, from which any local user can read TLS keys; for proxies in pods, the TLS port, which is otherwise ${DEFAULT_XDS_PORT}`,
    ).argParser(parsePort),
    protocolFlag(),
  ];
}

const protocolFlag = (): Option =>
  flag("--xds-protocol <variant>", "how Envoy asks for updates: the changes, or the state of the world")
    .choices(["delta", "sotw"])
    .default("delta");

export const classFlag = (): Option =>
  flag("--class <name>", "take this GatewayClass to be Postern's (repeatable)").argParser(parseList);

export interface TranslationFlags {
  readonly acceptClasses: AcceptClasses;
  readonly bind?: string;
  readonly class?: readonly string[];
}

export function translationFlags(): Option[] {
  return [
    flag("--accept-classes <which>", "which of the GatewayClasses that name Postern to serve")
      .choices(["oldest", "all"])
      .default("oldest"),
    flag(
      "--bind <address>",
      "where a Gateway listens unless it has spec.addresses (default: 127.0.0.1, or every address of a pod)",
    ).argParser(parseAddress),
  ];
}

export interface ControlPlaneFlags extends TranslationFlags, XdsFlags {
  readonly proxies: "kubernetes" | "process" | "none";
  readonly envoy: string;
  readonly zone?: string;
  readonly healthAddress: string;
  readonly healthPort: number;
  readonly adminPort: number;
  readonly logLevel: string;
}

/** The first choice is the default. */
export const proxiesFlag = (...choices: readonly ControlPlaneFlags["proxies"][]): Option =>
  flag("--proxies <where>", "where Postern runs Envoy; with none, you do").choices(choices).default(choices[0]);

export function controlPlaneFlags(defaults: Pick<ControlPlaneFlags, "healthPort" | "adminPort">): Option[] {
  return [
    ...translationFlags(),
    flag("--envoy <program>", "the Envoy to run").default("envoy"),
    flag("--zone <name>", "the zone of proxies that are not pods and name none themselves"),
    ...xdsFlags(),
    flag("--health-address <address>", "where to serve /healthz, /readyz and /metrics")
      .argParser(parseAddress)
      .default("127.0.0.1"),
    flag("--health-port <port>", "their port; 0 is any free one").argParser(parsePort).default(defaults.healthPort),
    flag("--admin-port <port>", "the loopback port for the admin API and its page; 0 is any free one")
      .argParser(parsePort)
      .default(defaults.adminPort),
    flag("--log-level <level>", "the least severe to log").choices(["debug", "info", "warn", "error"]).default("info"),
  ];
}
