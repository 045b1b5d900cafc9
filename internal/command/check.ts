// `postern check`: loads manifest files, alone or applied over a running Postern's objects, and returns what is wrong
// with them. The rules that find it are in inspect/check.
import { type Cluster, findingsOf } from "../inspect/check/check.ts";
import type { Finding } from "../inspect/check/finding.ts";
import { type OverClusterOptions, readClusterInputs } from "./cluster/inputs.ts";
import { type Loaded, loadFiles } from "./files/load.ts";

/** Returns the errors and warnings. With `options.cluster` and no paths, it checks the cluster's own objects. */
export async function check(paths: readonly string[], options: OverClusterOptions): Promise<Finding[]> {
  if (!options.cluster) return allFindings(await loadFiles(paths, options));

  const overCluster = { ...options, ...(await readClusterInputs(options, { endpoints: false })) };
  // With no paths, this translates the cluster's objects alone.
  const before = await loadFiles([], overCluster);
  const hasFiles = paths.length > 0;
  const after = hasFiles ? await loadFiles(paths, overCluster) : before;
  // The revision says which upgrade steps the running Postern is already past. The first release reports none.
  const revision = overCluster.over.revision ?? 0;
  return allFindings(after, { before, revision, checksOwnObjects: !hasFiles });
}

/** Returns the errors and warnings about the objects, and an error for each exception in Postern's own code. */
function allFindings(loaded: Loaded, cluster?: Cluster): Finding[] {
  return [
    ...findingsOf(loaded, Date.now(), cluster),
    ...loaded.failures.map((message) => ({ severity: "error" as const, message })),
  ];
}
