// Runs many patterns side by side, a character at a time, on the programs that re2js compiles them to. States are made
// when they are first reached, and a pattern that can no longer match costs nothing more. The text must have no line feed.
import { compiledPattern } from "../translator/regex.ts";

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

/** RE2's own numbers. */
const OP = { alt: 1, altMatch: 2, capture: 3, assertion: 4, match: 6, nop: 7, rune: 8, oneRune: 9, any: 10, dot: 11 };
const AT = { start: 1 | 4, end: 2 | 8, boundary: 16, noBoundary: 32 };

type Neighbour = "edge" | "word" | "other";

/** Where one pattern stands after some text. */
export interface PatternState {
  readonly id: number;
  readonly pattern: string;
  /** Whether it matches the text so far. */
  readonly isMatch: boolean;
  /** Undefined if it cannot match with this byte next. */
  next(byte: number): PatternState | undefined;
}

/** Where several patterns stand after the same text. */
export interface State {
  /** Those that may still match, in their first order. */
  readonly live: readonly PatternState[];
  next(byte: number): State;
}

/** Keeps the states that it has made, so it is for one command and not for a controller's lifetime. */
export class Automata {
  readonly #starts = new Map<string, PatternState>();
  readonly #states = new Map<string, State>();
  #lastId = 0;

  startOf(patterns: readonly string[]): State {
    return this.#together(patterns.map((pattern) => this.#start(pattern)));
  }

  #together(live: readonly PatternState[]): State {
    const key = live.map(({ id }) => id).join();
    const nexts = new Map<number, State>();
    const state = this.#states.get(key) ?? {
      live,
      next: (byte) => {
        const next = nexts.get(byte) ?? this.#together(live.map((each) => each.next(byte)).filter((each) => !!each));
        nexts.set(byte, next);
        return next;
      },
    };
    this.#states.set(key, state);
    return state;
  }

  #start(pattern: string): PatternState {
    const known = this.#starts.get(pattern);
    if (known) return known;
    const { prog: program } = compiledPattern(pattern).re2() as unknown as { prog: Program };
    const seesWords = program.inst.some(({ op, arg }) => op === OP.assertion && arg & (AT.boundary | AT.noBoundary));
    const states = new Map<string, PatternState>();

    const stateOf = (threads: readonly number[], last: Neighbour): PatternState => {
      const key = `${last} ${threads.join()}`;
      const ready: Partial<Record<Neighbour, Instruction[]>> = {};
      const nexts = new Map<number, PatternState>();
      const state = states.get(key) ?? {
        id: ++this.#lastId,
        pattern,
        isMatch: waiting(program, threads, last, "edge").some(({ op }) => op === OP.match),
        next(byte) {
          if (nexts.has(byte)) return nexts.get(byte);
          const kind = seesWords && /\w/.test(String.fromCharCode(byte)) ? "word" : "other";
          const instructions = (ready[kind] ??= waiting(program, threads, last, kind));
          if (!instructions.some((each) => takes(each, byte))) return undefined;
          return nexts.set(byte, stateOf(advance(instructions, byte), kind)).get(byte);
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

/** The patterns that match the text that led to a state. */
export function matchedIn({ live }: State): string[] {
  return live.filter(({ isMatch }) => isMatch).map(({ pattern }) => pattern);
}

/** All that the threads can reach without taking a character. */
function waiting({ inst }: Program, threads: readonly number[], last: Neighbour, next: Neighbour): Instruction[] {
  const here =
    (last === "edge" ? AT.start : 0) |
    (next === "edge" ? AT.end : 0) |
    ((last === "word") === (next === "word") ? AT.noBoundary : AT.boundary);
  const reached = new Set(threads);
  for (const place of reached) {
    const { op, out, arg } = inst[place] as Instruction;
    if (op === OP.alt || op === OP.altMatch) reached.add(out).add(arg);
    if (op === OP.capture || op === OP.nop || (op === OP.assertion && (arg & ~here) === 0)) reached.add(out);
  }
  return Array.from(reached, (place) => inst[place] as Instruction);
}

function takes(instruction: Instruction, byte: number): boolean {
  const { op } = instruction;
  return op === OP.any || op === OP.dot || ((op === OP.rune || op === OP.oneRune) && instruction.matchRune(byte));
}

function advance(instructions: readonly Instruction[], byte: number): number[] {
  const taking = instructions.filter((each) => takes(each, byte));
  return [...new Set(taking.map(({ out }) => out))].sort((a, b) => a - b);
}
