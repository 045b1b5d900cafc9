// Reads an object's UID and generation from the API server, so that `postern wait` knows which version to wait for.
import type { Version } from "../../inspect/rollout/rollout.ts";
import type { Target } from "../../inspect/rollout/targets.ts";
import type { KubeClient } from "../../kube/client.ts";
import { apiVersionsOf, type KubeObject } from "../../kube/object.ts";
import { isRoute, titleOf } from "../../object/ref.ts";
import { KINDS } from "../../table/kinds.ts";

/** Returns the current version, or undefined if there is no such object. */
export async function readObjectVersion(client: KubeClient, target: Target): Promise<Version | undefined> {
  const { namespace, name } = target;
  const resource = KINDS[target.kind];
  // Older CRDs serve a kind only at an older version.
  for (const apiVersion of apiVersionsOf(resource)) {
    const object = await client
      .get(resource, { apiVersion, metadata: { namespace, name } })
      .catch((cause: NodeJS.ErrnoException) => {
        throw new Error(`cannot read ${titleOf(target)} from the API server: ${cause.message || cause.code}`, {
          cause,
        });
      });
    const { uid, generation = 1, resourceVersion } = (object as KubeObject | undefined)?.metadata ?? {};
    if (uid) return { uid, generation, ...(isRoute(target) && { resourceVersion }) };
  }
  return undefined;
}
