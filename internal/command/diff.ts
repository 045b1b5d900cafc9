// `postern diff`: loads the two sides of a change, each into a pipeline of its own, and compares them. The old side is
// either files or a running Postern's objects, and the new side is always files. A pipeline is one instance of the
// translator, with its inputs and its outputs.
import { assumeGateways } from "../inspect/check/assumed-gateways.ts";
import { inputsOf } from "../inspect/inputs.ts";
import { PartCache } from "../provider/files/parts.ts";
import { Tracker } from "../provider/files/tracker.ts";
import { inputsFrom } from "./cluster/inputs.ts";
import { withReplicas } from "./cluster/replicas.ts";
import type { Tenant } from "./cluster/tenant.ts";
import { caveatsOf, compare, type DiffResult } from "./compare.ts";
import { type Loaded, loadFiles, loadMessages, type LoadOptions } from "./files/load.ts";
import { addPlaceholderIssuers } from "./files/placeholders.ts";
import type { ReplicaOptions } from "./options.ts";

export type DiffOptions = LoadOptions & ReplicaOptions;

/** Says what the change would do. With no `oldPaths`, the old side is the cluster, and the files are applied over it. */
export async function diffChange(
  oldPaths: readonly string[] | undefined,
  newPaths: readonly string[],
  options: DiffOptions,
): Promise<DiffResult> {
  if (oldPaths) return compareLoaded(...(await loadChange(oldPaths, newPaths, options)));
  return withReplicas(options, async (replicas) => {
    const tenant = await replicas.tenant?.();
    if (tenant) return diffAsTenant(tenant, newPaths, options);
    const overCluster = { ...options, ...(await inputsFrom(replicas, options, /* endpoints */ false)) };
    return compareLoaded(await loadFiles([], overCluster), await loadFiles(newPaths, overCluster));
  });
}

/** A tenant may not have the cluster's objects, so its files go to the controller, which compares them there. */
async function diffAsTenant(tenant: Tenant, paths: readonly string[], options: DiffOptions): Promise<DiffResult> {
  if (options.class?.length) throw new Error("--class needs the role postern-operator.");
  const files = Array.from(await new Tracker(paths).readAll(), ([path, content]) => {
    if (content && "text" in content) return [path, content.text] as const;
    throw new Error(`${path}: ${content?.error}`);
  });
  return tenant.diff({ files, assumeSecrets: options.assumeSecrets });
}

function compareLoaded(before: Loaded, after: Loaded): DiffResult {
  const messages = loadMessages({ ...after, failures: [...before.failures, ...after.failures] });
  return { diff: compare(before, after), caveats: caveatsOf(before, after), messages };
}

/** Translates two versions of some files. */
export async function loadChange(
  oldPaths: readonly string[],
  newPaths: readonly string[],
  options: DiffOptions,
): Promise<[before: Loaded, after: Loaded]> {
  // The two sides share a cache of parsed YAML, so that text which both have is parsed once.
  const cache = new PartCache();
  const before = await loadFiles(oldPaths, { ...options, cache });
  // With `replacing`, objects that the old side has keep their creation time, which decides conflicts.
  const after = await loadFiles(newPaths, { ...options, cache, replacing: inputsOf(before) });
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
