// Checks and measures an RE2 regular expression in one pass over its text, without compiling it. A compiler writes
// every repetition out, so a short pattern can cost it gigabytes, and neither RE2 nor re2js offers its parser alone.
// A pattern is valid only if both Envoy's RE2 and re2js, which `postern explain` runs, accept it.
//
// The parser builds no tree. It reduces each element to a `Part`, which holds its instruction counts and a summary of
// what it can match (see pattern-parts.ts).
import { sumBy } from "es-toolkit";
import { simplifyAlternation } from "./alternation.ts";
import type { ByteSet } from "./byte-set.ts";
import {
  ANY_BUT_LINE_FEED,
  ANY_BYTE,
  classPart,
  createPart,
  LITERALS,
  type Part,
  PERL_CLASSES,
  sequencePart,
  ZERO_WIDTH,
} from "./pattern-parts.ts";
import { asBytes } from "./pattern-text.ts";
import { Scanner } from "./scanner.ts";

/** The figures that the limits on a pattern, and its cost to Envoy, are worked out from. */
export interface PatternMeasures {
  /** The number of RE2 instructions, where a class is one, and neighbouring alternatives share what they begin with. */
  readonly size: number;
  /** The most instructions that Envoy's RE2 compiles: each range of a class counts, and alternatives share nothing. */
  readonly envoySize: number;
  /** The number of capturing groups. */
  readonly groups: number;
  /** The sum of the squares of each repetition's optional copies: 399² for `a{1,400}`. */
  readonly optionalSquares: number;
  /** The number of bytes in classes that ignore case, which RE2 looks up one by one. */
  readonly foldedBytes: number;
}

/** The result for a pattern with a syntax error. */
export interface PatternFault {
  readonly fault: string;
}

/** Parses a pattern, and returns its measures or its first syntax error. */
export function measurePattern(pattern: string): PatternMeasures | PatternFault {
  const parser = new Parser(pattern);
  const measures = parser.parse();
  return parser.fault === undefined ? measures : { fault: parser.fault };
}

/** Returns the bytes that a single class, dot or escape matches. For any other pattern, it returns undefined. */
export function bytesMatchedBy(source: string): ByteSet | undefined {
  const parser = new Parser(`(?s)${source}`);
  parser.parse();
  return parser.parts.length === 1 ? parser.parts[0]?.bytes : undefined;
}

/**
 * Returns the outline of a valid pattern: its literal characters in lower case, with one of `WILDCARDS` for each other
 * part. The outline of `/API/v[12]/.*` is `/api/v<word>/<any>`. Every text that the pattern matches fits the outline.
 */
export function outlineOf(pattern: string): string {
  // Capturing groups are read as plain ones, so that the literal text inside them stays in the outline.
  const parser = new Parser(pattern, false);
  parser.parse();
  return parser.parts.map(({ text, wildcard }) => text ?? wildcard).join("");
}

/** RE2's limit on a repetition's count, and on the product of nested counts. */
const MAX_REPEAT = 1000;
/** Every program has one instruction that fails and one that matches. */
const FIXED_INSTRUCTIONS = 2;

