// Makes example texts for `postern diff`: paths, header values, query values and hosts. Given some exact, prefix and
// regex comparisons, it finds one text for each combination of them that can hold, so that trying those texts is as
// good as trying all. For the prefix /a and the pattern `.*\.png`, it gives a text that meets only the first, one that
// meets only the second, and one that meets both. Regexes are sampled by walking their combined DFA (see
// explain/automaton.ts). A `State` is one state of it, and its `live` patterns are those that can still match.
import { range } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { HttpMatch } from "../../ir/http.ts";
import { type Automata, matchedIn, type State } from "../explain/automaton.ts";
import type { ByteClasses } from "../explain/byte-classes.ts";

/** An exact, prefix or regex comparison of a path or a value. */
export type TextMatch = HttpMatch["path"];

/** One character or escape of a path that Envoy's normalization leaves as it is. */
const PLAIN = String.raw`([\w~!$&'()*+,=:@\[\]-]|%(?i:0[1-9a-f]|[189a-f][0-9a-f]|2[0-9a-cf]|3[a-f]|[46]0|5[b-e]|7[b-df]))`;

/**
 * For each part of a request, a pattern for the texts that can be sent there,
 * and that reach the rules as they were sent.
 */
const SHAPES = {
  path: String.raw`/|(/+(\.{0,2}${PLAIN}|\.\.\.|;)(${PLAIN}|[.;])*)+/*`,
  header: "([!-~]([ -~]*[!-~])?)?",
  query: `[!"$%'-~]*`,
  host: String.raw`[\w-]+(\.[\w-]+)*(:[0-9]+)?`,
};

export type Shape = keyof typeof SHAPES;

/** Printable ASCII, with what reads best in an example first. */
const ALPHABET = [...new Set(`xyzabcdefghijklmnopqrstuvw1234567890/-._${String.fromCharCode(...range(33, 127), 32)}`)];

/**
 * How far a search may go, since patterns together can have more states than could ever be tried. A state counts once
 * for each pattern that is live in it.
 */
function stateBudget(patterns: number): number {
  return Math.min(3000 * patterns, 100_000 + 200 * patterns);
}

export interface Samples {
  readonly texts: readonly string[];
  /** False if the search gave up, so that some combinations may have no text. */
  readonly isComplete: boolean;
}

/** Gives a text for each combination in which one of the `wanted` comparisons holds, and may give others too. */
export type SamplesOf = (wanted: readonly TextMatch[] | "all") => Samples;

/** Makes the sample texts. It caches its results, since many hosts have the same matches. */
export class Sampler {
  readonly #known = new Map<string, SamplesOf>();

  constructor(readonly automata: Automata) {}

