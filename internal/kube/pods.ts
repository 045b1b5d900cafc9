// Lists pods, and tells those that run from those that should and do not.
import type { V1Pod } from "@kubernetes/client-node";
import type { KubeClient } from "./client.ts";
import { type KubeObject, PODS } from "./object.ts";

export type Pod = KubeObject & Pick<V1Pod, "spec" | "status">;

export interface PodList {
  /** The ready ones come first, and those that are stopping last. */
  readonly running: readonly Pod[];
  /** Those that should run and do not, as in a crash loop. */
  readonly stuck: readonly Pod[];
}

/** Lists the pods that have not ended. */
export async function listPods(client: KubeClient, namespace: string, labelSelector: string): Promise<PodList> {
  const fieldSelector = "status.phase!=Failed,status.phase!=Succeeded";
  const pods = (await client.listAll({ ...PODS, namespace, labelSelector, fieldSelector }, "v1")) as Pod[];
  // A pod whose container has crashed is still in the phase Running.
  const isRunning = ({ status }: Pod): boolean => !!status?.containerStatuses?.some(({ state }) => state?.running);
  return {
    running: pods.filter(isRunning).sort((a, b) => preference(a) - preference(b)),
    stuck: pods.filter((pod) => !isRunning(pod) && !pod.metadata.deletionTimestamp),
  };
}

/** Lower is better: a ready pod, then one that is not ready, then one that is stopping. */
function preference({ metadata, status }: Pod): number {
  if (metadata.deletionTimestamp) return 2;
  const isReady = status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True");
  return isReady ? 0 : 1;
}
