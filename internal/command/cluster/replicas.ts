// Finds the running Postern that a command is to ask: the controller's pods in a cluster, which are reached by
// port-forward, or the one on this machine whose port `--admin` gives. Each is returned as a client of its admin API.
import { connect } from "node:net";
import { ADMIN_ADDRESS } from "../../admin/api-server.ts";
import { type Replica, replicaAt } from "../../admin/client.ts";
import { DEFAULT_ADMIN_PORT } from "../../controller/options.ts";
import type { ReplicaOptions } from "../options.ts";
import { type Pod, PodClient } from "./pods.ts";

/** The replicas of one Postern. Close it when done. */
export interface Replicas {
  /** The default namespace of the kubeconfig's context, if a kubeconfig is used. */
  readonly namespace?: string;
  /**
   * Lists the replicas as they are now: the ready ones first, and last those that cannot start. It rejects, with the
   * remedy, if there is none.
   */
  list(): Promise<[Replica, ...Replica[]]>;
  close(): void;
}

/** The labels that the chart gives the controller's pods. */
const CONTROLLER_LABELS = "app.kubernetes.io/name=postern,app.kubernetes.io/component=controller";

/** Returns the Postern at the `--admin` port if that is given, and otherwise the cluster's controller pods. */
export function findReplicas({ admin, context, posternNamespace }: ReplicaOptions): Replicas {
  if (admin !== undefined) {
    const replica = replicaAt(`${ADMIN_ADDRESS}:${admin}`, async () => connect(admin, ADMIN_ADDRESS));
    return { list: async () => [replica], close() {} };
  }
  const pods = new PodClient(context);
  return {
    namespace: pods.namespace,
    async list() {
      const { running, stuck } = await pods.list(posternNamespace, CONTROLLER_LABELS);
      const [first, ...others] = [
        ...running.map((pod) => replicaAt(pod.metadata.name, () => pods.connect(pod, DEFAULT_ADMIN_PORT))),
        ...stuck.map(stuckReplica),
      ];
      if (first) return [first, ...others];
      throw new Error(
        `No Postern is running in namespace ${posternNamespace} of context "${pods.context}". ` +
          "Say where it is with --postern-namespace or --context, or give --admin for one on this machine.",
      );
    },
    close: () => pods.close(),
  };
}

/** Stands for a pod that does not run. Every question to it fails with the reason. */
function stuckReplica({ metadata: { name, namespace }, status }: Pod): Replica {
  const reason = status?.containerStatuses?.[0]?.state?.waiting?.reason ?? status?.phase;
  const message = `Postern's pod ${name} is not running: ${reason}. For why: kubectl describe pod ${name} -n ${namespace}`;
  return { name, isStuck: true, ask: () => Promise.reject(new Error(message)) };
}

/** Finds the replicas, calls `use` with them, and closes the connection afterwards. */
export async function withReplicas<T>(options: ReplicaOptions, use: (replicas: Replicas) => Promise<T>): Promise<T> {
  const replicas = findReplicas(options);
  try {
    return await use(replicas);
  } finally {
    replicas.close();
  }
}
