// `postern diff`: loads the two sides of a change, each into a pipeline of its own, and compares them. The old side is
// either files or a running Postern's objects, and the new side is always files. A pipeline is one instance of the
// translator, with its inputs and its outputs.
import { assumeGateways } from "../inspect/check/assumed-gateways.ts";
import { lostProtection } from "../inspect/check/lost-protection.ts";
import { withUnenforced } from "../inspect/diff/unenforced.ts";
import { inputsOf } from "../inspect/inputs.ts";
import { PartCache } from "../provider/files/parts.ts";
import { renderedTexts } from "../provider/files/repository/rendered-texts.ts";
import { NO_MANIFESTS, readRepository } from "../provider/files/repository/repository.ts";
import { type ClusterPolicies, readForeignPolicies } from "./cluster/foreign-policies.ts";
import { inputsFrom } from "./cluster/inputs.ts";
import { withReplicas } from "./cluster/replicas.ts";
import type { Tenant } from "./cluster/tenant.ts";
import { caveatsOf, compare, type DiffResult } from "./compare.ts";
import { repositoryHints } from "./files/coverage.ts";
import { type Loaded, loadFiles, loadMessages, type LoadOptions, loadSet } from "./files/load.ts";
import { addPlaceholderIssuers } from "./files/placeholders.ts";
import { opaqueDoubts, repositoryDoubts } from "./files/repository-doubts.ts";
import type { ReplicaOptions } from "./options.ts";

export type DiffOptions = LoadOptions & ReplicaOptions;

/** The files of one side: paths, and folders to build with Kustomize. */
export interface Side {
  readonly paths: readonly string[];
  readonly kustomize?: readonly string[];
}

/** Says what the change would do. With no `oldSide`, the old side is the cluster, and the files are applied over it. */
export async function diffChange(oldSide: Side | undefined, newSide: Side, options: DiffOptions): Promise<DiffResult> {
  if (oldSide) return compareLoaded(...(await loadChange(oldSide, newSide, options)));
  return withReplicas(options, async (replicas) => {
    const tenant = await replicas.tenant?.();
    if (tenant)
      return diffAsTenant(tenant, newSide, { ...options, namespace: options.namespace ?? replicas.namespace });
    const overCluster = { ...options, ...(await inputsFrom(replicas, options, /* endpoints */ false)) };
    const before = await loadSet(NO_MANIFESTS, overCluster);
    return compareLoaded(before, await loadSide(newSide, overCluster), await readForeignPolicies(options));
  });
}

function loadSide({ paths, kustomize }: Side, options: LoadOptions): Promise<Loaded> {
  return loadFiles(paths, { ...options, kustomize });
}

/** A tenant may not have the cluster's objects, so its files go to the controller, which compares them there. */
async function diffAsTenant(tenant: Tenant, { paths, kustomize }: Side, options: DiffOptions): Promise<DiffResult> {
  if (options.class?.length) throw new Error("--class needs the role postern-operator.");
  const repository = await readRepository(paths, { ...options, kustomize });
  const result = await tenant.diff({ files: renderedTexts(repository), assumeSecrets: options.assumeSecrets });
  return {
    diff: { ...result.diff, doubts: [...result.diff.doubts, ...opaqueDoubts(undefined, repository)] },
    caveats: [...result.caveats, ...repositoryHints(repository, [])],
    messages: result.messages,
  };
}

function compareLoaded(before: Loaded, after: Loaded, cluster?: ClusterPolicies): DiffResult {
  const messages = loadMessages({ ...after, failures: [...before.failures, ...after.failures] });
  const lost = [lostProtection(before, cluster?.policies), lostProtection(after, cluster?.policies)] as const;
  const { diff, caveats } = withUnenforced(compare(before, after), lost, after.table);
  return {
    diff: { ...diff, doubts: [...diff.doubts, ...repositoryDoubts(before, after)] },
    caveats: [...caveatsOf(before, after), ...caveats, ...(cluster?.gaps ?? [])],
    messages,
  };
}

/** Translates two versions of some files. */
export async function loadChange(
  oldSide: Side,
  newSide: Side,
  options: DiffOptions,
): Promise<[before: Loaded, after: Loaded]> {
  // The two sides share a cache of parsed YAML, so that text which both have is parsed once.
  const cache = new PartCache();
  const before = await loadSide(oldSide, { ...options, cache });
  // With `replacing`, objects that the old side has keep their creation time, which decides conflicts.
  const after = await loadSide(newSide, { ...options, cache, replacing: inputsOf(before) });
  // An application's files seldom hold their Gateway, and without one no route would be translated.
  const lackGateways = [before, after].every(({ provider }) => provider.allGateways.size === 0);
  return lackGateways ? [withAssumedGateways(before), withAssumedGateways(after)] : [before, after];
}

/** Adds the Gateways that the routes name, translates again, and notes that in the hints. */
function withAssumedGateways(loaded: Loaded): Loaded {
  const hints = [...loaded.report.hints, ...assumeGateways(loaded.provider)];
  // Each flush translates what has changed. The first shows which OIDC issuers need a made-up discovery document.
  loaded.graph.flush();
  addPlaceholderIssuers(loaded);
  loaded.graph.flush();
  return { ...loaded, report: { ...loaded.report, hints } };
}
