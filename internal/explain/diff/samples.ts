// One text for each way in which a set of comparisons can come out, so that trying those is as good as trying all.
import type { HttpMatch } from "../../ir/http.ts";
import { type Automata, matchedIn, type State } from "../automaton.ts";
import { groupBy } from "./group-by.ts";

export type Comparison = HttpMatch["path"];

const PLAIN = String.raw`([\w~!$&'()*+,=:@\[\]-]|%(?i:0[1-9a-f]|[189a-f][0-9a-f]|2[0-9a-cf]|3[a-f]|[46]0|5[b-e]|7[b-df]))`;

/** What can be sent, and reaches the rules as it was sent. */
const SHAPES = {
  path: String.raw`/|(/(\.{0,2}${PLAIN}|\.\.\.|;)(${PLAIN}|[.;])*)+/?`,
  header: "([!-~]([ -~]*[!-~])?)?",
  query: `[!"$%'-~]*`,
  host: String.raw`[\w-]+(\.[\w-]+)*(:[0-9]+)?`,
};

export type Shape = keyof typeof SHAPES;

/** Printable ASCII, with what reads best in an example first. */
const ALPHABET = [...new Set(`xyzabcdefghijklmnopqrstuvw1234567890/-._${String.fromCharCode(...range(33, 126), 32)}`)];

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

/** Patterns together can have more states than could ever be tried. A state counts once for each pattern that is live in it. */
function mostStates(patterns: number): number {
  return Math.min(3000 * patterns, 100_000 + 200 * patterns);
}

export interface Samples {
  readonly texts: readonly string[];
  readonly isComplete: boolean;
}

/** Gives a text for each outcome in which one of the `wanted` comparisons holds, and may give others too. */
export type SamplesOf = (wanted: readonly Comparison[] | "all") => Samples;

export class Sampler {
  readonly #known = new Map<string, SamplesOf>();

  constructor(readonly automata: Automata) {}

  /** What is wanted later must be among `comparisons`. */
  among(shape: Shape, comparisons: readonly Comparison[]): SamplesOf {
    const all = valuesOf(comparisons);
    return cached(this.#known, [shape, all], () => this.#prepare(shape, all));
  }

  #prepare(shape: Shape, { exact, prefixes, patterns }: Values): SamplesOf {
    const plain = ofLiterals(exact, prefixes);
    if (patterns.length === 0) return () => ({ texts: plain, isComplete: true });

    const literals = literalsOf(exact, prefixes);
    const startOf = (some: readonly string[]): State => this.automata.startOf([SHAPES[shape], ...some]);
    let start: State | undefined;
    const found = new Map<string, Samples>();
    return (comparisons) => {
      const isAll = comparisons === "all";
      const wanted = isAll ? { prefixes, patterns, isAll } : { ...valuesOf(comparisons), exact: [] };
      if (wanted.patterns.length + wanted.prefixes.length === 0) return { texts: plain, isComplete: true };
      return cached(found, wanted, () => {
        const { texts, isComplete } = explore((start ??= startOf(patterns)), literals, wanted);
        const ofEach = (isComplete || patterns.length === 1 ? [] : wanted.patterns).flatMap(
          (each) => explore(startOf([each]), literals, { prefixes: [], patterns: [each] }).texts,
        );
        return { texts: [...new Set([...plain, ...texts, ...ofEach])], isComplete };
      });
    };
  }
}

function cached<T>(cache: Map<string, T>, subject: unknown, make: () => T): T {
  const key = JSON.stringify(subject);
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}

type Values = Readonly<Record<"exact" | "prefixes" | "patterns", readonly string[]>>;

function valuesOf(comparisons: readonly Comparison[]): Values {
  const ofType = (wanted: string): string[] =>
    [...new Set(comparisons.filter(({ type }) => type === wanted).map(({ value }) => value))].sort();
  return { exact: ofType("exact"), prefixes: ofType("prefix"), patterns: ofType("regex") };
}

