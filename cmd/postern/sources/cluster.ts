import { askAny } from "../../../internal/admin/client.ts";
import type { ServedInputs } from "../../../internal/admin/endpoints.ts";
import type { ClusterFlags, SourceFlags } from "../flags.ts";
import type { LoadOptions } from "./files.ts";
import { withReplicas } from "./replicas.ts";

/**
 * What a running Postern has, for files to be applied over, and the namespace that kubectl would give them. That takes no
 * right to read any of it from the API server.
 */
export function readCluster(
  flags: ClusterFlags & SourceFlags,
  { endpoints = true } = {},
): Promise<{ over: ServedInputs; namespace?: string }> {
  return withReplicas(flags, async (replicas) => ({
    over: await askAny<ServedInputs>(await replicas.list(), "inputs", { endpoints: String(endpoints) }),
    namespace: flags.namespace ?? replicas.namespace,
  }));
}

export type OverClusterFlags = LoadOptions & ClusterFlags & { readonly cluster: boolean };
