// `postern unprotect`, which the chart's uninstall hook runs: connects to the cluster, stops the controller, and takes
// its finalizer off the GatewayClasses. The steps themselves are in status/unprotect.ts.
import { KubeClient } from "../kube/client.ts";
import { loadKubeConfig } from "../kube/config.ts";
import type { NamespacedName } from "../object/ref.ts";
import { unprotectClasses } from "../status/unprotect.ts";

/** `deployment` is the controller's own Deployment. */
export async function unprotect(deployment: NamespacedName): Promise<void> {
  const client = new KubeClient(loadKubeConfig());
  try {
    await unprotectClasses(client, deployment);
  } finally {
    client.close();
  }
}
