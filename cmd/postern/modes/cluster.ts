import { KubeClient } from "../../../internal/kube/client.ts";
import { loadKubeConfig } from "../../../internal/kube/config.ts";
import { watchKubernetes } from "../../../internal/provider/kubernetes.ts";
import { protectedClasses } from "../../../internal/status/finalizer.ts";
import { StatusWriter } from "../../../internal/status/writer.ts";
import { runControlPlane } from "../control-plane.ts";
import type { ControlPlaneFlags } from "../flags.ts";

export interface ServeFlags extends ControlPlaneFlags {
  readonly context?: string;
  readonly protectClasses: boolean;
}

export function serveCluster(flags: ServeFlags): Promise<void> {
  return runControlPlane({ ...flags, source: "kubernetes" }, ({ provider, statuses, log, metrics, onStop }) => {
    const client = new KubeClient(loadKubeConfig(flags));
    onStop(() => client.close());
    const inputs = { provider, statuses, protectedClasses: protectedClasses(provider, flags.protectClasses) };
    return {
      source: watchKubernetes(client, provider, log),
      onSynced() {
        const writer = new StatusWriter(client, inputs, log);
        metrics.gauge("postern_status_backlog", "Objects whose status is still to be stored.", () => writer.backlog);
        onStop(() => writer.stop());
      },
    };
  });
}
