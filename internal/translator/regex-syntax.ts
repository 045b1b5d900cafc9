// Checks and measures an RE2 pattern in one pass over its text. A compiler writes every repetition out, so a short
// pattern can cost it gigabytes, and neither RE2 nor re2js offers its parser alone.
//
// A pattern is valid if both Envoy's RE2 and re2js, which `explain` runs, take it.
import { ByteSetBuilder, type ByteSet, hasByte, intersects, namedClass, rangeCount, setOfByte } from "./byte-set.ts";

export interface PatternMeasures {
  /** RE2 instructions, where a class is one, and neighbouring alternatives share what they begin with. */
  readonly size: number;
  /** The most that Envoy's RE2 compiles: each range of a class counts, and alternatives share nothing. */
  readonly envoySize: number;
  /** Capturing groups. */
  readonly groups: number;
  /** The sum of the squares of each repetition's optional copies: 399² for `a{1,400}`. */
  readonly optionalSquares: number;
  /** The bytes in classes that ignore case, which RE2 looks up one by one. */
  readonly foldedBytes: number;
}

export interface PatternFault {
  readonly fault: string;
}

/** Envoy runs RE2 in Latin-1 mode: each byte is a character, and there is nothing above 0xFF. */
export function asBytes(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString("latin1");
}

const LONGEST_QUOTATION = 100;

/** For a message, which a route may have for thousands of long patterns. */
export function abridged(pattern: string): string {
  if (pattern.length <= LONGEST_QUOTATION) return pattern;
  return `${pattern.slice(0, LONGEST_QUOTATION).replace(/[\ud800-\udbff]$/, "")}...`;
}

export function measurePattern(pattern: string): PatternMeasures | PatternFault {
  const parser = new Parser(asBytes(pattern));
  const measures = parser.parse();
  return parser.fault === undefined ? measures : { fault: parser.fault };
}

/** The bytes that a class, a dot or an escape matches by itself. Undefined for anything else. */
export function bytesOf(source: string): ByteSet | undefined {
  const parser = new Parser(asBytes(`(?s)${source}`));
  parser.parse();
  return parser.parts.length === 1 ? parser.parts[0]?.bytes : undefined;
}

/** Each stands for any text: of letters, digits, `_` and `-`; without a slash; of any kind. They sort in that order. */
export const WILDCARDS = { word: "\x01", segment: "\x02", any: "\x03" } as const;

/** What every text that a valid pattern matches looks like in small letters: its plain characters, with wildcards for the rest. */
export function outlineOf(pattern: string): string {
  const parser = new Parser(asBytes(pattern), false);
  parser.parse();
  return parser.parts.map(({ text, wildcard }) => text ?? wildcard).join("");
}

/** RE2's limit on a repetition's count, and on the product of nested ones. */
const MAX_REPEAT = 1000;
/** Every program has one instruction that fails and one that matches. */
const FIXED_INSTRUCTIONS = 2;
/** As in `\w`. */
const BYTES_IN_NAMED_CLASS = 63;

/** One of the things that a pattern matches in a row. */
interface Part {
  readonly size: number;
  readonly envoySize: number;
  /** The largest product of nested repetition counts in it. */
  readonly repeats: number;
  /** The narrowest of `WILDCARDS` that covers all it matches. */
  readonly wildcard: string;
  /** If it matches one byte. */
  readonly bytes?: ByteSet;
  /** Equal for two parts that RE2 shares between alternatives: one byte, or a fixed number of them. */
  readonly key?: string;
  /** If it matches just this printable character, or in either case this small letter, or just the empty text. */
  readonly text?: string;
}

/** All parts have the same fields in the same order, which keeps the parser fast. */
function part(
  size: number,
  envoySize: number,
  { repeats, wildcard }: Pick<Part, "repeats" | "wildcard">,
  { bytes, key = bytes, text }: Pick<Part, "bytes" | "key" | "text"> = {},
): Part {
  return { size, envoySize, repeats, wildcard, bytes, key, text };
}

const SLASH = 0x2f;
const OUTSIDE_WORDS = new ByteSetBuilder()
  .addSet(namedClass("word", false) as ByteSet)
  .addSet(setOfByte(0x2d, false))
  .build(true);

