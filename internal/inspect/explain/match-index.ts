// An index of HTTP matches by path and by header or query condition. Among the thousands of matches of one host, it
// finds the few that a request could meet, so that `diff` and `check` need not try them all. It gives candidates only:
// callers still test each.
import { groupBy } from "../../collection/group-by.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import { pathPrefixes } from "../../translator/host/match/overlap.ts";
import { withCapitalEscapes } from "../../translator/route/http/matches.ts";
import { type Automata, matchedIn, type State } from "./automaton.ts";
import type { Request } from "./request.ts";

type Path = HttpMatch["path"];

/** Positions in the list of items, in rising order. */
type Positions = readonly number[];

/** The items that have the same path match. */
interface PathGroup {
  readonly all: number[];
  /** Each item is filed under the rarest of its conditions, or under "" if it has none. */
  readonly byCondition: Map<string, number[]>;
}

/**
 * The index. An item is anything with a match, such as a rule. Every method yields items in their original order, which
 * is that of precedence.
 */
export class MatchIndex<T extends { readonly match: HttpMatch }> {
  /** The items, by the type and value of their path match. */
  readonly #groups = new Map<string, PathGroup>();
  /** The regular expressions for paths, by the plain segments that they begin with. */
  readonly #pathPatterns: PatternSets;
  /** The path patterns that end in `.*`. Only these can be shown to cover a whole prefix, so `mayCover` uses them. */
  readonly #openPatterns: PatternSets;
  /** The regular expressions for values, by the name of the header or query parameter. */
  readonly #valuePatterns: PatternSets;

  constructor(
    private readonly items: readonly T[],
    automata: Automata,
  ) {
    const uses = groupBy(
      items.flatMap(({ match }) => conditionsOf(match)),
      conditionKey,
    );
    const rarity = (condition: ValueMatch): number => uses.get(conditionKey(condition))?.length ?? 0;
    const rarestConditions = items.map(({ match }) => conditionsOf(match).sort((a, b) => rarity(a) - rarity(b))[0]);
    for (const [position, { match }] of items.entries()) {
      const group: PathGroup = this.#groups.get(pathKey(match.path)) ?? { all: [], byCondition: new Map() };
      this.#groups.set(pathKey(match.path), group);
      group.all.push(position);
      const condition = rarestConditions[position];
      const key = condition ? conditionKey(condition) : "";
      const positions = group.byCondition.get(key) ?? [];
      group.byCondition.set(key, positions);
      positions.push(position);
    }

    const paths = items
      .filter(({ match }) => match.path.type === "regex")
      .map(({ match }) => ({ name: pathPrefixes(match).at(-1) ?? "", value: match.path.value }));
    this.#pathPatterns = new PatternSets(paths, automata);
    this.#openPatterns = new PatternSets(
      paths.filter(({ value }) => /\.\*\$?$/.test(value)),
      automata,
    );
    this.#valuePatterns = new PatternSets(
      rarestConditions.flatMap((condition) => (condition?.type === "regex" ? condition : [])),
      automata,
    );
  }

  /** Yields the items whose path match this path could meet, whatever else they ask for. */
  atPath(path: string): Generator<T> {
    return this.#inOrder(this.#groupsAt(path, this.#pathPatterns).map(({ all }) => all));
  }

  /** Yields the items that the request could meet. */
  forRequest({ method, authority, path, query, headers }: Request): Generator<T> {
    const parameters = query
      .slice(1)
      .split("&")
      .map((pair) => pair.split("="))
      .map(([name, ...value]) => [`?${name}`, value.join("=")] as const);
    const sent = [[":method", method] as const, ["host", authority] as const, ...headers, ...parameters];
    const met = sent.flatMap(([name, value]): ValueMatch[] => [
      { name, type: "exact", value },
      ...this.#valuePatterns.matching(name, value).map((pattern) => ({ name, type: "regex", value: pattern }) as const),
    ]);
    return this.#filedUnder(this.#groupsAt(path, this.#pathPatterns), met);
  }

  /** Yields the items that might take every request of this match. The caller confirms each with `covers`. */
  mayCover(match: HttpMatch): Generator<T> {
    const { type, value } = match.path;
    const groups =
      type === "exact"
        ? this.#groupsAt(value, this.#pathPatterns)
        : this.#groupsAt(`${pathPrefixes(match).at(-1)}/`, this.#openPatterns);
    const same = this.#groups.get(pathKey(match.path)) ?? [];
    return this.#filedUnder(groups.concat(same), conditionsOf(match));
  }

  /** Returns the groups whose path match accepts this path: exactly, by a prefix, or by one of `patterns`. */
  #groupsAt(path: string, patterns: PatternSets): PathGroup[] {
    const prefixes = pathPrefixes({ path: { type: "exact", value: path } });
    const paths: Path[] = [
      { type: "exact", value: path },
      ...prefixes.flatMap((prefix): Path[] => [
        { type: "prefix", value: prefix },
        ...patterns.matching(prefix, path).map((value) => ({ type: "regex", value }) as const),
      ]),
    ];
    return paths.flatMap((candidate) => this.#groups.get(pathKey(candidate)) ?? []);
  }

  /** Yields the items of these groups that have no condition, or are filed under one of `conditions`. */
  #filedUnder(groups: readonly PathGroup[], conditions: readonly ValueMatch[]): Generator<T> {
    const keys = ["", ...conditions.map(conditionKey)];
    const lists = groups.flatMap(({ byCondition }) => keys.map((key) => byCondition.get(key)));
    return this.#inOrder([...new Set(lists)].filter((list) => !!list));
  }

  /** Merges sorted lists. It does so lazily, since callers stop at the first item that will do. */
  *#inOrder(lists: readonly Positions[]): Generator<T> {
    const cursors = lists.map((positions) => ({ positions, at: 0 }));
    const head = ({ positions, at }: (typeof cursors)[number]): number => positions[at] ?? Infinity;
    while (cursors.length > 0) {
      const least = cursors.reduce((a, b) => (head(b) < head(a) ? b : a));
      const item = this.items[head(least)];
      if (!item) return;
      least.at++;
      yield item;
    }
  }
}

/** Named sets of patterns. A set is compiled when it is first asked about, and then reads a text once for all of its patterns. */
class PatternSets {
  readonly #members: ReadonlyMap<string, readonly { readonly value: string }[]>;
  readonly #starts = new Map<string, State>();

  constructor(
    patterns: readonly Pick<ValueMatch, "name" | "value">[],
    private readonly automata: Automata,
  ) {
    this.#members = groupBy(patterns, ({ name }) => name);
  }

  /** Returns the patterns of the named set that match the whole text. */
  matching(name: string, text: string): string[] {
    const members = this.#members.get(name);
    if (!members) return [];
    const start = this.#starts.get(name) ?? this.automata.startOf([...new Set(members.map(({ value }) => value))]);
    this.#starts.set(name, start);
    return matchedIn(Buffer.from(text).reduce((state, byte) => state.next(byte), start));
  }
}

/**
 * Returns the headers and query parameters that a request must have. A parameter's name gets a question mark before it.
 */
function conditionsOf(match: HttpMatch): ValueMatch[] {
  return [
    ...headerConditions(match).filter(({ name, inverted }) => !inverted && name !== ":path" && name !== ":authority"),
    ...(match.queryParams ?? []).map((parameter) => ({ ...parameter, name: `?${parameter.name}` })),
  ];
}

function conditionKey({ name, type, value }: ValueMatch): string {
  return `${name} ${type} ${value}`;
}

function pathKey({ type, value }: Path): string {
  return `${type} ${type === "regex" ? value : withCapitalEscapes(value)}`;
}
