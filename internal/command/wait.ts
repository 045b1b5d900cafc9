// `postern wait`: waits until every ready proxy serves some objects as they are now. This file finds the replicas and
// the API server to ask, and inspect/rollout does the polling.
import { once } from "node:events";
import type { Origin } from "../inspect/rollout/report.ts";
import { parseTarget } from "../inspect/rollout/targets.ts";
import { type Result, UNANSWERED, waitFor } from "../inspect/rollout/wait.ts";
import { KubeClient } from "../kube/client.ts";
import { loadKubeConfig } from "../kube/config.ts";
import { readObjectVersion } from "./cluster/object-version.ts";
import { type Replicas, withReplicas } from "./cluster/replicas.ts";
import type { ReplicaOptions } from "./options.ts";

export interface WaitOptions extends ReplicaOptions {
  /** The objects' namespace. The default is that of the kubeconfig's context. */
  readonly namespace?: string;
  /** When to give up, in milliseconds. */
  readonly timeout: number;
  readonly allowShadowed?: boolean;
}

/**
 * Resolves with a result for each object once all are live (served by every ready proxy), or one is refused or missing,
 * or the time is up. Each of `objects` is KIND/NAME, as the user typed it.
 * `onProgress` hears why an object is not live yet.
 */
export async function waitForObjects(
  objects: readonly string[],
  options: WaitOptions,
  onProgress: (result: Result) => void,
): Promise<Result[]> {
  const names = objects.map(parseTarget);

  return withReplicas(options, async (replicas) => {
    const signal = AbortSignal.timeout(options.timeout);
    // If the timeout wins the race, the next line returns, so `servesFiles` is used only when it is a boolean.
    const servesFiles = await Promise.race([isServingFiles(replicas, options), once(signal, "abort")]);
    if (signal.aborted) return objects.map((object) => ({ object, ...UNANSWERED }));

    // A Postern that serves files has no API server behind it, and a tenant has Postern ask the API server.
    const tenant = await replicas.tenant?.();
    const config = servesFiles || tenant ? undefined : loadKubeConfig(options);
    const client = config && new KubeClient(config);
    const contextNamespace = config?.getContextObject(config.currentContext)?.namespace || "default";
    const namespace = tenant?.namespace ?? options.namespace ?? contextNamespace;
    const targets = names.map(({ kind, name }) => ({ kind, namespace, name }));
    return waitFor(targets, {
      replicas: () => replicas.list(),
      versionOf: tenant
        ? (target) => tenant.versionOf(target)
        : client && ((target) => readObjectVersion(client, target)),
      allowShadowed: options.allowShadowed,
      onProgress,
      signal,
    }).finally(() => client?.close());
  });
}

/** Whether the Postern that is asked is a `postern run`. Rejects, with the remedy, if there is no Postern to ask. */
async function isServingFiles(replicas: Replicas, { admin }: ReplicaOptions): Promise<boolean> {
  const [first] = await replicas.list();
  return admin !== undefined && (await first.ask<Origin["type"]>("origin")) === "files";
}
