// Imitates `kubectl apply` in memory, for `diff` and `--cluster`. It fills a new pipeline with the objects that were
// there before, and puts the objects of manifest files beside them or in their place. As on an API server, an object
// that exists keeps its UID and its age, which decides conflicts, and one that is refused stays as it was. A pipeline
// is one instance of the translator, and its `provider` is where objects are put in.
import { isDeepStrictEqual } from "node:util";
import { uniq } from "es-toolkit";
import type { Input } from "../../collection/input.ts";
import type { PipelineToIr } from "../../controller/pipeline.ts";
import { type ClusterFacts, clusterProblems } from "../../inspect/check/cluster-problems.ts";
import type { InputName, Inputs } from "../../inspect/inputs.ts";
import type { KubeObject } from "../../kube/object.ts";
import { keyOf, titleOf } from "../../object/ref.ts";
import { idOf } from "../../provider/files/admission/admit.ts";
import { FileProblem } from "../../provider/files/file-problem.ts";
import { type FileOptions, type FileReport, readFiles } from "../../provider/files/source.ts";
import type { KindName } from "../../table/kinds.ts";
import {
  CONTROLLER_NAME,
  type CustomResourceDefinition,
  type GatewayClass,
  type TrafficPolicy,
} from "../../table/resources.ts";
import { GATEWAYS_CRD } from "../../translator/status/statuses.ts";

/** An object that reading the files gave. It may be one that they only imply, such as a GatewayClass. */
interface FileObject {
  readonly kind: KindName;
  readonly object: KubeObject;
}

/**
 * An object of any kind that was there before. It is typed as a TrafficPolicy, which has every field that is read here.
 */
type EarlierObject = Partial<TrafficPolicy>;

/**
 * Reads the files into the pipeline, on top of `earlier`. With `prune`, `earlier` is an older version of the same
 * files, so an object that they now lack is gone. Without it, `earlier` is a cluster, and such an object stays. The files'
 * objects for which `isApplied` is false are left out.
 */
export async function applyFiles(
  { provider, savedConfigs }: PipelineToIr,
  options: FileOptions,
  earlier: Inputs,
  { prune, isApplied = () => true }: { prune: boolean; isApplied?: (object: KubeObject) => boolean },
): Promise<FileReport> {
  const fileObjects: FileObject[] = [];
  const classes = [...options.classes, ...(prune ? [] : posternClasses(earlier))];
  const report = await readFiles(
    { ...options, classes },
    { put: (kind, object) => isApplied(object) && fileObjects.push({ kind, object }), remove() {} },
  );
  const problemsInCluster = prune ? [] : problemsForCluster(fileObjects, report, earlier, options.classes);
  const problems = [...report.problems, ...problemsInCluster];
  const refused = new Set(problems.map(({ object }) => object && titleOf(object)));
  const refusedByCluster = new Set(problemsInCluster.map(({ object }) => object && titleOf(object)));

  // First, what was there before. New objects are given a time of creation that is later than all of these.
  const earlierObjects = new Map<string, EarlierObject>();
  let newObjectsCreatedAt = Date.now();
  for (const [kind, entries] of Object.entries(earlier.objects)) {
    const input = provider.inputs[kind as InputName] as Input<unknown>;
    for (const [key, value] of entries as [string, EarlierObject][]) {
      const id = idOf(kind, key);
      earlierObjects.set(id, value);
      newObjectsCreatedAt = Math.max(newObjectsCreatedAt, (value.metadata?.createdAt ?? 0) + 1000);
      if (!prune || refused.has(id)) input.set(key, value);
    }
  }
  // Each Gateway's last valid ProxyConfig settings, which stay in force if the files break its parametersRef.
  for (const [key, savedConfig] of earlier.savedConfigs) savedConfigs.set(key, savedConfig);

  // Then the objects of the files.
  for (const { kind, object } of fileObjects) {
    const key = keyOf(object.metadata);
    if (refusedByCluster.has(idOf(kind, key))) continue;
    const old = earlierObjects.get(idOf(kind, key));

    // What the files only imply does not replace a cluster's real object, and gives the cluster no new GatewayClass.
    const isNamedByFlag = kind === "GatewayClass" && options.classes.includes(key);
    const isImplied = !report.locate(kind, key) && !isNamedByFlag;
    if (!prune && isImplied && (old || kind === "GatewayClass")) continue;
    // `malformed` marks a policy that an API server would refuse. It never enters a cluster, and never replaces an
    // earlier version of itself.
    if ("malformed" in object && (old || !prune)) continue;

    // A TrafficPolicy's status saves its OIDC issuers' endpoints, and the traffic that it protects, which stays
    // protected if a target is deleted. With `prune` that traffic is forgotten, since a Postern that started on these
    // files would not know it either.
    const policyStatus = { issuers: old?.savedIssuers, protected: prune ? undefined : old?.savedProtected };
    provider.put(kind, {
      ...object,
      metadata: metadataAfterApply(object, old, newObjectsCreatedAt),
      status: kind === "TrafficPolicy" ? policyStatus : undefined,
    });
  }
  return { ...report, problems };
}

/** Returns the names of the GatewayClasses that have Postern as their controller. */
function posternClasses({ objects }: Inputs): string[] {
  return (objects.GatewayClass ?? [])
    .filter(([, gatewayClass]) => (gatewayClass as GatewayClass).spec.controllerName === CONTROLLER_NAME)
    .map(([name]) => name);
}

/** Finds what is valid in itself but wrong for this cluster, such as a class or a field that it does not have. */
function problemsForCluster(
  fileObjects: readonly FileObject[],
  report: FileReport,
  cluster: Inputs,
  classesFromFlags: readonly string[],
): FileProblem[] {
  const classesInFiles = fileObjects
    .filter(({ kind, object }) => kind === "GatewayClass" && report.locate(kind, object.metadata.name))
    .map(({ object }) => object.metadata.name);
  const facts = clusterFacts(cluster, [...classesFromFlags, ...classesInFiles]);

  return fileObjects.flatMap(({ kind, object }) => {
    const key = keyOf(object.metadata);
    return clusterProblems(kind, object, facts).flatMap((problem) => {
      const location = report.locate(kind, key, problem.field);
      return location ? new FileProblem(problem, location) : [];
    });
  });
}

function clusterFacts({ objects, operator }: Inputs, addedClasses: readonly string[]): ClusterFacts {
  const definitions = new Map(objects.CustomResourceDefinition as [string, CustomResourceDefinition][]);
  const existingClasses = (objects.GatewayClass ?? []).map(([name]) => name);
  return {
    namespaces: operator.watchNamespaces ?? [],
    operatorNamespace: operator.settings.operatorNamespace,
    hasStandardCrds: definitions.get(GATEWAYS_CRD)?.channel === "standard",
    classes: uniq([...existingClasses, ...addedClasses]),
  };
}

/** Returns the metadata that an API server would store: the generation rises only if the spec has changed. */
function metadataAfterApply(object: KubeObject, old: EarlierObject | undefined, now: number): KubeObject["metadata"] {
  const { uid, createdAt = now, generation: oldGeneration = 0 } = old?.metadata ?? {};
  const generation = isDeepStrictEqual(old?.spec, object.spec) ? oldGeneration : oldGeneration + 1;
  return { ...object.metadata, uid, generation, creationTimestamp: new Date(createdAt).toISOString() };
}
