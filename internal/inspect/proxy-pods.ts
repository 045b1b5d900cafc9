// Lists the proxies' pods for the admin API. `postern status` and `postern wait` compare that list with the xDS streams,
// to find the pods that are ready but not connected.
import type { Collection } from "../collection/collection.ts";

/** One pod of a Gateway, as the admin API shows it. */
export interface ProxyPod {
  /** The Gateway's key. */
  readonly gateway: string;
  /** The pod's name, which is also the node id of its Envoy. */
  readonly proxy: string;
  readonly ready: boolean;
  /** Why it cannot be scheduled or started. */
  readonly trouble?: string;
}

interface ObservedPod {
  readonly gateway: string;
  readonly name: string;
  readonly ready: boolean;
  readonly trouble?: string;
}

/** The part of a pipeline that knows of pods. */
export interface WithPods {
  /** Set if the proxies are pods. */
  readonly fleet?: { readonly observed: { readonly pods: Collection<ObservedPod> } };
}

/** Returns the pods of all Gateways, or undefined if the proxies are not pods. */
export function podsIn({ fleet }: WithPods): ProxyPod[] | undefined {
  if (!fleet) return undefined;
  return Array.from(fleet.observed.pods.entries(), ([, { gateway, name, ready, trouble }]) => ({
    gateway,
    proxy: name,
    ready,
    trouble,
  }));
}
