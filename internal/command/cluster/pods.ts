// Lists pods and opens port-forwards to them, with the user's own kubeconfig. Commands use it to reach the controller's
// admin API and the proxies' Envoys. Its errors say which right or which login is missing.
import type { Duplex } from "node:stream";
import { hasStatus } from "../../kube/api-error.ts";
import { KubeClient } from "../../kube/client.ts";
import { loadKubeConfig } from "../../kube/config.ts";
import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { listPods, type Pod, type PodList } from "../../kube/pods.ts";
import { PortForwarder } from "../../kube/port-forward.ts";
import { DetailedError } from "../../text/detailed-error.ts";

const ACCESS_REVIEWS: ApiResource = {
  group: "authorization.k8s.io",
  versions: ["v1"],
  kind: "SelfSubjectAccessReview",
  plural: "selfsubjectaccessreviews",
  namespaced: false,
};

/** A connection to the cluster of one kubeconfig context. Close it when done. */
export class PodClient {
  /** The name of the context that is in use. */
  readonly context: string;
  /** The context's default namespace. */
  readonly namespace: string;
  readonly client: KubeClient;
  readonly #forwarder: PortForwarder;

  constructor(context: string | undefined) {
    const config = loadConfigOrAdvise(context);
    this.context = config.currentContext;
    this.namespace = config.getContextObject(this.context)?.namespace || "default";
    this.client = new KubeClient(config);
    this.#forwarder = new PortForwarder(config);
  }

  list(namespace: string, labelSelector: string): Promise<PodList> {
    return listPods(this.client, namespace, labelSelector).catch((cause: unknown) => {
      throw this.#withRemedy(cause, "list pods", namespace);
    });
  }

  /** Asks the API server whether the user may list the namespace's pods and forward ports to them. If it does not say, they may. */
  mayPortForward(namespace: string): Promise<boolean> {
    const may = async (attributes: object): Promise<boolean> => {
      const { status } = await this.client.create<KubeObject>(ACCESS_REVIEWS, {
        apiVersion: "authorization.k8s.io/v1",
        metadata: { name: "" },
        spec: { resourceAttributes: { namespace, resource: "pods", ...attributes } },
      });
      return (status as { allowed: boolean }).allowed;
    };
    return Promise.all([may({ verb: "get", subresource: "portforward" }), may({ verb: "list" })]).then(
      (answers) => answers.every(Boolean),
      () => true,
    );
  }

  /** Opens a connection to a port of the pod, through the API server. */
  connect(pod: Pod, port: number): Promise<Duplex> {
    return this.#forwarder.connect(pod, port).catch((cause: unknown) => {
      throw this.#withRemedy(cause, `port-forward to pod ${pod.metadata.name}`, pod.metadata.namespace ?? "");
    });
  }

  close(): void {
    this.client.close();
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
