// Finds which fields of which objects a Kustomization's patches and replacements would change. Postern does not apply
// them, so it takes those fields to be unknown. `-k` has Kustomize apply them.
import type { FieldPath } from "../../../object/field.ts";
import { type Fields, isFields, listAt, textAt, valueAt } from "../admission/schema.ts";
import { matches } from "../admission/formats.ts";

/** Some fields that change in the objects of a kind and a name. Both are regular expressions, and any matches if unset. */
export interface Change {
  readonly kind?: string;
  readonly name?: string;
  readonly fields: readonly FieldPath[];
}

/** In a path, this stands for any item of a list. */
export const ANY_ITEM = "*";

/** Returns the change that one document of a patch makes. A list is a JSON patch, and a map a strategic merge patch. */
export function changeOfPatch(patch: unknown, target: unknown): Change {
  const [kind, name] = target
    ? [textAt(target, "kind"), textAt(target, "name")]
    : [textAt(patch, "kind"), textAt(patch, "metadata", "name")];
  if (Array.isArray(patch)) {
    const pointers = patch.flatMap((operation) => textAt(operation, "path") ?? []);
    return { kind, name, fields: pointers.map(fieldOfPointer) };
  }
  const { apiVersion: _version, kind: _kind, metadata, ...rest } = isFields(patch) ? patch : ({} as Fields);
  const { name: _name, namespace: _namespace, ...otherMetadata } = isFields(metadata) ? metadata : ({} as Fields);
  return { kind, name, fields: mergedFields({ ...rest, metadata: otherMetadata }, []) };
}

/** Returns the changes that one entry of `replacements` makes. */
export function changesOfReplacement(replacement: unknown): Change[] {
  return listAt(replacement, "targets").map((target) => ({
    kind: textAt(target, "select", "kind"),
    name: textAt(target, "select", "name"),
    fields: listAt(target, "fieldPaths").map((path) => fieldOfDottedPath(String(path))),
  }));
}

/** Returns the fields of a document that the changes reach. */
export function changedFields(changes: readonly Change[], document: Fields): FieldPath[] {
  return changes
    .filter(({ kind }) => isSelected(kind, document["kind"]))
    .filter(({ name }) => isSelected(name, valueAt(document, "metadata", "name")))
    .flatMap(({ fields }) => fields);
}

/** Whether one of the paths is the other, or lies inside it. */
export function overlaps(a: FieldPath, b: FieldPath): boolean {
  return a.slice(0, b.length).every((step, index) => step === b[index] || [step, b[index]].includes(ANY_ITEM));
}

function isSelected(pattern: string | undefined, value: unknown): boolean {
  if (pattern === undefined || pattern === value) return true;
  try {
    return matches(String(value), `^(?:${pattern})$`);
  } catch {
    return false;
  }
}

/** A merge goes into maps, and replaces or merges each list. `$patch` deletes or replaces the map that has it. */
function mergedFields(value: unknown, path: FieldPath): FieldPath[] {
  if (!isFields(value) || "$patch" in value) return [path];
  return Object.entries(value).flatMap(([name, field]) => mergedFields(field, [...path, name]));
}

function fieldOfPointer(pointer: string): FieldPath {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~")));
}

/** Reads a path such as `spec.listeners.[name=https].hostname` or `metadata.annotations.[example.com/key]`. */
function fieldOfDottedPath(path: string): FieldPath {
  return (path.match(/\[[^\]]*\]|[^.]+/g) ?? []).map((step) => {
    if (/^\d+$/.test(step)) return Number(step);
    return step.includes("=") ? ANY_ITEM : step.replace(/^\[|\]$/g, "");
  });
}
