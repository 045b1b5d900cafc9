// Finds the problems that a change brings, for `postern diff`: those of the new version that the old one does not have.
import type { Problem } from "../../object/problem.ts";
import { titleOf } from "../../object/ref.ts";
import { fieldAndMessage, FileProblem } from "../../provider/files/file-problem.ts";
import { compareText } from "../../table/resources.ts";

/** A problem as `postern diff` prints it. It has no line, so one that only moves within its file is not new. */
export interface PrintedProblem {
  /** As in "HTTPRoute default/web", or the file's path if the problem has no object. */
  readonly object: string;
  readonly message: string;
}

/** Returns the new problems, sorted by object. Two problems are the same if they print the same. */
export function newProblems(
  before: readonly (Problem | FileProblem)[],
  after: readonly (Problem | FileProblem)[],
): PrintedProblem[] {
  const known = new Set(before.map((problem) => JSON.stringify(printed(problem))));
  return after
    .map(printed)
    .filter((problem) => !known.has(JSON.stringify(problem)))
    .sort((a, b) => compareText(a.object, b.object));
}

function printed(problem: Problem | FileProblem): PrintedProblem {
  if (!(problem instanceof FileProblem)) return { object: titleOf(problem.object), message: problem.message };
  return { object: problem.object ? titleOf(problem.object) : problem.file, message: fieldAndMessage(problem) };
}
