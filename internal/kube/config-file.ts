// Reads one kubeconfig file for config.ts. The loader of @kubernetes/client-node is not used, since it drops fields,
// and refuses a whole file for one incomplete entry.
import { readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { parseAllDocuments, type Tags } from "yaml";
import type { ExecConfig } from "./exec-plugin.ts";

// The entries have further fields, which only @kubernetes/client-node reads.

/** One item of a kubeconfig's `clusters`. */
export interface ClusterEntry {
  readonly name: string;
  readonly cluster: {
    readonly server?: string;
    readonly "certificate-authority"?: string;
    readonly extensions?: readonly { readonly name: string; readonly extension?: unknown }[];
  };
}

/** One item of a kubeconfig's `users`. */
export interface UserEntry {
  readonly name: string;
  readonly user: {
    readonly tokenFile?: string;
    readonly "client-certificate"?: string;
    readonly "client-key"?: string;
    readonly exec?: ExecConfig;
    readonly as?: string;
    readonly "as-uid"?: string;
    readonly "as-groups"?: readonly string[];
    readonly "as-user-extra"?: Readonly<Record<string, readonly string[] | null>>;
  };
}

/** One item of a kubeconfig's `contexts`. */
interface ContextEntry {
  readonly name: string;
  readonly context?: { readonly cluster?: string; readonly user?: string; readonly namespace?: string };
}

/** The contents of a kubeconfig file, with the paths in it made absolute. */
export interface ConfigFile {
  readonly currentContext?: string;
  readonly clusters: readonly ClusterEntry[];
  readonly users: readonly UserEntry[];
  readonly contexts: readonly ContextEntry[];
}

interface RawConfigFile {
  readonly "current-context"?: string;
  readonly clusters?: readonly Partial<ClusterEntry>[];
  readonly users?: readonly Partial<UserEntry>[];
  readonly contexts?: readonly ContextEntry[];
}

/** Reads and parses a kubeconfig. Returns undefined if the file is empty, or has only comments. */
export function readConfigFile(path: string): ConfigFile | undefined {
  try {
    const content = parseYaml(readFileSync(path, "utf8"));
    return content && withAbsolutePaths(content, dirname(path));
  } catch (error) {
    // Only the first line of the parser's message is kept. The others quote the file, credentials and all.
    throw new Error(`Cannot read the kubeconfig ${path}: ${(error as Error).message.split("\n")[0]}`);
  }
}

/**
 * Parses as kubectl does: only the first document, as YAML 1.1 without dates and times,
 * and the last of two equal keys wins.
 */
function parseYaml(text: string): RawConfigFile | undefined {
  const customTags = (tags: Tags): Tags =>
    tags.filter((type) => typeof type === "string" || !(type.tag.endsWith(":timestamp") || type.format === "TIME"));
  const [document] = parseAllDocuments(text, { version: "1.1", uniqueKeys: false, customTags });
  if (document?.errors[0]) throw document.errors[0];
  const content: unknown = document?.toJS() ?? undefined;
  if (content !== undefined && (typeof content !== "object" || Array.isArray(content))) {
    throw new Error("it is not a YAML mapping");
  }
  return content as RawConfigFile | undefined;
}

/** Resolves the paths in a kubeconfig against the file's own folder. */
function withAbsolutePaths(content: RawConfigFile, folder: string): ConfigFile {
  const absolute = (path: string | undefined): string | undefined => path && resolve(folder, path);
  // A command without a folder is looked up in PATH.
  const withAbsoluteCommand = (exec: ExecConfig | undefined): ExecConfig | undefined =>
    exec?.command?.includes(sep) ? { ...exec, command: resolve(folder, exec.command) } : exec;
  return {
    currentContext: content["current-context"],
    contexts: [...(content.contexts ?? [])],
    clusters: (content.clusters ?? []).map(({ name = "", cluster }) => ({
      name,
      cluster: { ...cluster, "certificate-authority": absolute(cluster?.["certificate-authority"]) },
    })),
    users: (content.users ?? []).map(({ name = "", user }) => ({
      name,
      user: {
        ...user,
        tokenFile: absolute(user?.tokenFile),
        "client-certificate": absolute(user?.["client-certificate"]),
        "client-key": absolute(user?.["client-key"]),
        exec: withAbsoluteCommand(user?.exec),
      },
    })),
  };
}
