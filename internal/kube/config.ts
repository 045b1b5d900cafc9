// Works out which cluster to talk to, and as whom, by kubectl's rules. It merges the kubeconfig files (config-file.ts
// reads each), picks a context, and returns the `KubeConfig` that a `KubeClient` is made from.
//
// @kubernetes/client-node ("the library" below) is imported by file, since its index would bring every generated API
// into the bundle.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { type Cluster, newClusters, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type ClusterEntry, type ConfigFile, readConfigFile, type UserEntry } from "./config-file.ts";
import type { User } from "./credentials.ts";
import { chooseProxy, parseUrl } from "./proxy-url.ts";

/** The extension of a cluster that is meant for exec plugins. */
const EXEC_EXTENSION = "client.authentication.k8s.io/exec";

/**
 * Finds the cluster as kubectl does: KUBECONFIG, or else ~/.kube/config, or else the pod's service account.
 * The result holds only the chosen context, so a fault in another one does no harm.
 */
export function loadKubeConfig({ context }: { readonly context?: string } = {}): KubeConfig {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  const paths = KUBECONFIG ? KUBECONFIG.split(delimiter).filter(Boolean) : [join(homedir(), ".kube", "config")];
  const files = paths.filter((path) => existsSync(path)).flatMap((path) => readConfigFile(path) ?? []);

  if (files.length > 0) return fromFiles(files, context);
  if (!KUBERNETES_SERVICE_HOST || KUBECONFIG) {
    throw new Error(`Found no kubeconfig at ${paths.join(" or ")}. Set KUBECONFIG to one.`);
  }
  // A pod reaches its own API server directly, whatever HTTPS_PROXY says.
  const config = new KubeConfig();
  config.loadFromCluster();
  if (context && context !== config.currentContext) throw unknownContext(context, config.contexts);
  return config;
}

/** Builds the configuration for the context `chosen`, or else for the files' current context. */
function fromFiles(files: readonly ConfigFile[], chosen: string | undefined): KubeConfig {
  // A lookup finds the first entry of a name, so the first file wins.
  const name = chosen || files.find((file) => file.currentContext)?.currentContext;
  const contexts = files.flatMap((file) => file.contexts);
  const context = contexts.find((entry) => entry.name === name)?.context;
  const clusterEntry = files.flatMap((file) => file.clusters).find((entry) => entry.name === context?.cluster);
  const userEntry = files.flatMap((file) => file.users).find((entry) => entry.name === context?.user);
  if (!name || !context || !clusterEntry) throw unknownContext(name, contexts);

  const cluster = toCluster(clusterEntry);
  // The library applies a cluster's TLS settings only if there is a user.
  const user = toUser(userEntry ?? { name: "anonymous", user: {} }, clusterEntry);
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: [cluster],
    users: [user],
    contexts: [{ name, cluster: cluster.name, user: user.name, namespace: context.namespace }],
    currentContext: name,
  });
  return config;
}

function unknownContext(name: string | undefined, contexts: readonly { readonly name: string }[]): Error {
  const problem = name ? `no cluster for context "${name}"` : "no current context";
  const known = contexts.map((entry) => entry.name).join(", ") || "none";
  return new Error(`The kubeconfig has ${problem}. Choose one with --context (it has: ${known}).`);
}

/** Checks and normalizes a cluster's URL, and decides on its proxy. */
function toCluster(entry: ClusterEntry): Cluster {
  const { server = "" } = entry.cluster;
  const url = parseUrl(server);
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new Error(`In the kubeconfig, cluster "${entry.name}" has no valid server. Set it to an https:// URL.`);
  }
  const [cluster] = newClusters([entry]) as [Cluster];
  return {
    ...cluster,
    server: url.origin + url.pathname.replace(/\/+$/, ""),
    proxyUrl: chooseProxy(url, cluster.proxyUrl)?.href,
  };
}

/**
 * Converts a user, and adds what the library drops: `tokenFile`, most of impersonation,
 * and the cluster's plugin settings.
 */
function toUser(entry: UserEntry, { cluster }: ClusterEntry): User {
  const [user] = newUsers([entry]) as [User];
  return {
    ...user,
    tokenFile: entry.user.tokenFile,
    // `impersonation` has this header too, so the library must not add it.
    impersonateUser: undefined,
    impersonation: impersonationHeaders(entry),
    execClusterConfig: cluster.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension,
  };
}

/** The Impersonate-* headers for a user's `as`, `as-uid`, `as-groups` and `as-user-extra`. */
function impersonationHeaders({ name, user }: UserEntry): Record<string, string[]> {
  const extras = Object.entries(user["as-user-extra"] ?? {});
  const headers = Object.entries({
    "Impersonate-User": user.as ? [user.as] : [],
    "Impersonate-Uid": user["as-uid"] ? [user["as-uid"]] : [],
    "Impersonate-Group": user["as-groups"] ?? [],
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${escapeHeaderName(key)}`, values ?? []])),
  }).filter(([, values]) => values.length > 0);
  if (headers.length > 0 && !user.as) {
    throw new Error(`In the kubeconfig, user "${name}" has as-uid, as-groups or as-user-extra without "as". Add "as".`);
  }
  // The API server reads UTF-8, and Node writes each character of a header as one byte.
  const asBytes = (value: string): string => Buffer.from(value).toString("latin1");
  return Object.fromEntries(headers.map(([header, values]) => [header, values.map(asBytes)]));
}

/** Percent-encodes all that a header's name may not hold. */
function escapeHeaderName(text: string): string {
  return encodeURIComponent(text).replaceAll("(", "%28").replaceAll(")", "%29");
}
