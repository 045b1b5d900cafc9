// Estimates what each use of a regular expression costs Envoy, as a "weight" for a namespace's budget. Weights are
// normally bytes of proxy memory. Envoy compiles all expressions again whenever any route changes, and that time is a
// greater cost than their memory. So these weights stand for time: 1 ms weighs 500 KB. They were fitted to measurements
// of Envoy 1.40.
import { patternMeasures } from "../regex/regex.ts";

/** The weight of any pattern (`fixed`), and what each unit of its measures adds. */
const BYTES = { fixed: 3500, perCharacter: 130, perInstruction: 60, perOptionalSquare: 1, perFoldedByte: 16 };

/** Returns the weight of a regular expression, in bytes beyond what an exact match weighs. */
export function patternWeight(pattern: string): number {
  // These are its RE2 instructions, the sum of the squares of its optional repeats (399² for `a{1,400}`), and the bytes
  // in its case-insensitive classes.
  const { envoySize, optionalSquares, foldedBytes } = patternMeasures(pattern);
  return (
    BYTES.fixed +
    BYTES.perCharacter * pattern.length +
    BYTES.perInstruction * envoySize +
    BYTES.perOptionalSquare * optionalSquares +
    BYTES.perFoldedByte * foldedBytes
  );
}