function wildcardOf(bytes: ByteSet): string {
  if (hasByte(bytes, SLASH)) return WILDCARDS.any;
  return intersects(bytes, OUTSIDE_WORDS) ? WILDCARDS.segment : WILDCARDS.word;
}

function oneOf(bytes: ByteSet): Part {
  return part(1, Math.max(1, 2 * rangeCount(bytes) - 1), { repeats: 1, wildcard: wildcardOf(bytes) }, { bytes });
}

function literalOf(byte: number, ignoresCase: boolean): Part {
  const bytes = setOfByte(byte, ignoresCase);
  const text = byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte).toLowerCase() : undefined;
  // RE2 has one instruction for both cases of an ASCII letter.
  return part(1, ignoresCase && byte > 0x7f ? 3 : 1, oneOf(bytes), { bytes, text });
}

function inSequence(parts: readonly Part[]): Part {
  let size = 0;
  let envoySize = 0;
  let repeats = 1;
  let wildcard: string = WILDCARDS.word;
  for (const each of parts) {
    size += each.size;
    envoySize += each.envoySize;
    repeats = Math.max(repeats, each.repeats);
    if (each.wildcard > wildcard) wildcard = each.wildcard;
  }
  return part(size || 1, envoySize || 1, { repeats, wildcard });
}

/** An anchor, a word boundary or an empty group. */
const ZERO_WIDTH = part(1, 1, inSequence([]), { text: "" });
const LITERALS = [false, true].map((ignoresCase) =>
  Array.from({ length: 256 }, (_, byte) => literalOf(byte, ignoresCase)),
);
const ANY_BYTE = oneOf(new ByteSetBuilder().build(true));
const ANY_BUT_LINE_FEED = oneOf(new ByteSetBuilder().addRange(10, 10, false).build(true));
const PERL_CLASSES = new Map(
  Object.entries({ d: "digit", D: "^digit", s: "perlSpace", S: "^perlSpace", w: "word", W: "^word" }).map(
    ([letter, name]) => [letter, oneOf(namedClass(name, false) as ByteSet)],
  ),
);
const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 };

const COUNTS = /\{(0|[1-9]\d*)(?:(,)(0|[1-9]\d*)?)?\}/y;
const GROUP_NAME = /\(\?P?<(\w+)>/y;
const FLAGS = /\(\?([imsU]*)(?:-([imsU]+))?([:)])/y;
const NUMERIC_ESCAPE = /\\(?:x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\}|(0[0-7]{0,2}|[1-7][0-7]{1,2}))/y;

interface Group {
  /** Its place in `Parser.#branches`. */
  readonly firstBranch: number;
  readonly captures: boolean;
  /** The flags outside it. */
  readonly ignoresCase: boolean;
  readonly dotMatchesAll: boolean;
}

class Parser {
  fault: string | undefined;
  /** Of all the open groups. A group that closes leaves what it comes to. */
  readonly parts: Part[] = [];
  /** Where in `parts` each alternative of the open groups begins. */
  readonly #branches: number[] = [0];
  readonly #open: Group[] = [];
  readonly #names = new Set<string>();
  readonly #text: string;
  /** If false, capturing groups are read as plain ones. */
  readonly #captures: boolean;
  #at = 0;
  /** Where in `parts` the operand of a repetition would begin, or -1 if there is none. */
  #operand = -1;
  /** Where the last repetition began and ended in the text. */
  #repetition = { start: -1, end: -1 };
  #groups = 0;
  #optionalSquares = 0;
  #foldedBytes = 0;
  #ignoresCase = false;
  #dotMatchesAll = false;
  /** A search for `:]` that found none need not be made again. */
  #mayHaveNamedClass = true;

  constructor(text: string, captures = true) {
    this.#text = text;
    this.#captures = captures;
  }

