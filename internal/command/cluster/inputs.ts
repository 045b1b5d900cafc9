// Fetches the objects that a running Postern translates, so that `--cluster` can apply files over them as a dry run.
// They come through Postern's admin API, so the user needs no right to read any of them from the API server.
import { askAny } from "../../admin/client.ts";
import type { ServedInputs } from "../../admin/endpoints.ts";
import type { LoadOptions } from "../files/load.ts";
import type { ManifestOptions, ReplicaOptions } from "../options.ts";
import { type Replicas, withReplicas } from "./replicas.ts";

/** The options of a command that reads files, and can apply them over a cluster. */
export interface OverClusterOptions extends LoadOptions, ReplicaOptions {
  /** Whether the files are applied over the cluster's objects. */
  readonly cluster: boolean;
}

interface ClusterInputs {
  readonly over: ServedInputs;
  readonly namespace?: string;
}

/**
 * Returns the two options that make `loadFiles` start from the cluster: `over`, its objects, and `namespace`, which
 * kubectl would give objects that name none. With `endpoints: false`, EndpointSlices and Pods are not fetched.
 */
export function readClusterInputs(
  options: ReplicaOptions & ManifestOptions,
  { endpoints = true } = {},
): Promise<ClusterInputs> {
  return withReplicas(options, (replicas) => inputsFrom(replicas, options, endpoints));
}

/** The same, from replicas that have been found already. */
export async function inputsFrom(
  replicas: Replicas,
  options: ManifestOptions,
  endpoints: boolean,
): Promise<ClusterInputs> {
  if (await replicas.tenant?.())
    throw new Error(
      "This reads every namespace's objects, so it needs the role postern-operator. With rights in one namespace, `postern diff --cluster` shows the new problems and the effects of your files.",
    );
  return {
    over: await askAny<ServedInputs>(await replicas.list(), "inputs", { endpoints: String(endpoints) }),
    namespace: options.namespace ?? replicas.namespace,
  };
}
