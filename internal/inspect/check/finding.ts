// The form in which `postern check` prints a problem, as a line of text or as JSON, and how a `Problem` is put into it.
// Scripts read the JSON, so the names and the order of its fields are kept as they were released.
import { formatField } from "../../object/field.ts";
import type { Problem, Severity } from "../../object/problem.ts";
import { keyOf, titleOf } from "../../object/ref.ts";
import { type FileLocation, type FileProblem, joinParts, onOneLine } from "../../provider/files/file-problem.ts";
import type { FileReport } from "../../provider/files/inventory.ts";

/** One entry of the output. A hint, which is about no one object, has only a severity and a message. */
export interface Finding {
  readonly severity: Severity;
  readonly file?: string;
  readonly line?: number;
  /** As in "HTTPRoute default/web". */
  readonly object?: string;
  /** As in "spec.rules[0].backendRefs[1].port". It is set only where the message does not name the field itself. */
  readonly field?: string;
  readonly message: string;
}

/**
 * Converts a problem that was found after translation. It gets the line of its field, if its object is in the files.
 */
export function findingFor(
  report: FileReport,
  { object, field, severity, message }: Problem,
  location: FileLocation | undefined = report.locate(object.kind, keyOf(object), field),
): Finding {
  return { severity, ...location, object: titleOf(object), message };
}

/**
 * Converts a problem that kept an object, or a file, from being translated. The cases differ only in the order of the
 * JSON keys, and in whether `field` is among them.
 */
export function findingInFile(problem: FileProblem): Finding {
  const { severity, file, line, message } = problem;
  const object = problem.object && titleOf(problem.object);
  const field = formatField(problem.field);
  switch (problem.reason) {
    case "UnusableFile":
    case "AlreadyDefined":
    case "ChangeHeld":
      return { severity, file, line, object, message };
    case "UnfitForCluster":
      return { severity, file, line, object, field, message };
    case "InvalidYAML":
    case "TooManyProblems":
      return { severity, line, message, file, object };
    default:
      return { severity, line, field, message, file, object };
  }
}

/** Returns "Kind namespace/name: field: message", without the parts that the finding lacks. */
export function describeFinding({ object, field = "", message }: Finding): string {
  return joinParts(object, onOneLine(field), message);
}
