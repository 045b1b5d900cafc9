// Simplifies the alternatives of a regular expression as RE2 does before it compiles them, so that the parser in
// regex-syntax.ts counts the instructions that RE2 would. For example, `/ab|/ac|/de` becomes `/(?:a[bc]|de)`.
//
// A `Part` is one element of a pattern, such as a character or a class, with its size in instructions. It has `bytes`
// if it matches exactly one byte. RE2 can factor two parts out of neighbouring alternatives if
// they have the same `key`.
import { type ByteSet, ByteSetBuilder } from "./byte-set.ts";
import { classPart, createPart, type Part, sequencePart } from "./pattern-parts.ts";

/** Takes the parts of each alternative (a "branch"), and returns the parts of the whole alternation. */
export function simplifyAlternation(branches: readonly Part[][]): Part[] {
  let merged = mergeSingleBytes(branches);
  if (merged.length > 1) merged = mergeSingleBytes(factorCommonStarts(merged));
  if (merged.length === 1) return merged[0] as Part[];

  const total = sequencePart(merged.map(sequencePart));
  // It takes one instruction to choose between each two branches.
  return [createPart(total.size + merged.length - 1, total.envoySize, total)];
}

/**
 * Turns neighbouring branches of one byte each into a class (`a|b` to `[ab]`), and neighbouring empty ones into one.
 */
function mergeSingleBytes(branches: readonly Part[][]): Part[][] {
  const singleByteAt = (index: number): ByteSet | undefined =>
    branches[index]?.length === 1 ? branches[index][0]?.bytes : undefined;

  const merged: Part[][] = [];
  for (let index = 0; index < branches.length; index++) {
    const branch = branches[index] as Part[];
    const first = singleByteAt(index);
    if (first && singleByteAt(index + 1)) {
      const bytes = new ByteSetBuilder().addSet(first);
      while (singleByteAt(index + 1)) {
        index++;
        bytes.addSet(singleByteAt(index) as ByteSet);
      }
      merged.push([classPart(bytes.build(false))]);
      continue;
    }
    const repeatsEmptyBranch = branch.length === 0 && merged.at(-1)?.length === 0;
    if (!repeatsEmptyBranch) merged.push(branch);
  }
  return merged;
}

/** Joins neighbouring branches that begin alike: `abx|aby` becomes `ab(?:x|y)`. */
function factorCommonStarts(branches: readonly Part[][]): Part[][] {
  const factored: Part[][] = [];
  let start = 0;
  while (start < branches.length) {
    const first = branches[start] as Part[];
    let end = start + 1;
    while (first[0]?.key && branches[end]?.[0]?.key === first[0].key) end++;
    factored.push(end === start + 1 ? first : joinBranches(branches.slice(start, end)));
    start = end;
  }
  return factored;
}

/** Returns one branch for several that have at least their first part in common. */
function joinBranches(branches: readonly Part[][]): Part[] {
  const first = branches[0] as Part[];
  let common = 1;
  while (first[common]?.key && branches.every((branch) => branch[common]?.key === first[common]?.key)) common++;
  const remainders = branches.map((branch) => branch.slice(common));
  return first.slice(0, common).concat(simplifyAlternation(remainders));
}
