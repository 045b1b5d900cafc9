// Finds and reaches pods for a command, as whoever the kubeconfig names.
import type { V1Pod } from "@kubernetes/client-node";
import type { Duplex } from "node:stream";
import { hasStatus } from "../../../internal/kube/api-error.ts";
import { KubeClient } from "../../../internal/kube/client.ts";
import { loadKubeConfig } from "../../../internal/kube/config.ts";
import { type KubeObject, PODS } from "../../../internal/kube/object.ts";
import { PortForwarder } from "../../../internal/kube/port-forward.ts";
import { DetailedError } from "../terminal.ts";

export type Pod = KubeObject & Pick<V1Pod, "spec" | "status">;

export class Pods {
  readonly context: string;
  /** The context's own. */
  readonly namespace: string;
  readonly #client: KubeClient;
  readonly #forwarder: PortForwarder;

  constructor(context: string | undefined) {
    const config = configOf(context);
    this.context = config.currentContext;
    this.namespace = config.getContextObject(this.context)?.namespace || "default";
    this.#client = new KubeClient(config);
    this.#forwarder = new PortForwarder(config);
  }

  /** Of those that run, the ready ones come first, and those that are stopping last. The stuck ones are meant to run. */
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
    const runs = ({ status }: Pod): boolean => !!status?.containerStatuses?.some(({ state }) => state?.running);
    return {
      running: pods.filter(runs).sort((a, b) => rank(a) - rank(b)),
      stuck: pods.filter((each) => !runs(each) && !each.metadata.deletionTimestamp),
    };
  }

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

function configOf(context: string | undefined): ReturnType<typeof loadKubeConfig> {
  try {
    return loadKubeConfig({ context });
  } catch (cause) {
    const others =
      "With no cluster, ask a `postern run` with --admin PORT. explain, status and dashboard also read files, with -f.";
    throw new DetailedError((cause as Error).message, [others], { cause });
  }
}

function rank({ metadata, status }: Pod): number {
  if (metadata.deletionTimestamp) return 2;
  return status?.conditions?.some((each) => each.type === "Ready" && each.status === "True") ? 0 : 1;
}
