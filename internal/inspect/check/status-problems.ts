// Turns what an object's status reports into one problem for each place in the object, so that `postern check` can show
// each at its own line. One condition often sums up problems in several fields. A `ProblemNote` is one such condition,
// with the object that reports it in `ref`.
import { Field, type FieldPath, isWithin } from "../../object/field.ts";
import { partsOf, Problem } from "../../object/problem.ts";
import { isSameObject, keyOf, type ObjectRef, wholeObject } from "../../object/ref.ts";
import type { Table } from "../../table/table.ts";
import { messageOf, type ProblemNote } from "../summary/notes.ts";

/**
 * Splits one condition's problem by field. Every result is about the note's own object,
 * with the note's reason and severity.
 */
export function problemsByField(table: Table, note: ProblemNote): Problem[] {
  const { ref, problem } = note;
  const at = (path: FieldPath, message: string): Problem =>
    new Problem(Field.of(wholeObject(ref), ...path), problem.reason, message, problem.severity);
  // `section` is set if the condition is a listener's, and is the listener's name.
  if (ref.section !== undefined) return [at(fieldOfListener(table, note), messageOf(note))];

  const groups: { path: FieldPath; messages: string[] }[] = [];
  for (const part of partsOf(problem)) {
    const path = fieldWithin(ref, part);
    const previous = groups.at(-1);
    if (previous && !hasOwnLine(part)) previous.messages.push(part.message);
    else groups.push({ path, messages: [part.message] });
  }
  return groups.map(({ path, messages }) => at(path, messages.join(" ")));
}

/**
 * Returns the path at which to show a problem in `object`. A field of another object has no line in this one, so such a
 * problem is shown at the top of the spec.
 */
function fieldWithin(object: ObjectRef, problem: Problem): FieldPath {
  return isSameObject(problem.object, object) ? problem.field : problem.field.slice(0, 1);
}

/** The field at fault if it is one of the listener's, and otherwise the listener itself. */
function fieldOfListener(table: Table, { ref, problem }: ProblemNote): FieldPath {
  const owner = (ref.kind === "Gateway" ? table.gateways : table.listenerSets).get(keyOf(ref));
  const index = owner?.spec.listeners.findIndex(({ name }) => name === ref.section) ?? -1;
  const listener = ["spec", "listeners", index];
  return isSameObject(problem.object, ref) && isWithin(problem.field, listener) ? problem.field : listener;
}

/**
 * Whether a problem is shown by itself, as one about a single field is. One about the whole object, or about how a
 * policy fares on its targets, is joined to the one before it.
 */
function hasOwnLine({ field, reason }: Problem): boolean {
  return field.length > 0 && reason !== "TargetNotFound" && reason !== "Conflicted";
}
