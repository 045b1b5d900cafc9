// Sets of bytes, for what a character class of an RE2 regular expression matches, such as `[a-z]` or `\d`. The parser
// in regex-syntax.ts uses them to count the instructions of a class, and to tell whether a class can match a slash.

/**
 * A set of bytes. Its 256 bits are stored in a string of 16 UTF-16 units ("words"), so that `===` compares two sets.
 */
export type ByteSet = string;

const WORDS = 16;
/** The capitals of ASCII and Latin-1. Each small letter is 32 above its capital. */
const CAPITALS = [
  { first: 0x41, last: 0x5a },
  { first: 0xc0, last: 0xd6 },
  { first: 0xd8, last: 0xde },
];

/** Collects the members of a `ByteSet`. */
export class ByteSetBuilder {
  readonly #words = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

  /** Adds the bytes from `low` to `high`, both included. With `ignoresCase`, each letter is added in both cases. */
  addRange(low: number, high: number, ignoresCase: boolean): this {
    for (let word = low >> 4; word <= high >> 4 && low <= high; word++) {
      const from = Math.max(low - 16 * word, 0);
      const to = Math.min(high - 16 * word, 15);
      // A mask with the bits `from` to `to` set, both included.
      const bitsInRange = (2 << to) - (1 << from);
      this.#words[word] = (this.#words[word] as number) | bitsInRange;
    }
    if (!ignoresCase) return this;
    for (const { first, last } of CAPITALS) {
      this.addRange(Math.max(low, first) + 32, Math.min(high, last) + 32, false);
      this.addRange(Math.max(low - 32, first), Math.min(high - 32, last), false);
    }
    return this;
  }

  addSet(set: ByteSet): this {
    for (let word = 0; word < WORDS; word++) this.#words[word] = (this.#words[word] as number) | set.charCodeAt(word);
    return this;
  }

  /** Returns the bytes that were added, or with `isNegated` all the others. */
  build(isNegated: boolean): ByteSet {
    return String.fromCharCode(...(isNegated ? this.#words.map((word) => word ^ 0xffff) : this.#words));
  }
}

/** Returns the set of one byte, and with `ignoresCase` of its other case too. */
export function setOfByte(byte: number, ignoresCase: boolean): ByteSet {
  return new ByteSetBuilder().addRange(byte, byte, ignoresCase).build(false);
}

/** Whether a byte is in a set. */
export function hasByte(set: ByteSet, byte: number): boolean {
  return ((set.charCodeAt(byte >> 4) >> (byte & 15)) & 1) === 1;
}

/** Whether two sets have a byte in common. */
export function intersects(a: ByteSet, b: ByteSet): boolean {
  for (let word = 0; word < WORDS; word++) if ((a.charCodeAt(word) & b.charCodeAt(word)) !== 0) return true;
  return false;
}

/** Returns the number of runs of consecutive bytes in a set. `[a-z0-9]` has two. */
export function rangeCount(set: ByteSet): number {
  let count = 0;
  for (let word = 0, carry = 0; word < WORDS; word++) {
    const bits = set.charCodeAt(word);
    // A run starts at each bit that is set while the bit below it is not. `carry` is the top bit of the previous word.
    const runStarts = bits & ~((bits << 1) | carry);
    // Counts the set bits. `x & (x - 1)` clears the lowest one.
    for (let uncounted = runStarts; uncounted !== 0; uncounted &= uncounted - 1) count++;
    carry = bits >> 15;
  }
  return count;
}

/** The POSIX classes and `\s`, as the first and last character of each range. */
const NAMED_RANGES = {
  alnum: "09AZaz",
  alpha: "AZaz",
  ascii: "\0\x7f",
  blank: "\t\t  ",
  cntrl: "\0\x1f\x7f\x7f",
  digit: "09",
  graph: "!~",
  lower: "az",
  print: " ~",
  punct: "!/:@[`{~",
  space: "\t\r  ",
  upper: "AZ",
  word: "09AZ__az",
  xdigit: "09AFaf",
  perlSpace: "\t\n\f\r  ",
};

/** The named classes and their negations: first with case respected, and then with case ignored. */
const NAMED = [false, true].map((ignoresCase) => {
  const sets = new Map<string, ByteSet>();
  for (const [name, ranges] of Object.entries(NAMED_RANGES)) {
    const bytes = new ByteSetBuilder();
    for (let index = 0; index < ranges.length; index += 2)
      bytes.addRange(ranges.charCodeAt(index), ranges.charCodeAt(index + 1), ignoresCase);
    sets.set(name, bytes.build(false)).set(`^${name}`, bytes.build(true));
  }
  return sets;
});

/** Returns the bytes of a class by its name, such as "digit" or the negated "^digit". Undefined for an unknown name. */
export function namedClass(name: string, ignoresCase: boolean): ByteSet | undefined {
  return NAMED[Number(ignoresCase)]?.get(name);
}
