// Turns the kubeconfig's current user into the TLS settings and headers for a request to the API server, by kubectl's
// rules. @kubernetes/client-node ("the library" below) handles certificates and tokens, and exec-plugin.ts handles
// credential plugins.
import { bufferFromFileOrString, KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Cluster, User as LibraryUser } from "@kubernetes/client-node/dist/config_types.js";
import { OpenIDConnectAuth } from "@kubernetes/client-node/dist/oidc_auth.js";
import { existsSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { type ExecConfig, ExecPlugin } from "./exec-plugin.ts";

/** How long credentials from files are kept before they are read again, since a pod's token is rotated. */
const CACHE_MS = 60_000;

/** A kubeconfig's user, with the settings that the library's type has no field for. */
export interface User extends LibraryUser {
  readonly tokenFile?: string;
  /** The Impersonate-* headers. */
  readonly impersonation?: Readonly<Record<string, string[]>>;
  /** The cluster's settings for the exec plugin. */
  readonly execClusterConfig?: unknown;
}

/** Provides and caches the credentials of one user for one cluster. */
export class Credentials {
  readonly #cluster: Cluster;
  readonly #user: User;
  readonly #plugin: ExecPlugin | undefined;
  #cached?: { readonly options: Promise<RequestOptions>; readonly expiresAt: number };

  constructor(config: KubeConfig) {
    this.#cluster = currentCluster(config);
    this.#user = config.getCurrentUser() ?? { name: "anonymous" };
    // As in kubectl, a credential that is written in the kubeconfig outranks the plugin.
    const { exec, token, tokenFile, username, certData, certFile, execClusterConfig } = this.#user;
    const hasOwnCredential = token || tokenFile || username || certData || certFile;
    if (exec && !hasOwnCredential) {
      this.#plugin = ExecPlugin.for(exec as ExecConfig, describeToPlugin(this.#cluster, execClusterConfig));
    }
  }

  /** The request options that authenticate a request now. Finding them may read files or run a plugin. */
  async get(): Promise<RequestOptions> {
    const { impersonation } = this.#user;
    // As in kubectl, no credential travels in the clear. Such a server is usually `kubectl proxy`, which adds its own.
    if (this.#cluster.server.startsWith("http:")) return { headers: { ...impersonation } };

    if (!this.#cached || performance.now() > this.#cached.expiresAt) {
      this.#cached = { options: this.#load(), expiresAt: performance.now() + CACHE_MS };
    }
    const options = await this.#cached.options;
    const { token, clientCertificateData: cert, clientKeyData: key } = (await this.#plugin?.get()) ?? {};
    return {
      ...options,
      ...(cert && { cert, key }),
      headers: { ...options.headers, ...impersonation, ...(token && { Authorization: `Bearer ${token}` }) },
    };
  }

  /** Makes the next `get` go back to the token file or plugin. */
  forget(): void {
    this.#cached = undefined;
    this.#plugin?.forget();
  }

  /** Loads the TLS settings, and all credentials that do not come from a plugin. */
  async #load(): Promise<RequestOptions> {
    // A KubeConfig caches tokens too, and only a new one starts without them.
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ ...this.#cluster, proxyUrl: undefined }, toLibraryUser(this.#user));
    const options: RequestOptions = {};
    try {
      refuseExpiredIdToken(this.#user);
      await config.applyToHTTPSOptions(options);
    } catch (error) {
      this.#cached = undefined;
      throw error;
    }
    // A token file usually ends with a newline, which no header may hold.
    const headers = (options.headers ?? {}) as Record<string, string>;
    if (headers["Authorization"]) headers["Authorization"] = headers["Authorization"].trim();
    // The library's agent is dropped, since connector.ts supplies the connections.
    return { ...options, agent: undefined };
  }
}

/** The cluster of the kubeconfig's current context. Throws if there is none. */
export function currentCluster(config: KubeConfig): Cluster {
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error(`The kubeconfig has no cluster for context "${config.currentContext}".`);
  return cluster;
}

/**
 * Converts a user for the library, which is not to run the plugin. As in kubectl, a token file outranks `token` unless
 * the file is missing. The library is told to read it as it does a pod's.
 */
function toLibraryUser({ exec, tokenFile, ...user }: User): LibraryUser {
  if (!tokenFile || (user.token && !existsSync(tokenFile))) return user;
  return { ...user, token: undefined, authProvider: { name: "tokenFile", config: { tokenFile } } };
}

/** Describes the cluster to a plugin, as the `spec.cluster` of an ExecCredential. */
function describeToPlugin(cluster: Cluster, config: unknown): object {
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": bufferFromFileOrString(cluster.caFile, cluster.caData)?.toString("base64"),
    "proxy-url": cluster.proxyUrl,
    config: config ?? null,
  };
}

/**
 * Throws if the oidc auth-provider's token has expired, before the library can renew it. Renewing may use up the
 * refresh token, and only kubectl writes the new one back to the kubeconfig.
 */
function refuseExpiredIdToken({ authProvider }: User): void {
  const token: string | undefined = authProvider?.name === "oidc" ? authProvider.config?.["id-token"] : undefined;
  if (token && OpenIDConnectAuth.expirationFromToken(token) * 1000 <= Date.now()) {
    throw new Error(
      "the id-token of the kubeconfig's oidc auth-provider has expired. Run any kubectl command to renew it",
    );
  }
}