  parse(): PatternMeasures {
    while (this.#at < this.#text.length && this.fault === undefined) this.#next();
    if (this.#open.length > 0) this.#fail("missing closing )", 0, this.#text.length);
    this.#joinBranches(0);
    const { size, envoySize } = inSequence(this.parts);
    return {
      size: size + FIXED_INSTRUCTIONS,
      envoySize: envoySize + FIXED_INSTRUCTIONS,
      groups: this.#groups,
      optionalSquares: this.#optionalSquares,
      foldedBytes: this.#foldedBytes,
    };
  }

  #next(): void {
    const start = this.#at;
    switch (this.#text[this.#at++]) {
      case "(":
        return this.#openGroup(start);
      case ")":
        return this.#closeGroup();
      case "|":
        this.#operand = -1;
        return void this.#branches.push(this.parts.length);
      case "*":
        return this.#repeat(start, 0, Infinity);
      case "+":
        return this.#repeat(start, 1, Infinity);
      case "?":
        return this.#repeat(start, 0, 1);
      case "{":
        return this.#countedRepeat(start);
      case "^":
      case "$":
        return this.#add(ZERO_WIDTH);
      case ".":
        return this.#add(this.#dotMatchesAll ? ANY_BYTE : ANY_BUT_LINE_FEED);
      case "[":
        return this.#class(start);
      case "\\":
        return this.#escape(start);
      default:
        return this.#literal(this.#text.charCodeAt(start));
    }
  }

  /** Quotes whole characters of the pattern as it was written, though the parser sees bytes. */
  #fail(what: string, start: number, end = this.#at): void {
    while ((this.#text.charCodeAt(start) & 0xc0) === 0x80) start--;
    while ((this.#text.charCodeAt(end) & 0xc0) === 0x80) end++;
    this.fault ??= `${what}: \`${abridged(Buffer.from(this.#text.slice(start, end), "latin1").toString())}\``;
  }

  /** Moves past the syntax, if it is at `start`. */
  #take(syntax: RegExp, start: number): RegExpExecArray | null {
    syntax.lastIndex = start;
    const found = syntax.exec(this.#text);
    if (found) this.#at = syntax.lastIndex;
    return found;
  }

  #add(next: Part): void {
    this.#operand = this.parts.push(next) - 1;
  }

  #literal(byte: number): void {
    this.#add(LITERALS[this.#ignoresCase ? 1 : 0]?.[byte] ?? ZERO_WIDTH);
  }

  #openGroup(start: number): void {
    if (this.#text[this.#at] !== "?") return this.#enter(this.#captures);
    const [, set = "", cleared = "", end] = this.#take(FLAGS, start) ?? [];
    if (end) {
      if (end === ":") this.#enter(false);
      this.#ignoresCase = (this.#ignoresCase || set.includes("i")) && !cleared.includes("i");
      this.#dotMatchesAll = (this.#dotMatchesAll || set.includes("s")) && !cleared.includes("s");
      return;
    }
    const name = this.#take(GROUP_NAME, start)?.[1];
    if (name === undefined) return this.#fail("invalid or unsupported Perl syntax", start, start + 4);
    if (this.#names.has(name)) return this.#fail("duplicate capture group name", start);
    this.#names.add(name);
    this.#enter(this.#captures);
  }

  #enter(captures: boolean): void {
    const firstBranch = this.#branches.push(this.parts.length) - 1;
    this.#open.push({ firstBranch, captures, ignoresCase: this.#ignoresCase, dotMatchesAll: this.#dotMatchesAll });
    this.#groups += Number(captures);
    this.#operand = -1;
  }

  #closeGroup(): void {
    const group = this.#open.pop();
    if (!group) return this.#fail("unexpected )", 0, this.#text.length);
    this.#ignoresCase = group.ignoresCase;
    this.#dotMatchesAll = group.dotMatchesAll;
    const { firstBranch, captures } = group;
    const start = this.#branches[firstBranch] as number;
    // In `(?:a|b)|c`, all three are alternatives of the outer group.
    const isWholeBranch = start === this.#branches[firstBranch - 1] && "|)".includes(this.#text[this.#at] ?? "|");
    if (isWholeBranch && !captures) return void this.#branches.splice(firstBranch, 1);

    this.#joinBranches(firstBranch);
    if (captures) {
      const inner = inSequence(this.parts.splice(start));
      this.parts.push(part(inner.size + 2, inner.envoySize + 2, inner));
    }
    if (this.parts.length === start) this.parts.push(ZERO_WIDTH);
    this.#operand = start;
  }

  /** Replaces the alternatives from this one on with what they come to together. */
  #joinBranches(firstBranch: number): void {
    if (firstBranch === this.#branches.length - 1) return void this.#branches.pop();
    const starts = this.#branches.splice(firstBranch);
    const branches = starts.map((start, index) => this.parts.slice(start, starts[index + 1]));
    const unshared = inSequence(this.parts.splice(starts[0] as number));
    const joined = alternation(branches);
    // The last part carries the Envoy size of all that was shared away.
    const last = joined.pop() ?? ZERO_WIDTH;
    const counted = joined.reduce((sum, { envoySize }) => sum + envoySize, 0);
    for (const each of joined) this.parts.push(each);
    const envoySize = unshared.envoySize + 2 * starts.length - counted;
    this.parts.push(part(last.size, envoySize, { repeats: unshared.repeats, wildcard: last.wildcard }, last));
  }

  #countedRepeat(start: number): void {
    const [, least, comma, most] = this.#take(COUNTS, start) ?? [];
    if (least === undefined) return this.#literal(this.#text.charCodeAt(start));
    const [min, max] = [Number(least), comma ? Number(most ?? Infinity) : Number(least)];
    if (min > max || Number(most ?? least) > MAX_REPEAT) return this.#fail("invalid repeat count", start);
    this.#repeat(start, min, max);
  }

