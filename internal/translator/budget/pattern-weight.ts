// What each copy of a pattern costs Envoy. It compiles them all again whenever any route changes, and that time is a
// greater cost than their memory, so these figures are of time: 1 ms weighs 500 KB. They were fitted to Envoy 1.40.
import { patternMeasures } from "../regex.ts";

const BYTES = { fixed: 3500, perCharacter: 130, perInstruction: 60, perOptionalSquare: 1, perFoldedByte: 16 };

/** In bytes, beyond what an exact match weighs. */
export function patternWeight(pattern: string): number {
  const { envoySize, optionalSquares, foldedBytes } = patternMeasures(pattern);
  return (
    BYTES.fixed +
    BYTES.perCharacter * pattern.length +
    BYTES.perInstruction * envoySize +
    BYTES.perOptionalSquare * optionalSquares +
    BYTES.perFoldedByte * foldedBytes
  );
}
