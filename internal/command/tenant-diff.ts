// The controller's side of a tenant's `postern diff --cluster`. It applies those of the tenant's objects that are in its
// namespace over the whole cluster's, and inspect/tenant says what the tenant may see of the difference.
import type { DiffRequest } from "../admin/tenant/protocol.ts";
import { createPipelineToIr } from "../controller/pipeline.ts";
import { lostAnnotations, type LostProtection } from "../inspect/check/lost-protection.ts";
import type { Inputs } from "../inspect/inputs.ts";
import { diffForTenant } from "../inspect/tenant/diff.ts";
import type { KubeObject } from "../kube/object.ts";
import { keyOf, titleOf } from "../object/ref.ts";
import { formatFileProblem } from "../provider/files/file-problem.ts";
import { foreignPolicyHints } from "../provider/files/hints.ts";
import { buildersFor, caveatsOf, type DiffResult } from "./compare.ts";
import { applyFiles } from "./files/apply.ts";
import { load, type LoadedToIr } from "./files/load.ts";

/** `cluster` is what the admin API's `inputs` endpoint gives. */
export async function diffTenantFiles(cluster: Inputs, namespace: string, request: DiffRequest): Promise<DiffResult> {
  const outside: KubeObject[] = [];
  function isApplied(object: KubeObject): boolean {
    if (object.metadata.namespace !== namespace) outside.push(object);
    return object.metadata.namespace === namespace;
  }
  function loadOverCluster(files: DiffRequest["files"]): Promise<LoadedToIr> {
    const contents = new Map(files.map(([path, text]) => [path, { text }]));
    const options = {
      over: cluster,
      acceptClasses: cluster.operator.acceptClasses,
      assumeSecrets: request.assumeSecrets,
    };
    return load(createPipelineToIr, options, (pipeline) =>
      applyFiles(pipeline, { paths: [], contents, classes: [], namespace }, cluster, { prune: false, isApplied }),
    );
  }
  const before = await loadOverCluster([]);
  const after = await loadOverCluster(request.files);
  // Protection that Postern does not give is only a doubt here, since an example request could tell of others' Gateways.
  const lostIn = (loaded: LoadedToIr): LostProtection[] =>
    lostAnnotations(loaded).filter(({ problem }) => problem.object.namespace === namespace);
  const compared = diffForTenant(before, after, namespace, buildersFor(before));
  const known = new Set(lostIn(before).map(({ check }) => check));
  const unenforced = [
    ...lostIn(after).flatMap(({ check, problem }) =>
      known.has(check) ? [] : `${titleOf(problem.object)}: ${problem.message}`,
    ),
    ...foreignPolicyHints(after.report.foreignPolicies ?? []),
  ];
  const diff = { ...compared, doubts: [...compared.doubts, ...unenforced.map((message) => ({ message, hosts: [] }))] };

  // An object that has no location is one that the files only imply.
  const ignored = outside
    .filter(({ kind = "", metadata }) => after.report.locate(kind, keyOf(metadata)))
    .map(({ kind = "", metadata }) => titleOf({ kind, ...metadata }));
  // An application's files often have their Namespace, which should not make every diff a doubtful one.
  const ownNamespace = `Namespace ${namespace}`;
  const doubts = ignored
    .filter((title) => title !== ownNamespace)
    .map((title) => ({ message: `${title} is not in namespace ${namespace}, so it is not compared.`, hosts: [] }));
  const caveats = ignored.includes(ownNamespace)
    ? [`${ownNamespace} keeps the labels that it has in the cluster.`]
    : [];
  // An exception's text may name any object, and one that the cluster has too is no fault of these files.
  const failures =
    after.failures.length > before.failures.length ? ["Postern failed on an object of these files."] : [];
  return {
    diff: { ...diff, doubts: [...diff.doubts, ...doubts] },
    caveats: [...caveatsOf(before, after, namespace), ...caveats],
    messages: { errors: [...after.report.problems.map(formatFileProblem), ...failures], hints: after.report.hints },
  };
}
