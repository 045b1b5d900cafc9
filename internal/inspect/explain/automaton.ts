// Runs many regular expressions side by side, a byte at a time, as one DFA that is built lazily from the programs that
// re2js compiles them to. A pattern that can no longer match costs nothing more. match-index.ts uses this to try
// thousands of patterns in one pass, and `diff` walks the states to find example texts.
// The text must have no line feed.
import { compiledPattern } from "../../translator/regex/regex.ts";

/**
 * One instruction of re2js's compiled program. `out` is the address of the next,
 * and `arg` a second address or some flags.
 */
interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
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

/**
 * What is on one side of a position in the text, as far as an assertion cares: its start or end,
 * a word character, or another.
 */
type Neighbour = "edge" | "word" | "other";

/** The state of one pattern after some text. */
export interface PatternState {
  readonly id: number;
  readonly pattern: string;
  /** Whether it matches the text so far. */
  readonly isMatch: boolean;
  /** Returns undefined if the pattern cannot match with this byte next. */
  next(byte: number): PatternState | undefined;
}

/** The state of several patterns after the same text. */
export interface State {
  /** The patterns that may still match, in the order in which they were given. */
  readonly live: readonly PatternState[];
  next(byte: number): State;
}

/** Makes states and keeps them all, so use one for a single command and not for a controller's lifetime. */
export class Automata {
  readonly #starts = new Map<string, PatternState>();
  readonly #states = new Map<string, State>();
  #lastId = 0;

  /** Returns the state before any text. Each pattern must match the whole of a text. */
  startOf(patterns: readonly string[]): State {
    return this.#combine(patterns.map((pattern) => this.#start(pattern)));
  }

  /** Returns the one shared state for these patterns' states. Its transitions are computed on first use. */
  #combine(live: readonly PatternState[]): State {
    const key = live.map(({ id }) => id).join();
    const transitions = new Map<number, State>();
    const state = this.#states.get(key) ?? {
      live,
      next: (byte) => {
        const next =
          transitions.get(byte) ?? this.#combine(live.map((state) => state.next(byte)).filter((state) => !!state));
        transitions.set(byte, next);
        return next;
      },
    };
    this.#states.set(key, state);
    return state;
  }

  /** Returns the start state of one pattern's DFA. A state is a set of NFA threads, as in the subset construction. */
  #start(pattern: string): PatternState {
    const known = this.#starts.get(pattern);
    if (known) return known;
    // re2js does not declare the type of its compiled program.
    const { prog: program } = compiledPattern(pattern).re2() as unknown as { prog: Program };
    const seesWords = program.inst.some(({ op, arg }) => op === OP.assertion && arg & (AT.boundary | AT.noBoundary));
    const states = new Map<string, PatternState>();

    /** `threads` are the addresses that the program is at, and `last` is the character before. */
    const stateOf = (threads: readonly number[], last: Neighbour): PatternState => {
      const key = `${last} ${threads.join()}`;
      // The epsilon closure of the threads, for each class of next character.
      const ready: Partial<Record<Neighbour, Instruction[]>> = {};
      const transitions = new Map<number, PatternState>();
      const state = states.get(key) ?? {
        id: ++this.#lastId,
        pattern,
        isMatch: reachableInstructions(program, threads, last, "edge").some(({ op }) => op === OP.match),
        next(byte) {
          if (transitions.has(byte)) return transitions.get(byte);
          const kind = seesWords && /\w/.test(String.fromCharCode(byte)) ? "word" : "other";
          ready[kind] ??= reachableInstructions(program, threads, last, kind);
          const instructions = ready[kind];
          if (!instructions.some((instruction) => acceptsByte(instruction, byte))) return undefined;
          const next = stateOf(advance(instructions, byte), kind);
          transitions.set(byte, next);
          return next;
        },
      };
      states.set(key, state);
      return state;
    };

    const start = stateOf([program.start], "edge");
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

function acceptsByte(instruction: Instruction, byte: number): boolean {
  const { op } = instruction;
  return op === OP.any || op === OP.dot || ((op === OP.rune || op === OP.oneRune) && instruction.matchRune(byte));
}

/** Returns the threads after one more byte. */
function advance(instructions: readonly Instruction[], byte: number): number[] {
  const taking = instructions.filter((instruction) => acceptsByte(instruction, byte));
  return [...new Set(taking.map(({ out }) => out))].sort((a, b) => a - b);
}
