// Watches Pods for the XBackends that choose their endpoints with a label selector. A cluster's pods are many and
// change often, so a namespace's Pods are watched only while it has such an XBackend. They go into `table.pods`. An
// XBackend is the Gateway API's experimental backend kind, and a `Feed` is a resource to watch with the callbacks that
// take its objects.
import type { V1Pod } from "@kubernetes/client-node";
import { finalize, Observable, type Subscription } from "rxjs";
import type { Input } from "../collection/input.ts";
import { type KubeObject, PODS } from "../kube/object.ts";
import { keyOf } from "../object/ref.ts";
import type { Pod, XBackend } from "../table/resources.ts";
import type { Feed } from "./kubernetes.ts";
import type { SourceHealth } from "./source.ts";

/** Runs some feeds for as long as the result is subscribed to, as `watchKubernetes` does. */
type Watch = (feeds: readonly Feed[]) => Observable<SourceHealth>;

/**
 * Runs `feeds`, and starts and stops a Pod watch for each namespace as XBackends come and go. Emits the health of all
 * those watches together. A Pod watch that starts after the first sync counts as `stale` (out of date, but served)
 * until it has listed, and not as `unsynced` (never read), which would mean that nothing is served.
 */
export function withSelectedPods(watch: Watch, feeds: readonly Feed[], pods: Input<Pod>): Observable<SourceHealth> {
  return new Observable((subscriber) => {
    /** The namespace of each XBackend that selects pods, by the XBackend's key. */
    const selectorNamespaces = new Map<string, string>();
    const podWatches = new Map<string, Subscription>();
    /** The health of each Pod watch by its namespace, and that of `feeds` under the empty string. */
    const healths = new Map<string, SourceHealth>();
    let hasSynced = false;

    function reportHealth(namespace: string, health: SourceHealth | undefined): void {
      if (health) healths.set(namespace, health);
      else healths.delete(namespace);
      const unsynced = [...healths.values()].flatMap((part) => part.unsynced);
      const stale = [...healths.values()].flatMap((part) => part.stale);
      subscriber.next(hasSynced ? { unsynced: [], stale: [...stale, ...unsynced] } : { unsynced, stale });
      hasSynced ||= unsynced.length === 0;
    }

    function addSelector(key: string, namespace: string): void {
      selectorNamespaces.set(key, namespace);
      if (podWatches.has(namespace)) return;
      const podWatch = watchPods(watch, namespace, pods).subscribe((health) => reportHealth(namespace, health));
      podWatches.set(namespace, podWatch);
    }

    function removeSelector(key: string): void {
      const namespace = selectorNamespaces.get(key);
      if (namespace === undefined) return;
      selectorNamespaces.delete(key);
      if ([...selectorNamespaces.values()].includes(namespace)) return;
      podWatches.get(namespace)?.unsubscribe();
      podWatches.delete(namespace);
      reportHealth(namespace, undefined);
    }

    /** Wraps the XBackends' feed so that it also starts and stops the Pod watches. */
    function trackingSelectors(xBackends: Feed): Feed {
      return {
        resource: xBackends.resource,
        put(object) {
          xBackends.put(object);
          const key = keyOf(object.metadata);
          const selectsPods = (object.spec as XBackend["spec"]).type === "EndpointSelector";
          if (selectsPods) addSelector(key, object.metadata.namespace ?? "");
          else removeSelector(key);
        },
        remove(key) {
          xBackends.remove(key);
          removeSelector(key);
        },
      };
    }

    const tracked = feeds.map((feed) => (feed.resource.kind === "XBackend" ? trackingSelectors(feed) : feed));
    subscriber.add(watch(tracked).subscribe((health) => reportHealth("", health)));
    return () => podWatches.forEach((podWatch) => podWatch.unsubscribe());
  });
}

/** Copies a namespace's Pods into `pods` while subscribed, and takes them out again afterwards. */
function watchPods(watch: Watch, namespace: string, pods: Input<Pod>): Observable<SourceHealth> {
  const keys = new Set<string>();
  const feed: Feed = {
    resource: { ...PODS, namespace },
    put(object) {
      keys.add(keyOf(object.metadata));
      pods.set(keyOf(object.metadata), trimPod(namespace, object));
    },
    remove(key) {
      keys.delete(key);
      pods.set(key, undefined);
    },
  };
  return watch([feed]).pipe(finalize(() => keys.forEach(feed.remove)));
}

/**
 * Reduces a Pod to what an endpoint needs, or returns undefined if it is not serving. As for the EndpointSlice
 * controller, a pod that is terminating may still serve, but is not ready.
 */
export function trimPod(namespace: string, object: KubeObject): Pod | undefined {
  const { podIP, podIPs, conditions = [] } = (object as Pick<V1Pod, "status">).status ?? {};
  const serving = conditions.some(({ type, status }) => type === "Ready" && status === "True");
  const { labels = {}, deletionTimestamp } = object.metadata;
  if (!podIP || !serving) return undefined;
  const addresses = podIPs?.map(({ ip }) => ip) ?? [podIP];
  return { namespace, labels, addresses, serving, ready: !deletionTimestamp };
}
