// Reads an object's UID and generation from the API server, so that `postern wait` knows which version to wait for.
import type { Version } from "../../inspect/rollout/rollout.ts";
import { type Target, versionOf } from "../../inspect/rollout/targets.ts";
import type { KubeClient } from "../../kube/client.ts";
import { apiVersionsOf } from "../../kube/object.ts";
import { titleOf } from "../../object/ref.ts";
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
    if (object) return versionOf(target, object);
  }
  return undefined;
}
