// Runs several patterns side by side, a character at a time, on the programs that re2js compiles them to.
import { compiledPattern } from "../../translator/regex.ts";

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

/** Printable ASCII, with what reads best in an example first. */
const ALPHABET = [...new Set(`xyzabcdefghijklmnopqrstuvw1234567890/-._${String.fromCharCode(...range(33, 126), 32)}`)];

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

type Neighbour = "edge" | "word" | "other";

export interface State {
  /** Whether each pattern matches the text so far, as ones and zeros. */
  readonly verdicts: string;
  /** The characters that lead to each next state. None leads where the first pattern can no longer match. */
  moves(): ReadonlyMap<State, readonly string[]>;
}

export function startOf(patterns: readonly string[]): State {
  const programs = patterns.map((pattern) => (compiledPattern(pattern).re2() as unknown as { prog: Program }).prog);
  const states = new Map<string, State>();

  function stateOf(threads: readonly (readonly number[])[], last: Neighbour): State {
    const key = `${last} ${threads.join(" ")}`;
    const known = states.get(key);
    if (known) return known;
    const before = (next: Neighbour): Instruction[][] =>
      programs.map((program, index) => waiting(program, threads[index] ?? [], last, next));
    let moves: Map<State, string[]> | undefined;
    const state: State = {
      verdicts: before("edge")
        .map((each) => Number(each.some(({ op }) => op === OP.match)))
        .join(""),
      moves() {
        if (moves) return moves;
        moves = new Map();
        const ready = { word: before("word"), other: before("other") };
        for (const char of ALPHABET) {
          const kind = /\w/.test(char) ? "word" : "other";
          const after = ready[kind].map((each) => advance(each, char.charCodeAt(0)));
          if (after[0]?.length === 0) continue;
          const next = stateOf(after, kind);
          moves.set(next, [...(moves.get(next) ?? []), char]);
        }
        return moves;
      },
    };
    states.set(key, state);
    return state;
  }

  return stateOf(
    programs.map(({ start }) => [start]),
    "edge",
  );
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

function advance(instructions: readonly Instruction[], rune: number): number[] {
  const taking = instructions.filter(
    (each) =>
      each.op === OP.any ||
      each.op === OP.dot ||
      ((each.op === OP.rune || each.op === OP.oneRune) && each.matchRune(rune)),
  );
  return [...new Set(taking.map(({ out }) => out))].sort((a, b) => a - b);
}
