// Finds the rules of a host that may share requests with a match, without comparing it with each of them.
import { END, type MatchKeys } from "./match-keys.ts";

/** Some of an index's items, with a bit for each. Combine them with `&`, `|` and `~`. The first item has the highest bit. */
export type Selection = bigint;

export const NONE: Selection = 0n;

/** A selection of more items than this is kept for the next time. A smaller one is quicker to make than it is worth memory. */
const FEW = 8;

/** Each operation on two selections makes a new one, even if nothing changes. */
export function union(a: Selection, b: Selection): Selection {
  return a === NONE ? b : b === NONE ? a : a | b;
}

export function countOf(selection: Selection): number {
  return selection === NONE ? 0 : selection.toString(2).replaceAll("0", "").length;
}

export class MatchIndex<T> {
  readonly all: Selection;
  readonly #items: readonly T[];
  readonly #keysOf: (item: T) => MatchKeys;
  /** By part of the request. It is filled by the first search, which many hosts never need. */
  #parts: Map<string, PartIndex> | undefined;

  constructor(items: readonly T[], keysOf: (item: T) => MatchKeys) {
    this.#items = items;
    this.#keysOf = keysOf;
    this.all = this.after(-1);
  }

  only(position: number): Selection {
    return 1n << BigInt(this.#items.length - 1 - position);
  }

  after(position: number): Selection {
    return this.only(position) - 1n;
  }

  before(position: number): Selection {
    return this.all ^ this.after(position - 1);
  }

  where(isWanted: (item: T) => unknown): Selection {
    const positions: number[] = [];
    this.#items.forEach((item, position) => isWanted(item) && positions.push(position));
    return this.#select(positions);
  }

  /** Gives a function from a group's name to its items. */
  groupedBy(groupsOf: (item: T) => string | readonly string[]): (group: string) => Selection {
    let groups: Groups | undefined;
    return (group) => (groups ??= this.#group(groupsOf)).get(group);
  }

  /** The items of `among` whose keys are related to these. */
  related(keys: MatchKeys, among: Selection): Selection {
    if (among === NONE) return NONE;
    const parts = (this.#parts ??= this.#indexParts());
    let found = among;
    for (const [part, text] of keys) {
      const index = parts.get(part);
      if (index) found &= index.related(text);
      if (found === NONE) break;
    }
    return found;
  }

  /** In order. */
  *in(selection: Selection): Generator<T> {
    for (const position of this.#positionsIn(selection)) yield this.#items[position] as T;
  }

  /** Visits the items in order. `visit` may return some of the later ones to skip. */
  scan(selection: Selection, visit: (item: T) => Selection | undefined): void {
    for (let rest = selection, positions = this.#positionsIn(rest); ;) {
      const { done, value: position } = positions.next();
      if (done) return;
      const skipped = visit(this.#items[position] as T);
      if (!skipped || (rest & skipped & this.after(position)) === NONE) continue;
      rest &= ~skipped & this.after(position);
      positions = this.#positionsIn(rest);
    }
  }

  first(selection: Selection): T | undefined {
    return this.in(selection).next().value as T | undefined;
  }

  #group(groupsOf: (item: T) => string | readonly string[]): Groups {
    const groups = new Groups((positions) => this.#select(positions));
    this.#items.forEach((item, position) => {
      const names = groupsOf(item);
      if (typeof names === "string") groups.add(names, position);
      else for (const name of names) groups.add(name, position);
    });
    return groups;
  }

  *#positionsIn(selection: Selection): Generator<number> {
    if (selection === NONE) return;
    const digits = selection.toString(32);
    const start = this.#items.length - 5 * digits.length;
    for (const { 0: digit, index } of digits.matchAll(/[^0]/g)) {
      const bits = Number.parseInt(digit, 32);
      for (let bit = 0; bit < 5; bit++) if (bits & (16 >> bit)) yield start + 5 * index + bit;
    }
  }

  #select(positions: readonly number[]): Selection {
    if (positions.length <= FEW) return positions.reduce((all, position) => union(all, this.only(position)), NONE);
    const bytes = Buffer.alloc((this.#items.length + 7) >> 3);
    const padding = 8 * bytes.length - this.#items.length;
    for (const position of positions) {
      const bit = padding + position;
      bytes[bit >> 3] = (bytes[bit >> 3] as number) | (0x80 >> (bit & 7));
    }
    return BigInt(`0x${bytes.toString("hex")}`);
  }

  #indexParts(): Map<string, PartIndex> {
    const parts = new Map<string, PartIndex>();
    const select = (positions: readonly number[]): Selection => this.#select(positions);
    this.#items.forEach((item, position) =>
      this.#keysOf(item).forEach((text, part) => {
        if (!parts.has(part)) parts.set(part, new PartIndex(select, this.all));
        parts.get(part)?.add(text, position);
      }),
    );
    return parts;
  }
}

type Select = (positions: readonly number[]) => Selection;

class Groups {
  readonly positions = new Map<string, number[]>();
  readonly #kept = new Map<string, Selection>();

  constructor(private readonly select: Select) {}

  add(group: string, position: number): void {
    const positions = this.positions.get(group);
    if (positions) positions.push(position);
    else this.positions.set(group, [position]);
  }

  get(group: string): Selection {
    const positions = this.positions.get(group);
    if (!positions) return NONE;
    const selection = this.#kept.get(group) ?? this.select(positions);
    if (positions.length > FEW) this.#kept.set(group, selection);
    return selection;
  }
}

/** The items by the text that one part of their requests begins with. */
class PartIndex {
  readonly #texts: string[] = [];
  readonly #positions: number[] = [];
  readonly #byText: Groups;
  /** Of the texts that are not whole, and so can begin another. */
  readonly #lengths = new Set<number>();
  /** The results for texts that many items have or begin with. */
  readonly #kept = new Map<string, Selection>();
  #sorted: string[] | undefined;
  #without: Selection | undefined;

  constructor(
    private readonly select: Select,
    private readonly all: Selection,
  ) {
    this.#byText = new Groups(select);
  }

  add(text: string, position: number): void {
    this.#texts.push(text);
    this.#positions.push(position);
  }

  /** The items without this part, those whose text begins this one, and those whose text begins with it. */
  related(text: string): Selection {
    const kept = this.#kept.get(text);
    if (kept !== undefined) return kept;
    if (this.#byText.positions.size === 0) this.#build();
    const without = this.#without ?? this.all ^ this.select(this.#positions);
    if (this.#positions.length > FEW) this.#without = without;

    const positions = text.endsWith(END) ? (this.#byText.positions.get(text) ?? []) : this.#beginningWith(text);
    let found = union(without, this.select(positions));
    for (const length of this.#lengths)
      if (length < text.length) found = union(found, this.#byText.get(text.slice(0, length)));
    if (positions.length > FEW) this.#kept.set(text, found);
    return found;
  }

  /** Most searches are settled by their first part, so the others are put in order only when they are needed. */
  #build(): void {
    this.#texts.forEach((text, index) => {
      this.#byText.add(text, this.#positions[index] as number);
      if (!text.endsWith(END)) this.#lengths.add(text.length);
    });
  }

  #beginningWith(text: string): number[] {
    const sorted = (this.#sorted ??= [...this.#byText.positions.keys()].sort());
    let low = 0;
    for (let high = sorted.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((sorted[middle] as string) < text) low = middle + 1;
      else high = middle;
    }
    const positions: number[] = [];
    for (; sorted[low]?.startsWith(text); low++)
      for (const position of this.#byText.positions.get(sorted[low] as string) ?? []) positions.push(position);
    return positions;
  }
}