  #repeat(start: number, min: number, max: number): void {
    if (this.#text[this.#at] === "?") this.#at++;
    if (this.#repetition.end === start) return this.#fail("invalid nested repetition operator", this.#repetition.start);
    if (this.#operand < 0) return this.#fail("missing argument to repetition operator", start);
    this.#repetition = { start, end: this.#at };

    const isOnePart = this.#operand === this.parts.length - 1;
    const operand = isOnePart ? (this.parts.pop() as Part) : inSequence(this.parts.splice(this.#operand));
    // Envoy writes the operand out even to repeat it no times.
    const copies = Math.max(1, max === Infinity ? min : max);
    // `{1}` counts, but for one byte, so that the size also bounds how deeply a pattern nests.
    const choices = max === Infinity || (copies === 1 && !operand.bytes) ? 1 : max - min;
    const repeats = operand.repeats * copies;
    if (repeats > MAX_REPEAT) return this.#fail("invalid repeat count", start);
    this.#optionalSquares += choices ** 2;
    const key = operand.bytes && min === max ? `${operand.bytes}${min}` : undefined;
    const { size, envoySize, wildcard } = operand;
    this.#add(part(size * copies + choices, envoySize * copies + choices, { repeats, wildcard }, { key }));
  }

  #escape(start: number): void {
    const letter = this.#text[this.#at++] ?? "";
    if (letter === "A" || letter === "z" || letter === "b" || letter === "B") return this.#add(ZERO_WIDTH);
    if (letter === "Q") {
      const close = this.#text.indexOf("\\E", this.#at);
      const end = close < 0 ? this.#text.length : close;
      while (this.#at < end) this.#literal(this.#text.charCodeAt(this.#at++));
      this.#at += 2;
      return;
    }
    const perlClass = PERL_CLASSES.get(letter);
    if (perlClass && this.#ignoresCase) this.#foldedBytes += BYTES_IN_NAMED_CLASS;
    if (perlClass) return this.#add(perlClass);
    this.#literal(this.#escapedByte(start));
  }

  #escapedByte(start: number): number {
    const letter = this.#text[start + 1];
    this.#at = start + 2;
    if (letter !== undefined && letter < "\x80" && !/[a-zA-Z0-9]/.test(letter)) return letter.charCodeAt(0);
    const [isNumeric, hex, braced, octal] = this.#take(NUMERIC_ESCAPE, start) ?? [];
    const byte = isNumeric
      ? Number.parseInt(hex ?? braced ?? octal ?? "", octal ? 8 : 16)
      : CONTROL_ESCAPES[letter ?? ""];
    if (letter === "p" || letter === "P" || (byte ?? 0) > 0xff)
      this.fault ??= `${this.#text.slice(start, this.#at)} needs Unicode, but Envoy matches bytes`;
    if (byte === undefined) this.#fail(letter ? "invalid escape sequence" : "trailing backslash", start);
    return (byte ?? 0) & 0xff;
  }

  #class(start: number): void {
    const text = this.#text;
    const isNegated = text[this.#at] === "^";
    const first = (this.#at += Number(isNegated));
    const bytes = new ByteSetBuilder();
    while (text[this.#at] !== "]" || this.#at === first) {
      if (this.#at >= text.length) this.#fail("missing closing ]", start);
      if (this.fault !== undefined) return;
      const item = this.#at;
      const named = this.#namedClass();
      if (named) {
        bytes.addSet(named);
        if (this.#ignoresCase) this.#foldedBytes += BYTES_IN_NAMED_CLASS;
        continue;
      }
      const low = this.#classByte();
      const isRange = text[this.#at] === "-" && (text[this.#at + 1] ?? "]") !== "]";
      this.#at += Number(isRange);
      const high = isRange ? this.#classByte() : low;
      if (high < low) this.#fail("invalid character class range", item);
      bytes.addRange(low, high, this.#ignoresCase);
      if (this.#ignoresCase) this.#foldedBytes += high - low;
    }
    this.#at++;
    this.#add(oneOf(bytes.build(isNegated)));
  }

  #classByte(): number {
    return this.#text[this.#at] === "\\" ? this.#escapedByte(this.#at) : this.#text.charCodeAt(this.#at++);
  }

  /** Moves past `\d` or `[:digit:]` inside a class. */
  #namedClass(): ByteSet | undefined {
    const [text, start] = [this.#text, this.#at];
    if (text[start] === "\\") {
      const bytes = PERL_CLASSES.get(text[start + 1] ?? "")?.bytes;
      if (bytes) this.#at += 2;
      return bytes;
    }
    if (text[start] !== "[" || text[start + 1] !== ":" || !this.#mayHaveNamedClass) return undefined;
    const end = text.indexOf(":]", start);
    this.#mayHaveNamedClass = end >= 0;
    if (end < 0) return undefined;
    this.#at = end + 2;
    const name = text.slice(start + 2, end);
    const bytes = /^\^?[a-z]+$/.test(name) ? namedClass(name, this.#ignoresCase) : undefined;
    if (!bytes) this.#fail("invalid character class range", start);
    return bytes;
  }
}

/** What RE2 makes of alternatives: `/ab|/ac|/de` becomes `/(?:a[bc]|de)`. */
function alternation(branches: readonly Part[][]): Part[] {
  let merged = mergeSingleBytes(branches);
  if (merged.length > 1) merged = mergeSingleBytes(shareStarts(merged));
  if (merged.length === 1) return merged[0] as Part[];
  const all = inSequence(merged.map(inSequence));
  return [part(all.size + merged.length - 1, all.envoySize, all)];
}

/** Neighbours that match one byte each become a class, and empty ones become one. */
function mergeSingleBytes(branches: readonly Part[][]): Part[][] {
  const bytesAt = (index: number): ByteSet | undefined =>
    branches[index]?.length === 1 ? branches[index][0]?.bytes : undefined;
  const merged: Part[][] = [];
  for (let index = 0; index < branches.length; index++) {
    const branch = branches[index] as Part[];
    const first = bytesAt(index);
    if (first && bytesAt(index + 1)) {
      const bytes = new ByteSetBuilder().addSet(first);
      while (bytesAt(index + 1)) bytes.addSet(bytesAt(++index) as ByteSet);
      merged.push([oneOf(bytes.build(false))]);
    } else if (branch.length > 0 || merged.at(-1)?.length !== 0) merged.push(branch);
  }
  return merged;
}

/** Neighbours that begin alike become one. */
function shareStarts(branches: readonly Part[][]): Part[][] {
  const shared: Part[][] = [];
  for (let start = 0, end = 1; start < branches.length; start = end++) {
    const first = branches[start] as Part[];
    while (first[0]?.key && branches[end]?.[0]?.key === first[0].key) end++;
    if (end === start + 1) {
      shared.push(first);
      continue;
    }
    const alike = branches.slice(start, end);
    let length = 1;
    while (first[length]?.key && alike.every((each) => each[length]?.key === first[length]?.key)) length++;
    shared.push(first.slice(0, length).concat(alternation(alike.map((each) => each.slice(length)))));
  }
  return shared;
}
