// Text that a terminal or a CI log would act on, and a judge of output that shares no code with the product.

const range = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => String.fromCharCode(from + index));

const CHARACTERS = [
  ...range(0, 0x1f),
  ...range(0x7f, 0x9f),
  "\u061c",
  ...range(0x200e, 0x200f),
  ...range(0x2028, 0x202e),
  ...range(0x2066, 0x2069),
];

export const UNSAFE_PARTS = [
  ...CHARACTERS,
  "\n::error::forged",
  "::error::",
  "##[error]",
  "##vso[task.complete]",
  "\n```\n",
];

/** Accents, CJK, Arabic, Persian with a non-joiner, and emoji with a joiner and a variation selector. */
export const READABLE = "é日本語عربيمی\u200cشود👩\u200d💻❤\ufe0f";

/** The lines of the output that hold any of that as it is. */
export function unsafeLines(output: string): string[] {
  return output
    .split("\n")
    .filter((line) => CHARACTERS.some((char) => line.includes(char)) || /^\s*::|##(vso)?\[/.test(line));
}
