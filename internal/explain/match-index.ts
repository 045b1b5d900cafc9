// Finds, among the thousands of matches of one host, the few that a request could meet. Callers still test each of those.
import { headerConditions } from "../ir/header-conditions.ts";
import type { HttpMatch, ValueMatch } from "../ir/http.ts";
import { withCapitalEscapes } from "../translator/http/matches.ts";
import { prefixesOf } from "../translator/http/overlap.ts";
import { type Automata, matchedIn, type State } from "./automaton.ts";
import { groupBy } from "./diff/group-by.ts";
import type { Request } from "./request.ts";

type Path = HttpMatch["path"];

/** Positions in the list of items, in rising order. */
type Positions = readonly number[];

/** The items that have one path. */
interface PathGroup {
  readonly all: number[];
  /** Each is filed under the rarest of its conditions, or under "" if it has none. */
  readonly byCondition: Map<string, number[]>;
}

/** Every answer is in the order of the items. */
export class MatchIndex<T extends { readonly match: HttpMatch }> {
  readonly #groups = new Map<string, PathGroup>();
  /** By the segments that they begin with. */
  readonly #pathPatterns: PatternSets;
  /** Those of them that end in `.*`. No other is known to cover more than one path. */
  readonly #openPatterns: PatternSets;
  /** By the name of the header or query parameter. */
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
    const filedUnder = items.map(({ match }) => conditionsOf(match).sort((a, b) => rarity(a) - rarity(b))[0]);
    for (const [position, { match }] of items.entries()) {
      const group: PathGroup = this.#groups.get(pathKey(match.path)) ?? { all: [], byCondition: new Map() };
      this.#groups.set(pathKey(match.path), group);
      group.all.push(position);
      const condition = filedUnder[position];
      const key = condition ? conditionKey(condition) : "";
      const positions = group.byCondition.get(key) ?? [];
      group.byCondition.set(key, positions);
      positions.push(position);
    }

    const paths = items
      .filter(({ match }) => match.path.type === "regex")
      .map(({ match }) => ({ name: prefixesOf(match).at(-1) ?? "", value: match.path.value }));
    this.#pathPatterns = new PatternSets(paths, automata);
    this.#openPatterns = new PatternSets(
      paths.filter(({ value }) => /\.\*\$?$/.test(value)),
      automata,
    );
    this.#valuePatterns = new PatternSets(
      filedUnder.flatMap((each) => (each?.type === "regex" ? each : [])),
      automata,
    );
  }

  /** Those whose path this could be, whatever else they ask for. */
  atPath(path: string): Generator<T> {
    return this.#merged(this.#groupsAt(path, this.#pathPatterns).map(({ all }) => all));
  }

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
    return this.#under(this.#groupsAt(path, this.#pathPatterns), met);
  }

  /** Those that `covers` could find to take every request of this match. */
  mayCover(match: HttpMatch): Generator<T> {
    const { type, value } = match.path;
    const groups =
      type === "exact"
        ? this.#groupsAt(value, this.#pathPatterns)
        : this.#groupsAt(`${prefixesOf(match).at(-1)}/`, this.#openPatterns);
    const same = this.#groups.get(pathKey(match.path)) ?? [];
    return this.#under(groups.concat(same), conditionsOf(match));
  }

  #groupsAt(path: string, patterns: PatternSets): PathGroup[] {
    const prefixes = prefixesOf({ path: { type: "exact", value: path } });
    const paths: Path[] = [
      { type: "exact", value: path === "//" ? "/" : path },
      ...prefixes.flatMap((prefix): Path[] => [
        { type: "prefix", value: prefix },
        ...patterns.matching(prefix, path).map((value) => ({ type: "regex", value }) as const),
      ]),
    ];
    return paths.flatMap((each) => this.#groups.get(pathKey(each)) ?? []);
  }

  #under(groups: readonly PathGroup[], conditions: readonly ValueMatch[]): Generator<T> {
    const keys = ["", ...conditions.map(conditionKey)];
    const lists = groups.flatMap(({ byCondition }) => keys.map((key) => byCondition.get(key)));
    return this.#merged([...new Set(lists)].filter((each) => !!each));
  }

  /** Lazily, since callers stop at the first item that will do. */
  *#merged(lists: readonly Positions[]): Generator<T> {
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

  matching(name: string, text: string): string[] {
    const members = this.#members.get(name);
    if (!members) return [];
    const start = this.#starts.get(name) ?? this.automata.startOf([...new Set(members.map(({ value }) => value))]);
    this.#starts.set(name, start);
    return matchedIn(Buffer.from(text).reduce((state, byte) => state.next(byte), start));
  }
}

/** What a request must have. A query parameter's name gets a question mark before it. */
function conditionsOf(match: HttpMatch): ValueMatch[] {
  return [
    ...headerConditions(match).filter(({ name, inverted }) => !inverted && name !== ":path" && name !== ":authority"),
    ...(match.queryParams ?? []).map((each) => ({ ...each, name: `?${each.name}` })),
  ];
}

function conditionKey({ name, type, value }: ValueMatch): string {
  return `${name} ${type} ${value}`;
}

function pathKey({ type, value }: Path): string {
  return `${type} ${type === "regex" ? value : withCapitalEscapes(value)}`;
}
