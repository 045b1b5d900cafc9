// The parts of `postern check` that are about a repository, and not about one translation: which fields cannot be judged,
// which assumptions deserve a warning, and how the findings of several overlays or clusters are put together.
import { groupBy } from "../../collection/group-by.ts";
import { type Finding, findingFor } from "../../inspect/check/finding.ts";
import type { UnknownFields } from "../../inspect/check/unknown-fields.ts";
import type { FieldPath } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, titleOf } from "../../object/ref.ts";
import { overlaps } from "../../provider/files/repository/changes.ts";
import type { ManifestSet, Repository } from "../../provider/files/repository/repository.ts";
import { idOfDocument } from "../../provider/files/repository/sets.ts";
import type { Loaded } from "./load.ts";

/** A field is unknown if a patch or a variable changes it, or if it names an object that got no placeholder. */
export function unknownFieldsOf({ documents }: ManifestSet, { assumptions }: Loaded): UnknownFields {
  const unknown = new Map<string, FieldPath[]>();
  function add(id: string | undefined, fields: readonly FieldPath[]): void {
    if (id && fields.length > 0) unknown.set(id, [...(unknown.get(id) ?? []), ...fields]);
  }
  for (const [id, copies] of groupBy(documents, idOfDocument)) {
    const ofCopies = copies.map(({ patched, variables }) => [...patched, ...variables.map(({ field }) => field)]);
    // If one overlay deploys a field as it is written, a mistake in it is real, whatever the others do.
    add(
      id,
      ofCopies.flat().filter((field) => ofCopies.every((fields) => fields.some((each) => overlaps(each, field)))),
    );
  }
  for (const { field } of assumptions) {
    const namesParentOrTarget = /^(parent|target)Refs?$/.test(String(field?.path[1]));
    if (field && namesParentOrTarget) add(titleOf(field.object), [field.path]);
  }
  return unknown;
}

/**
 * Warns of each Service that is assumed only because a chart is installed in its namespace. A cluster would have the
 * Services of its releases, so over a cluster it warns of those too.
 */
export function weakAssumptions({ assumptions, report, isOverCluster }: Loaded): Finding[] {
  return assumptions.flatMap(({ ref, field, maker, match }) => {
    if (!field || match === "name" || (match === "release" && !isOverCluster)) return [];
    const where = isOverCluster ? "neither in the files nor in the cluster" : "not in the files";
    const message = `${field} names ${titleOf(ref)}, which is ${where}. If ${maker} makes it, add --assume ${ref.kind}/${keyOf(ref)}. If not, correct the name.`;
    return findingFor(report, new Problem(field, "BackendNotFound", message, "warning"));
  });
}

/** Warns of each path that a kustomization lists in vain. It is no error, since a file may be generated or in a submodule. */
export function missingFileWarnings({ missing }: Repository): Finding[] {
  return missing.map(({ kustomization, path }) => ({
    severity: "warning",
    file: kustomization,
    message: `It lists ${path}, which does not exist, so Kustomize cannot build it. Add the file, or correct the path.`,
  }));
}

/** Warns of an object that differs between two folders, unless a Kustomization or an Application tells them apart. */
export function clashWarnings({ clashes, documents }: Repository): Finding[] {
  const withBuilds = new Set(documents.filter(({ scope }) => scope.isIncluded).map(({ scope }) => scope.group));
  return clashes
    .filter((pair) => pair.every(({ scope }) => !withBuilds.has(scope.group)))
    .map(([first, second]) => ({
      severity: "warning",
      file: second.file.name,
      line: second.linesAbove + second.entry.line,
      object: idOfDocument(second),
      message: `is also defined in ${first.file.name}. If both folders are for one cluster, remove or rename one of the two. If not, check each by itself.`,
    }));
}

/**
 * Joins the findings of a repository's sets. A group of files that clashes with no other is in every set, though it may
 * be deployed with only one. So a finding about its object counts only if every set that has the group gives it.
 */
export function mergeFindings(results: readonly { set: ManifestSet; findings: readonly Finding[] }[]): Finding[] {
  if (results.length === 1) return results.flatMap(({ findings }) => findings);
  const sets = results.map(({ set, findings }) => ({
    findings,
    documents: set.documents,
    groups: new Set(set.documents.map(({ scope }) => scope.group)),
    places: new Set(findings.map(placeOf)),
  }));
  return sets.flatMap(({ findings, documents }) =>
    findings.filter((finding) => {
      const groups = documents.filter((each) => idOfDocument(each) === finding.object).map(({ scope }) => scope.group);
      const isInAll = (group: string): boolean =>
        sets.every((set) => !set.groups.has(group) || set.places.has(placeOf(finding)));
      return groups.length === 0 || groups.some(isInAll);
    }),
  );
}

/** The message is left out, since it may quote an object that differs between the sets. */
function placeOf({ severity, file, line, object }: Finding): string {
  return JSON.stringify([severity, file, line, object]);
}
