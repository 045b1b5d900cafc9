// The sets of bytes that the classes of an RE2 pattern match.

/** 256 bits in 16 characters, so that equal sets are equal strings. */
export type ByteSet = string;

const WORDS = 16;
/** The capitals of ASCII and Latin-1. Each small letter is 32 above its capital. */
const CAPITALS = [
  { first: 0x41, last: 0x5a },
  { first: 0xc0, last: 0xd6 },
  { first: 0xd8, last: 0xde },
];

export class ByteSetBuilder {
  readonly #words = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

  addRange(low: number, high: number, ignoresCase: boolean): this {
    for (let word = low >> 4; word <= high >> 4 && low <= high; word++) {
      const from = Math.max(low - 16 * word, 0);
      const to = Math.min(high - 16 * word, 15);
      this.#words[word] = (this.#words[word] as number) | ((2 << to) - (1 << from));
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

  build(isNegated: boolean): ByteSet {
    return String.fromCharCode(...(isNegated ? this.#words.map((word) => word ^ 0xffff) : this.#words));
  }
}

export function setOfByte(byte: number, ignoresCase: boolean): ByteSet {
  return new ByteSetBuilder().addRange(byte, byte, ignoresCase).build(false);
}

export function hasByte(set: ByteSet, byte: number): boolean {
  return ((set.charCodeAt(byte >> 4) >> (byte & 15)) & 1) === 1;
}

export function intersects(a: ByteSet, b: ByteSet): boolean {
  for (let word = 0; word < WORDS; word++) if ((a.charCodeAt(word) & b.charCodeAt(word)) !== 0) return true;
  return false;
}

/** How many runs of neighbouring bytes it has. */
export function rangeCount(set: ByteSet): number {
  let count = 0;
  for (let word = 0, carry = 0; word < WORDS; word++) {
    const bits = set.charCodeAt(word);
    for (let starts = bits & ~((bits << 1) | carry); starts !== 0; starts &= starts - 1) count++;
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

/** As in "digit" or "^digit". */
export function namedClass(name: string, ignoresCase: boolean): ByteSet | undefined {
  return NAMED[Number(ignoresCase)]?.get(name);
}
