// Lists pods and opens port-forwards to them, with the user's own kubeconfig. Commands use it to reach the controller's
// admin API and the proxies' Envoys. Its errors say which right or which login is missing.
import type { V1Pod } from "@kubernetes/client-node";
import type { Duplex } from "node:stream";
import { hasStatus } from "../../kube/api-error.ts";
import { KubeClient } from "../../kube/client.ts";
import { loadKubeConfig } from "../../kube/config.ts";
import { type KubeObject, PODS } from "../../kube/object.ts";
import { PortForwarder } from "../../kube/port-forward.ts";
import { DetailedError } from "../../text/detailed-error.ts";

export type Pod = KubeObject & Pick<V1Pod, "spec" | "status">;

/** A connection to the cluster of one kubeconfig context. Close it when done. */
export class PodClient {
  /** The name of the context that is in use. */
  readonly context: string;
  /** The context's default namespace. */
  readonly namespace: string;
  readonly #client: KubeClient;
  readonly #forwarder: PortForwarder;

  constructor(context: string | undefined) {
    const config = loadConfigOrAdvise(context);
    this.context = config.currentContext;
    this.namespace = config.getContextObject(this.context)?.namespace || "default";
    this.#client = new KubeClient(config);
    this.#forwarder = new PortForwarder(config);
  }

  /**
   * Lists the pods that have not ended. `running` has the ready ones first, and those that are stopping last. `stuck`
   * has those that should run and do not, as in a crash loop.
   */
  async list(namespace: string, labelSelector: string): Promise<{ running: Pod[]; stuck: Pod[] }> {
    const pods: Pod[] = [];
    try {
      const resource = {
        ...PODS,
        namespace,
        labelSelector,
        fieldSelector: "status.phase!=Failed,status.phase!=Succeeded",
      };
      for await (const { items } of this.#client.list(resource, "v1")) pods.push(...(items as Pod[]));
    } catch (cause) {
      throw this.#withRemedy(cause, "list pods", namespace);
    }
    // A pod whose container has crashed is still in the phase Running.
    const isRunning = ({ status }: Pod): boolean => !!status?.containerStatuses?.some(({ state }) => state?.running);
    return {
      running: pods.filter(isRunning).sort((a, b) => preference(a) - preference(b)),
      stuck: pods.filter((pod) => !isRunning(pod) && !pod.metadata.deletionTimestamp),
    };
  }

  /** Opens a connection to a port of the pod, through the API server. */
  connect(pod: Pod, port: number): Promise<Duplex> {
    return this.#forwarder.connect(pod, port).catch((cause: unknown) => {
      throw this.#withRemedy(cause, `port-forward to pod ${pod.metadata.name}`, pod.metadata.namespace ?? "");
    });
  }

  close(): void {
    this.#client.close();
  }

  #withRemedy(cause: unknown, action: string, namespace: string): Error {
    const failure = `Cannot ${action} in namespace ${namespace} of context "${this.context}"`;
    if (hasStatus(cause, 401))
      return new Error(`${failure}: the cluster does not accept your credentials. Log in again.`, { cause });
    if (!hasStatus(cause, 403)) return new Error(`${failure}: ${(cause as Error).message}`, { cause });
    return new DetailedError(
      `${failure}: it is forbidden. You need "list" on pods, and "get" and "create" on pods/portforward. This grants them:`,
      [`  kubectl create rolebinding NAME --namespace ${namespace} --clusterrole postern-operator --user USER`],
      { cause },
    );
  }
}

function loadConfigOrAdvise(context: string | undefined): ReturnType<typeof loadKubeConfig> {
  try {
    return loadKubeConfig({ context });
  } catch (cause) {
    const alternatives =
      "With no cluster, ask a `postern run` with --admin PORT. explain, status and dashboard also read files, with -f.";
    throw new DetailedError((cause as Error).message, [alternatives], { cause });
  }
}

/** Lower is better: a ready pod, then one that is not ready, then one that is stopping. */
function preference({ metadata, status }: Pod): number {
  if (metadata.deletionTimestamp) return 2;
  const isReady = status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True");
  return isReady ? 0 : 1;
}
