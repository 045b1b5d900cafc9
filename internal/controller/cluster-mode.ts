// `postern serve`: runs the control plane on the objects of a Kubernetes cluster. This file connects the API server to
// both ends of the pipeline: watches fill the provider, and status and Events are written back. What only proxies in
// pods need is in pod-mode.ts. The pipeline is the incremental translator,
// and the provider is its store of watched objects.
import type { Observable, Subscription } from "rxjs";
import { KubeClient } from "../kube/client.ts";
import { loadKubeConfig } from "../kube/config.ts";
import { ingressFeeds, withIngresses } from "../provider/ingresses.ts";
import { reportIngressProblems } from "./ingress-events.ts";
import { type Feed, perNamespace, tableFeeds, watchKubernetes } from "../provider/kubernetes.ts";
import { withSelectedPods } from "../provider/pods.ts";
import type { SourceHealth } from "../provider/source.ts";
import { recordClaims } from "../status/claims.ts";
import { protectedClasses } from "../status/finalizer.ts";
import { StatusWriter } from "../status/writer.ts";
import { type ControlPlane, type Mode, runControlPlane } from "./control-plane.ts";
import type { ServeOptions } from "./options.ts";
import { podMode } from "./pod-mode.ts";
import { reportRejections } from "./rejection-events.ts";

/** Serves the cluster's Gateways. Resolves once a signal has come and everything has stopped. */
export function serveCluster(options: ServeOptions): Promise<void> {
  return runControlPlane({ ...options, source: "kubernetes" }, (controlPlane) => clusterMode(options, controlPlane));
}

/** Sets up the watches and the writers. `fleet` tracks the proxies' pods, and is set only if the proxies are pods. */
function clusterMode(options: ServeOptions, controlPlane: ControlPlane): Mode {
  const { provider, ir, statuses, fleet, log, metrics, xds, onStop } = controlPlane;
  const client = new KubeClient(loadKubeConfig(options));
  onStop(() => client.close());
  const reporting = reportRejections(xds, ir.gateways, client, log);
  onStop(() => reporting.unsubscribe());

  const source = watchCluster(client, options, controlPlane);
  const origin: Mode["origin"] = () => ({ type: "kubernetes", namespaces: options.watchNamespaces });

  const writerInputs = { provider, statuses, protectedClasses: protectedClasses(provider, options.protectClasses) };
  let writer: StatusWriter | undefined;
  let events: Subscription | undefined;
  let recording: Subscription | undefined;
  function stopWriting(): void {
    writer?.stop();
    events?.unsubscribe();
    recording?.unsubscribe();
  }
  function startStatusWriter(writingClient: KubeClient): { stop(): void } {
    writer = new StatusWriter(writingClient, writerInputs, log);
    events = reportIngressProblems(statuses.Ingress, writingClient, log);
    recording = recordClaims(controlPlane.claims.held, provider.table.configMaps, writingClient, log);
    return { stop: stopWriting };
  }
  metrics.gauge("postern_status_backlog", "Objects whose status is still to be stored.", () => writer?.backlog ?? 0);
  onStop(stopWriting);

  // Only proxies in pods can reach more than one replica, so only then is there a leader to elect.
  if (fleet) return { ...podMode(options, controlPlane, { client, fleet, source, startStatusWriter }), origin };
  return { source, origin, onSynced: () => startStatusWriter(client) };
}

/** Watches the kinds that are translated, and the objects that Postern generates for proxies in pods. */
function watchCluster(
  client: KubeClient,
  { watchNamespaces, namespace: ownNamespace }: ServeOptions,
  { graph, provider, fleet, log }: ControlPlane,
): Observable<SourceHealth> {
  // A feed is one resource to list and watch, with the callbacks that store its objects.
  const inWatchedNamespaces = (feed: Feed): Feed[] => {
    if (!watchNamespaces?.length) return [feed];
    // The cluster operator's ProxyConfigs are in Postern's own namespace, so that one is watched for them too.
    const namespaces = feed.resource.kind === "ProxyConfig" ? [...watchNamespaces, ownNamespace] : watchNamespaces;
    return perNamespace(namespaces, feed);
  };
  const feeds = [...tableFeeds(provider), ...(fleet?.observed.feeds() ?? [])].flatMap(inWatchedNamespaces);
  const watch = (some: readonly Feed[]): Observable<SourceHealth> => watchKubernetes(client, some, graph, log);
  // This also starts and stops Pod watches, for the namespaces in which XBackends select pods.
  const watchWithPods = (some: readonly Feed[]): Observable<SourceHealth> =>
    withSelectedPods(watch, some, provider.pods);
  return withIngresses(watchWithPods, feeds, ingressFeeds(provider).flatMap(inWatchedNamespaces), ownNamespace);
}
