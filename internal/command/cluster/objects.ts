// Lists the objects that `postern migrate --cluster` needs, straight from the API server and with the user's own
// kubeconfig. The cluster need not run Postern, or have the Gateway API. Secrets are never read.
import type { KnownObject } from "../../inspect/migrate/objects.ts";
import { CONTROLLER_PODS } from "../../inspect/migrate/old-controller.ts";
import { hasStatus } from "../../kube/api-error.ts";
import { KubeClient } from "../../kube/client.ts";
import { loadKubeConfig } from "../../kube/config.ts";
import { type ApiResource, apiVersionsOf, type KubeObject, PODS } from "../../kube/object.ts";
import { KIND_NAMES, type KindName, KINDS } from "../../table/kinds.ts";

export interface ClusterObjects {
  readonly objects: readonly KnownObject[];
  /** The pods of ingress-nginx. */
  readonly pods: readonly KubeObject[];
  readonly hints: readonly string[];
}

const UNNEEDED: readonly KindName[] = ["Secret", "EndpointSlice", "CustomResourceDefinition", "ClusterTrustBundle"];

/** Without these the answer would be wrong, and not only less complete. */
const ESSENTIAL: readonly string[] = ["Ingress", "Service", "ConfigMap"];

export async function readClusterObjects(context: string | undefined): Promise<ClusterObjects> {
  const config = loadKubeConfig({ context });
  const client = new KubeClient(config);
  const forbidden: string[] = [];

  /** Lists a kind at the first of its versions that the cluster has. */
  async function list(resource: ApiResource): Promise<KubeObject[]> {
    for (const apiVersion of apiVersionsOf(resource)) {
      try {
        return await client.listAll(resource, apiVersion);
      } catch (cause) {
        if (hasStatus(cause, 404)) continue;
        const failure = `Cannot list ${resource.plural} in all namespaces of context "${config.currentContext}"`;
        if (!hasStatus(cause, 403)) throw new Error(`${failure}: ${(cause as Error).message}`, { cause });
        if (ESSENTIAL.includes(resource.kind))
          throw new Error(`${failure}: it is forbidden. You need "list" on them, as the ClusterRole view has.`, {
            cause,
          });
        forbidden.push(resource.plural);
        break;
      }
    }
    return [];
  }

  try {
    const kinds = KIND_NAMES.filter((kind) => !UNNEEDED.includes(kind));
    const [pods, ...lists] = await Promise.all([
      list({ ...PODS, labelSelector: CONTROLLER_PODS }),
      ...kinds.map((kind) => list(KINDS[kind])),
    ]);
    const objects = kinds.flatMap((kind, index) => (lists[index] ?? []).map((object) => ({ ...object, kind })));
    const hints =
      forbidden.length > 0
        ? [`you may not list ${forbidden.sort().join(", ")}, so the cluster is taken to have none.`]
        : [];
    return { objects, pods, hints };
  } finally {
    client.close();
  }
}
