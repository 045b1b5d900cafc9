// The lower half of the parser of RE2 patterns. It keeps the position in the pattern and the first syntax error, and
// reads the elements that match a single byte: escapes such as `\x41`, and classes such as `[^a-z\d]`. The upper half,
// in regex-syntax.ts, reads the groups, alternatives and repetitions around them.
import { type ByteSet, ByteSetBuilder, namedClass } from "./byte-set.ts";
import { PERL_CLASSES } from "./pattern-parts.ts";
import { abridged } from "./pattern-text.ts";

/** What a class such as `\w` or `[:alpha:]` adds to `foldedBytes`. It is the number of bytes in `\w`. */
const BYTES_IN_NAMED_CLASS = 63;

const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, f: 12, n: 10, r: 13, t: 9, v: 11 };

/** Matches `\x41`, `\x{41}` and the octal `\101`. */
const NUMERIC_ESCAPE = /\\(?:x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\}|(0[0-7]{0,2}|[1-7][0-7]{1,2}))/y;

/** A position in one pattern. A method's `start` is where the element that it reads begins. */
export class Scanner {
  /** The index of the next byte to read. */
  position = 0;
  /** The first syntax error that was found. */
  fault: string | undefined;
  /**
   * The number of bytes so far in classes that ignore case. RE2 looks each one up, so they add to the time to compile.
   */
  foldedBytes = 0;
  /** False once a search for `:]` has found none. Searching again at every `[:` would take quadratic time. */
  #mayHaveNamedClass = true;

  /** `text` is the pattern as UTF-8, with one character for each byte. */
  constructor(readonly text: string) {}

  /** Records a syntax error, and quotes the text from `start` to `end`, widened to whole UTF-8 characters. */
  fail(what: string, start: number, end = this.position): void {
    while (isContinuationByte(this.text.charCodeAt(start))) start--;
    while (isContinuationByte(this.text.charCodeAt(end))) end++;
    this.fault ??= `${what}: \`${abridged(Buffer.from(this.text.slice(start, end), "latin1").toString())}\``;
  }

  /** Tries a sticky RegExp at `start`, and moves past what it matches. */
  take(syntax: RegExp, start: number): RegExpExecArray | null {
    syntax.lastIndex = start;
    const match = syntax.exec(this.text);
    if (match) this.position = syntax.lastIndex;
    return match;
  }

  /** Counts a class such as `\w` that stands where case is ignored. */
  countFoldedNamedClass(): void {
    this.foldedBytes += BYTES_IN_NAMED_CLASS;
  }

  /** Reads an escape that stands for one byte, such as `\.`, `\n` or `\x41`, and returns that byte. */
  readEscapedByte(start: number): number {
    const letter = this.text[start + 1];
    this.position = start + 2;
    const isPunctuation = letter !== undefined && letter < "\x80" && !/[a-zA-Z0-9]/.test(letter);
    if (isPunctuation) return letter.charCodeAt(0);

    const [numeric, hex, bracedHex, octal] = this.take(NUMERIC_ESCAPE, start) ?? [];
    const radix = octal ? 8 : 16;
    const byte = numeric ? Number.parseInt(hex ?? bracedHex ?? octal ?? "", radix) : CONTROL_ESCAPES[letter ?? ""];
    if (letter === "p" || letter === "P" || (byte ?? 0) > 0xff)
      this.fault ??= `${this.text.slice(start, this.position)} needs Unicode, but Envoy matches bytes`;
    if (byte === undefined) this.fail(letter ? "invalid escape sequence" : "trailing backslash", start);
    return (byte ?? 0) & 0xff;
  }

  /** Reads the rest of a class after its `[`, and returns the bytes that it matches, or undefined after an error. */
  readClass(start: number, ignoresCase: boolean): ByteSet | undefined {
    const { text } = this;
    const isNegated = text[this.position] === "^";
    if (isNegated) this.position++;
    // A `]` that comes first is a member of the class.
    const firstItem = this.position;
    const bytes = new ByteSetBuilder();
    while (text[this.position] !== "]" || this.position === firstItem) {
      if (this.position >= text.length) this.fail("missing closing ]", start);
      if (this.fault !== undefined) return undefined;
      const itemStart = this.position;
      const named = this.#readNamedClass(ignoresCase);
      if (named) {
        bytes.addSet(named);
        if (ignoresCase) this.countFoldedNamedClass();
        continue;
      }
      const low = this.#readClassByte();
      // A `-` just before the closing `]` is a literal.
      const isRange = text[this.position] === "-" && (text[this.position + 1] ?? "]") !== "]";
      if (isRange) this.position++;
      const high = isRange ? this.#readClassByte() : low;
      if (high < low) this.fail("invalid character class range", itemStart);
      bytes.addRange(low, high, ignoresCase);
      if (ignoresCase) this.foldedBytes += high - low;
    }
    this.position++;
    return bytes.build(isNegated);
  }

  #readClassByte(): number {
    if (this.text[this.position] === "\\") return this.readEscapedByte(this.position);
    return this.text.charCodeAt(this.position++);
  }

  /** Reads an item such as `\d` or `[:digit:]` inside a class. Returns undefined if the next item is something else. */
  #readNamedClass(ignoresCase: boolean): ByteSet | undefined {
    const { text, position: start } = this;
    if (text[start] === "\\") {
      const bytes = PERL_CLASSES.get(text[start + 1] ?? "")?.bytes;
      if (bytes) this.position += 2;
      return bytes;
    }
    if (text[start] !== "[" || text[start + 1] !== ":" || !this.#mayHaveNamedClass) return undefined;
    const end = text.indexOf(":]", start);
    this.#mayHaveNamedClass = end >= 0;
    if (end < 0) return undefined;
    this.position = end + 2;
    const name = text.slice(start + 2, end);
    const bytes = /^\^?[a-z]+$/.test(name) ? namedClass(name, ignoresCase) : undefined;
    if (!bytes) this.fail("invalid character class range", start);
    return bytes;
  }
}

function isContinuationByte(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}
