// Problems in manifest files: how one is made, how it gets its file and line, and how it is printed.
// Unlike the translator's messages, these do not name their field. They are printed after it, as a compiler's are.
import { type FieldPath, formatField } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../object/ref.ts";

/** A problem in a manifest. It has no object if the manifest cannot be parsed, or lacks a valid kind and name. */
export type ManifestProblem = Problem<ObjectRef | undefined>;

/** Makes a problem at a field of a manifest. The message must quote no value, so that it cannot leak a Secret. */
export function manifestProblem(path: FieldPath, reason: string, message: string, object?: ObjectRef): ManifestProblem {
  return new Problem({ object, path }, reason, message);
}

export interface FileLocation {
  readonly file: string;
  /** Counts from 1. It is unset where the whole file is meant. */
  readonly line?: number;
}

/** A problem in a manifest, with the file and the line where it is written. */
export class FileProblem extends Problem<ObjectRef | undefined> implements FileLocation {
  readonly file: string;
  readonly line?: number;

  constructor(
    { object, field, reason, message }: Pick<ManifestProblem, "object" | "field" | "reason" | "message">,
    { file, line }: FileLocation,
    /** Set on the first read, if serving the rest of the files could let in requests that were meant to be kept out. */
    readonly leavesOpen = false,
  ) {
    super({ object, path: field }, reason, message);
    this.file = file;
    this.line = line;
  }
}

/** Returns "file:line", or the file alone. */
export function formatLocation({ file, line }: FileLocation): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** Returns "file:line: Kind namespace/name: field: message", without the parts that are unknown. It escapes nothing. */
export function formatFileProblem(problem: FileProblem): string {
  return joinParts(formatLocation(problem), problem.object && titleOf(problem.object), fieldAndMessage(problem));
}

/** Returns "field: message", for output that shows the object and the location elsewhere. */
export function fieldAndMessage({ field, message }: ManifestProblem): string {
  return joinParts(onOneLine(formatField(field)), message);
}

/** In YAML, a key that runs over several lines reads as its words, so a field's name is printed that way. */
export function onOneLine(field: string): string {
  return field.replaceAll("\n", " ");
}

/** Puts colons between the parts of a message, and skips those that are missing or empty. */
export function joinParts(...parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ");
}