/** Matches `{2}`, `{2,}` and `{2,5}`. */
const COUNTS = /\{(0|[1-9]\d*)(?:(,)(0|[1-9]\d*)?)?\}/y;
/** Matches `(?P<name>` and `(?<name>`. */
const GROUP_NAME = /\(\?P?<(\w+)>/y;
/** Matches `(?:`, `(?i-s:` and `(?i)`. */
const FLAGS = /\(\?([imsU]*)(?:-([imsU]+))?([:)])/y;

/** A group whose `)` has not been read yet. */
interface OpenGroup {
  /** The index in `Parser.#branchStarts` of its first alternative. */
  readonly firstBranch: number;
  readonly captures: boolean;
  /** The flags `i` and `s` outside the group, which its `)` restores. */
  readonly ignoresCase: boolean;
  readonly dotMatchesAll: boolean;
}

/** Parses one pattern without recursion, so that deeply nested groups cannot overflow the stack. */
class Parser {
  /** The parts that have been read, those of open groups included. Closing a group replaces its parts by their sum. */
  readonly parts: Part[] = [];
  readonly #scanner: Scanner;
  /** If false, capturing groups are read as plain ones, whose parts stay apart. */
  readonly #captures: boolean;
  /** The index in `parts` at which each alternative (a "branch") of the pattern and of the open groups begins. */
  readonly #branchStarts: number[] = [0];
  readonly #openGroups: OpenGroup[] = [];
  readonly #groupNames = new Set<string>();
  /** The index in `parts` at which the operand of a repetition would begin, or -1 if there is nothing to repeat. */
  #operandStart = -1;
  /** Where the last repetition operator began and ended in the text. */
  #lastRepetition = { start: -1, end: -1 };
  #groups = 0;
  #optionalSquares = 0;
  #ignoresCase = false;
  #dotMatchesAll = false;

  constructor(pattern: string, captures = true) {
    this.#scanner = new Scanner(asBytes(pattern));
    this.#captures = captures;
  }

  get fault(): string | undefined {
    return this.#scanner.fault;
  }

  parse(): PatternMeasures {
    const scanner = this.#scanner;
    while (scanner.position < scanner.text.length && scanner.fault === undefined) this.#readNext();
    if (this.#openGroups.length > 0) scanner.fail("missing closing )", 0, scanner.text.length);
    this.#joinBranches(0);
    const { size, envoySize } = sequencePart(this.parts);
    return {
      size: size + FIXED_INSTRUCTIONS,
      envoySize: envoySize + FIXED_INSTRUCTIONS,
      groups: this.#groups,
      optionalSquares: this.#optionalSquares,
      foldedBytes: scanner.foldedBytes,
    };
  }

  #readNext(): void {
    const scanner = this.#scanner;
    const start = scanner.position++;
    switch (scanner.text[start]) {
      case "(":
        return this.#openGroup(start);
      case ")":
        return this.#closeGroup();
      case "|":
        this.#operandStart = -1;
        this.#branchStarts.push(this.parts.length);
        return;
      case "*":
        return this.#repeat(start, 0, Infinity);
      case "+":
        return this.#repeat(start, 1, Infinity);
      case "?":
        return this.#repeat(start, 0, 1);
      case "{":
        return this.#readCountedRepeat(start);
      case "^":
      case "$":
        return this.#add(ZERO_WIDTH);
      case ".":
        return this.#add(this.#dotMatchesAll ? ANY_BYTE : ANY_BUT_LINE_FEED);
      case "[": {
        const bytes = scanner.readClass(start, this.#ignoresCase);
        if (bytes) this.#add(classPart(bytes));
        return;
      }
      case "\\":
        return this.#readEscape(start);
      default:
        return this.#addLiteral(scanner.text.charCodeAt(start));
    }
  }

  #add(part: Part): void {
    this.#operandStart = this.parts.length;
    this.parts.push(part);
  }

  #addLiteral(byte: number): void {
    this.#add(LITERALS[this.#ignoresCase ? 1 : 0]?.[byte] ?? ZERO_WIDTH);
  }

  #openGroup(start: number): void {
    const scanner = this.#scanner;
    if (scanner.text[scanner.position] !== "?") return this.#enterGroup(this.#captures);

    const [, set = "", cleared = "", terminator] = scanner.take(FLAGS, start) ?? [];
    if (terminator) {
      // `(?i:` opens a group, but `(?i)` only changes the flags for the rest of the current one.
      if (terminator === ":") this.#enterGroup(false);
      this.#ignoresCase = (this.#ignoresCase || set.includes("i")) && !cleared.includes("i");
      this.#dotMatchesAll = (this.#dotMatchesAll || set.includes("s")) && !cleared.includes("s");
      return;
    }
    const name = scanner.take(GROUP_NAME, start)?.[1];
    if (name === undefined) return scanner.fail("invalid or unsupported Perl syntax", start, start + 4);
    if (this.#groupNames.has(name)) return scanner.fail("duplicate capture group name", start);
    this.#groupNames.add(name);
    this.#enterGroup(this.#captures);
  }

  #enterGroup(captures: boolean): void {
    const firstBranch = this.#branchStarts.length;
    this.#branchStarts.push(this.parts.length);
    this.#openGroups.push({
      firstBranch,
      captures,
      ignoresCase: this.#ignoresCase,
      dotMatchesAll: this.#dotMatchesAll,
    });
    if (captures) this.#groups++;
    this.#operandStart = -1;
  }

  #closeGroup(): void {
    const { text, position } = this.#scanner;
    const group = this.#openGroups.pop();
    if (!group) return this.#scanner.fail("unexpected )", 0, text.length);
    this.#ignoresCase = group.ignoresCase;
    this.#dotMatchesAll = group.dotMatchesAll;
    const { firstBranch, captures } = group;
    const start = this.#branchStarts[firstBranch] as number;

    // A plain group that is a whole branch of the outer one dissolves into it: `(?:a|b)|c` is `a|b|c`.
    const isWholeBranch = start === this.#branchStarts[firstBranch - 1] && "|)".includes(text[position] ?? "|");
    if (isWholeBranch && !captures) {
      this.#branchStarts.splice(firstBranch, 1);
      return;
    }

    this.#joinBranches(firstBranch);
    if (captures) {
      // Two more instructions record where the capture begins and ends.
      const inner = sequencePart(this.parts.splice(start));
      this.parts.push(createPart(inner.size + 2, inner.envoySize + 2, inner));
    }
    if (this.parts.length === start) this.parts.push(ZERO_WIDTH);
    this.#operandStart = start;
  }

  /** Replaces the parts of the branches from `firstBranch` on with the parts of their alternation. */
  #joinBranches(firstBranch: number): void {
    const isOnlyBranch = firstBranch === this.#branchStarts.length - 1;
    if (isOnlyBranch) {
      this.#branchStarts.pop();
      return;
    }
    const starts = this.#branchStarts.splice(firstBranch);
    const branches = starts.map((start, index) => this.parts.slice(start, starts[index + 1]));
    const unsimplified = sequencePart(this.parts.splice(starts[0] as number));
    const simplified = simplifyAlternation(branches);

    // `envoySize` is an upper bound that assumes no simplification, so the last part is given all that the
    // simplification saved.
    const last = simplified.pop() ?? ZERO_WIDTH;
    for (const part of simplified) this.parts.push(part);
    const envoySize = unsimplified.envoySize + 2 * starts.length - sumBy(simplified, (part) => part.envoySize);
    this.parts.push(createPart(last.size, envoySize, { repeats: unsimplified.repeats, wildcard: last.wildcard }, last));
  }

  #readCountedRepeat(start: number): void {
    const scanner = this.#scanner;
    const [, least, comma, most] = scanner.take(COUNTS, start) ?? [];
    // A brace that begins no count is a literal.
    if (least === undefined) return this.#addLiteral(scanner.text.charCodeAt(start));
    const min = Number(least);
    const max = comma ? Number(most ?? Infinity) : min;
    if (min > max || Number(most ?? least) > MAX_REPEAT) return scanner.fail("invalid repeat count", start);
    this.#repeat(start, min, max);
  }

  /** Replaces the operand with its repetition. `start` is where the operator begins in the text. */
  #repeat(start: number, min: number, max: number): void {
    const scanner = this.#scanner;
    const isLazy = scanner.text[scanner.position] === "?";
    if (isLazy) scanner.position++;
    if (this.#lastRepetition.end === start)
      return scanner.fail("invalid nested repetition operator", this.#lastRepetition.start);
    if (this.#operandStart < 0) return scanner.fail("missing argument to repetition operator", start);
    this.#lastRepetition = { start, end: scanner.position };

    const isOnePart = this.#operandStart === this.parts.length - 1;
    const operand = isOnePart ? (this.parts.pop() as Part) : sequencePart(this.parts.splice(this.#operandStart));
    // Envoy writes the operand out even to repeat it no times.
    const copies = Math.max(1, max === Infinity ? min : max);
    // A loop takes one instruction that chooses, and so does each optional copy. `{1}` is given one too, unless its
    // operand is a single byte, so that the size also bounds how deeply a pattern nests.
    const hasOneChoice = max === Infinity || (copies === 1 && !operand.bytes);
    const choices = hasOneChoice ? 1 : max - min;
    const repeats = operand.repeats * copies;
    if (repeats > MAX_REPEAT) return scanner.fail("invalid repeat count", start);

    this.#optionalSquares += choices ** 2;
    // RE2 can factor a fixed repetition of one byte, such as `a{3}`, out of alternatives. Only such a part gets a key.
    const key = operand.bytes && min === max ? `${operand.bytes}${min}` : undefined;
    const { size, envoySize, wildcard } = operand;
    this.#add(createPart(size * copies + choices, envoySize * copies + choices, { repeats, wildcard }, { key }));
  }

  #readEscape(start: number): void {
    const scanner = this.#scanner;
    const { text } = scanner;
    const letter = text[scanner.position++] ?? "";
    if (letter === "A" || letter === "z" || letter === "b" || letter === "B") return this.#add(ZERO_WIDTH);
    if (letter === "Q") {
      // Everything up to `\E`, or to the end of the pattern, is literal.
      const close = text.indexOf("\\E", scanner.position);
      const end = close < 0 ? text.length : close;
      while (scanner.position < end) this.#addLiteral(text.charCodeAt(scanner.position++));
      scanner.position += 2;
      return;
    }
    const perlClass = PERL_CLASSES.get(letter);
    if (!perlClass) return this.#addLiteral(scanner.readEscapedByte(start));
    if (this.#ignoresCase) scanner.countFoldedNamedClass();
    this.#add(perlClass);
  }
}
