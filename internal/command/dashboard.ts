// `postern dashboard`: serves the dashboard's page on loopback. It answers the page's questions by asking the replicas
// of a running Postern, or a pipeline of its own that follows manifest files.
import { ADMIN_ADDRESS, createAdminServer } from "../admin/api-server.ts";
import { pageAssets } from "../admin/assets.ts";
import { askAny } from "../admin/client.ts";
import { pageEndpoints } from "../admin/page-endpoints.ts";
import { listenForHttp } from "../controller/listen.ts";
import type { TranslationOptions } from "../controller/options.ts";
import { findReplicas, type Replicas } from "./cluster/replicas.ts";
import type { ReplicaOptions } from "./options.ts";

export interface DashboardOptions extends TranslationOptions, ReplicaOptions {
  readonly assumeSecrets?: boolean;
  /** The loopback port of the page. 0 is any free one. */
  readonly port: number;
  /** The files to follow. If it is left out, a running Postern is asked. */
  readonly filename?: readonly string[];
}

/** Serves the page until a signal comes. The replicas are listed anew for each request, so any of them may restart. */
export async function serveDashboard(options: DashboardOptions, onListening: (url: string) => void): Promise<void> {
  const replicas = await replicasToAsk(options);
  const isEveryReplica = options.admin === undefined;
  const endpoints = pageEndpoints(() => replicas.list(), isEveryReplica, options.namespace);
  const server = createAdminServer(endpoints, pageAssets());
  try {
    // Ask once now, so that a wrong context or a missing permission fails in the terminal and not in the browser.
    await askAny(await replicas.list(), "fleet");
    const port = await listenForHttp(server, options.port, ADMIN_ADDRESS, "--port");
    const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
    onListening(`http://${ADMIN_ADDRESS}:${port}/`);
    await stopped;
  } finally {
    server.close().closeAllConnections();
    replicas.close();
  }
}

async function replicasToAsk(options: DashboardOptions): Promise<Replicas> {
  if (!options.filename) return findReplicas(options);
  // Imported lazily: it loads the whole translator, which asking a cluster does not need.
  const { followFiles } = await import("./files/follow.ts");
  return followFiles(options.filename, options);
}