/** A prefix gets a path below it too, since a rewrite may treat the two differently. */
function ofLiterals(exact: readonly string[], prefixes: readonly string[]): string[] {
  const taken = new Set([...exact, ...prefixes]);
  const below = (path: string): string => (taken.has(path) ? below(`${path}x`) : path);
  return [...new Set([...exact, ...prefixes.flatMap((each) => [each || "/", below(`${each}/x`)])])];
}

interface Wanted extends Omit<Values, "exact"> {
  /** Even the texts for which nothing holds. */
  readonly isAll?: boolean;
}

interface Literals {
  readonly all: ReadonlySet<string>;
  /** The prefixes, each with a final slash. */
  readonly folders: ReadonlySet<string>;
  /** For each beginning of one of those or of an exact value, the characters that can come next. */
  readonly onward: ReadonlyMap<string, ReadonlySet<string>>;
}

function literalsOf(exact: readonly string[], prefixes: readonly string[]): Literals {
  const folders = new Set(prefixes.map((each) => `${each}/`));
  const onward = new Map<string, Set<string>>();
  for (const literal of [...exact, ...folders]) {
    for (let length = 0; length < literal.length; length++) {
      const begun = literal.slice(0, length);
      onward.set(begun, (onward.get(begun) ?? new Set<string>()).add(literal.charAt(length)));
    }
  }
  return { all: new Set([...exact, ...prefixes]), folders, onward };
}

const MOVES = new WeakMap<State, Map<State, string[]>>();

/** The characters that lead to each next state. The first pattern is the shape, and none leads where that cannot match. */
function movesFrom(state: State): ReadonlyMap<State, readonly string[]> {
  const moves =
    MOVES.get(state) ??
    groupBy(
      ALPHABET.filter((char) => state.live[0]?.next(char.charCodeAt(0))),
      (char) => state.next(char.charCodeAt(0)),
    );
  MOVES.set(state, moves);
  return moves;
}

/**
 * Breadth first, so each text is among the shortest of its kind. Once it spells no literal, only its prefix matters.
 * It goes on only where something that is wanted can still hold, so the cost follows what changed.
 */
function explore(start: State, { all, folders, onward }: Literals, wanted: Wanted): Samples {
  const patterns = new Set(wanted.patterns);
  const goals = literalsOf([], wanted.prefixes);
  const texts = new Map<string, string>();
  const states = new Set<State>();
  const seen = new Map<string, Set<State>>();
  let left = mostStates(start.live.length - 1);

  const queue = [{ text: "", state: start, folder: "", isWithin: !!wanted.isAll }];
  for (const { text, state, ...above } of queue) {
    const folder = folders.has(text) ? text : above.folder;
    const isWithin = above.isWithin || goals.folders.has(text);
    const [shape, ...live] = state.live;
    if (!isWithin && !goals.onward.has(text) && !live.some(({ pattern }) => patterns.has(pattern))) continue;
    if (!states.has(state)) left -= Math.max(1, live.length);
    if (left < 0) return { texts: [...texts.values()], isComplete: false };
    states.add(state);

    const kindOf = (matched: readonly string[]): string => JSON.stringify([folder, matched]);
    if (shape?.isMatch && !all.has(text)) {
      const matched = matchedIn(state).slice(1);
      const isWanted = isWithin || matched.some((each) => patterns.has(each));
      if (isWanted && !texts.has(kindOf(matched))) texts.set(kindOf(matched), text);
    }
    const spelling = onward.get(text);
    // With one pattern left, all that can follow is that it matches or that it does not.
    if (!spelling && live.length <= 1) {
      const outcomes = [...live.map(({ pattern }) => [pattern]), ...(isWithin ? [[]] : [])];
      if (outcomes.every((each) => texts.has(kindOf(each)))) continue;
    }

    const inFolder = seen.get(folder) ?? new Set();
    seen.set(folder, inFolder);
    for (const [next, chars] of movesFrom(state)) {
      for (const char of spelling ?? [])
        if (chars.includes(char)) queue.push({ text: text + char, state: next, folder, isWithin });
      const other = inFolder.has(next) ? undefined : chars.find((char) => !spelling?.has(char));
      if (other === undefined) continue;
      inFolder.add(next);
      queue.push({ text: text + other, state: next, folder, isWithin });
    }
  }
  return { texts: [...texts.values()], isComplete: true };
}
