// The flags that several subcommands share, and the helpers with which all of them declare and parse flags.
// Commander turns `--xds-port` into the field `xdsPort`, so parsed flags are passed to internal/ as its options.
import { isIP } from "node:net";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ManifestOptions } from "../../internal/command/options.ts";
import {
  type ControlPlaneOptions,
  DEFAULT_LIMIT_TIMEOUT_MS,
  DEFAULT_NAMESPACE,
  DEFAULT_XDS_PORT,
} from "../../internal/controller/options.ts";

/** Declares a flag that can also be given in the environment: `--xds-port` as `POSTERN_XDS_PORT`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`POSTERN_${option.name().replaceAll("-", "_").toUpperCase()}`);
}

/** Declares an on-or-off flag. It takes no value, or it would swallow the path in `--strict deploy`. */
export const switchFlag = (name: string, description: string): Option => flag(name, description).default(false);

/** Adds the flags to the command, and returns the command. */
export function addFlags(command: Command, flags: readonly Option[]): Command {
  for (const option of flags) {
    command.addOption(option);
    // Commander would turn a switch on for any value of its variable, `false` too.
    if (option.isBoolean()) command.on(`optionEnv:${option.name()}`, () => readSwitchFromEnvironment(command, option));
  }
  return command;
}

function readSwitchFromEnvironment(command: Command, option: Option): void {
  const text = process.env[option.envVar ?? ""];
  if (text !== "true" && text !== "false") command.error(`error: set ${option.envVar} to true or false`);
  command.setOptionValueWithSource(option.attributeName(), text === "true", "env");
}

/** Declares that the arguments are files. A `-f` before them is ignored, since kubectl teaches people to type it. */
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

/** Four limits in a row must end before an access listener's call to its limiter does, which is after 10 s. */
function parseTimeoutMs(text: string): number {
  return /^[1-9]\d*$/.test(text) && Number(text) <= 2000 ? Number(text) : invalid("Give a number from 1 to 2000.");
}

function parseAddress(text: string): string {
  return isIP(text) ? text : invalid("Give an IP address, such as 127.0.0.1 or 0.0.0.0.");
}

/**
 * Returns the absolute path of a Unix socket. The limit is that of `sun_path` on macOS, the lowest of any platform.
 */
function parseSocketPath(text: string): string {
  const path = resolve(text);
  return Buffer.byteLength(path) <= 103 ? path : invalid("Give a path that has at most 103 bytes when it is absolute.");
}

/** Parses a flag that can be repeated, and whose value is a list separated by commas. */
export function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").filter(Boolean)];
}

/** A format for scripts to read. */
export type Format = "yaml" | "json";

/** `--output` for the commands that print only for scripts. */
export const outputFlag = (): Option =>
  flag("-o, --output <format>", "how to print").choices(["yaml", "json"]).default("yaml");

/** `--output` for the commands that print for people unless told otherwise. */
export const formatFlag = (): Option => flag("-o, --output <format>", "print for scripts").choices(["json", "yaml"]);

/** Parses a flag that can be repeated, and whose values may hold commas. */
export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

export const filesFlag = (): Option =>
  flag(
    "-f, --filename <path>",
    "read these files or folders, not the cluster; - is standard input (repeatable)",
  ).argParser(collect);

/** The flags of `ManifestOptions`: what to assume where manifest files leave something out. */
export function sourceFlags(): Option[] {
  return [
    // This is not read from the environment, where POSTERN_NAMESPACE is Postern's own namespace.
    new Option(
      "-n, --namespace <name>",
      "the namespace of the objects in files that name none (default: with --cluster the context's, else default)",
    ),
    assumeSecretsFlag(),
    ...repositoryFlags(),
  ];
}

/** The flags of `RepositoryOptions`: which files of a repository to read, and how. */
export function repositoryFlags(): Option[] {
  return [
    flag("-k, --kustomize <folder>", "read what kubectl or kustomize builds there (repeatable)").argParser(collect),
    flag("--exclude <pattern>", "pass over these files, written as in a .gitignore (repeatable)").argParser(collect),
    flag("--var <name=value>", "the value of ${NAME} in the files (repeatable)").argParser(parseVariable),
    flag("--assume <object>", "take KIND/NAMESPACE/NAME to exist, as when a chart makes it (repeatable)").argParser(
      parseAssumed,
    ),
  ];
}

