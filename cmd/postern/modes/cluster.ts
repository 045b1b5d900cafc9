import { KubeClient } from "../../../internal/kube/client.ts";
import { loadKubeConfig } from "../../../internal/kube/config.ts";
import { tableFeeds, watchKubernetes, within } from "../../../internal/provider/kubernetes.ts";
import { withSelectedPods } from "../../../internal/provider/pods.ts";
import { protectedClasses } from "../../../internal/status/finalizer.ts";
import { StatusWriter } from "../../../internal/status/writer.ts";
import { runControlPlane } from "../control-plane.ts";
import type { ControlPlaneFlags } from "../flags.ts";
import { podMode } from "./pods.ts";
import { reportRejections } from "./rejections.ts";

export interface ServeFlags extends ControlPlaneFlags {
  readonly context?: string;
  readonly namespace: string;
  readonly watchNamespaces?: readonly string[];
  readonly allowExternalBackends: boolean;
  readonly allowUnverifiedTls: boolean;
  readonly protectClasses: boolean;
  readonly proxyImage: string;
  readonly xdsService: string;
}

export function serveCluster(flags: ServeFlags): Promise<void> {
  return runControlPlane({ ...flags, source: "kubernetes" }, (context) => {
    const { graph, provider, statuses, fleet, log, metrics, xds, onStop } = context;
    const client = new KubeClient(loadKubeConfig(flags));
    onStop(() => client.close());
    const reporting = reportRejections(xds, client, log);
    onStop(() => reporting.unsubscribe());

    const { watchNamespaces: watched } = flags;
    const feeds = [...tableFeeds(provider), ...(fleet?.observed.feeds() ?? [])].flatMap((feed) => {
      if (!watched?.length) return feed;
      return within(feed.resource.kind === "ProxyConfig" ? [...watched, flags.namespace] : watched, feed);
    });
    const source = withSelectedPods((some) => watchKubernetes(client, some, graph, log), feeds, provider.pods);

    const inputs = { provider, statuses, protectedClasses: protectedClasses(provider, flags.protectClasses) };
    let writer: StatusWriter | undefined;
    metrics.gauge("postern_status_backlog", "Objects whose status is still to be stored.", () => writer?.backlog ?? 0);
    const writeStatus = (through: KubeClient): StatusWriter => (writer = new StatusWriter(through, inputs, log));
    onStop(() => writer?.stop());

    // Only proxies in pods can reach more than one replica, so only then is there a leader to elect.
    const mode = fleet
      ? podMode(flags, context, { client, fleet, source, writeStatus })
      : { source, onSynced: () => void writeStatus(client) };
    return { ...mode, origin: () => ({ type: "kubernetes", namespaces: watched }) };
  });
}
