// What the parser of RE2 patterns (regex-syntax.ts) keeps for each element that it has read. It builds no syntax tree.
// A literal, a class, a repetition or a group is reduced at once to a `Part`: its size in RE2 instructions, and a
// summary of what it can match.
import { type ByteSet, ByteSetBuilder, hasByte, intersects, namedClass, rangeCount, setOfByte } from "./byte-set.ts";

/**
 * The marks that stand for variable text in a pattern's "outline": its literal characters, with a mark for each other
 * element, so that `/v[12]` becomes `/v` and `word`. They are control characters, which no request has, and a wider
 * wildcard compares greater than a narrower one.
 */
export const WILDCARDS = {
  /** Any text of letters, digits, `_` and `-`. */
  word: "\x01",
  /** Any text without a slash. */
  segment: "\x02",
  /** Any text at all. */
  any: "\x03",
} as const;

/** One of the elements that a pattern matches in a row. `/v[12]+` has three: `/`, `v` and `[12]+`. */
export interface Part {
  /** Its RE2 instructions as the limit on users' patterns counts them, where a whole class is one. */
  readonly size: number;
  /** The most instructions that Envoy's RE2 compiles it to, where each range of a class counts. */
  readonly envoySize: number;
  /** The largest product of nested repetition counts in it, such as 6 for `(a{2}){3}`. RE2 limits this. */
  readonly repeats: number;
  /** The narrowest of `WILDCARDS` that covers all that it matches. */
  readonly wildcard: string;
  /** The bytes that it can match, if it matches exactly one byte. */
  readonly bytes?: ByteSet;
  /**
   * Equal for two parts that RE2 factors out of neighbouring alternatives. Only a part that matches one byte, or a
   * fixed number of bytes from one set, has a key.
   */
  readonly key?: string;
  /** The text that it matches, in lower case, if that is always one printable character or always empty. */
  readonly text?: string;
}

/** Creates a part. All parts get the same fields in the same order, which lets V8 keep the parser fast. */
export function createPart(
  size: number,
  envoySize: number,
  { repeats, wildcard }: Pick<Part, "repeats" | "wildcard">,
  { bytes, key = bytes, text }: Pick<Part, "bytes" | "key" | "text"> = {},
): Part {
  return { size, envoySize, repeats, wildcard, bytes, key, text };
}

const SLASH = 0x2f;
const HYPHEN = 0x2d;
const LINE_FEED = 0x0a;

/** The bytes that `WILDCARDS.word` does not cover. */
const NON_WORD_BYTES = new ByteSetBuilder()
  .addSet(namedClass("word", false) as ByteSet)
  .addSet(setOfByte(HYPHEN, false))
  .build(true);

function narrowestWildcard(bytes: ByteSet): string {
  if (hasByte(bytes, SLASH)) return WILDCARDS.any;
  return intersects(bytes, NON_WORD_BYTES) ? WILDCARDS.segment : WILDCARDS.word;
}

/** Returns the part for a character class. Envoy's RE2 has an instruction for each range, and one between each two. */
export function classPart(bytes: ByteSet): Part {
  const envoySize = Math.max(1, 2 * rangeCount(bytes) - 1);
  return createPart(1, envoySize, { repeats: 1, wildcard: narrowestWildcard(bytes) }, { bytes });
}

function literalPart(byte: number, ignoresCase: boolean): Part {
  const bytes = setOfByte(byte, ignoresCase);
  const isPrintable = byte >= 0x20 && byte < 0x7f;
  const text = isPrintable ? String.fromCharCode(byte).toLowerCase() : undefined;
  // RE2 has one instruction for both cases of an ASCII letter, but needs three for the two cases of another.
  const envoySize = ignoresCase && byte > 0x7f ? 3 : 1;
  return createPart(1, envoySize, classPart(bytes), { bytes, text });
}

/** Sums up parts that follow each other as one part. Even the empty sequence takes an instruction. */
export function sequencePart(parts: readonly Part[]): Part {
  let size = 0;
  let envoySize = 0;
  let repeats = 1;
  let wildcard: string = WILDCARDS.word;
  for (const part of parts) {
    size += part.size;
    envoySize += part.envoySize;
    repeats = Math.max(repeats, part.repeats);
    if (part.wildcard > wildcard) wildcard = part.wildcard;
  }
  return createPart(size || 1, envoySize || 1, { repeats, wildcard });
}

/** The part for an anchor, a word boundary or an empty group. */
export const ZERO_WIDTH = createPart(1, 1, sequencePart([]), { text: "" });

/** The part for each literal byte: `LITERALS[0][byte]` respects case, and `LITERALS[1][byte]` ignores it. */
export const LITERALS = [false, true].map((ignoresCase) =>
  Array.from({ length: 256 }, (_, byte) => literalPart(byte, ignoresCase)),
);

/** The part for a dot under the flag `s`. */
export const ANY_BYTE = classPart(new ByteSetBuilder().build(true));

/** The part for a dot without that flag. */
export const ANY_BUT_LINE_FEED = classPart(new ByteSetBuilder().addRange(LINE_FEED, LINE_FEED, false).build(true));

/** The parts for `\d`, `\s`, `\w` and their negations, by the letter after the backslash. */
export const PERL_CLASSES = new Map(
  Object.entries({ d: "digit", D: "^digit", s: "perlSpace", S: "^perlSpace", w: "word", W: "^word" }).map(
    ([letter, name]) => [letter, classPart(namedClass(name, false) as ByteSet)],
  ),
);
