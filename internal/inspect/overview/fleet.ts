// Makes the overview's items for proxies and for replicas, from what each replica of the controller answers at its
// `fleet` endpoint. A replica knows only the streams that are connected to it, so the answers are merged here. The
// overview is what `postern status` and the dashboard show, and a stream is one Envoy's xDS connection.
import { keyOf } from "../../object/ref.ts";
import type { SourceHealth } from "../../provider/source.ts";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import type { ProxyPod } from "../proxy-pods.ts";
import { parseReceivedKey } from "../received-key.ts";
import { type Fleet, type Item, itemOf, type ProxyItem } from "./model.ts";

/** The JSON of one replica's `fleet` endpoint. */
export interface ReplicaView {
  readonly streams: readonly ProxyState[];
  readonly pods: readonly ProxyPod[];
  readonly health: SourceHealth;
}

/** A replica's name, with its answer or the reason why it gave none. */
export interface Asked {
  readonly replica: string;
  readonly view: ReplicaView | Error;
}

/**
 * A proxy that is further behind than this has a problem. A healthy one is a little behind whenever something changes.
 */
const MOST_BEHIND_MS = 10_000;

/** Merges the answers. `isEveryReplica` is false if there may be other replicas, which a pod may be connected to. */
export function fleetOf(asked: readonly Asked[], isEveryReplica: boolean): Fleet {
  const views = asked.flatMap(({ replica, view }) => (view instanceof Error ? [] : { replica, ...view }));
  const pods = new Map(
    views.flatMap((view) => view.pods.map((pod) => podItem(pod, isEveryReplica))).map((pod) => [pod.id, pod]),
  );
  // Sorted with the furthest behind first, so that a pod's most recent stream is written last, and wins.
  const streams = views
    .flatMap((view) => view.streams.map((stream) => ({ ...stream, replica: view.replica })))
    .sort((a, b) => b.behindMs - a.behindMs)
    .map((stream) => ({ ...streamItem(stream), replica: isEveryReplica ? stream.replica : undefined }));
  const proxies = new Map(pods);
  for (const stream of streams) {
    // A pod that has reconnected may still show on its old stream too, and must be listed once. Envoys that users run
    // may share a node id, so those get a suffix and are all listed.
    const suffix = proxies.has(stream.id) && !pods.has(stream.id) ? ` (${proxies.size + 1})` : "";
    proxies.set(stream.id + suffix, { ...stream, id: stream.id + suffix, key: stream.key + suffix });
  }
  return {
    proxies: [...proxies.values()].sort((a, b) => (a.id < b.id ? -1 : 1)),
    others: asked.map(replicaItem).filter(({ problems }) => problems.length > 0),
  };
}

function proxyItem(gateway: string, name: string, state: string, problems: readonly string[]): ProxyItem {
  // The name is Envoy's node id. A process has its Gateway's key for that. A pod has its own name, and is in its
  // Gateway's namespace.
  const key = name.includes("/") ? name : keyOf({ namespace: parseReceivedKey(gateway).namespace, name });
  return { ...itemOf("Proxy", key, problems), gateway: `Gateway ${gateway}`, state };
}

/** The item for a pod that has no stream. If it has one, the stream's item takes its place. */
function podItem({ gateway, proxy: name, ready, trouble }: ProxyPod, isEveryReplica: boolean): ProxyItem {
  if (!ready) return proxyItem(gateway, name, "not ready", trouble ? [trouble] : []);
  if (!isEveryReplica) return proxyItem(gateway, name, "not connected to this replica", []);
  return proxyItem(gateway, name, "not connected", [
    "It is ready, but connected to no replica that answered, so it serves what it last got. See its log.",
  ]);
}

function streamItem({ gateway, proxy, state, behindMs, rejections }: ProxyState): ProxyItem {
  const problems = rejections.map(
    ({ type, name, object, reason }) =>
      `It rejected ${object ? `${object} in ` : ""}its ${type} ${name}. Envoy said: ${reason}`,
  );
  if (behindMs > MOST_BEHIND_MS)
    problems.push(`It has not acknowledged a change for ${Math.round(behindMs / 1000)} s. See its log.`);
  return proxyItem(gateway, proxy, state, problems);
}

function replicaItem({ replica, view }: Asked): Item {
  if (view instanceof Error) return itemOf("Replica", replica, [view.message]);
  const { unsynced, stale } = view.health;
  return itemOf("Replica", replica, [
    ...unsynced.slice(0, 1).map(({ kind, reason }) => `It is not ready: ${kind} is not synced: ${reason}`),
    ...stale.map(({ kind, reason }) => `It cannot follow changes to ${kind}: ${reason}`),
  ]);
}
