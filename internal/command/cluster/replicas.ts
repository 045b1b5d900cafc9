// Finds the running Postern that a command is to ask: the controller's pods in a cluster, which are reached by
// port-forward, or the one on this machine whose port `--admin` gives. Each is returned as a client of its admin API. A user
// who may not port-forward asks as a tenant, about one namespace.
import { connect } from "node:net";
import { once } from "es-toolkit";
import { ADMIN_ADDRESS } from "../../admin/api-server.ts";
import { type Replica, replicaAt } from "../../admin/client.ts";
import { CONTROLLER_LABELS, DEFAULT_ADMIN_PORT } from "../../controller/options.ts";
import type { Pod } from "../../kube/pods.ts";
import { DetailedError } from "../../text/detailed-error.ts";
import type { ReplicaOptions } from "../options.ts";
import { PodClient } from "./pods.ts";
import { Tenant } from "./tenant.ts";

/** The replicas of one Postern. Close it when done. */
export interface Replicas {
  /** The default namespace of the kubeconfig's context, if a kubeconfig is used. */
  readonly namespace?: string;
  /** Resolves with the tenant as which the user asks, or with undefined if they see every namespace. */
  tenant?(): Promise<Tenant | undefined>;
  /**
   * Lists the replicas as they are now: the ready ones first, and last those that cannot start. It rejects, with the
   * remedy, if there is none.
   */
  list(): Promise<[Replica, ...Replica[]]>;
  close(): void;
}

/** Returns the Postern at the `--admin` port if that is given, and otherwise the cluster's controller pods. */
export function findReplicas({ admin, context, posternNamespace, namespace }: ReplicaOptions): Replicas {
  if (admin !== undefined) {
    const replica = replicaAt(`${ADMIN_ADDRESS}:${admin}`, async () => connect(admin, ADMIN_ADDRESS));
    return { list: async () => [replica], close() {} };
  }
  const pods = new PodClient(context);
  const tenantNamespace = namespace ?? pods.namespace;
  const tenant = once(async () =>
    (await pods.mayPortForward(posternNamespace))
      ? undefined
      : Tenant.in(pods.client, tenantNamespace, posternNamespace),
  );

  /** Adds to an error that names the operator's rights the other way in. */
  function orAsTenant(error: unknown): never {
    if (!(error instanceof DetailedError)) throw error;
    const other = `Or ask about one namespace, in which you have the role view, edit or admin, with --namespace. You may not get viewtokens.postern.dev in ${tenantNamespace}.`;
    throw new DetailedError(error.message, [...error.details, other], { cause: error });
  }

  async function throughPortForwards(): Promise<Replica[]> {
    const { running, stuck } = await pods.list(posternNamespace, CONTROLLER_LABELS).catch(orAsTenant);
    return [
      ...running.map((pod) => replicaAt(pod.metadata.name, () => pods.connect(pod, DEFAULT_ADMIN_PORT))),
      ...stuck.map(stuckReplica),
    ];
  }

  return {
    namespace: pods.namespace,
    tenant,
    async list() {
      const [first, ...others] = await ((await tenant())?.replicas() ?? throughPortForwards());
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
