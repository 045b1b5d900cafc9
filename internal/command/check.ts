// `postern check`: loads manifest files, alone or applied over a running Postern's objects, and returns what is wrong
// with them. The rules that find it are in inspect/check.
import { type Cluster, findingsOf, inOrder } from "../inspect/check/check.ts";
import type { Finding } from "../inspect/check/finding.ts";
import { NO_FILES } from "../provider/files/inventory.ts";
import {
  type ManifestSet,
  NO_MANIFESTS,
  readRepository,
  type Repository,
} from "../provider/files/repository/repository.ts";
import { idOfDocument } from "../provider/files/repository/sets.ts";
import { STATUS_KIND_NAMES } from "../table/kinds.ts";
import { readForeignPolicies } from "./cluster/foreign-policies.ts";
import { type OverClusterOptions, readClusterInputs } from "./cluster/inputs.ts";
import { assumptionLines, checkedLine, describeClash, passedOverLines } from "./files/coverage.ts";
import { type Loaded, loadSet } from "./files/load.ts";
import {
  clashWarnings,
  mergeFindings,
  missingFileWarnings,
  unknownFieldsOf,
  weakAssumptions,
} from "./files/repository-findings.ts";

export interface CheckOptions extends OverClusterOptions {
  /** Names everything that was passed over or assumed. */
  readonly verbose?: boolean;
}

export interface CheckResult {
  readonly findings: readonly Finding[];
  /** Sentences that say what was checked, and what was not. */
  readonly coverage: readonly string[];
}

/** With `options.cluster` and no files, it checks the cluster's own objects. */
export async function check(paths: readonly string[], options: CheckOptions): Promise<CheckResult> {
  if (!options.cluster) return checkFiles(paths, options);

  const overCluster = { ...options, ...(await readClusterInputs(options, { endpoints: false })) };
  const before = await loadSet(NO_MANIFESTS, overCluster);
  const { policies: foreignPolicies, gaps } = await readForeignPolicies(options);
  const checksOwnObjects = paths.length === 0 && !options.kustomize;
  // The revision says which upgrade steps the running Postern is already past. The first release reports none.
  const cluster = { before, revision: overCluster.over.revision ?? 0, checksOwnObjects, foreignPolicies };
  const { findings, coverage } = checksOwnObjects
    ? checkCluster(before, cluster)
    : await checkFiles(paths, overCluster, cluster);
  return { findings, coverage: [...coverage, ...gaps] };
}

function checkCluster(loaded: Loaded, cluster: Cluster): CheckResult {
  const kinds = STATUS_KIND_NAMES.flatMap((kind) => Array<string>(loaded.provider.inputs[kind].size).fill(kind));
  return { findings: allFindings(loaded, NO_MANIFESTS, cluster), coverage: [checkedLine(kinds)] };
}

async function checkFiles(paths: readonly string[], options: CheckOptions, cluster?: Cluster): Promise<CheckResult> {
  const repository = await readRepository(paths, options);
  const results = [];
  for (const set of repository.sets) {
    const loaded = await loadSet(set, options);
    results.push({ set, findings: allFindings(loaded, set, cluster), assumptions: loaded.assumptions });
  }

  const kinds = kindsIn(repository);
  const findings = inOrder([
    ...mergeFindings(results),
    ...clashWarnings(repository),
    ...missingFileWarnings(repository),
  ]);
  const clash = describeClash(repository);
  const assumptions = results.flatMap((result) => result.assumptions);
  return {
    findings:
      kinds.length > 0 || findings.some(isError) ? findings : [...findings.filter(hasFile), nothingChecked(repository)],
    coverage: [
      checkedLine(kinds),
      ...(clash ? [`Checked them in ${results.length} sets, since ${clash}.`] : []),
      ...passedOverLines(repository, !!options.verbose),
      ...assumptionLines(repository, assumptions, !!options.verbose),
    ],
  };
}

const isError = ({ severity }: Finding): boolean => severity === "error";
const hasFile = ({ file }: Finding): boolean => file !== undefined;

/** Returns the kind of each object. One that several overlays include in the same namespace counts once. */
function kindsIn({ whole }: Repository): string[] {
  const byPlace = whole.documents.map((each) => [`${each.file.name} ${idOfDocument(each)}`, each] as const);
  return [...new Map(byPlace).values()].flatMap(({ entry }) => entry.admission.ref?.kind ?? []);
}

function nothingChecked({ whole, passedOver }: Repository): Finding {
  const isEmpty = whole.files.length === 0 && passedOver.names.size === 0;
  const remedy = passedOver.names.has("helm")
    ? "for a Helm chart, use `helm template CHART | postern check -`"
    : `check the path${passedOver.names.has("excluded") ? " and --exclude" : ""}`;
  const cause = isEmpty ? NO_FILES : `there is no object of Postern's kinds there; ${remedy}`;
  return { severity: "error", message: `Nothing was checked: ${cause}` };
}

/** Returns the errors and warnings about the objects, and an error for each exception in Postern's own code. */
function allFindings(loaded: Loaded, set: ManifestSet, cluster?: Cluster): Finding[] {
  return [
    ...findingsOf({ ...loaded, unknownFields: unknownFieldsOf(set, loaded) }, Date.now(), cluster),
    ...weakAssumptions(loaded),
    ...loaded.failures.map((message) => ({ severity: "error" as const, message })),
  ];
}
