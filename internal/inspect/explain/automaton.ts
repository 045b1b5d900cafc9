// Runs many regular expressions side by side, a byte at a time, as one DFA that is built lazily from the programs that
// re2js compiles them to. A pattern that can no longer match costs nothing more. match-index.ts uses this to try
// thousands of patterns in one pass, and `diff` walks the states to find example texts.
// The text must have no line feed.
import { compiledPattern } from "../../translator/regex/regex.ts";
import { type ByteClasses, ByteClassifier } from "./byte-classes.ts";

/**
 * One instruction of re2js's compiled program. `out` is the address of the next,
 * and `arg` a second address or some flags.
 */
interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  /** The one character that it accepts, or the first and the last of each range. */
  readonly runes: Int32Array;
  matchRune(rune: number): boolean;
}

interface Program {
  readonly start: number;
  readonly inst: readonly Instruction[];
}

/** RE2's opcodes. */
const OP = { alt: 1, altMatch: 2, capture: 3, assertion: 4, match: 6, nop: 7, rune: 8, oneRune: 9, any: 10, dot: 11 };
/**
 * RE2's flags for the assertions `^`, `$`, `\b` and `\B`. Each anchor has two bits: one for a line,
 * and one for the text.
 */
const AT = { start: 1 | 4, end: 2 | 8, boundary: 16, noBoundary: 32 };

/** The multiplier of the 32-bit FNV hash. */
const FNV_PRIME = 16_777_619;

/**
 * What is on one side of a position in the text, as far as an assertion cares: its start or end,
 * a word character, or another.
 */
type Neighbour = "edge" | "word" | "other";

/** What the states of one pattern share. */
interface PatternAutomaton {
  readonly pattern: string;
  readonly program: Program;
  /** Whether it has `\b` or `\B`. */
  readonly seesWords: boolean;
  readonly classifier: ByteClassifier;
  /** Returns the one shared state for these threads, after this character. */
  stateOf(threads: readonly number[], last: Neighbour): PatternState;
}

/** The state of one pattern after some text. It is a set of NFA threads, as in the subset construction. */
export class PatternState {
  readonly pattern: string;
  /** Whether it matches the text so far. */
  readonly isMatch: boolean;
  /** The bytes of one class all lead to the same state. */
  readonly classes: ByteClasses;
  /** The next state for each class of bytes that has been tried, or null if there is none. */
  readonly #transitions: (PatternState | null)[] = [];

  /** `threads` are the addresses that the program is at, and `last` is the character before. */
  constructor(
    readonly id: number,
    private readonly automaton: PatternAutomaton,
    private readonly threads: readonly number[],
    private readonly last: Neighbour,
  ) {
    const { pattern, seesWords, classifier } = automaton;
    this.pattern = pattern;
    this.isMatch = this.#instructionsBefore("edge").some(({ op }) => op === OP.match);
    const instructions = [...this.#instructionsBefore("other"), ...(seesWords ? this.#instructionsBefore("word") : [])];
    this.classes = classifier.common([
      ...instructions
        .filter(testsByte)
        .map((test) => classifier.byTest(nameOfTest(test), (byte) => test.matchRune(byte))),
      ...(seesWords ? [classifier.byTest("word", isWordByte)] : []),
    ]);
  }

  /** Returns null if the pattern cannot match with this byte next. */
  next(byte: number): PatternState | null {
    const byteClass = this.classes[byte] ?? 0;
    const known = this.#transitions[byteClass];
    if (known !== undefined) return known;
    const kind = this.automaton.seesWords && isWordByte(byte) ? "word" : "other";
    const threads = advance(this.#instructionsBefore(kind), byte);
    const next = threads.length > 0 ? this.automaton.stateOf(threads, kind) : null;
    this.#transitions[byteClass] = next;
    return next;
  }

  #instructionsBefore(next: Neighbour): Instruction[] {
    return reachableInstructions(this.automaton.program, this.threads, this.last, next);
  }
}

/** The state of several patterns after the same text. Its transitions are computed on first use. */
export class State {
  readonly #transitions = new Map<number, State>();

  /** `live` are the patterns that may still match, in the order in which they were given. */
  constructor(
    readonly live: readonly PatternState[],
    private readonly automata: Automata,
  ) {}

  next(byte: number): State {
    const known = this.#transitions.get(byte);
    if (known) return known;
    const live: PatternState[] = [];
    for (const state of this.live) {
      const next = state.next(byte);
      if (next) live.push(next);
    }
    const next = this.automata.combine(live);
    this.#transitions.set(byte, next);
    return next;
  }