const ASSUMABLE_KINDS = ["Service", "Secret", "ConfigMap", "Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute"];

function parseAssumed(text: string, earlier: ManifestOptions["assume"] = []): ManifestOptions["assume"] {
  const [, written = "", namespace = "", name = ""] = /^([^/]+)\/([^/]+)\/([^/]+)$/.exec(text) ?? [];
  const kind = ASSUMABLE_KINDS.find((each) => each.toLowerCase() === written.toLowerCase());
  if (!kind) invalid(`Give KIND/NAMESPACE/NAME, with one of the kinds ${ASSUMABLE_KINDS.join(", ")}.`);
  return [...earlier, { kind, namespace, name }];
}

function parseVariable(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  return name ? { ...earlier, [name]: value } : invalid("Give NAME=VALUE, such as DOMAIN=example.com.");
}

/** For `explain` and `status`, `-k` means files as `-f` does. */
export function takeKustomizeAsFiles(command: Command): void {
  const { kustomize, filename } = command.opts<{ kustomize?: unknown; filename?: unknown }>();
  const hasFilesFlag = command.options.some(({ long }) => long === "--filename");
  if (kustomize && hasFilesFlag && !filename) command.setOptionValue("filename", []);
}

export const assumeSecretsFlag = (): Option =>
  switchFlag("--assume-secrets", "take each Secret that is named and missing to be there, and valid");

/** The flags of `ReplicaOptions`: how a command finds a running Postern. */
export function clusterFlags(): Option[] {
  return [
    flag("--context <name>", "the kubeconfig's context to use"),
    flag("--postern-namespace <name>", "where Postern is installed").default(DEFAULT_NAMESPACE),
    flag("--admin <port>", "ask a `postern run`, not a cluster: the port in its dashboard's URL").argParser(parsePort),
  ];
}

/**
 * Fails if a flag such as `--context` was typed for a command that will read only files. Otherwise the answer from the
 * files would pass for the cluster's.
 */
export function refuseUnusedClusterFlags(command: Command): void {
  const { cluster, filename } = command.opts<{ cluster?: boolean; filename?: unknown }>();
  const takesPathArguments = command.registeredArguments.some((argument) => argument.name() === "path");
  const readsFiles = filename ?? takesPathArguments;
  const typedFlag = clusterFlags().find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
  if (!typedFlag || !readsFiles || cluster) return;
  const hasClusterSwitch = cluster !== undefined;
  const remedy = hasClusterSwitch ? "add --cluster" : "leave out -f";
  command.error(`error: ${typedFlag.long} does nothing with files alone; ${remedy}`);
}

export const overClusterFlag = (): Option =>
  switchFlag("--cluster", "apply the files over what the cluster has, as a dry run");

/** The flags of `XdsOptions`: where and how xDS is served. */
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

/** The flags of `TranslationOptions`, except for `--class`, which `serve` does not have. */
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

/** `--proxies`, with the choices that the command allows. The first is the default. */
export const proxiesFlag = (...choices: readonly ControlPlaneOptions["proxies"][]): Option =>
  flag("--proxies <where>", "where Postern runs Envoy; with none, you do").choices(choices).default(choices[0]);

/** The flags of `StoreOptions`: where the counts of shared rate limits are kept. */
export function limitStoreFlags(): Option[] {
  return [
    flag("--limit-store <url>", "the Valkey or Redis that counts for shared rate limits (default: in memory)"),
    flag("--limit-store-secret <folder>", "has any of its username, password, ca.crt, tls.crt and tls.key, as files"),
  ];
}

/** The flags that `run` and `serve` share. The two differ in their default ports. */
export function controlPlaneFlags(defaults: Pick<ControlPlaneOptions, "healthPort" | "adminPort">): Option[] {
  return [
    ...translationFlags(),
    flag("--envoy <program>", "the Envoy to run").default("envoy"),
    flag("--zone <name>", "the zone of proxies that are not pods and name none themselves"),
    ...xdsFlags(),
    ...limitStoreFlags(),
    flag("--limit-timeout-ms <ms>", "how long a request waits for a shared rate limit's count")
      .argParser(parseTimeoutMs)
      .default(DEFAULT_LIMIT_TIMEOUT_MS),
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
