// `postern diff`: loads the two sides of a change, each into a pipeline of its own, and compares them. The old side is
// either files or a running Postern's objects, and the new side is always files. A pipeline is one instance of the
// translator, with its inputs and its outputs.
import { assumeGateways } from "../inspect/check/assumed-gateways.ts";
import type { Diff } from "../inspect/diff/result.ts";
import { inputsOf } from "../inspect/inputs.ts";
import { PartCache } from "../provider/files/parts.ts";
import { readClusterInputs } from "./cluster/inputs.ts";
import { compare } from "./compare.ts";
import { type Loaded, loadFiles, type LoadMessages, loadMessages, type LoadOptions } from "./files/load.ts";
import { addPlaceholderIssuers } from "./files/placeholders.ts";
import type { ReplicaOptions } from "./options.ts";

export type DiffOptions = LoadOptions & ReplicaOptions;

interface DiffResult {
  readonly diff: Diff;
  /** Ways in which the comparison may mislead. They are hints, and do not fail the command. */
  readonly caveats: readonly string[];
  /** What loading the new side had to say, and Postern's own failures on either side. */
  readonly messages: LoadMessages;
}

/** Says what the change would do. With no `oldPaths`, the old side is the cluster, and the files are applied over it. */
export async function diffChange(
  oldPaths: readonly string[] | undefined,
  newPaths: readonly string[],
  options: DiffOptions,
): Promise<DiffResult> {
  const [before, after] = await loadChange(oldPaths, newPaths, options);
  const diff = compare(before, after);

  const caveats: string[] = [];
  // Errors in the old side are only a caveat, or the command would fail on the very change that fixes them.
  if (before.report.problems.length > 0) caveats.push("OLD has mistakes, and is compared without what they are in.");
  const isSecretInFiles = (key: string): boolean => !!after.report.locate("Secret", key);
  if (!oldPaths && [...before.table.secrets.entries()].some(([key]) => isSecretInFiles(key)))
    caveats.push("the cluster's Secrets are never read, so one that is in the files too counts as changed.");
  return { diff, caveats, messages: loadMessages({ ...after, failures: [...before.failures, ...after.failures] }) };
}

/** Translates both sides. With no `oldPaths`, the old side is the cluster. */
export async function loadChange(
  oldPaths: readonly string[] | undefined,
  newPaths: readonly string[],
  options: DiffOptions,
): Promise<[before: Loaded, after: Loaded]> {
  if (!oldPaths) {
    const overCluster = { ...options, ...(await readClusterInputs(options, { endpoints: false })) };
    return [await loadFiles([], overCluster), await loadFiles(newPaths, overCluster)];
  }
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