  /** Returns the classes of bytes that none of the live patterns tells apart. */
  classes(): ByteClasses {
    return this.automata.classifier.common(this.live.map(({ classes }) => classes));
  }
}

/** Makes states and keeps them all, so use one for a single command and not for a controller's lifetime. */
export class Automata {
  readonly classifier = new ByteClassifier();
  readonly #starts = new Map<string, PatternState>();
  /** The combined states, by a hash of their patterns' states. */
  readonly #states = new Map<number, State[]>();
  #lastId = 0;

  /** Returns the state before any text. Each pattern must match the whole of a text. */
  startOf(patterns: readonly string[]): State {
    return this.combine(patterns.map((pattern) => this.#start(pattern)));
  }

  /** Returns the one shared state for these patterns' states. */
  combine(live: readonly PatternState[]): State {
    const hash = live.reduce((sum, { id }) => Math.imul(sum ^ id, FNV_PRIME), 1);
    const candidates = this.#states.get(hash) ?? [];
    const known = candidates.find(
      (other) => other.live.length === live.length && other.live.every((state, index) => state === live[index]),
    );
    if (known) return known;
    const state = new State(live, this);
    this.#states.set(hash, [...candidates, state]);
    return state;
  }

  /** Returns the start state of one pattern's DFA. */
  #start(pattern: string): PatternState {
    const known = this.#starts.get(pattern);
    if (known) return known;
    // re2js does not declare the type of its compiled program.
    const { prog: program } = compiledPattern(pattern).re2() as unknown as { prog: Program };
    const states = new Map<string, PatternState>();
    const automaton: PatternAutomaton = {
      pattern,
      program,
      seesWords: program.inst.some(({ op, arg }) => op === OP.assertion && arg & (AT.boundary | AT.noBoundary)),
      classifier: this.classifier,
      stateOf: (threads, last) => {
        const key = `${last} ${threads.join()}`;
        const state = states.get(key) ?? new PatternState(++this.#lastId, automaton, threads, last);
        states.set(key, state);
        return state;
      },
    };
    const start = automaton.stateOf([program.start], "edge");
    this.#starts.set(pattern, start);
    return start;
  }
}

/** Returns the patterns that match the text that led to a state. */
export function matchedIn({ live }: State): string[] {
  return live.filter(({ isMatch }) => isMatch).map(({ pattern }) => pattern);
}

/**
 * Returns the epsilon closure: all that the threads can reach without reading a character, between `last` and `next`.
 */
function reachableInstructions(
  { inst }: Program,
  threads: readonly number[],
  last: Neighbour,
  next: Neighbour,
): Instruction[] {
  const assertionsThatHold =
    (last === "edge" ? AT.start : 0) |
    (next === "edge" ? AT.end : 0) |
    ((last === "word") === (next === "word") ? AT.noBoundary : AT.boundary);
  const reached = new Set(threads);
  for (const address of reached) {
    const { op, out, arg } = inst[address] as Instruction;
    if (op === OP.alt || op === OP.altMatch) reached.add(out).add(arg);
    if (op === OP.capture || op === OP.nop || (op === OP.assertion && (arg & ~assertionsThatHold) === 0))
      reached.add(out);
  }
  return Array.from(reached, (address) => inst[address] as Instruction);
}

function isWordByte(byte: number): boolean {
  return /\w/.test(String.fromCharCode(byte));
}

/** Whether the instruction accepts some bytes and not others. */
function testsByte({ op }: Instruction): boolean {
  return op === OP.rune || op === OP.oneRune;
}

/**
 * Returns a name that is equal only for instructions that accept the same bytes. `arg` says whether case is ignored.
 * The ranges of a class such as `\pL` are in order, and those beyond the bytes make no difference.
 */
function nameOfTest({ arg, runes }: Instruction): string {
  let end = 2;
  while ((runes[end] ?? Infinity) < 256) end += 2;
  return `${arg} ${runes.subarray(0, end).join()}`;
}

function acceptsByte(instruction: Instruction, byte: number): boolean {
  const { op } = instruction;
  return op === OP.any || op === OP.dot || (testsByte(instruction) && instruction.matchRune(byte));
}

/** Returns the threads after one more byte. */
function advance(instructions: readonly Instruction[], byte: number): number[] {
  const taking = instructions.filter((instruction) => acceptsByte(instruction, byte));
  return [...new Set(taking.map(({ out }) => out))].sort((a, b) => a - b);
}
