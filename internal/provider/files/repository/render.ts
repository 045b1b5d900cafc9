// Brings one document as close to its deployed form as can be done without running a deployment tool: it sets the
// namespace, replaces the variables, and admits the result. The fields that would still change are *unknown*.
import { type FieldPath, isWithin } from "../../../object/field.ts";
import { type Admission, admit } from "../admission/admit.ts";
import { descendants, type Fields, isFields, textAt, valueAt } from "../admission/schema.ts";
import { outcomeOf } from "../entries.ts";
import type { ManifestProblem } from "../file-problem.ts";
import { allowsVariables, isEncrypted } from "../unrendered.ts";
import { changedFields, overlaps } from "./changes.ts";
import type { Scope } from "./layout.ts";
import { type TreeFile, valuesIn, type WrittenDocument } from "./tree.ts";
import { standInForFormat, standInsFor } from "./stand-ins.ts";
import { substitute } from "./variables.ts";

export interface RenderedDocument extends WrittenDocument {
  readonly file: TreeFile;
  readonly scope: Scope;
  /** Set if it is an object that exists, but cannot be checked. */
  readonly opaque?: "encrypted" | "incomplete";
  /** The fields that a patch changes. */
  readonly patched: readonly FieldPath[];
  /** The fields that have a variable with no known value. */
  readonly variables: readonly Substitution[];
}

/** One field in which something was replaced. */
interface Substitution {
  readonly field: FieldPath;
  /** The names of its variables that have no known value. */
  readonly unknown: readonly string[];
  /** The values to try in turn, if the field's schema does not take the text. */
  readonly alternatives: unknown[];
  /** Set if the field has a stand-in of another type or format than the text. */
  isRetyped: boolean;
}

export interface RenderOptions {
  /** The namespace of the objects that get none in any other way. */
  readonly namespace: string;
  readonly usesFlux: boolean;
}

export function render(
  written: WrittenDocument,
  file: TreeFile,
  scope: Scope,
  options: RenderOptions,
): RenderedDocument {
  const { entry, partText } = written;
  const namespace = scope.defaultNamespace ?? options.namespace;
  const patched = changedFields(scope.changes, written.document);
  const unchanged = { ...written, file, scope, patched, variables: [] };
  const isInPlace = !scope.namespace && namespace === options.namespace && patched.length === 0;
  if (!entry.json || (isInPlace && !/\$\{|<(path|secret):|ENC\[/.test(entry.json))) return unchanged;

  const { sops, ...document } = structuredClone(written.document);
  const { metadata } = document;
  if (scope.namespace && isFields(metadata))
    metadata[document["kind"] === "Namespace" ? "name" : "namespace"] = scope.namespace;
  const substitutions = substituteIn(document, scope, options.usesFlux);
  const variables = substitutions.filter(({ unknown }) => unknown.length > 0);
  const rendered = { ...unchanged, document, variables };

  const hasSecretValues = document["kind"] === "Secret" && variables.some(({ field }) => field[0] !== "metadata");
  if (isEncrypted(written.document["kind"]) || (sops && document["kind"] === "Secret"))
    return { ...rendered, opaque: "encrypted" };
  if (hasSecretValues) return { ...rendered, opaque: "incomplete" };

  const admission = admitWithAlternatives(document, namespace, substitutions);
  const isExcused = ({ field, reason }: ManifestProblem): boolean =>
    reason !== "UnknownField" &&
    (patched.some((path) => overlaps(path, field)) || variables.some((each) => isWithin(field, each.field)));
  const problems = admission.problems.filter((problem) => !isExcused(problem));
  // The ports of a Service decide whether a route to it is right, so made-up ones would give wrong answers.
  const hasUnknownPorts =
    admission.ref?.kind === "Service" &&
    [...patched, ...variables.map(({ field }) => field)].some((path) => overlaps(path, ["spec", "ports", "*", "port"]));
  if (problems.length === 0 && (admission.problems.length > 0 || hasUnknownPorts))
    return { ...rendered, opaque: "incomplete" };

  const lineOf = (field: FieldPath): number => file.findLine(partText, entry, field);
  return { ...rendered, entry: { ...entry, ...outcomeOf(document, { ...admission, problems }, namespace, lineOf) } };
}

/** Replaces the variables in the document's texts, in place. A value that SOPS encrypted counts as a variable. */
function substituteIn(document: Fields, { variables }: Scope, usesFlux: boolean): Substitution[] {
  const isAllowed = allowsVariables(document);
  const substitutions: Substitution[] = [];
  for (const [field, value] of descendants(document)) {
    if (typeof value !== "string" || !(isAllowed || isEncrypted(value))) continue;
    const { text, unknown } = substitute(isEncrypted(value) ? "${ENCRYPTED}" : value, variables, usesFlux);
    if (text === value) continue;
    const formatted = unknown.length > 0 ? standInForFormat(field, text) : undefined;
    setValue(document, field, formatted ?? text);
    // Flux replaces variables in the YAML's text, so a value may turn out to be a number or a list.
    const typed = valuesIn(text).filter((parsed) => typeof parsed !== "string");
    const alternatives = [...typed, ...(unknown.length > 0 ? standInsFor(text) : [])];
    substitutions.push({ field, unknown, alternatives, isRetyped: formatted !== undefined });
  }
  return substitutions;
}

function admitWithAlternatives(document: Fields, namespace: string, substitutions: readonly Substitution[]): Admission {
  for (;;) {
    const admission = admit(document, namespace);
    const refused = substitutions.filter(
      ({ field, alternatives }) =>
        alternatives.length > 0 && admission.problems.some((problem) => isWithin(problem.field, field)),
    );
    if (refused.length === 0) return admission;
    for (const substitution of refused) {
      setValue(document, substitution.field, substitution.alternatives.shift());
      substitution.isRetyped = true;
    }
  }
}

function setValue(document: Fields, field: FieldPath, value: unknown): void {
  (valueAt(document, ...field.slice(0, -1)) as Fields)[String(field.at(-1))] = value;
}

/** Returns the namespace of a rendered object, or undefined if only the command's default gives it one. */
export function namespaceOf({ document, scope }: Pick<RenderedDocument, "document" | "scope">): string | undefined {
  return textAt(document, "metadata", "namespace") ?? scope.defaultNamespace;
}
