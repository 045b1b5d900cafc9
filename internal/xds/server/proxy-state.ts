// Describes one connected proxy for the admin API: whether it has caught up, and what it rejects. `postern status`,
// `postern wait` and the dashboard read these descriptions as JSON.
import type { ResourceType } from "../resource.ts";
import type { Rejection } from "./delivery.ts";
import { withoutQuotedResource, withoutSecrets } from "../nack-reason.ts";
import type { Stream } from "./stream.ts";

/** The state of one xDS stream. */
export interface ProxyState {
  /** The Gateway's key. */
  readonly gateway: string;
  /** The Envoy's node id, which in a cluster is the pod's name. */
  readonly proxy: string;
  /** It is `behind` while the proxy has yet to answer for something, even if it also rejects something else. */
  readonly state: "synced" | "behind" | "rejecting";
  /** The age of the oldest change that the proxy has not answered for. */
  readonly behindMs: number;
  /**
   * The proxy has ACKed or NACKed everything up to this revision of the xDS cache. Revisions of different replicas
   * cannot be compared.
   */
  readonly revision: number;
  /** The resources or objects that the proxy has NACKed, and still does not have as they are written. */
  readonly rejections: readonly (Rejection & { readonly type: ResourceType })[];
}

/**
 * Returns the state of a stream. `proxy` is the node id. Whatever Envoy's error messages quote of secrets or of other
 * teams' rules is removed.
 */
export function describeStream(stream: Stream, proxy: string): ProxyState {
  const { behindSince, revision } = stream.progress;
  const rejections = stream.rejections().map((rejection) => {
    const safeReason = withoutQuotedResource(withoutSecrets(rejection.type, rejection.reason));
    return { ...rejection, reason: safeReason ?? "Postern's log has the reason" };
  });
  const stateIfCaughtUp = rejections.length > 0 ? "rejecting" : "synced";
  return {
    gateway: stream.gateway,
    proxy,
    state: behindSince === undefined ? stateIfCaughtUp : "behind",
    behindMs: behindSince === undefined ? 0 : Math.round(performance.now() - behindSince),
    revision,
    rejections,
  };
}