  /**
   * Returns a function that gives texts of one shape that tell `comparisons` apart.
   * Its argument must be a subset of them.
   */
  among(shape: Shape, comparisons: readonly TextMatch[]): SamplesOf {
    const all = byType(comparisons);
    return cached(this.#known, [shape, all], () => this.#prepare(shape, all));
  }

  #prepare(shape: Shape, { exact, prefixes, patterns }: ValuesByType): SamplesOf {
    const literalTexts = literalSamples(exact, prefixes);
    if (patterns.length === 0) return () => ({ texts: literalTexts, isComplete: true });

    const literals = literalsOf(exact, prefixes);
    const startOf = (some: readonly string[]): State => this.automata.startOf([SHAPES[shape], ...some]);
    let start: State | undefined;
    const found = new Map<string, Samples>();
    return (comparisons) => {
      const isAll = comparisons === "all";
      const wanted = isAll ? { prefixes, patterns, isAll } : { ...byType(comparisons), exact: [] };
      if (wanted.patterns.length + wanted.prefixes.length === 0) return { texts: literalTexts, isComplete: true };
      return cached(found, wanted, () => {
        start ??= startOf(patterns);
        const { texts, isComplete } = explore(start, literals, wanted);
        // If the patterns together were too much, each still gets examples of its own.
        const patternsToRetry = isComplete || patterns.length === 1 ? [] : wanted.patterns;
        const perPattern = patternsToRetry.flatMap(
          (pattern) => explore(startOf([pattern]), literals, { prefixes: [], patterns: [pattern] }).texts,
        );
        return { texts: [...new Set([...literalTexts, ...texts, ...perPattern])], isComplete };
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

type ValuesByType = Readonly<Record<"exact" | "prefixes" | "patterns", readonly string[]>>;

function byType(comparisons: readonly TextMatch[]): ValuesByType {
  const ofType = (wanted: string): string[] =>
    [...new Set(comparisons.filter(({ type }) => type === wanted).map(({ value }) => value))].sort();
  return { exact: ofType("exact"), prefixes: ofType("prefix"), patterns: ofType("regex") };
}

/**
 * Returns the texts for exact values and prefixes. A prefix gets a path below it too,
 * since a rewrite may treat the two differently.
 */
function literalSamples(exact: readonly string[], prefixes: readonly string[]): string[] {
  const taken = new Set([...exact, ...prefixes]);
  const below = (path: string): string => (taken.has(path) ? below(`${path}x`) : path);
  return [...new Set([...exact, ...prefixes.flatMap((prefix) => [prefix || "/", below(`${prefix}/x`)])])];
}

/** The prefixes and patterns for which texts are needed. */
interface Wanted extends Omit<ValuesByType, "exact"> {
  /** Set to want even the texts for which no comparison holds. */
  readonly isAll?: boolean;
}

/** The exact values and the prefixes, arranged like a trie. */
interface Literals {
  readonly all: ReadonlySet<string>;
  /** The prefixes, each with a final slash. */
  readonly directories: ReadonlySet<string>;
  /** For each beginning of a directory or of an exact value, the characters that can come next. */
  readonly nextChars: ReadonlyMap<string, ReadonlySet<string>>;
}

function literalsOf(exact: readonly string[], prefixes: readonly string[]): Literals {
  const directories = new Set(prefixes.map((prefix) => `${prefix}/`));
  const nextChars = new Map<string, Set<string>>();
  for (const literal of [...exact, ...directories]) {
    for (let length = 0; length < literal.length; length++) {
      const begun = literal.slice(0, length);
      nextChars.set(begun, (nextChars.get(begun) ?? new Set<string>()).add(literal.charAt(length)));
    }
  }
  return { all: new Set([...exact, ...prefixes]), directories, nextChars };
}

/** Groups the characters by their class. Each group, and the list of groups, is in the order of `ALPHABET`. */
const charsByClass = onceEach((classes: ByteClasses): string[] =>
  Array.from(groupBy(ALPHABET, (char) => classes[char.charCodeAt(0)]).values(), (chars) => chars.join("")),
);

/**
 * Groups the characters by the state that they lead to, memoized per state. The first pattern is that of `SHAPES`, and
 * only the characters that it allows count. One character is tried for each class.
 */
const movesFrom = onceEach((state: State): ReadonlyMap<State, readonly string[]> =>
  groupBy(
    charsByClass(state.classes()).filter((chars) => state.live[0]?.next(chars.charCodeAt(0))),
    (chars) => state.next(chars.charCodeAt(0)),
  ),
);

/**
 * Walks the automaton of the shape and the patterns, and keeps the first text for each outcome: which patterns match,
 * and under which prefix. It goes breadth first, so each text is among the shortest.
 * While a text still spells the beginning of a literal, each of that literal's next characters is tried. After that,
 * only the prefix that it is under matters, so each state is visited once for each prefix. The walk goes on only where
 * something that is wanted can still hold, so the cost follows what changed.
 */
function explore(start: State, { all, directories, nextChars }: Literals, wanted: Wanted): Samples {
  const patterns = new Set(wanted.patterns);
  const wantedLiterals = literalsOf([], wanted.prefixes);
  // The first text for each outcome, by `outcomeKey`.
  const texts = new Map<string, string>();
  // The states that have been charged to the budget.
  const states = new Set<State>();
  // For each prefix, the states that have been queued under it.
  const seen = new Map<string, Set<State>>();
  let statesLeft = stateBudget(start.live.length - 1);

  const queue = [{ text: "", state: start, directory: "", isUnderWantedPrefix: !!wanted.isAll }];
  // The queue grows during the loop. `directory` is the longest prefix that the text is under, and `above` has the
  // values from before the text's last character.
  for (const { text, state, ...above } of queue) {
    const directory = directories.has(text) ? text : above.directory;
    const isUnderWantedPrefix = above.isUnderWantedPrefix || wantedLiterals.directories.has(text);
    const [shape, ...live] = state.live;
    if (
      !isUnderWantedPrefix &&
      !wantedLiterals.nextChars.has(text) &&
      !live.some(({ pattern }) => patterns.has(pattern))
    )
      continue;
    if (!states.has(state)) statesLeft -= Math.max(1, live.length);
    if (statesLeft < 0) return { texts: [...texts.values()], isComplete: false };
    states.add(state);

    const outcomeKey = (matched: readonly string[]): string => JSON.stringify([directory, matched]);
    // The text can be sent, and is not a literal, which `literalSamples` already gives.
    if (shape?.isMatch && !all.has(text)) {
      const matched = matchedIn(state).slice(1);
      const isWanted = isUnderWantedPrefix || matched.some((pattern) => patterns.has(pattern));
      if (isWanted && !texts.has(outcomeKey(matched))) texts.set(outcomeKey(matched), text);
    }
    const literalChars = nextChars.get(text);
    // With one pattern left, all that can follow is that it matches or that it does not.
    if (!literalChars && live.length <= 1) {
      const outcomes = [...live.map(({ pattern }) => [pattern]), ...(isUnderWantedPrefix ? [[]] : [])];
      if (outcomes.every((outcome) => texts.has(outcomeKey(outcome)))) continue;
    }

    const seenInDirectory = seen.get(directory) ?? new Set();
    seen.set(directory, seenInDirectory);
    for (const [next, groups] of movesFrom(state)) {
      const leadsThere = (char: string): boolean => groups.some((chars) => chars.includes(char));
      for (const char of literalChars ?? [])
        if (leadsThere(char)) queue.push({ text: text + char, state: next, directory, isUnderWantedPrefix });
      // Characters that continue no literal are interchangeable, so one of them is enough for each next state.
      if (seenInDirectory.has(next)) continue;
      const other = ALPHABET.find((char) => !literalChars?.has(char) && leadsThere(char));
      if (other === undefined) continue;
      seenInDirectory.add(next);
      queue.push({ text: text + other, state: next, directory, isUnderWantedPrefix });
    }
  }
  return { texts: [...texts.values()], isComplete: true };
}
