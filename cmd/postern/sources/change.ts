// The two sides of a change.
import { inputsOf } from "../../../internal/admin/inputs.ts";
import { assumeGateways } from "../../../internal/check/assumed-gateways.ts";
import { PartCache } from "../../../internal/provider/files/parts.ts";
import type { ClusterFlags } from "../flags.ts";
import { readCluster } from "./cluster.ts";
import { type Loaded, loadFiles, type LoadOptions } from "./files.ts";
import { standInIssuers } from "./stand-ins.ts";

/** With no `oldPaths`, the old side is the cluster. */
export async function loadChange(
  oldPaths: readonly string[] | undefined,
  newPaths: readonly string[],
  options: LoadOptions & ClusterFlags,
): Promise<[before: Loaded, after: Loaded]> {
  if (!oldPaths) {
    const overCluster = { ...options, ...(await readCluster(options, { endpoints: false })) };
    return [await loadFiles([], overCluster), await loadFiles(newPaths, overCluster)];
  }
  const cache = new PartCache();
  const before = await loadFiles(oldPaths, { ...options, cache });
  const after = await loadFiles(newPaths, { ...options, cache, replacing: inputsOf(before) });
  // An application's files seldom hold their Gateway.
  const lackGateways = [before, after].every(({ provider }) => provider.allGateways.size === 0);
  return lackGateways ? [withAssumedGateways(before), withAssumedGateways(after)] : [before, after];
}

function withAssumedGateways(loaded: Loaded): Loaded {
  const hints = [...loaded.report.hints, ...assumeGateways(loaded.provider)];
  loaded.graph.flush();
  standInIssuers(loaded);
  loaded.graph.flush();
  return { ...loaded, report: { ...loaded.report, hints } };
}
